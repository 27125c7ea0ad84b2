package scenarios

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cacheload/cacheload/internal/cacheaside"
	"github.com/cacheload/cacheload/internal/clock"
	"github.com/cacheload/cacheload/internal/origin"
	"github.com/cacheload/cacheload/internal/store"
	"github.com/cacheload/cacheload/internal/workload"
	"github.com/cacheload/cacheload/target"
)

// A stage is a warm target, with the scenario's event set up in it.
type stage struct {
	target.Target
	// These are nil where the target has none.
	app    *cacheaside.App
	origin *origin.Model
	redis  *store.Redis
}

// setStage stops warming early if ctx is done. Strike the stage when done with it.
func setStage(ctx context.Context, s *Spec, c clock.Clock, w *workload.Workload) (*stage, error) {
	st := &stage{Target: null{}}
	past := cacheaside.Past{
		Workload: w, LoadTime: s.OriginLatency,
		AllExpire: s.Scenario == syncExpiry, HotExpires: s.Scenario == hotKey, At: s.EventAt,
	}
	switch kindOf(s.Target) {
	case memoryTarget:
		memory := store.NewMemory(c, s.CacheSize, s.ValueSize)
		var cache store.Store = memory
		if s.CacheLatency > 0 {
			cache = store.Distant{Store: memory, Clock: c, RoundTrip: s.CacheLatency}
		}
		st.addApp(s, c, cache)
		st.app.WarmMemory(ctx, memory, s.CacheSize, past)
	case redisTarget:
		var err error
		st.redis, err = store.OpenRedis(ctx, c, store.RedisConfig{
			URL: s.Target, Connections: s.Connections, ValueSize: s.ValueSize, Timeout: s.Timeout, End: s.Duration + s.Timeout,
		})
		if err != nil {
			return nil, err
		}
		st.addApp(s, c, st.redis)
		if err := st.redis.Warm(ctx, st.app.Entries(past)); err != nil {
			return nil, errors.Join(err, st.strike(ctx))
		}
	}
	return st, nil
}

func (st *stage) addApp(s *Spec, c clock.Clock, cache store.Store) {
	st.origin = origin.NewModel(c, origin.Config{
		Latency: s.OriginLatency, P99: s.OriginLatencyP99, Concurrency: s.OriginConcurrency, Cancel: s.OriginCancel, Seed: s.Seed,
	})
	st.app = cacheaside.New(cacheaside.Config{
		Clock: c, Store: cache, Origin: st.origin, TTL: s.TTL, Seed: s.Seed, Instances: s.Instances,
		Mitigations: turnedOn(s.Mitigations), JitterRatio: s.JitterRatio, XFetchBeta: s.XFetchBeta,
	})
	st.Target = st.app
	if s.Scenario == coldStart {
		st.Target = withEvent{st.app, s.EventAt, sync.OnceFunc(cache.Lose)}
	}
}

// strike removes what the run wrote outside the process, even after an interrupt.
func (st *stage) strike(ctx context.Context) error {
	if st.redis == nil {
		return nil
	}
	return st.redis.Close(context.WithoutCancel(ctx))
}

// withEvent makes an event happen before any request due at or after its time.
// A timer of its own would race with those requests.
type withEvent struct {
	target.Target
	at   time.Duration
	once func()
}

func (t withEvent) Do(ctx context.Context, req target.Request) target.Result {
	if req.Due >= t.at {
		t.once()
	}
	return t.Target.Do(ctx, req)
}

// null answers at once, so that a run measures the generator alone.
type null struct{}

func (null) Do(context.Context, target.Request) target.Result {
	return target.Result{Outcome: target.Hit}
}
