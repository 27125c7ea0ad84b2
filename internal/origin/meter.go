package origin

import (
	"time"

	"github.com/cacheload/cacheload/internal/agenda"
)

// Stats counts the loads asked of an origin since time zero.
type Stats struct {
	Loads        int64
	Duplicates   int64   // asked for while one for the same key was under way
	Wasted       int64   // not finished when their caller left
	PeakInFlight int64   // most running and queued at once
	PerSecond    []int64 // loads, by the second in which they were asked for
}

type meter struct {
	Stats
	leaving  agenda.Queue[uint64] // the key of each load under way
	underWay map[uint64]int
}

// add counts a load. Calls come in the order of their asked times.
func (m *meter) add(key uint64, asked, leaves time.Duration, answered bool) {
	if m.underWay == nil {
		m.underWay = map[uint64]int{}
	}
	for m.leaving.DueBy(asked) {
		_, done := m.leaving.Pop()
		if m.underWay[done]--; m.underWay[done] == 0 {
			delete(m.underWay, done)
		}
	}
	m.leaving.Push(leaves, key)
	m.underWay[key]++

	m.Loads++
	if m.underWay[key] > 1 {
		m.Duplicates++
	}
	if !answered {
		m.Wasted++
	}
	m.PeakInFlight = max(m.PeakInFlight, int64(m.leaving.Len()))
	second := int(asked / time.Second)
	for len(m.PerSecond) <= second {
		m.PerSecond = append(m.PerSecond, 0)
	}
	m.PerSecond[second]++
}
