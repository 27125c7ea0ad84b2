package zipf

import (
	"errors"
	"fmt"
	"math"
)

// Fit is the Zipf law that best describes some request counts.
type Fit struct {
	Alpha float64
	// Low and High bound Alpha with 95% confidence, if the counts do come from
	// a Zipf law.
	Low, High float64
	// Keys is the number of keys for which as many requests would show as many
	// distinct keys.
	Keys uint64
	// Warnings say, in plain words, where the law describes the counts badly.
	Warnings []string
}

const (
	wellObserved = 10  // requests that put a key in the head
	minHead      = 500 // keys in the head, even if fewer are well observed
	maxAlpha     = 8
)

// Estimate fits a Zipf law to the number of requests for each key, in any order.
//
// It is maximum likelihood over the head of the distribution, with the bias of
// sorting removed: alpha is the value at which a sorted log of this size is
// expected to have the observed mean of ln(rank). A line through a log-log plot
// would be dragged far off by the keys seen once.
func Estimate(counts []int64) (Fit, error) {
	seen := observedCurve(counts)
	s := sample{seen: seen, distinct: seen.keysWith(1)}
	s.requests = seen.requests(s.distinct)
	switch s.distinct {
	case s.requests:
		return Fit{}, errors.New("no key is requested twice, so there is no popularity to fit")
	case 1:
		return Fit{Keys: 1, High: maxAlpha, Warnings: []string{"Every request is for one key, so alpha has no meaning."}}, nil
	}
	s.head = max(seen.keysWith(wellObserved), min(s.distinct, minHead))
	mean, margin := seen.meanLogRank(s.head), 1.96*seen.meanLogRankError(s.head)

	fit := Fit{Alpha: s.alphaFor(mean), Low: s.alphaFor(mean + margin), High: s.alphaFor(mean - margin)}
	law := s.lawFor(fit.Alpha)
	fit.Keys = uint64(law.keys)
	fit.Warnings = s.doubts(fit, law)
	return fit, nil
}

type sample struct {
	seen                     curve
	requests, distinct, head float64
}

// alphaFor returns the alpha, to three decimals, at which the head is expected
// to have a given mean of ln(rank).
func (s sample) alphaFor(meanLogRank float64) float64 {
	return firstWhole(0, maxAlpha*1000, func(thousandths float64) bool {
		expected := s.lawFor((thousandths + 0.5) / 1000).expectedCurve(s.requests)
		return expected.meanLogRank(s.head) <= meanLogRank
	}) / 1000
}

// lawFor returns the law with the fewest keys that comes within half a key of
// the sample's distinct keys, or of the most that this alpha can show.
func (s sample) lawFor(alpha float64) law {
	want := min(s.distinct, s.expectedDistinct(newLaw(maxKeys, alpha))) - 0.5
	return newLaw(firstWhole(s.distinct, maxKeys, func(keys float64) bool {
		return s.expectedDistinct(newLaw(keys, alpha)) >= want
	}), alpha)
}

func (s sample) expectedDistinct(l law) (distinct float64) {
	for keys, share := range l.groups() {
		distinct -= keys * math.Expm1(s.requests*math.Log1p(-share))
	}
	return distinct
}

// firstWhole returns the first whole number from lo to hi at which reached
// holds, or hi. It splits geometrically, and stops at five significant digits.
func firstWhole(lo, hi float64, reached func(float64) bool) float64 {
	for hi-lo > hi*1e-5 {
		if mid := math.Floor(math.Sqrt((lo+1)*(hi+1)) - 1); reached(mid) {
			hi = mid
		} else {
			lo = mid + 1
		}
	}
	return hi
}

func (s sample) doubts(fit Fit, l law) (warnings []string) {
	if w, ok := s.misfit(l.expectedCurve(s.requests)); ok {
		warnings = append(warnings, w)
	}
	if fit.High-fit.Low > 0.2 {
		warnings = append(warnings, fmt.Sprintf(
			"Too few keys repeat to pin alpha down: it may be anything from %.2f to %.2f. Use a longer log.", fit.Low, fit.High))
	}
	if s.expectedDistinct(newLaw(min(10*l.keys, maxKeys), l.alpha)) < s.distinct+2*math.Sqrt(s.distinct) {
		warnings = append(warnings,
			"The number of keys is a rough figure: at this alpha, ten times as many would show about the same distinct keys.")
	}
	return warnings
}

// misfit describes the band of ranks that departs furthest from the expected
// curve, if any departs by more than a quarter and by more than chance.
func (s sample) misfit(expected curve) (warning string, found bool) {
	worst := math.Log(1.25)
	for from, to := 0.0, 1.0; from < s.distinct; from, to = to, min(4*to, s.distinct) {
		got := s.seen.requests(to) - s.seen.requests(from)
		want := expected.requests(to) - expected.requests(from)
		gap := math.Abs(math.Log(got / want))
		if gap <= worst || math.Abs(got-want) < 5*math.Sqrt(max(got, want)) {
			continue
		}
		band := fmt.Sprintf("the keys ranked %.0f to %.0f get", from+1, to)
		if to == 1 {
			band = "its hottest key gets"
		}
		worst, found = gap, true
		warning = fmt.Sprintf("The log is not Zipf-shaped: %s %.3g%% of the requests, where the fitted law gives %.3g%%. "+
			"A run with this alpha only approximates the log.", band, 100*got/s.requests, 100*want/s.requests)
	}
	return warning, found
}
