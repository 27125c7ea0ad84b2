package arrival

import "time"

// A hold keeps the requests that fall due while the target is crowded, where they
// could only wait for a connection. Here each costs 40 bytes and not a task, and a
// task that has just freed a connection takes the next at once. They have been
// dispatched: they count as in flight, and their time is running.
type hold struct {
	Limits
	// Those in the last tenth of their time are late, and go only if no other waits.
	// Taking turns to time out, they could keep a server that has recovered from
	// ever answering.
	waiting, late []Arrival
	watched       bool // a task is going to look at them
}

// holdCheck is how often a hold is looked at, if no request ends.
const holdCheck = 500 * time.Microsecond

func (h *hold) any() bool { return len(h.waiting)+len(h.late) > 0 }

// release returns a request that has run out of time, or that there is room for.
func (h *hold) release(now time.Duration) (a Arrival, ok bool) {
	for len(h.waiting) > 0 && now-h.waiting[0].Due >= h.Timeout-h.Timeout/10 {
		h.late, h.waiting = append(h.late, h.waiting[0]), h.waiting[1:]
	}
	from := &h.late
	switch {
	case len(h.late) > 0 && now-h.late[0].Due >= h.Timeout:
	case h.Crowded():
		return a, false
	case len(h.waiting) > 0:
		from = &h.waiting
	}
	a, *from = (*from)[0], (*from)[1:]
	return a, true
}

// holdDue holds what is due, if it would have to wait.
func (r *relay) holdDue(now time.Duration) {
	for r.sending() && now >= r.next.due && r.room > 0 && (r.hold.any() || r.hold.Crowded()) {
		r.hold.waiting = append(r.hold.waiting, r.dispatch(now))
	}
}

// serveHold takes a step for a hold that is not empty, and reports whether this
// task is still needed.
func (r *relay) serveHold(now time.Duration) bool {
	h := &r.hold
	if r.sending() && now >= r.next.due { // there was no room for it
		r.send(r.dispatch(now))
		return true
	}
	switch a, ok := h.release(now); {
	case ok:
		r.send(a)
	case h.watched:
		return false
	default:
		h.watched = true
		r.mu.Unlock()
		r.clock.SleepUntil(now + holdCheck)
		r.mu.Lock()
		h.watched = false
	}
	return true
}

// watch is a task that starts by looking at the hold.
func (r *relay) watch() {
	r.mu.Lock()
	r.hold.watched = false
	r.loop(0)
	r.mu.Unlock()
}
