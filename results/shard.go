package results

import "time"

// Shard is one process of a run that several sent. Its times are nanoseconds in JSON.
type Shard struct {
	// Index counts from 1.
	Index int `json:"index"`
	Count int `json:"count"`
	// Run is the same for the shards of one run, and for no others.
	Run string `json:"run"`
	// Started is by its machine's own clock. ClockOffset is how far that was ahead
	// of the coordinating Redis's, give or take ClockError, if there was one.
	Started     time.Time      `json:"started"`
	ClockOffset *time.Duration `json:"clock_offset_ns"`
	ClockError  time.Duration  `json:"clock_error_ns"`
	// LearnsUntil ends the part of the run that sets the SLO, unless that was given.
	// WatchesUntil ends the search for a recovery.
	LearnsUntil  *time.Duration `json:"learns_until_ns"`
	WatchesUntil time.Duration  `json:"watches_until_ns"`
}

// Partial reports whether the run is one shard's part, which nothing can be judged by.
func (r *Run) Partial() bool { return len(r.Shards) == 1 && r.Shards[0].Count > 1 }

// Skew returns how far apart a run's shards started, by one clock where they had one.
func (r *Run) Skew() time.Duration {
	var first, last time.Time
	for i, s := range r.Shards {
		if s.ClockOffset != nil {
			s.Started = s.Started.Add(-*s.ClockOffset)
		}
		if i == 0 || s.Started.Before(first) {
			first = s.Started
		}
		if i == 0 || s.Started.After(last) {
			last = s.Started
		}
	}
	return last.Sub(first)
}
