package record

import (
	"time"

	"github.com/cacheload/cacheload/histo"
	"github.com/cacheload/cacheload/target"
)

// A baseline sets the SLO from the run itself, where there is no model to take
// it from. Until then, it keeps what each second needs to be judged.
type baseline struct {
	until, least time.Duration
	outcomes     byOutcome
	p99s         map[int]time.Duration // by second; may be histo.Failed
}

// LearnSLO makes the SLO twice the p99 of the misses due before a time, or of
// all the answers if none missed, but no lower than least. Call it before Record.
func (r *Recorder) LearnSLO(until, least time.Duration) {
	r.usual = &baseline{until, least, byOutcome{}, map[int]time.Duration{}}
}

func (b *baseline) judge(t *Tally) {
	usual := b.outcomes.set()
	p99, ok := usual[target.Miss].Percentile(99, 0)
	if !ok {
		p99, _ = usual.Answers().Percentile(99, 0)
	}
	t.SLO = max((2*p99 + time.Millisecond - 1).Truncate(time.Millisecond), b.least)
	for second, p99 := range b.p99s {
		t.Healthy[second] = p99 != histo.Failed && p99 <= t.SLO
	}
}
