package scenarios

import (
	"context"

	"github.com/cacheload/cacheload/internal/cacheaside"
	"github.com/cacheload/cacheload/internal/human"
	"github.com/cacheload/cacheload/internal/store"
)

func (st *stage) setCacheAside(ctx context.Context) error {
	s := st.spec
	from, loadTime, err := st.openOrigin(ctx)
	if err != nil {
		return err
	}
	past := cacheaside.Past{
		Workload: st.workload, LoadTime: loadTime, AllExpire: s.Scenario == syncExpiry, HotExpires: s.Scenario == hotKey, At: s.EventAt,
	}
	over := func(cache store.Store) *cacheaside.App {
		st.app = cacheaside.New(cacheaside.Config{
			Clock: st.clock, Store: cache, Origin: from, TTL: s.TTL, Seed: s.Seed, Instances: s.Instances,
			Mitigations: turnedOn(s.Mitigations), JitterRatio: s.JitterRatio, XFetchBeta: s.XFetchBeta,
		})
		st.Target = st.app
		st.stageLoss(cache.Lose)
		return st.app
	}
	if s.has(remoteTarget) {
		remote, err := st.openRemote(ctx)
		if err != nil {
			return err
		}
		return remote.Warm(ctx, over(remote).Entries(past))
	}
	memory := store.NewMemory(st.clock, s.CacheSize, s.ValueSize)
	var cache store.Store = memory
	if s.CacheLatency > 0 {
		cache = store.Distant{Store: memory, Clock: st.clock, RoundTrip: s.CacheLatency}
	}
	over(cache).WarmMemory(ctx, memory, s.CacheSize, past)
	return nil
}

func (st *stage) openRemote(ctx context.Context) (*store.Remote, error) {
	s := st.spec
	remote, err := store.Open(ctx, st.clock, store.RemoteConfig{
		URL: s.Target, TLS: s.tls, Connections: s.Connections, ValueSize: s.ValueSize, Timeout: s.Timeout, End: s.Duration + s.Timeout,
	})
	if err != nil {
		return nil, err
	}
	st.atEnd(func(ctx context.Context) {
		account := remote.Account(ctx)
		st.servers = account.Servers
		st.warnings.when(account.Vanished > 0 && account.Evicted > 0 && s.EventCommand == "",
			"Eviction, not expiry, caused misses: %s found nothing where an entry was still due to be, and the store evicted %s. "+
				"Give it more memory, or lower --keys or --value-size.", human.Plural(account.Vanished, "read"), human.Plural(account.Evicted, "key"))
		err := remote.Close(ctx)
		st.warnings.when(err != nil, "After the run, %v.", err)
	})
	return remote, nil
}

// entryOverhead is about what a store spends on an entry besides its value.
const entryOverhead = 100

// checkStoredBytes refuses a run that would fill memory before it says anything.
func (s *Spec) checkStoredBytes() error {
	if !s.has(cacheAside) {
		return nil
	}
	entries := float64(s.Keys)
	if s.Scenario != syncExpiry { // otherwise only keys read within a TTL are held
		entries = min(entries, s.Rate*(s.TTL+s.jitterWindow()).Seconds())
	}
	if s.CacheSize > 0 && s.has(memoryTarget) {
		entries = min(entries, float64(s.CacheSize))
	}
	if bytes := entries * float64(s.ValueSize+entryOverhead); bytes > maxStoredBytes {
		return s.refuse("keys", "the warm cache could hold %s entries of --value-size %d, or %s GiB, over the limit of %d GiB; "+
			"lower --keys, --value-size or --ttl, or bound the memory store with --cache-size",
			human.Number(entries), s.ValueSize, human.Number(bytes/(1<<30)), maxStoredBytes>>30)
	}
	return nil
}
