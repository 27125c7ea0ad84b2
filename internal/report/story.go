package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cacheload/cacheload/internal/human"
)

var events = map[string]string{
	"cold-start":  "the cache was lost",
	"sync-expiry": "every key's base TTL ended",
	"hot-key":     "the hot key was due to expire",
}

// story says in one sentence what happened.
func (r run) story() string {
	var parts []string
	at, hasEvent := r.spec.Event()
	event, requests := cmp.Or(events[r.spec.Text("scenario")], "the event came"), human.Plural(int64(r.number("all.count")), "request")
	if r.spec.Text("event-command") != "" {
		event = "the event command ran"
	}
	switch staged := hasEvent && r.has("recovery"); {
	case r.Inconclusive != "":
		parts = append(parts, "inconclusive: "+r.Inconclusive)
	case staged && r.EventUnseen:
		parts = append(parts, "no rise in misses followed the event at "+seconds(at)+", so see the warning", r.healthStory())
	case staged:
		parts = append(parts, fmt.Sprintf("%s at %s", event, seconds(at)), r.originStory(at), r.recoveryStory())
	case r.blind():
		parts = append(parts, requests+" were sent, with hits and misses unknown", r.originStory(0), r.healthStory())
	case r.number("all.count") > 0:
		parts = append(parts, fmt.Sprintf("%s of %s hit", r.show("hit.ratio"), requests), r.originStory(0), r.healthStory())
	}
	if r.number("failed.count") > 0 {
		parts = append(parts, fmt.Sprintf("%s (%s) failed", human.Plural(int64(r.number("failed.count")), "request"), r.show("failed.ratio")))
	} else if len(parts) > 0 {
		parts = append(parts, "no request failed")
	}
	if len(r.Generator.Limits) > 0 {
		parts = append(parts, "cacheload itself could not keep up, so see the warning")
	}
	if !r.Complete {
		parts = slices.Insert(parts, 0, "interrupted after "+human.Plural(int64(r.number("all.count")), "request"))
	}
	return sentence(slices.DeleteFunc(parts, func(p string) bool { return p == "" }))
}

func sentence(clauses []string) string {
	text := strings.Join(clauses, "; ")
	if text == "" {
		return "No request was sent."
	}
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

func seconds(d time.Duration) string { return fmt.Sprintf("%g s", d.Seconds()) }

// originStory sets the peak against the mean before the event, if it came after.
func (r run) originStory(event time.Duration) string {
	if !r.has("origin.peak_rate") {
		if r.blind() || r.number("miss.count") == 0 {
			return ""
		}
		return "the miss ratio peaked at " + missRatio.metric.Format(highest(missRatio.over(r)))
	}
	intervals, width := r.Timeline.Intervals, max(r.Timeline.Seconds, 1)
	before := intervals[:min(int(event/time.Second)/width, len(intervals))]
	var sum, most int64
	for _, in := range before {
		sum, most = sum+in.OriginLoads, max(most, in.OriginLoads)
	}
	if len(before) == 0 || r.number("origin.peak_rate") < 1.5*float64(most)/float64(width) || r.number("origin.peak_rate") == 0 {
		return "origin load peaked at " + r.show("origin.peak_rate")
	}
	return fmt.Sprintf("origin load rose from %s/s to %s", human.Number(float64(sum)/float64(len(before)*width)), r.show("origin.peak_rate"))
}

func (r run) recoveryStory() string {
	at, _ := r.spec.Event()
	var story string
	switch {
	case r.Metric("recovery").Failed():
		return "it did not recover"
	case r.number("recovery") > 0:
		story = "healthy again after " + r.show("recovery")
	default:
		story = "it stayed healthy"
	}
	// Recovery looks no further than the next mass expiry.
	healthyFrom := int((at.Seconds()*1e3 + r.number("recovery")) / 1e3)
	if i, _ := slices.BinarySearch(r.UnhealthySeconds, healthyFrom); i < len(r.UnhealthySeconds) {
		story += fmt.Sprintf(", until %d s", r.UnhealthySeconds[i])
	}
	return story
}

func (r run) healthStory() string {
	switch n := len(r.UnhealthySeconds); {
	case r.UnhealthySeconds == nil:
		return ""
	case n == 0:
		return "every second was healthy"
	default:
		return fmt.Sprintf("unhealthy for %s s", human.Count(n))
	}
}
