// Package saved reads the spec that a result holds as raw JSON.
package saved

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Spec maps each option to its value, as it would be typed after its flag. Only
// a list has other than one value. What is missing reads as empty or zero.
type Spec map[string][]string

// Read returns the options of a saved spec.
func Read(raw json.RawMessage) Spec {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(raw, &fields) // a run with no spec has no options
	s := Spec{}
	for name, value := range fields {
		var text string
		var list []string
		switch {
		case json.Unmarshal(value, &list) == nil:
			s[name] = list
		case json.Unmarshal(value, &text) == nil:
			s[name] = []string{text}
		default:
			s[name] = []string{string(value)}
		}
	}
	return s
}

// Text returns an option's value.
func (s Spec) Text(name string) string { return strings.Join(s[name], ", ") }

// Number returns a numeric option.
func (s Spec) Number(name string) float64 {
	x, _ := strconv.ParseFloat(s.Text(name), 64)
	return x
}

// Duration returns an option that is a time.
func (s Spec) Duration(name string) time.Duration {
	d, _ := time.ParseDuration(s.Text(name))
	return d
}

// Workload names the options that decide which requests are made, and when one
// has failed. Runs that differ in any are not comparable.
func Workload() []string {
	return []string{"scenario", "rate", "arrival", "duration", "event-at", "keys", "alpha", "hot-share", "timeout", "clock"}
}

// Differences returns those of the names on which the specs do not all agree.
func Differences(specs []Spec, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(specs, func(s Spec) bool { return !s.same(specs[0], name) })
	})
}

// same takes 60s and 1m, or 1 and 1.0, to be one value.
func (s Spec) same(other Spec, name string) bool {
	return s.Text(name) == other.Text(name) ||
		s.Duration(name) != 0 && s.Duration(name) == other.Duration(name) ||
		s.Number(name) != 0 && s.Number(name) == other.Number(name)
}

// Names returns every option that any of the specs has, sorted.
func Names(specs []Spec) []string {
	all := Spec{}
	for _, s := range specs {
		maps.Copy(all, s)
	}
	return slices.Sorted(maps.Keys(all))
}

// Event returns when the scenario's event happens, if it has one.
func (s Spec) Event() (at time.Duration, ok bool) {
	return max(s.Duration("event-at"), 0), s.Text("event-at") != ""
}
