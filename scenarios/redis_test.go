//go:build unix

package scenarios_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cacheload/cacheload/internal/testenv"
	"github.com/cacheload/cacheload/results"
	"github.com/cacheload/cacheload/scenarios"
)

// runWhile makes a run on Redis, and calls act once that many GETs have come.
func runWhile(t *testing.T, server *testenv.Redis, line string, gets int, act func()) *results.Run {
	t.Helper()
	spec := specOf(t, strings.Replace(line, " ", " target="+server.URL+" ", 1)) // unless the line has another
	var runs []results.Run
	done := make(chan error, 1)
	go func() {
		var err error
		runs, err = scenarios.Runner{OSTimer: true}.Run(t.Context(), spec)
		done <- err
	}()
	testenv.Eventually(t, "the run to get going", func() bool { return len(done) > 0 || server.Calls(t, "get") >= gets })
	act()
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	return &runs[0]
}

func TestRedisAgreesWithMemoryAndIsLeftAsFound(t *testing.T) {
	const line = "cold-start rate=500 duration=3s event-at=1s timeout=10s"
	server := testenv.StartRedis(t)
	server.Client.Set(t.Context(), "cacheload:theirs", "kept", 0)
	run := &runAll(t, line+" target="+server.URL)[0]

	want := number(t, simulate(t, line), "origin.loads")
	within(t, run, "origin.loads", 0.9*want, 1.15*want)
	within(t, run, "failed.count", 0, 0)
	if gets := server.Calls(t, "get"); gets != 1500 {
		t.Errorf("Redis saw %d GETs for 1,500 requests", gets)
	}
	if n := server.Calls(t, "flushall") + server.Calls(t, "flushdb") + server.Calls(t, "keys"); n != 0 {
		t.Errorf("%d forbidden commands", n)
	}
	if keys := server.Client.DBSize(t.Context()).Val(); keys != 1 || server.Client.Get(t.Context(), "cacheload:theirs").Val() != "kept" {
		t.Errorf("%d keys are left, where there was one", keys)
	}
}

func TestMitigationsWorkOnRedis(t *testing.T) {
	base := "hot-key hot-share=1 rate=500 duration=3s origin-concurrency=0 timeout=10s target=" + testenv.StartRedis(t).URL
	within(t, &runAll(t, base+" event-at=1s")[0], "origin.loads", 50, 600)
	within(t, &runAll(t, base+" event-at=1s mitigations=singleflight")[0], "origin.loads", 4, 4)
	early := &runAll(t, base+" event-at=2s mitigations=xfetch+jitter")[0]
	within(t, early, "miss.early", 1, 300)
}

// A fifth of the requests are due in the frozen second, and wait for what is
// left of it. So the slowest tenth waits 500ms or more, and the slowest 1% 950ms.
func TestAFrozenServerShowsInThePercentiles(t *testing.T) {
	server := testenv.StartRedis(t)
	var frozen float64 // in milliseconds, since this machine may oversleep
	run := runWhile(t, server, "steady rate=2000 duration=5s timeout=2s", 3000, func() {
		start := time.Now()
		if err := server.Process.Signal(syscall.SIGSTOP); err != nil {
			t.Error(err)
		}
		time.Sleep(time.Second)
		if err := server.Process.Signal(syscall.SIGCONT); err != nil {
			t.Error(err)
		}
		frozen = float64(time.Since(start).Milliseconds())
	})
	within(t, run, "all.count", 10000, 10000)
	within(t, run, "dropped.count", 0, 0)
	within(t, run, "all.p90", frozen-600, 2000)
	within(t, run, "all.p99", frozen-150, 2000)
	within(t, run, "service.p50", 0, 400)
	t.Logf("frozen for %v ms: p90 %v ms, p99 %v ms", frozen, number(t, run, "all.p90"), number(t, run, "all.p99"))
}

func TestALostServerLosesNoRequest(t *testing.T) {
	for signal, failure := range map[syscall.Signal]string{syscall.SIGKILL: "error.count", syscall.SIGSTOP: "timeout.count"} {
		server := testenv.StartRedis(t)
		run := runWhile(t, server, "steady rate=500 duration=3s timeout=500ms", 100, func() {
			if err := server.Process.Signal(signal); err != nil {
				t.Error(err)
			}
		})
		within(t, run, "all.count", 1500, 1500)
		within(t, run, failure, 300, 1450)
		if !run.Complete || !run.Metric("all.p99").Failed() || !warned(run, "could not be removed") {
			t.Errorf("%v: all.p99 %v, warnings %q", signal, run.Metric("all.p99"), run.Warnings)
		}
		if signal == syscall.SIGKILL && run.Errors["connection refused"] == 0 {
			t.Errorf("errors by cause: %v", run.Errors)
		}
	}
}

func TestRefusedWritesAreCountedAndWarnedOf(t *testing.T) {
	server := testenv.StartRedis(t)
	run := runWhile(t, server, "cold-start rate=200 duration=3s event-at=2s timeout=10s", 1, func() {
		server.Client.ConfigSet(t.Context(), "maxmemory", "1")
	})
	within(t, run, "failed.count", 0, 0)
	if run.RefusedWrites["store is full (OOM)"] < 50 || !warned(run, "store is full") {
		t.Errorf("refused %v, warnings %q", run.RefusedWrites, run.Warnings)
	}
}

func TestARefusedWarmUpIsAnErrorAndLeavesNothing(t *testing.T) {
	for want, c := range map[string]struct{ server, options string }{
		"store is full":      {"--maxmemory 3mb", "value-size=2000"},
		"proto-max-bulk-len": {"--proto-max-bulk-len 1mb", "keys=2 value-size=2000000"},
	} {
		server := testenv.StartRedis(t, strings.Fields(c.server)...)
		_, err := scenarios.Run(t.Context(), specOf(t, "steady connections=1 "+c.options+" target="+server.URL))
		if keys := server.Client.DBSize(t.Context()).Val(); err == nil || !strings.Contains(err.Error(), want) || keys != 0 {
			t.Errorf("%s: %v, and %d keys left", c.server, err, keys)
		}
	}
}
