package store

import (
	"context"
	"sync"
	"time"

	"github.com/cacheload/cacheload/internal/clock"
)

// Memory is an LRU cache with expiry, inside the process.
type Memory struct {
	clock  clock.Clock
	shards []shard
}

type shard struct {
	sync.Mutex
	lru
}

// The number of shards never depends on the machine, since it shapes evictions.
// A small cache has one, so that it is an exact LRU.
const (
	shardCount   = 16
	minShardSize = 1024
)

// NewMemory returns an empty cache of up to size entries; 0 is unbounded.
func NewMemory(c clock.Clock, size int64, valueSize int) *Memory {
	n := int64(shardCount)
	if size > 0 && size < shardCount*minShardSize {
		n = 1
	}
	m := &Memory{clock: c, shards: make([]shard, n)}
	for i := range n {
		m.shards[i].lru = newLRU(int((size+i)/n), valueSize)
	}
	return m
}

// Keys are ranks, so dealing them out in turn gives each shard an equal share.
func (m *Memory) lock(key uint64) *shard {
	s := &m.shards[key%uint64(len(m.shards))]
	s.Lock()
	return s
}

// Get implements Store.
func (m *Memory) Get(_ context.Context, key uint64, _ time.Duration) (Reply, error) {
	return m.Lookup(key), nil
}

// Set implements Store.
func (m *Memory) Set(_ context.Context, key uint64, e Entry, _ time.Duration) error {
	m.Put(key, e, m.clock.Now())
	return nil
}

// Lookup is Get for the warm-up, when the clock has not started.
func (m *Memory) Lookup(key uint64) Reply {
	s := m.lock(key)
	e, found := s.get(key)
	s.Unlock()
	return Reply{Entry: e, Found: found}
}

// Put is Set for the warm-up.
func (m *Memory) Put(key uint64, e Entry, now time.Duration) {
	s := m.lock(key)
	s.put(key, e, now)
	s.Unlock()
}

// Age makes every entry older, so that a warm-up's last moment becomes time zero.
func (m *Memory) Age(by time.Duration) {
	for i := range m.shards {
		s := m.lock(uint64(i))
		for j := range s.nodes {
			s.nodes[j].Expiry -= by
			s.nodes[j].Written -= by
		}
		s.Unlock()
	}
}

// Lose implements Store.
func (m *Memory) Lose() {
	for i := range m.shards {
		s := m.lock(uint64(i))
		s.empty()
		s.Unlock()
	}
}
