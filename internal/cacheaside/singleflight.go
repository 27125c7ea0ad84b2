package cacheaside

import (
	"context"
	"sync"

	"github.com/cacheload/cacheload/internal/clock"
	"github.com/cacheload/cacheload/internal/fault"
	"github.com/cacheload/cacheload/internal/store"
	"github.com/cacheload/cacheload/target"
)

// sharedTimeout is the error of a waiter whose leader gave up. It is no timeout
// of its own, since its deadline has not come.
const sharedTimeout target.Cause = "shared load timed out"

// singleflight lets each instance run one load per key at a time. The other
// requests wait for that load, until their own deadlines, and share its fate.
func singleflight(a *App) {
	g := &group{app: a, next: a.fill, instances: make([]instance, a.Instances)}
	for i := range g.instances {
		g.instances[i].flights = map[uint64]*flight{}
	}
	a.fill = g.fill
}

type group struct {
	app       *App
	next      fillFunc
	instances []instance
}

type instance struct {
	sync.Mutex
	flights map[uint64]*flight
}

type flight struct {
	landed clock.Signal
	result target.Result
}

func (g *group) fill(ctx context.Context, req target.Request, seen store.Reply) target.Result {
	in := &g.instances[req.Instance]
	in.Lock()
	if f := in.flights[req.Key]; f != nil {
		in.Unlock()
		return f.wait(req)
	}
	f := &flight{landed: g.app.Clock.NewSignal()}
	in.flights[req.Key] = f
	in.Unlock()

	f.result = g.lead(ctx, req, seen)

	in.Lock()
	delete(in.flights, req.Key)
	in.Unlock()
	f.landed.Fire()
	return f.result
}

// lead reads the store again before it loads. Otherwise B could miss, A's flight
// then write and end, and B start a second load of what is already there.
func (g *group) lead(ctx context.Context, req target.Request, seen store.Reply) target.Result {
	again, err := g.app.Store.Get(ctx, req.Key, req.Deadline)
	switch {
	case err != nil:
		return fault.Result(err)
	case again.Fresh(g.app.Clock.Now()) && again.Entry != seen.Entry:
		return target.Result{Outcome: target.Hit}
	}
	return g.next(ctx, req, again)
}

func (f *flight) wait(req target.Request) target.Result {
	switch {
	case !f.landed.Wait(req.Deadline):
		return target.Result{Outcome: target.Timeout}
	case f.result.Outcome == target.Timeout:
		return target.Result{Outcome: target.Error, Cause: sharedTimeout}
	case f.result.Outcome == target.Miss:
		return target.Result{Outcome: target.Miss, Cause: target.Coalesced}
	}
	return f.result
}
