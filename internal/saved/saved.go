// Package saved reads the spec that a result holds as raw JSON.
package saved

import (
	"encoding/json"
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

// Event returns when the scenario's event happens, if it has one.
func (s Spec) Event() (at time.Duration, ok bool) {
	return s.Duration("event-at"), s.Text("event-at") != ""
}
