package keylog

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/cacheload/cacheload/zipf"
)

// Summary is the popularity of the keys in some logs. Its JSON is what
// `cacheload fit` prints.
type Summary struct {
	Requests     int64 `json:"requests"`
	DistinctKeys int64 `json:"distinct_keys"`
	// These four are nil when no key repeats. Low and High are a 95% interval.
	Alpha     *float64 `json:"alpha"`
	AlphaLow  *float64 `json:"alpha_low"`
	AlphaHigh *float64 `json:"alpha_high"`
	Keys      *uint64  `json:"keys"`
	// HottestShare is a share of the requests, SeenOnceShare of the distinct keys.
	HottestShare  float64  `json:"hottest_share"`
	SeenOnceShare float64  `json:"seen_once_share"`
	Sources       []Source `json:"sources"`
	Warnings      []string `json:"warnings"`

	counted counter
}

// Ranked returns the keys, the most requested first. Ties go to the first seen.
func (s *Summary) Ranked() []string {
	c := s.counted
	return slices.SortedFunc(maps.Keys(c.place), func(a, b string) int {
		i, j := c.place[a], c.place[b]
		return cmp.Or(cmp.Compare(c.counts[j], c.counts[i]), i-j)
	})
}

// Summarise reads logs as one, and fits a Zipf law to them. The path - is stdin.
func Summarise(paths []string, format Format, stdin io.Reader) (*Summary, error) {
	s := &Summary{Warnings: []string{}}
	c := counter{place: map[string]int{}}
	var names []string
	for _, path := range paths {
		source, err := c.addFile(path, format, stdin)
		if err != nil {
			return nil, err
		}
		s.Sources, names = append(s.Sources, source), append(names, source.Name)
		s.Requests += source.Requests
		if source.Skipped > 0 {
			s.Warnings = append(s.Warnings, source.Name+": skipped "+source.skippedLines())
		}
	}
	if s.Requests == 0 {
		return nil, fmt.Errorf("%s: no requests found; a log needs one key a line, or GET or HEAD requests in the combined format",
			strings.Join(names, ", "))
	}
	s.counted = c
	s.describe(c.counts)
	return s, nil
}

func (s *Summary) describe(counts []int64) {
	once := 0.0
	for _, n := range counts {
		if n == 1 {
			once++
		}
	}
	s.DistinctKeys = int64(len(counts))
	s.HottestShare = float64(slices.Max(counts)) / float64(s.Requests)
	s.SeenOnceShare = once / float64(s.DistinctKeys)

	fit, err := zipf.Estimate(counts)
	if err != nil {
		s.Warnings = append(s.Warnings, "There is no alpha: "+err.Error()+". Use a longer log, and check that its keys carry no request id.")
		return
	}
	s.Alpha, s.AlphaLow, s.AlphaHigh, s.Keys = &fit.Alpha, &fit.Low, &fit.High, &fit.Keys
	s.Warnings = append(s.Warnings, fit.Warnings...)
}
