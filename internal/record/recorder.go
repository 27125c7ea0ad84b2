// Package record counts every request of a run, once, as it ends.
package record

import (
	"cmp"
	"sync"
	"time"

	"github.com/cacheload/cacheload/arrival"
	"github.com/cacheload/cacheload/histo"
	"github.com/cacheload/cacheload/target"
)

// Tally is everything that a run's requests add up to.
type Tally struct {
	Outcomes histo.Set        // latency, from the due time
	Service  *histo.Histogram // of the answers, from the actual send
	Lag      *histo.Histogram // from the due time to the dispatch
	Timeline histo.Timeline
	// Healthy says for each second whether 99% of the requests due in it were
	// answered within the SLO. A second with no requests is healthy.
	Healthy []bool
	SLO     time.Duration
	// Coalesced includes Relabelled.
	Coalesced, Relabelled, Early int64
	Errors, Timeouts             map[target.Cause]int64
	LastDispatch                 time.Duration
}

// Relabelled is the cause of a coalesced miss that its target called a hit.
const Relabelled target.Cause = "relabelled"

// Counts are the requests that have ended so far.
type Counts struct {
	Due                     time.Duration // of the latest among them
	Ended, Misses, Failures int64
}

// Recorder is safe for concurrent use.
type Recorder struct {
	timeout time.Duration

	mu     sync.Mutex
	usual  *baseline // nil if the SLO was given
	tally  Tally
	counts Counts
	open   []*second // rising, and only those with a request that has ended
	closed int64     // requests in the seconds before them
}

// A second stays open until every request due in it has ended.
type second struct {
	number          int
	outcomes        [target.Dropped + 1]histo.Histogram
	count, inTime   int64
	leastIndexEnded int64
}

// maxIntervals bounds a timeline. A longer run has wider intervals.
const maxIntervals = 3600

// New returns a recorder for a run of a given length.
func New(duration, timeout, slo time.Duration) *Recorder {
	return &Recorder{timeout: timeout, tally: Tally{
		SLO:      slo,
		Timeouts: map[target.Cause]int64{},
		Outcomes: histo.Set{},
		Service:  new(histo.Histogram),
		Lag:      new(histo.Histogram),
		Timeline: histo.Timeline{Seconds: int((duration-1)/(maxIntervals*time.Second)) + 1},
		Errors:   map[target.Cause]int64{},
	}}
}

// Record counts a request that ended at a given time. Whatever the target says,
// one that ended past its deadline is a timeout.
func (r *Recorder) Record(a arrival.Arrival, result target.Result, end time.Duration) {
	end = cmp.Or(result.Ended, end)
	latency := end - a.Due
	if a.Dropped {
		result = target.Result{Outcome: target.Dropped}
	} else if latency > r.timeout && result.Outcome != target.Timeout {
		result = target.Result{Outcome: target.Timeout}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.secondOf(a)
	s.outcomes[result.Outcome].Record(latency)
	s.count++
	s.leastIndexEnded = min(s.leastIndexEnded, a.Index)
	if !result.Outcome.Failed() {
		r.tally.Service.Record(end - max(a.Dispatched, result.Sent))
		if latency <= r.tally.SLO {
			s.inTime++
		}
		if r.usual != nil && a.Due < r.usual.until {
			r.usual.outcomes.Of(result.Outcome).Record(latency)
		}
	}
	r.tally.Lag.Record(a.Dispatched - a.Due)
	r.tally.LastDispatch = max(r.tally.LastDispatch, a.Dispatched)
	r.counts.Due = max(r.counts.Due, a.Due)
	r.count(result)

	// Indexes rise with due times, so a second is whole when its requests
	// account for every index below one that belongs to the next.
	for len(r.open) > 1 && r.closed+r.open[0].count == r.open[1].leastIndexEnded {
		r.closeFirst()
	}
}

func (r *Recorder) count(result target.Result) {
	r.counts.Ended++
	if result.Outcome.Failed() {
		r.counts.Failures++
	}
	switch result.Outcome {
	case target.Error:
		r.tally.Errors[result.Cause]++
	case target.Timeout:
		if result.Cause != "" {
			r.tally.Timeouts[result.Cause]++
		}
	case target.Miss:
		r.counts.Misses++
		switch result.Cause {
		case target.Coalesced:
			r.tally.Coalesced++
		case Relabelled:
			r.tally.Coalesced++
			r.tally.Relabelled++
		case target.Early:
			r.tally.Early++
		}
	}
}

// Counts may be called while the run goes on.
func (r *Recorder) Counts() Counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts
}

// Finish returns the tally of a run whose schedule ran for a given time. Call it
// once, when every request has been recorded.
func (r *Recorder) Finish(ran time.Duration) Tally {
	for len(r.open) > 0 {
		r.closeFirst()
	}
	if ran > 0 {
		r.tally.extend(int((ran - 1) / time.Second))
	}
	if r.usual != nil {
		r.usual.judge(&r.tally)
	}
	return r.tally
}
