package scenarios_test

import (
	"testing"
)

// BenchmarkVirtual measures whole runs, warm-up included.
func BenchmarkVirtual(b *testing.B) {
	for _, name := range []string{"steady", "cold-start"} {
		b.Run(name, func(b *testing.B) {
			requests := 0.0
			for b.Loop() {
				requests += number(b, simulate(b, name), "all.count")
			}
			b.ReportMetric(requests/b.Elapsed().Seconds(), "requests/s")
		})
	}
}
