package testenv

import (
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// Server is a process that lives as long as one test.
type Server struct {
	Addr    string
	Process *os.Process
}

var (
	firstPort = rand.IntN(22_000)
	portsUsed atomic.Int64
)

// FreeAddr returns a loopback address on which nothing listens.
func FreeAddr(t testing.TB) string {
	t.Helper()
	for {
		// These ports are below those that the kernel gives to connections, and
		// none is handed out twice, so one stays free until its server starts.
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(10_000+(firstPort+int(portsUsed.Add(1)))%22_000))
		if l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address); err == nil && l.Close() == nil {
			return address
		}
	}
}

// Port returns the port of an address.
func Port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// sharedDir is a folder for a server that, started by root, becomes another user.
func sharedDir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.Chmod(filepath.Dir(dir), 0o755))
	must(t, os.Chmod(dir, 0o777))
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start returns once the server listens. The signal must end all its processes.
func start(t testing.TB, address string, cmd *exec.Cmd, stop syscall.Signal) Server {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = log, log, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(stop) }
	must(t, cmd.Start())
	t.Cleanup(func() {
		_, _ = cmd.Wait(), log.Close() // the test's context has ended it
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s at %s wrote:\n%s", filepath.Base(cmd.Path), address, text[max(len(text)-1000, 0):])
		}
	})
	Eventually(t, cmd.Path+" to listen", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && conn.Close() == nil
	})
	return Server{address, cmd.Process}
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

// StartMemcached starts a real memcached, with any further arguments.
func StartMemcached(t testing.TB, args ...string) Server {
	t.Helper()
	address := FreeAddr(t)
	args = append([]string{"-l", "127.0.0.1", "-p", Port(address), "-u", "nobody", "-t", "1"}, args...)
	return start(t, address, exec.CommandContext(t.Context(), Program(t, "memcached"), args...), syscall.SIGKILL)
}
