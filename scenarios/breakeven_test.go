package scenarios

import (
	"math"
	"testing"
)

func TestBreakEvenSolvesItsEquation(t *testing.T) {
	if h := breakEven(0.3, 2, 0.4); math.Round(100*h) != 19 || math.Abs(h*0.3+(1-h)*2.4-2) > 1e-12 || !math.IsInf(breakEven(2, 2, 1), 1) {
		t.Errorf("got %v", h)
	}
}
