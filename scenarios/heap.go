package scenarios

import "os"

const (
	roomPerRate = 128 // bytes, for each request a second
	mostRoom    = 8 << 20
)

// roomFor readies the heap for a fast run, for as long as its result is kept. A
// small heap is collected so often that it slows the run, so the result, which is
// never touched, moves the next collection further off. As much garbage is written
// once, since a page's first use costs as much as a request.
func roomFor(rate float64) []byte {
	size := int(min(rate*roomPerRate, mostRoom))
	ballast, garbage := make([]byte, size), make([]byte, size)
	for i := 0; i < size; i += os.Getpagesize() {
		garbage[i] = 1
	}
	return ballast
}
