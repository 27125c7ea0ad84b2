package workload

import "iter"

// Hottest yields the keys that exist, the most popular first.
func (w *Workload) Hottest() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		if w.HotShare > 0 && !yield(HotKey) || w.HotShare == 1 {
			return
		}
		taken := make([]uint64, len(w.Classes))
		for range w.Keys {
			best, bestKey := -1, HotKey
			for class := range taken {
				if first, last := w.Range(class); first+taken[class] <= last && (best < 0 || w.RateOf(first+taken[class]) > w.RateOf(bestKey)) {
					best, bestKey = class, first+taken[class]
				}
			}
			if taken[best]++; !yield(bestKey) {
				return
			}
		}
	}
}
