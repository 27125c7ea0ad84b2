package cacheaside

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/cacheload/cacheload/internal/draw"
	"github.com/cacheload/cacheload/internal/store"
	"github.com/cacheload/cacheload/internal/workload"
)

const (
	firstRound   = 50_000 // requests, at least
	mostRounds   = 8
	settledRatio = 0.002 // hit ratios of two rounds that differ by less agree
)

// WarmMemory fills a memory store of a given size (0 is unbounded) as it would
// be at time zero. It stops early if ctx is done.
func (a *App) WarmMemory(ctx context.Context, m *store.Memory, size int64, p Past) {
	var keys []uint64
	full := false
	for key := range a.present(p) {
		if full = size > 0 && int64(len(keys)) == size; full || ctx.Err() != nil {
			break
		}
		keys = append(keys, key)
	}
	for _, key := range slices.Backward(keys) { // the coldest is the first to go
		if ctx.Err() != nil {
			return
		}
		m.Put(key, a.pastEntry(p, key), 0)
	}
	if full {
		a.settle(ctx, m, size, p)
	}
	if p.HotExpires {
		m.Put(workload.HotKey, a.pastEntry(p, workload.HotKey), 0)
	}
}

// settle runs a full store on the workload, in rounds of doubling length, until
// two agree. It starts with the hottest keys, which flatters an LRU.
func (a *App) settle(ctx context.Context, m *store.Memory, size int64, p Past) {
	earlier := p.Workload.Earlier()
	lifetimes := draw.New(a.Seed, draw.WarmWorkload)
	var now time.Duration
	index, last := int64(0), math.Inf(1)
	for round := range mostRounds {
		length, hits := max(size, firstRound)<<round, 0.0
		for end := index + length; index < end && ctx.Err() == nil; index++ {
			key := earlier.Key(index)
			if p.AllExpire { // time stands still, so that the entries stay in step
				if m.Lookup(key).Found {
					hits++
				} else {
					m.Put(key, a.pastEntry(p, key), 0)
				}
				continue
			}
			now = time.Duration(min(float64(index)*1e9/earlier.Rate, 1<<61))
			if m.Lookup(key).Fresh(now) {
				hits++
			} else {
				m.Put(key, store.Entry{Expiry: now + a.lifetime(lifetimes.Float(uint64(index))), LoadTime: p.LoadTime, Written: now}, now)
			}
		}
		ratio := hits / float64(length)
		if math.Abs(ratio-last) < settledRatio {
			break
		}
		last = ratio
	}
	m.Age(now)
}
