package scenarios

import (
	"errors"
	"math"
	"time"

	"github.com/cacheload/cacheload/internal/keylog"
	"github.com/cacheload/cacheload/results"
)

// Option describes one setting of a Spec, for a command line or its help.
type Option struct {
	Name    string // of the flag, and of the key in a scenario file
	Arg     string // a placeholder for its value; empty for a switch
	Default string // empty if it has none
	Help    string
	Group   string
	List    bool // it may be repeated
}

// Options returns every option, in the order of the help.
func Options() []Option {
	list := make([]Option, len(options))
	for i, o := range options {
		list[i] = o.Option
	}
	return list
}

// An option is the one row from which its flag, YAML key, help, check and saved
// form all come.
type option struct {
	Option
	targets targetKind
	field   func(*Spec) field
}

// The stated limits. Each is far above real needs, and keeps sums of times and
// counts from overflowing.
const (
	maxRate        = 1e8
	maxRequests    = 1e10
	maxKeys        = 1e12
	maxDuration    = 7 * 24 * time.Hour
	maxTTL         = 366 * 24 * time.Hour
	maxValueSize   = 128 << 20
	maxInFlight    = 2_000_000
	maxStoredBytes = 8 << 30
)

const (
	groupScenario    = "Scenario"
	groupTraffic     = "Traffic"
	groupCache       = "Cache"
	groupOrigin      = "Origin"
	groupMitigations = "Mitigations"
	groupJudging     = "Judging"
)

