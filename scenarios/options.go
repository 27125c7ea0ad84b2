package scenarios

import (
	"errors"
	"regexp"
	"slices"
	"time"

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

// Choices returns the words that the option takes, if it takes only those.
func (o Option) Choices() []string {
	for _, own := range options {
		if f, ok := own.field(new(Spec)).(interface{ choices() []string }); ok && own.Name == o.Name {
			return f.choices()
		}
	}
	return nil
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
	groupShards      = "Shards"
	groupLogs        = "Logs"
	groupComparison  = "Comparison"
)

var options = slices.Concat(scenarioOptions, trafficOptions, logOptions, targetOptions, mitigationOptions, shardOptions, judgingOptions)

var judgingOptions = []option{
	{
		Option{"threshold", "CHECK", "", "exit 1 unless it holds: 'miss.p99<800ms', 'hit.ratio>95%'", groupJudging, true},
		anyTarget, func(s *Spec) field { return list{&s.Thresholds, checkThreshold} },
	},
	{
		Option{"slo", "TIME", "auto", "a second is healthy if 99% of it is answered in this time; auto is twice the " +
			"p99 of the model, or else of the misses before the event, and at least 100ms on the real clock", groupJudging, false},
		anyTarget, func(s *Spec) field { return orAuto(duration(&s.SLO, time.Microsecond, 2*time.Hour)) },
	},

	{
		Option{"cures", "CURE", "", "what compare switches with no --mitigations: a set of them, or FLAG=VALUE", groupComparison, true},
		anyTarget, func(s *Spec) field { return list{&s.Cures, checkCure} },
	},
	{
		Option{"judge-by", "METRIC", "", "what the conclusion goes by, after failures; by default loads, their peak rate and miss.p99", groupComparison, true},
		anyTarget, func(s *Spec) field { return list{&s.JudgeBy, checkCriterion} },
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
