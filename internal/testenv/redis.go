package testenv

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// Redis is a server that lives as long as one test.
type Redis struct {
	Addr, URL string
	Process   *os.Process
	Client    *redis.Client
}

// FreeAddr returns a loopback address on which nothing listens.
func FreeAddr(t testing.TB) string {
	t.Helper()
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = l.Close() }()
	return l.Addr().String()
}

// StartRedis starts a real redis-server, with any further arguments.
func StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	program, addr := Program(t, "redis-server"), FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	cmd := exec.CommandContext(t.Context(), program,
		append([]string{"--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", t.TempDir()}, args...)...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	r := &Redis{Addr: addr, URL: "redis://" + addr, Process: cmd.Process, Client: redis.NewClient(&redis.Options{Addr: addr})}
	t.Cleanup(func() {
		_ = r.Client.Close()
		_ = cmd.Wait() // the test's context has killed it
	})
	Eventually(t, "Redis to listen", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", addr)
		return err == nil && conn.Close() == nil
	})
	return r
}

// Calls returns how often the server has been sent a command, by its own count.
func (r *Redis) Calls(t testing.TB, command string) int {
	t.Helper()
	info, err := r.Client.Info(t.Context(), "commandstats").Result()
	if err != nil {
		t.Fatal(err)
	}
	total := 0
	if m := regexp.MustCompile(`cmdstat_` + command + `:calls=(\d+).*rejected_calls=(\d+)`).FindStringSubmatch(info); m != nil {
		for _, text := range m[1:] {
			n, _ := strconv.Atoi(text)
			total += n
		}
	}
	return total
}

// Eventually waits for something that another process does.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
