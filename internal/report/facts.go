package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cacheload/cacheload/internal/human"
)

// A fact is a labelled line of a report.
type fact struct{ Name, Text string }

// setup describes the run's inputs. Options named in vary differ between runs.
func (r run) setup(vary ...string) []fact {
	s := r.spec
	part := func(format string, names ...string) string {
		var values []any
		var apart []string
		for _, name := range names {
			switch values = append(values, s.Text(name)); {
			case slices.Contains(vary, name):
				apart = append(apart, name+" varied")
			case s.Text(name) == "":
				return ""
			default:
				apart = append(apart, name+" "+s.Text(name))
			}
		}
		if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(vary, name) }) {
			return join(apart...)
		}
		return fmt.Sprintf(format, values...)
	}
	unless := func(off bool, name, text string) string {
		if off && !slices.Contains(vary, name) {
			return ""
		}
		return text
	}
	model := ""
	if r.modelled() && !slices.Contains(vary, "origin") {
		model = "a model"
	}
	return facts(
		fact{"Scenario", join(part("%s", "scenario"), part("%s/s for %s", "rate", "duration"),
			unless(s.Text("arrival") == "constant", "arrival", part("%s arrivals", "arrival")),
			part("%s clock", "clock"), part("timeout %s", "timeout"), part("SLO %s", "slo"))},
		fact{"Keys", join(part("%s at alpha %s", "keys", "alpha"), part("fitted to %s", "keys-from"),
			unless(s.Number("hot-share") == 0, "hot-share", part("hot share %s", "hot-share")), part("seed %s", "seed"))},
		fact{"Cache", join(part("%s", "target"), unless(s.Number("cache-size") == 0, "cache-size", part("%s entries", "cache-size")),
			unless(!r.knowsTTL(), "ttl", part("TTL %s", "ttl")), part("%s instances", "instances"), part("mitigations: %s", "mitigations"),
			unless(s.Text("http2") != "true", "http2", "HTTP/2"), part("warm-up: %s", "warmup"))},
		fact{"Origin", join(unless(s.Text("origin") == "model", "origin", part("%s", "origin")), model, part("served at %s", "serve-origin"),
			part("%s", "origin-query"), part("%s a load", "origin-latency"),
			unless(s.Duration("origin-latency-p99") == 0, "origin-latency-p99", part("p99 %s", "origin-latency-p99")),
			unless(s.Number("origin-concurrency") == 0, "origin-concurrency", part("%s at once", "origin-concurrency")),
			unless(s.Text("origin-cancel") != "true", "origin-cancel", part("cancel %s", "origin-cancel")))},
	)
}

func (r run) modelled() bool {
	return r.spec.Text("origin-latency") != "" || r.spec.Text("origin") == "model"
}

// knowsTTL is false for someone else's cache, unless the run depends on its TTL.
func (r run) knowsTTL() bool {
	scenario := r.spec.Text("scenario")
	return r.spec.Text("mitigations") != "" || scenario != "steady" && scenario != "cold-start"
}

// basis says in a few words how real the figures are.
func (r run) basis() string {
	clock, origin := r.spec.Text("clock"), ""
	if clock != "" {
		clock += " clock"
	}
	if r.modelled() {
		origin = "modelled origin"
	}
	return printable(join(r.spec.Text("scenario"), clock, origin))
}

// figures gives what the table of outcomes does not.
func (r run) figures() []fact {
	when := func(name, text string) string {
		if !r.has(name) {
			return ""
		}
		return text
	}
	var misses, cpu string
	if r.number("miss.coalesced")+r.number("miss.early") > 0 {
		misses = fmt.Sprintf("%s waited for another's load, %s refreshed early", r.show("miss.coalesced"), r.show("miss.early"))
	}
	if r.Relabelled > 0 {
		misses = fmt.Sprintf("%s waited for another's load; the cache had labelled %s of those as hits", r.show("miss.coalesced"), human.Count(r.Relabelled))
	}
	if cores, ok := r.Generator.CPU.Float(); ok {
		cpu = fmt.Sprintf("sent %s, lag p50 %s, p99 %s, CPU %.0f%% of a core",
			r.show("generator.rate"), r.show("generator.lag.p50"), r.show("generator.lag.p99"), 100*cores)
	}
	return facts(
		fact{"Misses", misses},
		fact{"Errors", byCause(r.Errors)},
		fact{"Timeouts", byCause(r.Timeouts)},
		fact{"Loads", when("origin.loads", fmt.Sprintf("%s (%s duplicate, %s wasted), peak %s and %s in flight",
			r.show("origin.loads"), r.show("origin.duplicates"), r.show("origin.wasted"), r.show("origin.peak_rate"), r.show("origin.peak_in_flight")))},
		fact{"Generator", cpu},
	)
}

func facts(list ...fact) []fact {
	return slices.DeleteFunc(list, func(f fact) bool { return f.Text == "" })
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), ", ")
}

func byCause[C ~string](counts map[C]int64) string {
	var parts []string
	for _, cause := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %s", human.Count(counts[cause]), cause))
	}
	return join(parts...)
}
