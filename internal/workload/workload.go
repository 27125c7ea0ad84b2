// Package workload decides which key each request asks for, and which instance
// it reaches. Both depend only on the seed and the request's index.
package workload

import (
	"github.com/cacheload/cacheload/internal/draw"
	"github.com/cacheload/cacheload/zipf"
)

// HotKey is the extra key that takes the hot share. The others are ranks from 1.
const HotKey uint64 = 0

// Config describes a Workload.
type Config struct {
	Rate      float64
	Keys      uint64
	Alpha     float64
	HotShare  float64
	HotRank   uint64 // a rank that is the hot key under another name, or 0
	Instances int
	Seed      uint64
}

// Workload is safe for concurrent use.
type Workload struct {
	Config
	ranks          *zipf.Sampler
	hot, instances draw.Stream
	offset         int64
}

// New returns the workload of a seed.
func New(c Config) (*Workload, error) {
	ranks, err := zipf.New(c.Keys, c.Alpha, c.Seed)
	if err != nil {
		return nil, err
	}
	return &Workload{Config: c, ranks: ranks, hot: draw.New(c.Seed, draw.HotKey), instances: draw.New(c.Seed, draw.Instance)}, nil
}

// Earlier returns the same traffic long before time zero, with other requests.
func (w Workload) Earlier() *Workload {
	w.offset = -1 << 62
	return &w
}

// Key returns the key of request i.
func (w *Workload) Key(i int64) uint64 {
	if i += w.offset; w.hot.Float(uint64(i)) < w.HotShare {
		return HotKey
	}
	if rank := w.ranks.Key(i); rank != w.HotRank {
		return rank
	}
	return HotKey
}

// Instance returns the instance that request i reaches.
func (w *Workload) Instance(i int64) int {
	return int(w.instances.Float(uint64(i)) * float64(w.Instances))
}

// RateOf returns how many times a second a key is asked for.
func (w *Workload) RateOf(key uint64) float64 {
	if key == HotKey {
		return w.Rate * w.HotShare
	}
	return w.Rate * (1 - w.HotShare) * w.ranks.Probability(key)
}
