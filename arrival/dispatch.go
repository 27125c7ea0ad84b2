package arrival

import (
	"context"
	"sync"
	"time"
)

// Clock is the time that Dispatch runs on. Instants are durations since time zero.
type Clock interface {
	Now() time.Duration
	SleepUntil(time.Duration)
	// Go starts a task that runs alongside its caller.
	Go(func())
}

// Arrival is one scheduled request.
type Arrival struct {
	Index      int64         // its place in the schedule, from 0
	Due        time.Duration // when it should have been sent
	Dispatched time.Duration // when its turn really came
	Dropped    bool          // too many were in flight: count it, do not send it
}

// Dispatch calls handle once for each request of the schedule, when it is due,
// until the schedule ends or ctx is done. Calls overlap, and one that blocks
// delays no other. A request that finds maxInFlight calls under way is Dropped.
//
// Dispatch returns at once. It has finished when the clock's tasks have.
func Dispatch(ctx context.Context, c Clock, s Schedule, maxInFlight int, handle func(Arrival)) {
	r := &relay{ctx: ctx, clock: c, handle: handle, next: s.begin(), room: maxInFlight}
	r.task = r.run
	c.Go(r.task)
}

// stopCheck bounds a sleep, so that a slow schedule still stops promptly.
const stopCheck = 100 * time.Millisecond

// A relay has one task at a time walk the schedule and handle requests itself.
// Before it does, it makes sure that a reserve task is on its way to take over,
// so a request that blocks holds up nothing. Requests that do not block are
// handled in a row, for the price of one task.
type relay struct {
	ctx    context.Context
	clock  Clock
	handle func(Arrival)
	task   func() // run, bound once

	mu      sync.Mutex
	next    cursor
	room    int    // requests that may still be put in flight
	leg     uint64 // counts takeovers: the task that began the last one walks the schedule
	reserve bool   // a task has been started and has not yet taken over
}

func (r *relay) run() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.leg++
	r.reserve = false
	for leg := r.leg; leg == r.leg && !r.next.done() && r.ctx.Err() == nil; {
		switch now := r.clock.Now(); {
		case now >= r.next.due:
			r.send(now)
		case r.reserve:
			return // it will do the waiting
		default:
			wake := min(r.next.due, now+stopCheck)
			r.mu.Unlock()
			r.clock.SleepUntil(wake)
			r.mu.Lock()
		}
	}
}

// send handles the next request. It releases mu meanwhile.
func (r *relay) send(now time.Duration) {
	a := Arrival{Index: r.next.index, Due: r.next.due, Dispatched: now, Dropped: r.room <= 0}
	r.next.advance()
	places := 1
	if a.Dropped {
		places = 0
	}
	r.room -= places
	if !r.reserve {
		r.reserve = true
		r.clock.Go(r.task)
	}
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		r.room += places
	}()
	r.handle(a)
}
