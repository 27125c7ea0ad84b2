package scenarios

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cacheload/cacheload/internal/human"
	"github.com/cacheload/cacheload/internal/secret"
	"github.com/cacheload/cacheload/internal/suggest"
)

// Resolve checks the spec, reads any log that it names, and returns a copy with
// each Auto that applies worked out. Its errors are all bad usage, and it sends nothing.
func (s *Spec) Resolve() (Spec, error) {
	r := *s
	if err := cmp.Or(r.checkValues(), r.checkApplies()); err != nil {
		return r, err
	}
	r.deriveTimes()
	r.deriveLimits()
	if err := r.checkTogether(); err != nil {
		return r, err
	}
	if err := r.fitKeys(); err != nil {
		return r, err
	}
	return r, r.checkStoredBytes()
}

func (s *Spec) checkValues() error {
	if !slices.Contains(Names(), s.Scenario) {
		return source{}.refuse("scenario", s.Scenario, suggest.OneOf(s.Scenario, Names()))
	}
	for _, o := range options {
		if bad, err := o.field(s).check(); err != nil {
			return s.sources[o.Name].refuse(o.Name, bad, err)
		}
	}
	return nil
}

// checkApplies refuses what the target would ignore. A file is spared when a
// flag has swapped its target, since the file was right for its own.
func (s *Spec) checkApplies() error {
	kind, target := kindOf(s.Target), secret.Redact(s.Target)
	for _, o := range options {
		if o.targets&kind == 0 && s.Given(o.Name) && (s.sources[o.Name].layer == byFlag || !s.targetSwapped) {
			return s.refuse(o.Name, "does not apply to --target %s; leave it out", target)
		}
	}
	switch {
	case kind == nullTarget && s.Scenario != steady:
		return fmt.Errorf("--scenario %s: --target null has no cache to stage it in; use steady, or another target", s.Scenario)
	case kind == redisTarget && s.Clock == Virtual:
		return s.refuse("clock", "cannot drive %s, which keeps real time; use --clock real, or --target memory", target)
	}
	return nil
}

func (s *Spec) deriveTimes() {
	eventAt, duration := 5*time.Second, 20*time.Second
	// The window counts even with jitter off, so that both see one workload.
	window := (s.jitterWindow() + time.Second - 1).Truncate(time.Second)
	if s.Scenario == syncExpiry {
		eventAt = max(10*time.Second, window+time.Second)
	}
	if s.EventAt == Auto && s.Scenario != steady {
		s.EventAt = eventAt
	}
	if s.Scenario == syncExpiry {
		duration = max(30*time.Second, s.EventAt+window+11*time.Second)
	}
	if s.Duration == Auto {
		s.Duration = duration
	}
}

// jitterWindow is how far jitter can move an expiry, either way.
func (s *Spec) jitterWindow() time.Duration {
	return time.Duration(math.Round(float64(s.TTL) * s.JitterRatio))
}

func (s *Spec) deriveLimits() {
	if s.SLO == Auto {
		s.SLO = max(2*max(s.OriginLatency, s.OriginLatencyP99), time.Microsecond)
		if s.Clock == Real {
			s.SLO = max(s.SLO, 100*time.Millisecond)
		}
	}
	if s.MaxInFlight == Auto {
		s.MaxInFlight = int(min(math.Ceil(2*s.Rate*s.Timeout.Seconds())+100, maxInFlight))
	}
}

func (s *Spec) checkTogether() error {
	switch {
	case s.Duration > maxDuration:
		return s.refuse("ttl", "needs a run of %s to hold its jitter window, over the limit of %s; lower it or --jitter-ratio",
			human.Flag(s.Duration), human.Flag(maxDuration))
	case s.Scenario != steady && s.EventAt >= s.Duration:
		return s.refuse("event-at", "must be before the end of the run, at --duration %s; lower one or raise the other", human.Flag(s.Duration))
	case s.Rate*s.Duration.Seconds() > maxRequests:
		return s.refuse("rate", "makes %s requests in --duration %s, over the limit of %s; lower either",
			human.Number(s.Rate*s.Duration.Seconds()), human.Flag(s.Duration), human.Number(maxRequests))
	case s.OriginLatencyP99 > 0 && (s.OriginLatencyP99 < s.OriginLatency || s.OriginLatency == 0):
		return s.refuse("origin-latency-p99", "must be at least the median, --origin-latency %s, which must be above 0", human.Flag(s.OriginLatency))
	case s.Scenario == hotKey && s.HotShare == 0:
		return s.refuse("hot-share", "must be above 0, or the hot-key scenario has no hot key")
	case s.Seed+uint64(s.Repeat-1) < s.Seed:
		return s.refuse("seed", "leaves no room for %d consecutive seeds; lower it", s.Repeat)
	}
	return nil
}

// entryOverhead is about what a store spends on an entry besides its value.
const entryOverhead = 100

// checkStoredBytes refuses a run that would fill memory before it says anything.
func (s *Spec) checkStoredBytes() error {
	if kindOf(s.Target) == nullTarget {
		return nil
	}
	entries := float64(s.Keys)
	if s.Scenario != syncExpiry { // otherwise only keys read within a TTL are held
		entries = min(entries, s.Rate*(s.TTL+s.jitterWindow()).Seconds())
	}
	if s.CacheSize > 0 && kindOf(s.Target) == memoryTarget {
		entries = min(entries, float64(s.CacheSize))
	}
	if bytes := entries * float64(s.ValueSize+entryOverhead); bytes > maxStoredBytes {
		return s.refuse("keys", "the warm cache could hold %s entries of --value-size %d, or %s GiB, over the limit of %d GiB; "+
			"lower --keys, --value-size or --ttl, or bound the memory store with --cache-size",
			human.Number(entries), s.ValueSize, human.Number(bytes/(1<<30)), maxStoredBytes>>30)
	}
	return nil
}
