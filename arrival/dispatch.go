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
	r.after = r.next
	r.after.advance()
	r.task = r.run
	r.recruit()
}

// stopCheck bounds a sleep, so that a slow schedule still stops promptly.
const stopCheck = 100 * time.Millisecond

// In a relay the task that sees a request fall due handles it itself, having
// made sure that a reserve will be awake for the next, so a request that blocks
// holds up nothing. While requests are quick, two tasks take turns, each asleep
// until its own: no task has to wake another, which would double the CPU used.
// When requests are overdue, one task handles them in a row.
type relay struct {
	ctx    context.Context
	clock  Clock
	handle func(Arrival)
	task   func() // run, bound once

	mu          sync.Mutex
	next, after cursor
	room        int    // requests that may still be put in flight
	leg         uint64 // counts takeovers: only the last task to take over sends
	reserves    int    // tasks asleep or starting: at most two
	// wakeSum adds up the reserves' waking times. With one, it is that one's.
	wakeSum time.Duration
}

// recruit starts a reserve, which counts as waking at time zero.
func (r *relay) recruit() {
	r.reserves++
	r.clock.Go(r.task)
}

func (r *relay) run() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for leg := r.takeOver(0); !r.next.done() && r.ctx.Err() == nil; {
		now := r.clock.Now()
		switch due := now >= r.next.due; {
		case due && leg == r.leg:
			r.send(now)
		case due || r.reserves == 2:
			return // others have it in hand
		default:
			wake := r.next.due
			if r.reserves == 1 && r.wakeSum <= wake {
				wake = r.after.due
			}
			wake = min(wake, now+stopCheck)
			r.reserves++
			r.wakeSum += wake
			r.mu.Unlock()
			r.clock.SleepUntil(wake)
			r.mu.Lock()
			leg = r.takeOver(wake)
		}
	}
}

// takeOver makes a reserve that has woken the task that sends.
func (r *relay) takeOver(wake time.Duration) (leg uint64) {
	r.reserves--
	r.wakeSum -= wake
	r.leg++
	return r.leg
}

// send handles the next request. It releases mu meanwhile.
func (r *relay) send(now time.Duration) {
	a := Arrival{Index: r.next.index, Due: r.next.due, Dispatched: now, Dropped: r.room <= 0}
	r.next = r.after
	r.after.advance()
	places := 1
	if a.Dropped {
		places = 0
	}
	r.room -= places
	if r.reserves == 0 {
		r.recruit()
	}
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		r.room += places
	}()
	r.handle(a)
}
