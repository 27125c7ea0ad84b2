package store

import (
	"time"

	"github.com/cacheload/cacheload/internal/draw"
)

// An lru is a ring of nodes in one slice, linked by index, with its values in
// slabs. None of it holds a pointer per entry, so the garbage collector's work
// does not grow with the cache. Node 0 joins the ends: its next is the most
// recently used, and its prev the least.
type lru struct {
	limit     int // 0 is unbounded
	index     map[uint64]int32
	nodes     []node
	slabs     [][]byte
	valueSize int
	perSlab   int
}

type node struct {
	Entry
	key        uint64
	prev, next int32
}

const slabBytes = 64 << 10

func newLRU(limit, valueSize int) lru {
	l := lru{limit: limit, valueSize: valueSize, perSlab: max(1, slabBytes/valueSize)}
	l.empty()
	return l
}

// empty takes constant time, so losing a large cache does not stall the run.
func (l *lru) empty() {
	l.index = map[uint64]int32{}
	l.nodes = append(l.nodes[:0], node{})
}

// get returns a key's entry, expired or not.
func (l *lru) get(key uint64) (Entry, bool) {
	i, ok := l.index[key]
	if !ok {
		return Entry{}, false
	}
	l.unlink(i)
	l.pushFront(i)
	return l.nodes[i].Entry, true
}

func (l *lru) put(key uint64, e Entry, now time.Duration) {
	i, ok := l.index[key]
	if ok {
		l.unlink(i)
	} else {
		i = l.claim(now)
		l.index[key] = i
	}
	l.nodes[i] = node{Entry: e, key: key}
	l.pushFront(i)
	draw.FillValue(l.value(i), key)
}

// claim returns an unlinked node. It takes the least recently used one if that
// has expired, so even an unbounded cache holds little more than its live keys.
func (l *lru) claim(now time.Duration) int32 {
	last := l.nodes[0].prev
	if last != 0 && (len(l.index) == l.limit || l.nodes[last].Expiry <= now) {
		l.unlink(last)
		delete(l.index, l.nodes[last].key)
		return last
	}
	l.nodes = append(l.nodes, node{})
	return int32(len(l.nodes) - 1)
}

func (l *lru) value(i int32) []byte {
	slab, place := int(i-1)/l.perSlab, int(i-1)%l.perSlab
	if slab == len(l.slabs) {
		l.slabs = append(l.slabs, make([]byte, l.perSlab*l.valueSize))
	}
	return l.slabs[slab][place*l.valueSize:][:l.valueSize]
}

func (l *lru) unlink(i int32) {
	n := &l.nodes[i]
	l.nodes[n.prev].next, l.nodes[n.next].prev = n.next, n.prev
}

func (l *lru) pushFront(i int32) {
	first := l.nodes[0].next
	l.nodes[i].prev, l.nodes[i].next = 0, first
	l.nodes[0].next, l.nodes[first].prev = i, i
}
