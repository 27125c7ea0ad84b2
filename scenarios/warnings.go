package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cacheload/cacheload/internal/human"
	"github.com/cacheload/cacheload/results"
	"github.com/cacheload/cacheload/target"
)

// A warning gives the observation, its likely cause, and what to try.
type warnings []string

func (w *warnings) when(observed bool, format string, args ...any) {
	if observed {
		*w = append(*w, fmt.Sprintf(format, args...))
	}
}

// warnings returns where a valid spec may not mean what its author thinks.
func (s *Spec) warnings() []string {
	w := warnings(slices.Clone(s.logWarnings))
	w.when(s.Scenario == steady && s.EventAt != Auto,
		"event-at has no effect, since steady has no event. Choose another --scenario.")
	w.when(s.Scenario != steady && s.EventAt%time.Second != 0,
		"The event falls inside a second, so origin.peak_rate may split its burst in two. Give --event-at in whole seconds.")
	w.when(s.Scenario == syncExpiry && s.jittered() && (s.EventAt < s.jitterWindow() || s.EventAt+s.jitterWindow() > s.Duration),
		"The run does not hold the whole jitter window, %s either side of the event, so some expiries fall outside it. "+
			"Leave out --event-at and --duration.", human.Duration(s.jitterWindow()))
	return w
}

// trustedWatch is how many healthy seconds it takes to be sure of a recovery.
const trustedWatch = 10

func runWarnings(s *Spec, run *results.Run, watched int) []string {
	var w warnings
	w.when(!run.Complete, "The run was interrupted. Its figures cover the %s sent until then.",
		human.Plural(run.Histograms.Outcomes.Count(), "request"))
	for _, limit := range run.Generator.Limits {
		w = append(w, "Generator-limited: "+limitAdvice(s, run, limit))
	}
	dropped := run.Histograms.Outcomes[target.Dropped].Count()
	w.when(dropped > 0, "%s could not be sent, with %s already in flight. Raise --max-in-flight to send them all.",
		human.Plural(dropped, "request"), human.Count(s.MaxInFlight))
	for _, cause := range slices.Sorted(maps.Keys(run.RefusedWrites)) {
		w.when(true, "%s to the store failed: %s. Those keys stayed uncached, which adds misses. Check the server's memory and role.",
			human.Plural(run.RefusedWrites[cause], "write"), cause)
	}
	if s.Scenario == steady || !run.Complete {
		return w
	}
	w.when(watched == 0, "No request was due after the event, so there is no recovery to measure. Raise --rate or --duration.")
	w.when(watched > 0 && watched < trustedWatch,
		"Recovery was watched for only %d s, until the end of the run or the next mass expiry. Raise --duration or --ttl to watch for %d s.",
		watched, trustedWatch)
	before, _ := slices.BinarySearch(run.UnhealthySeconds, int(s.EventAt/time.Second))
	w.when(before > 0 && 2*before >= int(s.EventAt/time.Second),
		"%d of the %d s before the event were already unhealthy, so the event may not be what recovery measures. "+
			"Check that --slo %s suits this target.", before, s.EventAt/time.Second, human.Flag(s.SLO))
	return w
}

func limitAdvice(s *Spec, run *results.Run, limit results.Limit) string {
	switch limit {
	case results.LimitLag:
		lag, _ := run.Histograms.Lag.Percentile(99, 0)
		return fmt.Sprintf("1%% of the requests left %s or more late, over 5%% of --timeout %s, and the latencies include that. "+
			"Lower --rate, or use a quieter machine.", human.Duration(lag), human.Flag(s.Timeout))
	case results.LimitCPU:
		return "cacheload used all of its CPU. Lower --rate, or give it more cores."
	case results.LimitDescriptors:
		return "cacheload ran out of file descriptors. Raise ulimit -n, or lower --connections."
	}
	return "cacheload ran out of local ports. Lower --connections, or widen the system's range of ports."
}
