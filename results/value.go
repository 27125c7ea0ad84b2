package results

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
)

// Value is a metric's value: a number, "failed", or nothing. Durations are in
// milliseconds. The zero Value is nothing: no samples, or not observable.
type Value struct {
	number float64
	known  bool
}

// Number returns a known value. Positive infinity is "failed".
func Number(x float64) Value { return Value{x, true} }

// Float returns the number, and whether there is one. A percentile that lands on
// a failure, and a recovery that never came, are positive infinity.
func (v Value) Float() (float64, bool) { return v.number, v.known }

// Failed reports whether the value is "failed".
func (v Value) Failed() bool { return math.IsInf(v.number, 1) }

const failedJSON = `"failed"`

// MarshalJSON writes a number, "failed" or null.
func (v Value) MarshalJSON() ([]byte, error) {
	switch {
	case !v.known:
		return []byte("null"), nil
	case v.Failed():
		return []byte(failedJSON), nil
	}
	return json.Marshal(v.number)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (v *Value) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case "null":
		*v = Value{}
	case failedJSON:
		*v = Number(math.Inf(1))
	default:
		v.known = true
		if json.Unmarshal(data, &v.number) != nil || v.number < 0 {
			return fmt.Errorf(`a metric is %.40s, but must be a number of 0 or more, "failed" or null`, data)
		}
	}
	return nil
}

// Samples returns a metric's number from each run that has one.
func Samples(runs []Run, name string) (numbers []float64) {
	for i := range runs {
		if v := runs[i].Metric(name); v.known {
			numbers = append(numbers, v.number)
		}
	}
	return numbers
}

// Median returns a metric's median over repeated runs. It is "failed" if any run
// failed, and otherwise nothing if any run has nothing: no run is left out.
func Median(runs []Run, name string) Value {
	numbers := Samples(runs, name)
	slices.Sort(numbers)
	switch n := len(numbers); {
	case n > 0 && math.IsInf(numbers[n-1], 1):
		return Number(numbers[n-1])
	case n > 0 && n == len(runs):
		return Number((numbers[(n-1)/2] + numbers[n/2]) / 2)
	}
	return Value{}
}
