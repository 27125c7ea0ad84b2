package scenarios

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/cacheload/cacheload/arrival"
	"github.com/cacheload/cacheload/internal/clock"
	"github.com/cacheload/cacheload/internal/machine"
	"github.com/cacheload/cacheload/internal/record"
	"github.com/cacheload/cacheload/internal/workload"
	"github.com/cacheload/cacheload/results"
	"github.com/cacheload/cacheload/target"
)

// Runner holds the choices that belong to the calling program, not to the spec.
type Runner struct {
	// OSTimer makes the real clock wait on an OS timer where there is one. It
	// is about ten times as precise, but does not work in testing/synctest.
	OSTimer bool
	// Progress, if set, is called a few times a second while a run lasts.
	Progress func(Progress)
}

// Progress counts the requests of a run that have ended so far.
type Progress struct {
	Seed                    uint64
	Elapsed, Duration       time.Duration
	Ended, Misses, Failures int64
}

// Run is Runner.Run with package time, and no progress.
func Run(ctx context.Context, s Spec) ([]results.Run, error) { return Runner{}.Run(ctx, s) }

// Run makes the spec's repeats, and judges them by its thresholds.
//
// When ctx is done it stops sending, waits for the requests in flight, and
// returns the runs so far, with the last marked incomplete. An error means that
// a run could not be made; any earlier repeats come with it, unjudged.
func (r Runner) Run(ctx context.Context, s Spec) ([]results.Run, error) {
	s, err := s.Resolve()
	if err != nil {
		return nil, err
	}
	var runs []results.Run
	for range s.Repeat {
		run, err := r.runOnce(ctx, &s)
		if err != nil {
			return runs, err
		}
		if runs = append(runs, run); !run.Complete {
			break
		}
		s.Seed++
	}
	thresholds, _ := results.ParseThresholds(s.Thresholds...) // Resolve has checked them
	verdicts := results.Check(runs, thresholds)
	for i := range runs {
		runs[i].Verdicts = verdicts
	}
	return runs, nil
}

func (r Runner) runOnce(ctx context.Context, s *Spec) (results.Run, error) {
	t, release, err := r.newTrial(s)
	if err != nil {
		return results.Run{}, err
	}
	defer release()
	t.stage, err = setStage(ctx, s, t.clock, t.workload)
	if err != nil {
		if ctx.Err() == nil {
			return results.Run{}, err
		}
		t.stage = &stage{Target: null{}} // interrupted, so nothing will be sent
	}
	stop := r.watch(s, t.recorder)
	t.send(ctx)
	stop()
	leftover := t.stage.strike(ctx)

	run := t.measure()
	if leftover != nil {
		run.Warnings = append(run.Warnings, "After the run, "+leftover.Error()+".")
	}
	return run, nil
}

// A trial is one run in the making.
type trial struct {
	spec     *Spec
	clock    clock.Clock
	schedule arrival.Schedule
	workload *workload.Workload
	stage    *stage
	recorder *record.Recorder

	started time.Time
	cores   float64 // in use on average
}

func (r Runner) newTrial(s *Spec) (t *trial, release func(), err error) {
	t = &trial{spec: s, recorder: record.New(s.Duration, s.Timeout, s.SLO)}
	if s.Arrival == Poisson {
		t.schedule, err = arrival.Poisson(s.Rate, s.Duration, s.Seed)
	} else {
		t.schedule, err = arrival.Constant(s.Rate, s.Duration)
	}
	if err != nil {
		return nil, nil, err
	}
	t.workload, err = workload.New(workload.Config{
		Rate: s.Rate, Keys: s.Keys, Alpha: s.Alpha, HotShare: s.HotShare, Instances: s.Instances, Seed: s.Seed,
	})
	if err != nil {
		return nil, nil, err
	}
	switch release = func() {}; {
	case s.Clock == Virtual:
		t.clock = new(clock.Virtual)
	case r.OSTimer:
		t.clock, release, err = clock.NewPrecise()
	default:
		t.clock = new(clock.Real)
	}
	return t, release, err
}

// send runs the schedule, and returns when every request has ended.
func (t *trial) send(ctx context.Context) {
	if t.spec.Clock == Real {
		runtime.GC() // of the warm-up's garbage, which would otherwise show as lag
	}
	draining := context.WithoutCancel(ctx) // an interrupt must not turn answers into errors
	handle := func(a arrival.Arrival) {
		var result target.Result
		if !a.Dropped {
			result = t.stage.Do(draining, target.Request{
				Index: a.Index, Key: t.workload.Key(a.Index), Instance: t.workload.Instance(a.Index),
				Due: a.Due, Deadline: a.Due + t.spec.Timeout,
			})
		}
		t.recorder.Record(a, result, t.clock.Now())
	}
	t.started = time.Now()
	before := machine.CPUTime()
	t.clock.Run(func() { arrival.Dispatch(ctx, t.clock, t.schedule, t.spec.MaxInFlight, handle) })
	t.cores = float64(machine.CPUTime()-before) / float64(max(time.Since(t.started), time.Millisecond))
}

const progressEvery = 250 * time.Millisecond

// watch reports progress until it is stopped.
func (r Runner) watch(s *Spec, recorder *record.Recorder) (stop func()) {
	if r.Progress == nil {
		return func() {}
	}
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for tick := time.Tick(progressEvery); ; {
			select {
			case <-done:
				return
			case <-tick:
				c := recorder.Counts()
				r.Progress(Progress{s.Seed, c.Due, s.Duration, c.Ended, c.Misses, c.Failures})
			}
		}
	})
	return func() { close(done); watcher.Wait() }
}
