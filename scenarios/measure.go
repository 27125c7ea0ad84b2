package scenarios

import (
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/cacheload/cacheload/histo"
	"github.com/cacheload/cacheload/internal/fault"
	"github.com/cacheload/cacheload/internal/machine"
	"github.com/cacheload/cacheload/internal/metric"
	"github.com/cacheload/cacheload/internal/record"
	"github.com/cacheload/cacheload/results"
	"github.com/cacheload/cacheload/target"
)

// measure turns a finished trial into its result.
func (t *trial) measure() results.Run {
	counts, ran := t.recorder.Counts(), t.spec.Duration
	complete := counts.Ended == t.schedule.Count()
	if !complete {
		ran = counts.Due + time.Duration(min(counts.Ended, 1))
	}
	tally := t.recorder.Finish(ran)
	spec, _ := t.spec.MarshalJSON() // a resolved spec always encodes
	run := results.Run{
		Label: t.spec.Label(), Spec: spec, Complete: complete, Started: t.started.UTC(),
		Verdicts: []results.Verdict{}, Errors: tally.Errors,
		Histograms: results.Histograms{Outcomes: tally.Outcomes, Service: tally.Service, Lag: tally.Lag},
		Metrics:    map[string]results.Value{},
		Machine: results.Machine{
			OS: runtime.GOOS, Arch: runtime.GOARCH, CPUs: runtime.NumCPU(), Go: runtime.Version(), Cacheload: machine.Version(),
		},
	}
	for _, m := range metric.Standard() {
		run.Metrics[m.Name] = run.Metric(m.Name)
	}
	if sent := counts.Ended - tally.Outcomes[target.Dropped].Count(); ran > 0 {
		run.Metrics["generator.rate"] = results.Number(float64(sent) / max(ran, tally.LastDispatch).Seconds())
	}
	run.Metrics["miss.coalesced"], run.Metrics["miss.early"] = count(tally.Coalesced), count(tally.Early)
	t.measureOrigin(&run, &tally)
	watched := t.measureRecovery(&run, &tally)
	run.Timeline, run.UnhealthySeconds = tally.Timeline, tally.Unhealthy()
	if t.spec.Clock == Real {
		run.Generator = results.Generator{CPU: results.Number(t.cores), Limits: t.limits(&tally)}
	}
	run.Warnings = slices.Concat([]string{}, runWarnings(t.spec, &run, watched), t.spec.warnings())
	return run
}

func count(n int64) results.Value { return results.Number(float64(n)) }

func (t *trial) measureOrigin(run *results.Run, tally *record.Tally) {
	if t.stage.origin == nil {
		return
	}
	stats := t.stage.origin.Stats()
	tally.AddLoads(stats.PerSecond)
	run.Metrics["origin.loads"] = count(stats.Loads)
	run.Metrics["origin.duplicates"] = count(stats.Duplicates)
	run.Metrics["origin.wasted"] = count(stats.Wasted)
	run.Metrics["origin.peak_rate"] = count(slices.Max(append(stats.PerSecond, 0)))
	run.Metrics["origin.peak_in_flight"] = count(stats.PeakInFlight)
	run.RefusedWrites = t.stage.app.RefusedWrites()
}

// measureRecovery returns how many seconds after the event it could watch.
func (t *trial) measureRecovery(run *results.Run, tally *record.Tally) (watched int) {
	s := t.spec
	if s.Scenario == steady || t.recorder.Counts().Due < s.EventAt {
		return 0
	}
	// What is loaded at the event expires together again, a TTL later.
	nextExpiry := s.EventAt + s.TTL
	if s.jittered() {
		nextExpiry -= s.jitterWindow()
	}
	recovery, watched := tally.Recovery(s.EventAt, nextExpiry)
	run.Metrics["recovery"] = results.Number(metric.Milliseconds(recovery))
	if recovery == histo.Failed {
		run.Metrics["recovery"] = results.Number(math.Inf(1))
	}
	return watched
}

// limits returns what kept the generator from sending as the spec says.
func (t *trial) limits(tally *record.Tally) (limits []results.Limit) {
	median, _ := tally.Lag.Percentile(50, 0)
	p99, _ := tally.Lag.Percentile(99, 0)
	if p99 > t.spec.Timeout/20 {
		limits = append(limits, results.LimitLag)
	}
	// Busy cores alone are no limit: an idle Go scheduler spins.
	if t.cores >= 0.9*float64(runtime.GOMAXPROCS(0)) && median > time.Millisecond {
		limits = append(limits, results.LimitCPU)
	}
	met := func(cause target.Cause) bool {
		return tally.Errors[cause] > 0 || t.stage.app != nil && t.stage.app.RefusedWrites()[cause] > 0
	}
	if met(fault.NoDescriptors) {
		limits = append(limits, results.LimitDescriptors)
	}
	if met(fault.NoPorts) {
		limits = append(limits, results.LimitPorts)
	}
	return limits
}
