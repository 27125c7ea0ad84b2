package store

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"iter"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cacheload/cacheload/internal/clock"
	"github.com/cacheload/cacheload/internal/draw"
	"github.com/cacheload/cacheload/internal/fault"
)

// RemoteConfig describes a run's use of Redis or memcached.
type RemoteConfig struct {
	URL         string
	TLS         *tls.Config // for a URL that asks for it
	Connections int         // in all, divided among the servers
	ValueSize   int
	Timeout     time.Duration // of a request; it also bounds a dial
	End         time.Duration // when the run is over, and no key is needed any more
}

// A driver speaks one protocol. Its get and set are sent once, or not at all.
type driver interface {
	get(ctx context.Context, name string, deadline time.Time) (fetched, error)
	set(ctx context.Context, it item, deadline time.Time) error
	// warm writes a batch, or says in a sentence why it could not.
	warm(ctx context.Context, batch []item) error
	// counters returns the totals of each server that answers, by address.
	counters(ctx context.Context) map[string]counters
	// remove deletes what is under a prefix. Every name there is among those
	// given, unless there were more than maxRemembered.
	remove(ctx context.Context, prefix string, names []string) error
	close()
}

type item struct {
	name     string
	value    []byte
	lifetime time.Duration
}

// A fetched has no server or time if its read was never sent.
type fetched struct {
	value  []byte // nil if there is none
	server string
	sent   time.Time
}

// Remote is a store on real servers, under a key prefix of its own.
type Remote struct {
	config     RemoteConfig
	clock      clock.Clock
	driver     driver
	prefix     string
	generation atomic.Uint64
	buffers    sync.Pool
	ledger     ledger
	// The servers' counters before the warm-up, and after it.
	found, warmed map[string]counters
}

const (
	// A stored value begins with its Entry, as three 64-bit times.
	headerSize = 24
	// afterRun is how long a server keeps a key past the end of a run that was killed.
	afterRun = time.Minute
	// warmLimit bounds a warm-up. Time zero is not yet known when its keys are
	// written, so servers are told to keep them this much longer.
	warmLimit = 10 * time.Minute

	// connectWait bounds the first contact, so an absent server is reported promptly.
	connectWait   = 1500 * time.Millisecond
	warmBatchWait = 10 * time.Second
	cleanUpWait   = 2 * time.Second
	batchKeys     = 500
	batchBytes    = 1 << 20
)

// Open connects, and has every connection ready before it returns. Close the
// store to remove its keys.
func Open(ctx context.Context, c clock.Clock, config RemoteConfig) (r *Remote, err error) {
	r = &Remote{config: config, clock: c, prefix: "cacheload:" + rand.Text()[:12] + ":", ledger: newLedger()}
	r.buffers.New = func() any { return new(make([]byte, headerSize+config.ValueSize)) }
	if IsMemcached(config.URL) {
		r.driver, err = openMemcached(config)
	} else {
		r.driver, err = openRedis(ctx, config, r.prefix)
	}
	if err != nil {
		return nil, err
	}
	r.found = r.driver.counters(ctx)
	return r, nil
}

// Get implements Store.
func (r *Remote) Get(ctx context.Context, key uint64, deadline time.Duration) (reply Reply, err error) {
	p, now, wall := r.placeOf(key), r.clock.Now(), time.Now()
	got, err := r.driver.get(ctx, r.name(p), wall.Add(deadline-now))
	if got.server == "" {
		return reply, err
	}
	reply.Sent = now + got.sent.Sub(wall)
	switch {
	case err != nil, got.value == nil:
	case len(got.value) != headerSize+r.config.ValueSize:
		err = fault.Error("value changed by another client")
	default:
		field := func(i int) time.Duration { return time.Duration(binary.BigEndian.Uint64(got.value[8*i:])) }
		reply.Entry, reply.Found = Entry{Expiry: field(0), LoadTime: field(1), Written: field(2)}, true
	}
	r.ledger.read(got.server, p, reply, err == nil, r.clock.Now())
	return reply, err
}

// Set implements Store.
func (r *Remote) Set(ctx context.Context, key uint64, e Entry, deadline time.Duration) error {
	value := r.buffers.Get().(*[]byte)
	defer r.buffers.Put(value)
	p, now := r.placeOf(key), r.clock.Now()
	err := r.driver.set(ctx, r.item(p, e, *value, now), time.Now().Add(deadline-now))
	if err != nil {
		e.Expiry = 0 // it may be there to remove, but is not missed if absent
	}
	r.ledger.wrote(p, r.clock.Now(), e.Expiry)
	return err
}

// Lose implements Store, by moving to a new generation of key names.
func (r *Remote) Lose() { r.generation.Add(1) }

// Warm writes entries before time zero, and fails if any is refused.
func (r *Remote) Warm(ctx context.Context, entries iter.Seq2[uint64, Entry]) error {
	ctx, cancel := context.WithTimeout(ctx, warmLimit)
	defer cancel()
	var batch []item
	flush := func() error {
		ctx, cancel := context.WithTimeout(ctx, warmBatchWait)
		defer cancel()
		defer func() { batch = batch[:0] }()
		return r.driver.warm(ctx, batch)
	}
	size := headerSize + r.config.ValueSize
	for key, e := range entries {
		p := r.placeOf(key)
		r.ledger.wrote(p, 0, e.Expiry)
		if batch = append(batch, r.item(p, e, make([]byte, size), -warmLimit)); len(batch) >= batchKeys || len(batch)*size >= batchBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	err := flush()
	r.warmed = r.driver.counters(ctx)
	return err
}

// Close removes the store's keys and disconnects. Its error says what was left.
func (r *Remote) Close(ctx context.Context) error {
	defer r.driver.close()
	names := make([]string, 0, len(r.ledger.written))
	for p := range r.ledger.written {
		names = append(names, r.name(p))
	}
	if err := r.driver.remove(ctx, r.prefix, names); err != nil {
		return fmt.Errorf("the keys under %s could not be removed (%s); they expire by themselves within %.0f minutes",
			r.prefix, fault.Cause(err), (warmLimit + afterRun).Minutes())
	}
	return nil
}

// A place is a key in one generation.
type place struct{ generation, key uint64 }

func (r *Remote) placeOf(key uint64) place { return place{r.generation.Load(), key} }

func (r *Remote) name(p place) string {
	return r.prefix + strconv.FormatUint(p.generation, 10) + ":" + strconv.FormatUint(p.key, 10)
}

// item encodes an entry into value. Its lifetime rounds up to the millisecond,
// and is never zero, which would mean no expiry.
func (r *Remote) item(p place, e Entry, value []byte, now time.Duration) item {
	for i, t := range [...]time.Duration{e.Expiry, e.LoadTime, e.Written} {
		binary.BigEndian.PutUint64(value[8*i:], uint64(t))
	}
	draw.FillValue(value[headerSize:], p.key)
	return item{r.name(p), value, max(min(e.Expiry, r.config.End+afterRun)-now, 0) + time.Millisecond}
}

// share divides the connections among the servers, with at least one for each.
func share(connections, servers, i int) int { return max((connections+servers-1-i)/servers, 1) }
