package clock

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cacheload/cacheload/internal/agenda"
)

// precise is a Real clock whose sleeps end on a timerfd. An idle Go scheduler
// waits in whole milliseconds, but wakes at once for a readable descriptor.
// One descriptor serves every sleeper, however many there are.
type precise struct {
	Real
	fd    int
	timer *os.File

	mu       sync.Mutex
	sleepers agenda.Queue[chan struct{}]
	spare    []chan struct{}
}

// NewPrecise returns a real clock that waits on an OS timer without spinning.
// Call release when it is no longer needed.
func NewPrecise() (c Clock, release func(), err error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, nil, fmt.Errorf("creating a timer: %w", err)
	}
	p := &precise{fd: fd, timer: os.NewFile(uintptr(fd), "timerfd")}
	var waker sync.WaitGroup
	waker.Go(p.wake)
	return p, func() { _ = p.timer.Close(); waker.Wait() }, nil
}

func (p *precise) SleepUntil(t time.Duration) {
	if t <= p.Now() {
		return
	}
	p.mu.Lock()
	var bell chan struct{}
	if n := len(p.spare) - 1; n >= 0 {
		bell, p.spare = p.spare[n], p.spare[:n]
	} else {
		bell = make(chan struct{}, 1)
	}
	if !p.sleepers.DueBy(t) {
		p.arm(t)
	}
	p.sleepers.Push(t, bell)
	p.mu.Unlock()

	<-bell

	p.mu.Lock()
	p.spare = append(p.spare, bell)
	p.mu.Unlock()
}

// wake rings each sleeper as its time comes, until the timer is closed.
func (p *precise) wake() {
	var expirations [8]byte
	for {
		if _, err := p.timer.Read(expirations[:]); err != nil {
			return
		}
		p.mu.Lock()
		for now := p.Now(); p.sleepers.DueBy(now); {
			_, bell := p.sleepers.Pop()
			bell <- struct{}{}
		}
		if p.sleepers.Len() > 0 {
			next, _ := p.sleepers.Peek()
			p.arm(next)
		}
		p.mu.Unlock()
	}
}

func (p *precise) arm(t time.Duration) {
	wait := max(t-p.Now(), 1) // zero would disarm the timer
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(wait))}
	if err := unix.TimerfdSettime(p.fd, 0, &spec, nil); err != nil {
		panic(fmt.Sprintf("clock: arming the timer: %v", err)) // only after release
	}
}
