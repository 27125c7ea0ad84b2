package scenarios

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cacheload/cacheload/internal/human"
	"github.com/cacheload/cacheload/internal/secret"
	"github.com/cacheload/cacheload/internal/suggest"
)

// Resolve checks the spec, reads the files that it names, and returns a copy with
// each Auto worked out that can be before a run. Its errors are all bad usage, and
// it sends nothing.
func (s *Spec) Resolve() (Spec, error) {
	r := *s
	r.inputs = cmp.Or(r.inputs, new(inputs))
	if err := inOrder(r.checkValues, r.checkApplies); err != nil {
		return r, err
	}
	r.deriveTimes()
	r.deriveLimits()
	err := inOrder(r.checkTogether, r.checkOrigin, r.checkEventCommand, r.readBody, r.readTLS, r.fitKeys, r.checkHTTP, r.checkWarmUp, r.checkStoredBytes)
	return r, err
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Spec) checkValues() error {
	if !slices.Contains(Names(), s.Scenario) {
		return source{}.refuse("scenario", s.Scenario, suggest.OneOf(s.Scenario, Names()))
	}
	for _, o := range options {
		if bad, err := o.field(s).check(); err != nil {
			return s.sources[o.Name].refuse(o.Name, bad, err)
		}
		if s.has(o.needs) && strings.Contains(o.field(s).text(), secret.Mark) {
			return s.refuse(o.Name, "a secret was removed from it when it was saved; give it again with --%s", o.Name)
		}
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
	if s.has(blackBox) && s.expires() { // the rest of the TTL is for the warm-up
		eventAt = min(eventAt, (s.TTL / 2).Truncate(time.Second))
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
	if !s.has(cacheAside | servedOrigin) {
		return 0
	}
	return time.Duration(math.Round(float64(s.TTL) * s.JitterRatio))
}

// leastRealSLO keeps a stall of this machine from reading as an unhealthy target.
const leastRealSLO = 100 * time.Millisecond

func (s *Spec) deriveLimits() {
	if s.Connections == Auto && s.has(remoteTarget) {
		s.Connections = 50
	}
	if s.SLO == Auto && s.has(modelOrigin|nullTarget) {
		s.SLO = max(2*max(s.OriginLatency, s.OriginLatencyP99), time.Microsecond)
		if s.Clock == Real {
			s.SLO = max(s.SLO, leastRealSLO)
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
	case s.Scenario == hotKey && s.HotShare == 0:
		return s.refuse("hot-share", "must be above 0, or the hot-key scenario has no hot key")
	case s.Seed+uint64(s.Repeat-1) < s.Seed:
		return s.refuse("seed", "leaves no room for %d consecutive seeds; lower it", s.Repeat)
	}
	return nil
}
