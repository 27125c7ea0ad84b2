package mrc

import (
	"math/bits"

	"github.com/cacheload/cacheload/internal/keylog"
)

// Stack measures LRU at every size at once (Mattson, Gecsei, Slutz and Traiger,
// 1970): a request hits in any cache that is larger than the number of other keys
// used since its own key last was. The zero value is empty.
//
// Each key marks the tick of its last use. A Fenwick tree counts the marks, 64
// ticks to a leaf, which keeps it small enough to stay in the CPU's cache.
type Stack struct {
	last  []uint32 // by key
	marks []uint64
	tree  []uint32
	now   uint32
	// reuses counts requests by how many other keys came between.
	reuses   []int64
	requests int64
}

// Add takes the next request. Keys are numbered in the order first seen.
func (s *Stack) Add(key keylog.ID) {
	if int(s.now) == 64*len(s.marks) {
		s.compact()
	}
	if s.requests++; int(key) == len(s.last) {
		s.last, s.reuses = append(s.last, 0), append(s.reuses, 0)
	} else {
		then := s.last[key]
		s.reuses[len(s.last)-1-int(s.before(then))]++
		s.flip(then, ^uint32(0))
	}
	s.last[key] = s.now
	s.flip(s.now, 1)
	s.now++
}

// before counts the marks earlier than a tick.
func (s *Stack) before(tick uint32) uint32 {
	n := uint32(bits.OnesCount64(s.marks[tick/64] & (1<<(tick%64) - 1)))
	for i := tick / 64; i > 0; i &= i - 1 {
		n += s.tree[i-1]
	}
	return n
}

// flip sets or clears a mark. The change is 1, or −1 as it wraps around.
func (s *Stack) flip(tick, change uint32) {
	s.marks[tick/64] ^= 1 << (tick % 64)
	for i := tick / 64; int(i) < len(s.tree); i |= i + 1 {
		s.tree[i] += change
	}
}

// compact renumbers the marks from zero, so that memory follows the keys and not
// the requests. It leaves room for three times as many more.
func (s *Stack) compact() {
	for key, tick := range s.last {
		s.last[key] = s.before(tick)
	}
	if words := max(len(s.last)/16, 256); words > len(s.marks) {
		s.marks, s.tree = make([]uint64, words), make([]uint32, words)
	}
	clear(s.marks)
	clear(s.tree)
	for s.now = 0; int(s.now) < len(s.last); s.now++ {
		s.marks[s.now/64] |= 1 << (s.now % 64)
	}
	for i, word := range s.marks {
		s.tree[i] += uint32(bits.OnesCount64(word))
		if parent := i | (i + 1); parent < len(s.tree) {
			s.tree[parent] += s.tree[i]
		}
	}
}

// Misses returns the misses at each size, from 0 to the number of keys.
func (s *Stack) Misses() []int64 {
	misses := make([]int64, len(s.reuses)+1)
	misses[0] = s.requests
	for i, n := range s.reuses {
		misses[i+1] = misses[i] - n
	}
	return misses
}
