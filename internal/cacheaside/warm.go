package cacheaside

import (
	"iter"
	"math"
	"time"

	"github.com/cacheload/cacheload/internal/draw"
	"github.com/cacheload/cacheload/internal/store"
	"github.com/cacheload/cacheload/internal/workload"
)

// Past is the history that a store is given before time zero.
type Past struct {
	Workload *workload.Workload
	LoadTime time.Duration
	// AllExpire has every key written at one moment, with its base TTL ending
	// at At. HotExpires has the hot key's entry end exactly then.
	AllExpire, HotExpires bool
	At                    time.Duration
}

// Entries yields what a store of unbounded size holds at time zero, hottest first.
func (a *App) Entries(p Past) iter.Seq2[uint64, store.Entry] {
	return func(yield func(uint64, store.Entry) bool) {
		for key := range a.present(p) {
			if !yield(key, a.pastEntry(p, key)) {
				return
			}
		}
	}
}

// present yields the keys that are cached at time zero. A key asked for λ times
// a second lives for a TTL and then waits 1/λ for its next reader, so it is
// there with probability λ·TTL / (1 + λ·TTL).
func (a *App) present(p Past) iter.Seq[uint64] {
	chance := func(key uint64) float64 {
		reads := p.Workload.RateOf(key) * a.TTL.Seconds()
		if p.AllExpire && (key != workload.HotKey || reads > 0) || p.HotExpires && key == workload.HotKey {
			return 1
		}
		return reads / (1 + reads)
	}
	draws := draw.New(a.Seed, draw.WarmPresence)
	return func(yield func(uint64) bool) {
		if draws.Float(0) < chance(workload.HotKey) && !yield(workload.HotKey) {
			return
		}
		// Chances fall with rank. So jump as far as a coin with this rank's
		// chance takes to come up, and thin what is landed on: 10^12 keys
		// cost no more than those that are present.
		for key := uint64(1); key <= p.Workload.Keys; key++ {
			bound, coins := chance(key), draws.Sub(key)
			jump := math.Floor(math.Log(coins.Float(0)) / math.Log1p(-bound))
			if bound == 0 || jump > float64(p.Workload.Keys-key) {
				return
			}
			if key += uint64(jump); coins.Float(1)*bound < chance(key) && !yield(key) {
				return
			}
		}
	}
}

// pastEntry returns the entry of a key that is cached at time zero.
func (a *App) pastEntry(p Past, key uint64) store.Entry {
	draws := draw.New(a.Seed, draw.WarmAge).Sub(key)
	ttl, written := a.TTL, p.At-a.TTL
	switch {
	case p.HotExpires && key == workload.HotKey:
	case p.AllExpire:
		ttl = a.lifetime(draws.Float(0))
	default:
		// A moment falls in a long life more often than in a short one, so a
		// TTL is kept in proportion to its length.
		for try := uint64(1); ; try += 2 {
			if ttl = a.lifetime(draws.Float(try)); draws.Float(try+1)*float64(a.lifetime(1)) < float64(ttl) {
				break
			}
		}
		// The same share of it has passed with jitter or without, so that both
		// runs see much the same keys expire.
		written = -time.Duration(draws.Float(0) * float64(ttl))
	}
	return store.Entry{Expiry: written + ttl, LoadTime: p.LoadTime, Written: written}
}
