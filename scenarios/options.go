package scenarios

import (
	"errors"
	"math"
	"regexp"
	"time"

	"github.com/cacheload/cacheload/internal/httpcache"
	"github.com/cacheload/cacheload/internal/keylog"
	"github.com/cacheload/cacheload/internal/origin"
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
	needs parts
	field func(*Spec) field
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
	groupHTTP        = "HTTP"
	groupTLS         = "TLS"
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
		anyCache, func(s *Spec) field { return orAuto(duration(&s.EventAt, 0, maxDuration)) },
	},
	{
		Option{"event-command", "COMMAND", "", "a shell command that loses the cache in a cold start: a purge, a restart", groupScenario, false},
		remoteTarget | httpTarget, func(s *Spec) field { return optional(&s.EventCommand, nil) },
	},
	{
		Option{"warmup", "WHAT", "all", "what an HTTP cache is sent before time zero: all (each key once), none, or a time of traffic", groupScenario, false},
		blackBox, func(s *Spec) field { return word(&s.WarmUp, checkWarmUp) },
	},
	{
		Option{"warmup-rate", "N", "0", "requests a second in the warm-up; 0 is as fast as the cache fills, up to --rate", groupScenario, false},
		blackBox, func(s *Spec) field {
			return number(&s.WarmUpRate, "from 0 to 100000000", func(x float64) bool { return x >= 0 && x <= maxRate })
		},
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
		Option{"hot-key", "KEY", "", "the hot key's text; by default 0, or the most requested key of a log", groupTraffic, false},
		namedKeys, func(s *Spec) field { return optional(&s.HotKey, nil) },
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
		Option{"target", "TARGET", "memory", "memory, http(s)://HOST/PATH/{key}, redis://HOST, redis+cluster://HOST,HOST, " +
			"redis+sentinel://HOST/MASTER, memcached://HOST,HOST, or null to measure the generator", groupCache, false},
		anyTarget, func(s *Spec) field { return word(&s.Target, checkTarget) },
	},
	{
		Option{"connections", "N", "auto", "connections in all; auto is 50 to a store, and for HTTP as many as are in flight", groupCache, false},
		remoteTarget | httpTarget, func(s *Spec) field { return orAuto(whole(&s.Connections, 1, 100_000)) },
	},
	{
		Option{"ttl", "TIME", "10m", "how long an entry is fresh; for an HTTP cache, say what it is set to", groupCache, false},
		anyCache, func(s *Spec) field { return duration(&s.TTL, time.Millisecond, maxTTL) },
	},
	{
		Option{"value-size", "BYTES", "256", "size of each value", groupCache, false},
		cacheAside | modelOrigin, func(s *Spec) field { return whole(&s.ValueSize, 1, maxValueSize) },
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
		Option{"header", "LINE", "", "'Name: value', which may hold {key} and {gen}; also -H", groupHTTP, true},
		anyHTTP, func(s *Spec) field { return list{&s.Headers, httpcache.CheckHeader} },
	},
	{
		Option{"method", "NAME", "", "by default GET, or POST with a body", groupHTTP, false},
		anyHTTP, func(s *Spec) field { return optional(&s.Method, httpcache.CheckToken) },
	},
	{
		Option{"body", "TEXT|@FILE", "", "the request's body, which may hold {key} and {gen}", groupHTTP, false},
		anyHTTP, func(s *Spec) field { return verbatim{optional(&s.Body, nil), &s.Body} },
	},
	{
		Option{"http2", "", "false", "speak HTTP/2, with or without TLS", groupHTTP, false},
		anyHTTP, func(s *Spec) field { return boolean(&s.HTTP2) },
	},
	{
		Option{"expect-status", "CODES", "", "statuses that are answers besides 2xx and 304, as in 404,3xx", groupHTTP, true},
		anyHTTP, func(s *Spec) field { return list{&s.ExpectStatus, httpcache.CheckStatuses} },
	},
	{
		Option{"error-body", "REGEXP", "", "an answer whose body matches is an error", groupHTTP, false},
		anyHTTP, func(s *Spec) field { return verbatim{optional(&s.ErrorBody, checkPattern), &s.ErrorBody} },
	},
	{
		Option{"hit-header", "NAME", "", "the header that tells a hit, if it is not a usual one; none leaves outcomes unknown", groupHTTP, false},
		httpTarget, func(s *Spec) field { return optional(&s.HitHeader, httpcache.CheckToken) },
	},
	{
		Option{"hit-value", "TEXT", "", "that header's value on a hit", groupHTTP, true},
		httpTarget, func(s *Spec) field { return list{&s.HitValues, checkHitValue} },
	},
	{
		Option{"relabel", "", "true", "count a hit that waited for a miss as a miss; --relabel=false turns that off", groupHTTP, false},
		httpTarget, func(s *Spec) field { return boolean(&s.Relabel) },
	},

	{
		Option{"cacert", "FILE", "", "PEM authorities to trust, in place of the system's", groupTLS, false},
		secured, func(s *Spec) field { return optional(&s.CACert, nil) },
	},
	{
		Option{"cert", "FILE", "", "a PEM client certificate", groupTLS, false},
		secured, func(s *Spec) field { return optional(&s.Cert, nil) },
	},
	{
		Option{"cert-key", "FILE", "", "its key, if that is in another file", groupTLS, false},
		secured, func(s *Spec) field { return optional(&s.CertKey, nil) },
	},
	{
		Option{"insecure", "", "false", "do not check the server's certificate", groupTLS, false},
		secured, func(s *Spec) field { return boolean(&s.Insecure) },
	},

	{
		Option{"origin", "ORIGIN", "model", "what a miss in a store waits for: model, http(s)://HOST/PATH/{key} or postgres://HOST/DATABASE", groupOrigin, false},
		cacheAside, func(s *Spec) field { return word(&s.Origin, checkOrigin) },
	},
	{
		Option{"origin-query", "SQL", "", "what PostgreSQL runs for a load, with $1 for the key", groupOrigin, false},
		postgresOrigin, func(s *Spec) field { return optional(&s.OriginQuery, nil) },
	},
	{
		Option{"serve-origin", "HOST:PORT", "", "serve the model there, for an HTTP cache to load from, and count its loads", groupOrigin, false},
		httpTarget, func(s *Spec) field { return optional(&s.ServeOrigin, origin.CheckAddress) },
	},
	{
		Option{"origin-latency", "TIME", "50ms", "how long a load takes", groupOrigin, false},
		modelOrigin, func(s *Spec) field { return duration(&s.OriginLatency, 0, time.Hour) },
	},
	{
		Option{"origin-latency-p99", "TIME", "0s", "makes loads log-normal, with --origin-latency as their median; 0s is off", groupOrigin, false},
		modelOrigin, func(s *Spec) field { return duration(&s.OriginLatencyP99, 0, time.Hour) },
	},
	{
		Option{"origin-concurrency", "N", "50", "loads that run at once, while the rest queue; 0 is unlimited", groupOrigin, false},
		anyOrigin, func(s *Spec) field { return whole(&s.OriginConcurrency, 0, 10_000_000) },
	},
	{
		Option{"origin-cancel", "", "false", "skip queued loads whose caller has given up", groupOrigin, false},
		anyOrigin, func(s *Spec) field { return boolean(&s.OriginCancel) },
	},
	{
		Option{"origin-queue", "N", "10000", "loads that may wait for a real or served origin; more are refused", groupOrigin, false},
		realOrigin | servedOrigin | goTarget, func(s *Spec) field { return whole(&s.OriginQueue, 0, 1_000_000) },
	},
	{
		Option{"stale-while-revalidate", "TIME", "0s", "added to the served origin's Cache-Control; 0s is off", groupOrigin, false},
		servedOrigin, func(s *Spec) field { return duration(&s.StaleWhileRevalidate, 0, maxTTL) },
	},
	{
		Option{"stale-if-error", "TIME", "0s", "likewise; 0s is off", groupOrigin, false},
		servedOrigin, func(s *Spec) field { return duration(&s.StaleIfError, 0, maxTTL) },
	},

	{
		Option{"mitigations", "NAMES", "none", "jitter, singleflight and xfetch, joined by + or commas", groupMitigations, true},
		cacheAside | servedOrigin, func(s *Spec) field { return mitigationList{list{&s.Mitigations, checkMitigations}} },
	},
	{
		Option{"jitter-ratio", "X", "0.15", "jitter makes each TTL uniform in TTL × (1 ± X)", groupMitigations, false},
		cacheAside | servedOrigin, func(s *Spec) field {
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
			"p99 of the model, or else of the misses before the event, and at least 100ms on the real clock", groupJudging, false},
		anyTarget, func(s *Spec) field { return orAuto(duration(&s.SLO, time.Microsecond, 2*time.Hour)) },
	},
}

func checkPath(path string) error {
	if path == "" {
		return errors.New("must name a file, or be - for stdin")
	}
	return nil
}

func checkPattern(text string) error {
	_, err := regexp.Compile(text)
	return err
}

func checkHitValue(text string) error {
	if text == "" {
		return errors.New("must be the header's value on a hit, such as HIT")
	}
	return nil
}

func checkThreshold(text string) error {
	_, err := results.ParseThresholds(text)
	return err
}
