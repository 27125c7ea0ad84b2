package store

import (
	"testing"
	"time"

	"github.com/cacheload/cacheload/internal/testenv"
)

// Locks, leases and version checks all rest on these.
func TestEveryStoreMakesAChangeOnlyIfTheEntryIsAsSeen(t *testing.T) {
	a, b := Entry{State: Blank, Claimant: 1, ClaimEnds: time.Minute}, Entry{State: Value, Version: 2, Expiry: time.Minute}
	check := func(t *testing.T, s Store) {
		for i, step := range []struct {
			Change
			made  bool
			after Entry
		}{
			{Change{To: b, Only: true, From: a}, false, Entry{}},
			{Change{To: a, Only: true}, true, a},
			{Change{To: b, Only: true}, false, a},
			{Change{Only: true, From: b}, false, a},
			{Change{To: b, Only: true, From: a}, true, b},
			{Change{Only: true, From: b}, true, Entry{}},
			{Change{To: a, Only: true}, true, a},
			{Change{}, true, Entry{}},
			{Change{}, true, Entry{}},
		} {
			made, err := s.Put(t.Context(), step.Change, time.Minute)
			if got, getErr := s.Get(t.Context(), 0, time.Minute); made != step.made || got.Entry != step.after || err != nil || getErr != nil {
				t.Fatalf("step %d: made is %v, leaving %+v: %v, %v", i, made, got.Entry, err, getErr)
			}
		}
	}
	t.Run("memory", func(t *testing.T) { check(t, newMemory(0)) })
	t.Run("redis", func(t *testing.T) { withServer(t, testenv.StartRedis(t).URL, func(r *Remote) { check(t, r) }) })
	t.Run("memcached", func(t *testing.T) {
		withServer(t, "memcached://"+testenv.StartMemcached(t).Addr, func(r *Remote) { check(t, r) })
	})
}