var options = []option{
	{
		Option{"duration", "TIME", "auto", "how long requests are sent; auto is 20s, or 30s and up for sync-expiry", groupScenario, false},
		anyTarget, func(s *Spec) field { return orAuto(duration(&s.Duration, time.Millisecond, maxDuration)) },
	},
	{
		Option{"event-at", "TIME", "auto", "when the event happens; auto is 5s, or 10s and up for sync-expiry", groupScenario, false},
		cacheAside, func(s *Spec) field { return orAuto(duration(&s.EventAt, 0, maxDuration)) },
	},
	{
		Option{"clock", "NAME", "real", "real, or virtual to simulate the memory target in a moment", groupScenario, false},
		anyTarget, func(s *Spec) field { return choice(&s.Clock, string(Real), string(Virtual)) },
	},
	{
		Option{"seed", "N", "1", "fixes every random draw", groupScenario, false},
		anyTarget, func(s *Spec) field { return whole(&s.Seed, 0, math.MaxUint64) },
	},
	{
		Option{"repeat", "N", "1", "runs to make, with consecutive seeds", groupScenario, false},
		anyTarget, func(s *Spec) field { return whole(&s.Repeat, 1, 10_000) },
	},

	{
		Option{"rate", "N", "2000", "requests a second", groupTraffic, false},
		anyTarget, func(s *Spec) field {
			return number(&s.Rate, "above 0, up to 100000000", func(x float64) bool { return x > 0 && x <= maxRate })
		},
	},
	{
		Option{"arrival", "NAME", "constant", "constant, or poisson for random gaps", groupTraffic, false},
		anyTarget, func(s *Spec) field { return choice(&s.Arrival, string(Constant), string(Poisson)) },
	},
	{
		Option{"keys", "N", "10000", "distinct keys", groupTraffic, false},
		anyTarget, func(s *Spec) field { return whole(&s.Keys, 1, maxKeys) },
	},
	{
		Option{"alpha", "X", "1", "skew of the keys' Zipf law; 0 is uniform", groupTraffic, false},
		anyTarget, func(s *Spec) field {
			return number(&s.Alpha, "from 0 to 1000", func(x float64) bool { return x >= 0 && x <= 1000 })
		},
	},
	{
		Option{"keys-from", "LOG", "", "fit --keys and --alpha to a key list or access log; - is stdin", groupTraffic, true},
		anyTarget, func(s *Spec) field { return list{&s.KeysFrom, checkPath} },
	},
	{
		Option{"log-format", "NAME", string(keylog.Auto), keylog.FormatHelp, groupTraffic, false},
		anyTarget, func(s *Spec) field { return choice(&s.LogFormat, keylog.Formats()...) },
	},
	{
		Option{"hot-share", "X", "0", "share of the requests that go to one extra, hot key", groupTraffic, false},
		anyTarget, func(s *Spec) field {
			return number(&s.HotShare, "from 0 to 1", func(x float64) bool { return x >= 0 && x <= 1 })
		},
	},
	{
		Option{"timeout", "TIME", "1s", "how long after it was due a request is given up", groupTraffic, false},
		anyTarget, func(s *Spec) field { return duration(&s.Timeout, time.Microsecond, time.Hour) },
	},
	{
		Option{"max-in-flight", "N", "auto", "requests beyond this are dropped; auto is twice rate × timeout", groupTraffic, false},
		anyTarget, func(s *Spec) field { return orAuto(whole(&s.MaxInFlight, 1, maxInFlight)) },
	},

	{
		Option{"target", "TARGET", "memory", "memory, redis://HOST:PORT, or null to measure the generator", groupCache, false},
		anyTarget, func(s *Spec) field { return word(&s.Target, checkTarget) },
	},
	{
		Option{"connections", "N", "50", "connections to Redis, in all", groupCache, false},
		redisTarget, func(s *Spec) field { return whole(&s.Connections, 1, 100_000) },
	},
	{
		Option{"ttl", "TIME", "10m", "how long an entry is fresh", groupCache, false},
		cacheAside, func(s *Spec) field { return duration(&s.TTL, time.Millisecond, maxTTL) },
	},
	{
		Option{"value-size", "BYTES", "256", "size of each value", groupCache, false},
		cacheAside, func(s *Spec) field { return whole(&s.ValueSize, 1, maxValueSize) },
	},
	{
		Option{"cache-size", "N", "0", "entries in the memory store; 0 holds every key", groupCache, false},
		memoryTarget, func(s *Spec) field { return whole(&s.CacheSize, 0, maxKeys) },
	},
	{
		Option{"cache-latency", "TIME", "0s", "round trip added to each operation on the memory store", groupCache, false},
		memoryTarget, func(s *Spec) field { return duration(&s.CacheLatency, 0, time.Hour) },
	},
	{
		Option{"instances", "N", "4", "application servers, each with its own singleflight", groupCache, false},
		cacheAside, func(s *Spec) field { return whole(&s.Instances, 1, 100_000) },
	},

	{
		Option{"origin", "NAME", "model", "what a miss waits for", groupOrigin, false},
		cacheAside, func(s *Spec) field { return choice(&s.Origin, "model") },
	},
	{
		Option{"origin-latency", "TIME", "50ms", "how long a load takes", groupOrigin, false},
		cacheAside, func(s *Spec) field { return duration(&s.OriginLatency, 0, time.Hour) },
	},
	{
		Option{"origin-latency-p99", "TIME", "0s", "makes loads log-normal, with --origin-latency as their median; 0s is off", groupOrigin, false},
		cacheAside, func(s *Spec) field { return duration(&s.OriginLatencyP99, 0, time.Hour) },
	},
	{
		Option{"origin-concurrency", "N", "50", "loads that run at once, while the rest queue; 0 is unlimited", groupOrigin, false},
		cacheAside, func(s *Spec) field { return whole(&s.OriginConcurrency, 0, 10_000_000) },
	},
	{
		Option{"origin-cancel", "", "false", "skip queued loads whose caller has given up", groupOrigin, false},
		cacheAside, func(s *Spec) field { return boolean(&s.OriginCancel) },
	},

	{
		Option{"mitigations", "NAMES", "none", "jitter, singleflight and xfetch, joined by + or commas", groupMitigations, true},
		cacheAside, func(s *Spec) field { return mitigationList{list{&s.Mitigations, checkMitigations}} },
	},
	{
		Option{"jitter-ratio", "X", "0.15", "jitter makes each TTL uniform in TTL × (1 ± X)", groupMitigations, false},
		cacheAside, func(s *Spec) field {
			return number(&s.JitterRatio, "from 0 to below 1", func(x float64) bool { return x >= 0 && x < 1 })
		},
	},
	{
		Option{"xfetch-beta", "X", "1", "higher makes xfetch refresh earlier", groupMitigations, false},
		cacheAside, func(s *Spec) field {
			return number(&s.XFetchBeta, "above 0, up to 1000", func(x float64) bool { return x > 0 && x <= 1000 })
		},
	},

	{
		Option{"threshold", "CHECK", "", "exit 1 unless it holds: 'miss.p99<800ms', 'hit.ratio>95%'", groupJudging, true},
		anyTarget, func(s *Spec) field { return list{&s.Thresholds, checkThreshold} },
	},
	{
		Option{"slo", "TIME", "auto", "a second is healthy if 99% of it is answered in this time; auto is twice the " +
			"origin's p99, and at least 100ms on the real clock", groupJudging, false},
		anyTarget, func(s *Spec) field { return orAuto(duration(&s.SLO, time.Microsecond, 2*time.Hour)) },
	},
}

func checkPath(path string) error {
	if path == "" {
		return errors.New("must name a file, or be - for stdin")
	}
	return nil
}

func checkThreshold(text string) error {
	_, err := results.ParseThresholds(text)
	return err
}
