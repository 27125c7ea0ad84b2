// Package cacheaside plays application servers that read a store, and on a miss
// load from an origin and fill the store.
package cacheaside

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cacheload/cacheload/internal/clock"
	"github.com/cacheload/cacheload/internal/draw"
	"github.com/cacheload/cacheload/internal/fault"
	"github.com/cacheload/cacheload/internal/store"
	"github.com/cacheload/cacheload/target"
)

// Origin is where a miss goes.
type Origin interface {
	// Load waits for the request's key, until its deadline.
	Load(context.Context, target.Request) error
}

// Config describes an App.
type Config struct {
	Clock  clock.Clock
	Store  store.Store
	Origin Origin
	TTL    time.Duration
	Seed   uint64

	Instances   int
	Mitigations []string // from Mitigations, in any order
	JitterRatio float64
	XFetchBeta  float64
}

// App is a target.Target.
type App struct {
	Config

	// lifetime turns a uniform draw into a TTL, and rises with it.
	lifetime func(u float64) time.Duration
	// refreshEarly reports whether to treat a fresh entry as a miss.
	refreshEarly func(req target.Request, e store.Entry, now time.Duration) bool
	fill         fillFunc

	lifetimes draw.Stream
	mu        sync.Mutex
	refused   map[target.Cause]int64
}

// A fillFunc answers a request that the store's reply did not.
type fillFunc func(context.Context, target.Request, store.Reply) target.Result

// Each mitigation sets a hook or wraps a seam. They are applied in this order,
// whatever order the user names them in.
var mitigations = []struct {
	name  string
	apply func(*App)
}{
	{"jitter", jitter},
	{"singleflight", singleflight},
	{"xfetch", xfetch},
}

// Mitigations returns the names of the mitigations, in the order of labels.
func Mitigations() (names []string) {
	for _, m := range mitigations {
		names = append(names, m.name)
	}
	return names
}

// New returns the application with its mitigations turned on.
func New(config Config) *App {
	a := &App{
		Config:       config,
		lifetime:     func(float64) time.Duration { return config.TTL },
		refreshEarly: func(target.Request, store.Entry, time.Duration) bool { return false },
		lifetimes:    draw.New(config.Seed, draw.Jitter),
		refused:      map[target.Cause]int64{},
	}
	a.fill = a.load
	for _, m := range mitigations {
		if slices.Contains(config.Mitigations, m.name) {
			m.apply(a)
		}
	}
	return a
}

// Do implements target.Target. Unprotected, a stampede goes like this:
//
//  1. A reads the key, finds nothing, and asks the origin.
//  2. B, C and every other reader do the same, until A's load has been written.
//  3. The origin queues them, so loads take longer, and step 2 lasts longer.
//  4. Once the queue is longer than the timeout, callers leave before their
//     loads finish. Nothing is written, and the cache never refills.
func (a *App) Do(ctx context.Context, req target.Request) target.Result {
	reply, err := a.Store.Get(ctx, req.Key, req.Deadline)
	var result target.Result
	switch now := a.Clock.Now(); {
	case err != nil:
		result = fault.Result(err)
	case !reply.Fresh(now):
		result = a.fill(ctx, req, reply)
	case a.refreshEarly(req, reply.Entry, now):
		if result = a.fill(ctx, req, reply); result == (target.Result{Outcome: target.Miss}) {
			result.Cause = target.Early
		}
	default:
		result.Outcome = target.Hit
	}
	result.Sent = reply.Sent
	return result
}

// load asks the origin and writes the answer. A write that the store refuses
// does not fail the request, which has its answer.
func (a *App) load(ctx context.Context, req target.Request, _ store.Reply) target.Result {
	start := a.Clock.Now()
	if err := a.Origin.Load(ctx, req); err != nil {
		return fault.Result(err)
	}
	now := a.Clock.Now()
	ttl := a.lifetime(a.lifetimes.Float(uint64(req.Index)))
	if err := a.Store.Set(ctx, req.Key, store.Entry{Expiry: now + ttl, LoadTime: now - start, Written: now}, req.Deadline); err != nil {
		failure := fault.Result(err)
		if failure.Outcome == target.Timeout {
			return failure
		}
		a.mu.Lock()
		a.refused[failure.Cause]++
		a.mu.Unlock()
	}
	return target.Result{Outcome: target.Miss}
}

// RefusedWrites counts failed writes by cause. Call it when the run is over.
func (a *App) RefusedWrites() map[target.Cause]int64 { return a.refused }
