package store

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cacheload/cacheload/internal/clock"
	"github.com/cacheload/cacheload/internal/fault"
)

// RedisConfig describes a run's use of one Redis server.
type RedisConfig struct {
	URL         string
	Connections int
	ValueSize   int
	Timeout     time.Duration // of a request; it also bounds a dial
	End         time.Duration // when the run is over, and no key is needed any more
}

// Redis is a store under a key prefix of its own. It sends only GET and SET
// while the run lasts, and never sends a command twice.
type Redis struct {
	config RedisConfig
	clock  clock.Clock
	client *redis.Client
	// admin warms up and cleans up, so neither depends on the state of the pool.
	admin *redis.Client
	// turns has a place for each connection. Waiting here, and not in the
	// client's pool, shows when a command really left.
	turns      chan struct{}
	prefix     string
	generation atomic.Uint64
	buffers    sync.Pool
}

// A stored value begins with its Entry, as three 64-bit times.
const headerSize = 24

// afterRun is how long Redis keeps a key past the end of a run that was killed.
const afterRun = time.Minute

// OpenRedis connects, and has every connection ready before it returns. Close
// the store to remove its keys.
func OpenRedis(ctx context.Context, c clock.Clock, config RedisConfig) (*Redis, error) {
	options, err := redisOptions(config.URL)
	if err != nil {
		return nil, err
	}
	r := &Redis{
		config: config,
		clock:  c,
		client: newRedisClient(*options, config.Connections, max(config.Timeout, connectWait)),
		admin:  newRedisClient(*options, 1, connectWait),
		turns:  make(chan struct{}, config.Connections),
		prefix: "cacheload:" + rand.Text()[:12] + ":",
	}
	r.buffers.New = func() any { return new(make([]byte, headerSize+config.ValueSize)) }
	if err := r.connect(ctx); err != nil {
		r.disconnect()
		return nil, err
	}
	return r, nil
}

// Get implements Store.
func (r *Redis) Get(ctx context.Context, key uint64, deadline time.Duration) (reply Reply, err error) {
	err = r.withTurn(ctx, deadline, func(ctx context.Context) error {
		reply.Sent = r.clock.Now()
		value, err := r.client.Get(ctx, r.name(key)).Bytes()
		switch {
		case errors.Is(err, redis.Nil):
			return nil
		case err != nil:
			return err
		case len(value) != headerSize+r.config.ValueSize:
			return fault.Error("value changed by another client")
		}
		field := func(i int) time.Duration { return time.Duration(binary.BigEndian.Uint64(value[8*i:])) }
		reply.Entry, reply.Found = Entry{Expiry: field(0), LoadTime: field(1), Written: field(2)}, true
		return nil
	})
	return reply, err
}

// Set implements Store.
func (r *Redis) Set(ctx context.Context, key uint64, e Entry, deadline time.Duration) error {
	return r.withTurn(ctx, deadline, func(ctx context.Context) error {
		value := r.buffers.Get().(*[]byte)
		defer r.buffers.Put(value)
		encode(*value, key, e)
		return r.client.Set(ctx, r.name(key), *value, r.lifetime(e, r.clock.Now())).Err()
	})
}

// Lose implements Store, by moving to a new generation of key names.
func (r *Redis) Lose() { r.generation.Add(1) }

func (r *Redis) withTurn(ctx context.Context, deadline time.Duration, command func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, deadline-r.clock.Now())
	defer cancel()
	select {
	case r.turns <- struct{}{}:
		defer func() { <-r.turns }()
		return redisFault(command(ctx))
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *Redis) name(key uint64) string {
	return r.prefix + strconv.FormatUint(r.generation.Load(), 10) + ":" + strconv.FormatUint(key, 10)
}

// lifetime is an entry's TTL in Redis. It rounds up to the millisecond, and is
// never zero, which would mean no expiry.
func (r *Redis) lifetime(e Entry, now time.Duration) time.Duration {
	return max(min(e.Expiry, r.config.End+afterRun)-now, 0) + time.Millisecond
}

func encode(value []byte, key uint64, e Entry) {
	for i, t := range [...]time.Duration{e.Expiry, e.LoadTime, e.Written} {
		binary.BigEndian.PutUint64(value[8*i:], uint64(t))
	}
	fillValue(value[headerSize:], key)
}
