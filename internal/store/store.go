// Package store holds the caches that the application model reads and fills.
// They know nothing of mitigations. Times count from the run's time zero.
package store

import (
	"context"
	"time"
)

// Entry is what is kept beside a key's value.
type Entry struct {
	Expiry   time.Duration // logical: a store may hold an entry for longer
	LoadTime time.Duration // how long its load took
	Written  time.Duration
}

// Reply is the answer to a Get.
type Reply struct {
	Entry
	Found bool
	// Sent is when the read left, if it first had to wait for a connection.
	// It is set even when the read fails.
	Sent time.Duration
}

// Fresh reports whether the reply holds an entry that has not expired.
func (r Reply) Fresh(now time.Duration) bool { return r.Found && now < r.Expiry }

// Store is a cache. Calls may overlap, and return by their deadline.
type Store interface {
	Get(ctx context.Context, key uint64, deadline time.Duration) (Reply, error)
	// Set writes an entry, with a value that the store makes up from the key.
	Set(ctx context.Context, key uint64, e Entry, deadline time.Duration) error
	// Lose makes every entry unreachable, at once.
	Lose()
}
