package origin_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cacheload/cacheload/internal/origin"
)

func TestAPoolQueuesRefusesAndWastes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := origin.NewPool(origin.Config{Latency: 100 * ms, Concurrency: 1, Queue: 2})
		if err := p.Load(t.Context(), 1, p.Modelled(0)); err != nil { // the warm-up is not counted
			t.Fatal(err)
		}
		p.Start()
		start := time.Now()
		for i, want := range []struct {
			timeout, ends time.Duration
			err           error
		}{{time.Hour, 100 * ms, nil}, {50 * ms, 50 * ms, context.DeadlineExceeded}, {time.Hour, 300 * ms, nil}, {time.Hour, 0, origin.ErrQueueFull}} {
			go func() {
				ctx, cancel := context.WithTimeout(t.Context(), want.timeout)
				defer cancel()
				if err := p.Load(ctx, uint64(i/2), p.Modelled(0)); !errors.Is(err, want.err) || time.Since(start) != want.ends {
					t.Errorf("load %d: %v after %v", i, err, time.Since(start))
				}
			}()
			synctest.Wait()
		}
		time.Sleep(time.Second)
		p.Close(0)
		want := origin.Stats{Loads: 4, Duplicates: 2, Wasted: 1, PeakInFlight: 4, PerSecond: []int64{4}, Refused: 1, Unstarted: 1}
		if !reflect.DeepEqual(p.Stats(), want) {
			t.Errorf("%+v", p.Stats())
		}
	})
}

func TestTheServersHeaders(t *testing.T) {
	s, err := origin.Serve(t.Context(), ":0", origin.ServerConfig{
		ValueSize: 100_000, TTL: 10 * time.Second, JitterRatio: 0.1, StaleWhileRevalidate: 5 * time.Second, StaleIfError: time.Minute,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	seen := map[string]bool{}
	for range 40 {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+s.Address()+"/any/path?x", nil)
		answer, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if n, _ := io.Copy(io.Discard, answer.Body); answer.Body.Close() != nil || n != 100_000 {
			t.Errorf("%d bytes", n)
		}
		seen[answer.Header.Get("Cache-Control")] = true
	}
	const rest = ", stale-while-revalidate=5, stale-if-error=60"
	if !reflect.DeepEqual(seen, map[string]bool{"max-age=9" + rest: true, "max-age=10" + rest: true, "max-age=11" + rest: true}) {
		t.Errorf("%v", seen)
	}
}
