package store

import (
	"bytes"
	"compress/flate"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cacheload/cacheload/internal/clock"
	"github.com/cacheload/cacheload/internal/draw"
)

var forever = Entry{Expiry: time.Hour}

func TestMemoryEvictsAsAPlainLRU(t *testing.T) {
	const size = 50
	m, r := NewMemory(new(clock.Virtual), size, 20), rand.New(rand.NewPCG(1, 1))
	var recent []uint64
	for step := range 20000 {
		key := r.Uint64N(120)
		i := slices.Index(recent, key)
		if found := m.Lookup(key).Found; found != (i >= 0) {
			t.Fatalf("step %d: key %d found is %v", step, key, found)
		}
		if i >= 0 {
			recent = slices.Delete(recent, i, i+1)
		} else {
			m.Put(key, forever, 0)
		}
		recent = slices.Insert(recent, 0, key)[:min(len(recent)+1, size)]
		if step%5000 == 4999 {
			m.Lose()
			recent = nil
		}
	}
}

func TestShardsHoldExactlyTheSize(t *testing.T) {
	const size = 20007
	m, held := NewMemory(new(clock.Virtual), size, 1), 0
	for key := range uint64(3 * size) {
		m.Put(key, forever, 0)
	}
	for key := range uint64(3 * size) {
		if m.Lookup(key).Found {
			held++
		}
	}
	if held != size {
		t.Errorf("holds %d, want %d", held, size)
	}
}

func TestExpiredEntriesMakeRoom(t *testing.T) {
	l := newLRU(0, 1)
	for now := range time.Duration(10000) {
		l.put(uint64(now), Entry{Expiry: now + 10}, now)
	}
	if len(l.nodes) > 12 {
		t.Errorf("%d nodes for 10 live keys", len(l.nodes))
	}
}

func TestAHitDoesNotAllocate(t *testing.T) {
	m, ctx := NewMemory(new(clock.Virtual), 0, 256), t.Context()
	m.Put(7, forever, 0)
	allocations := testing.AllocsPerRun(100, func() {
		if reply, _ := m.Get(ctx, 7, 0); !reply.Fresh(0) {
			t.Fatal("missed")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestValuesDifferAndDoNotCompress(t *testing.T) {
	all := make([]byte, 100*253)
	for key := range 100 {
		draw.FillValue(all[key*253:][:253], uint64(key))
	}
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestCompression)
	if _, err := w.Write(all); err != nil || w.Close() != nil || packed.Len() < len(all) {
		t.Errorf("%d bytes compress to %d: %v", len(all), packed.Len(), err)
	}
}
