package clock

import (
	"sync"
	"time"
)

// Real is wall time on package time alone, so it works in testing/synctest.
// Its sleeps can end about a millisecond late. The zero value is ready.
type Real struct {
	zero  time.Time
	tasks sync.WaitGroup
}

// Run implements Clock.
func (c *Real) Run(main func()) {
	c.zero = time.Now()
	main()
	c.tasks.Wait()
}

// Now implements Clock.
func (c *Real) Now() time.Duration { return time.Since(c.zero) }

// SleepUntil implements Clock.
func (c *Real) SleepUntil(t time.Duration) { time.Sleep(t - c.Now()) }

// Go implements Clock.
func (c *Real) Go(task func()) { c.tasks.Go(task) }

// NewSignal implements Clock.
func (c *Real) NewSignal() Signal { return &realSignal{c, make(chan struct{})} }

type realSignal struct {
	clock *Real
	fired chan struct{}
}

func (s *realSignal) Fire() { close(s.fired) }

func (s *realSignal) Wait(deadline time.Duration) bool {
	timer := time.NewTimer(deadline - s.clock.Now())
	defer timer.Stop()
	select {
	case <-s.fired:
		return true
	case <-timer.C:
		return false
	}
}
