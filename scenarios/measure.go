package scenarios

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/cacheload/cacheload/histo"
	"github.com/cacheload/cacheload/internal/fault"
	"github.com/cacheload/cacheload/internal/human"
	"github.com/cacheload/cacheload/internal/machine"
	"github.com/cacheload/cacheload/internal/metric"
	"github.com/cacheload/cacheload/internal/record"
	"github.com/cacheload/cacheload/results"
	"github.com/cacheload/cacheload/target"
)

// measure turns a finished trial into its result.
func (t *trial) measure() results.Run {
	counts, ran := t.recorder.Counts(), t.spec.Duration
	complete := !t.interrupted || counts.Ended == t.schedule.Count()
	if !complete {
		ran = counts.Due + time.Duration(min(counts.Ended, 1))
	}
	tally := t.recorder.Finish(ran)
	t.spec.SLO = tally.SLO
	spec, _ := t.spec.MarshalJSON() // a resolved spec always encodes
	run := results.Run{
		Label: t.spec.Label(), Spec: spec, Complete: complete, Started: t.started.UTC(),
		Verdicts: []results.Verdict{}, Errors: tally.Errors, Timeouts: tally.Timeouts,
		Inconclusive: t.inconclusive, Relabelled: tally.Relabelled, Servers: t.servers,
		Histograms: results.Histograms{Outcomes: tally.Outcomes, Service: tally.Service, Lag: tally.Lag, Age: tally.Age, Writes: tally.Writes, FailedWrites: tally.FailedWrites},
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
	if t.app != nil {
		t.measureApp(&run, &tally)
	}
	t.measureClasses(&run, &tally)
	t.measureOrigin(&run, &tally)
	watched := t.measureRecovery(&run, &tally)
	run.Timeline, run.UnhealthySeconds = tally.Timeline, tally.Unhealthy()
	run.EventUnseen = complete && t.eventUnseen(&run)
	if run.EventUnseen && t.spec.has(goTarget) && run.Inconclusive == "" { // nobody reads the warnings of a test that passes
		run.Inconclusive = "no rise in misses followed the event"
	}
	if t.spec.Clock == Real {
		run.Generator = results.Generator{CPU: results.Number(t.cores), Limits: t.limits(&tally)}
	}
	run.Warnings = slices.Concat([]string{}, runWarnings(t.spec, &run, watched), targetWarnings(t.spec, &run), t.warnings, t.spec.warnings())
	return run
}

func count(n int64) results.Value { return results.Number(float64(n)) }

func (t *trial) measureOrigin(run *results.Run, tally *record.Tally) {
	if t.origin == nil {
		return
	}
	stats := t.origin.Stats()
	if t.originUnused || stats.Loads == 0 && t.spec.has(servedOrigin) && tally.Outcomes[target.Miss].Count() > 0 {
		t.warnings.when(t.spec.has(servedOrigin), "No load reached the origin served at %s, so the origin.* metrics have no value. "+
			"Have the cache load from that address.", t.spec.ServeOrigin)
		return
	}
	t.warnings.when(stats.Refused > 0, "%s found the origin's queue full, and were refused. Raise --origin-queue to have them wait.",
		human.Plural(stats.Refused, "load"))
	t.warnings.when(stats.Unstarted > 0 && t.spec.has(realOrigin), "origin.loads includes %s that never left the queue, so the server saw %s.",
		human.Count(stats.Unstarted), human.Count(stats.Loads-stats.Unstarted))
	tally.AddLoads(stats.PerSecond)
	run.Metrics["origin.loads"] = count(stats.Loads)
	// The served origin tells keys apart by URL and body.
	if r := t.spec.request(); !t.spec.has(servedOrigin) || !r.HasKey() || strings.Contains(r.URL+r.Body, "{key}") {
		run.Metrics["origin.duplicates"] = count(stats.Duplicates)
	}
	run.Metrics["origin.wasted"] = count(stats.Wasted)
	run.Metrics["origin.peak_rate"] = count(slices.Max(append(stats.PerSecond, 0)))
	run.Metrics["origin.peak_in_flight"] = count(stats.PeakInFlight)
}

// riseWithin allows for caches that count a TTL in whole seconds.
const riseWithin = 3

// eventUnseen reports whether nothing followed the event that an expiry or a loss
// would cause, in a cache whose entries are its own affair.
func (t *trial) eventUnseen(run *results.Run) bool {
	s := t.spec
	_, seesOrigin := run.Metric("origin.loads").Float()
	outcomes := run.Histograms.Outcomes
	first := s.first()
	losing := first.empties() && (first.do != runCommand && s.has(blackBox) || first.command != "" && first.command == s.EventCommand)
	if !losing || first.do == expireAll && s.jittered() ||
		!seesOrigin && 2*outcomes[target.Unknown].Count() > outcomes.Count() {
		return false
	}
	rose := func(count func(histo.Interval) int64) bool {
		var counts []float64
		for _, in := range run.Timeline.Intervals {
			counts = append(counts, float64(count(in)))
		}
		event := min(int(first.at/time.Second)/run.Timeline.Seconds, len(counts)-1)
		usual, after := 0.0, counts[event:]
		if event > 0 {
			usual = slices.Sorted(slices.Values(counts[:event]))[(event-1)/2]
		}
		if first.do != runCommand { // which may take any time
			after = after[:min(riseWithin, len(after))]
		}
		return slices.Max(after) > usual+3*math.Sqrt(usual)
	}
	return !rose(func(in histo.Interval) int64 { return in.OriginLoads }) && !rose(func(in histo.Interval) int64 {
		return in.Outcomes[target.Miss].Count() + in.Outcomes[target.Stale].Count() + in.Outcomes.Failures()
	})
}

// measureRecovery returns how many seconds after the event it could watch.
func (t *trial) measureRecovery(run *results.Run, tally *record.Tally) (watched int) {
	s := t.spec
	if len(s.events) == 0 || t.recorder.Counts().Due < s.first().at {
		return 0
	}
	run.Metrics["recovery"], watched = tally.RecoveryMetric(s.first().at, s.watchUntil())
	return watched
}

// watchUntil is the next mass expiry: what is loaded after a loss expires together
// again, a TTL later.
func (s *Spec) watchUntil() time.Duration {
	if len(s.events) == 0 || !s.events[len(s.events)-1].empties() {
		return 2 * maxDuration
	}
	last := s.events[len(s.events)-1]
	until := last.at + s.TTL
	if last.do == restart {
		until += time.Duration(s.Instances-1) * s.Stagger
	}
	if s.jittered() {
		until -= time.Duration(float64(s.TTL) * s.JitterRatio)
	}
	return until
}

// limits returns what kept the generator from sending as the spec says.
func (t *trial) limits(tally *record.Tally) (limits []results.Limit) {
	median, _ := tally.Lag.Percentile(50, 0)
	p99, _ := tally.Lag.Percentile(99, 0)
	if p99 > t.spec.Timeout/20 {
		limits = append(limits, results.LimitLag)
	}
	// Busy cores alone are no limit: an idle Go scheduler spins.
	// Short of CPU it is late to send, or slow to read answers and so free connections.
	whole, _ := tally.Outcomes.Answers().Percentile(50, tally.Outcomes.Failures())
	service, _ := tally.Service.Percentile(50, 0)
	if t.cores >= 0.9*float64(runtime.GOMAXPROCS(0)) && (median > time.Millisecond || whole-service > t.spec.Timeout/20) {
		limits = append(limits, results.LimitCPU)
	}
	met := func(cause target.Cause) bool {
		return tally.Errors[cause] > 0 || t.app != nil && t.app.Stats().Refused[cause] > 0
	}
	if met(fault.NoDescriptors) {
		limits = append(limits, results.LimitDescriptors)
	}
	if met(fault.NoPorts) {
		limits = append(limits, results.LimitPorts)
	}
	return limits
}
