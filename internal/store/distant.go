package store

import (
	"context"
	"time"

	"github.com/cacheload/cacheload/internal/clock"
)

// Distant adds a round trip to each operation on a store: half on the way
// there, and half on the way back.
type Distant struct {
	Store
	Clock     clock.Clock
	RoundTrip time.Duration
}

// Get implements Store.
func (d Distant) Get(ctx context.Context, key uint64, deadline time.Duration) (r Reply, err error) {
	if !d.visit(deadline, func() { r, err = d.Store.Get(ctx, key, deadline) }) {
		return Reply{}, context.DeadlineExceeded
	}
	return r, err
}

// Set implements Store.
func (d Distant) Set(ctx context.Context, key uint64, e Entry, deadline time.Duration) (err error) {
	if !d.visit(deadline, func() { err = d.Store.Set(ctx, key, e, deadline) }) {
		return context.DeadlineExceeded
	}
	return err
}

func (d Distant) visit(deadline time.Duration, operation func()) bool {
	start := d.Clock.Now()
	if !clock.Reach(d.Clock, start+d.RoundTrip/2, deadline) {
		return false
	}
	operation()
	return clock.Reach(d.Clock, start+d.RoundTrip, deadline)
}
