// Package fault sorts errors into the few causes by which a run counts them.
package fault

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"syscall"

	"github.com/cacheload/cacheload/target"
)

// Causes that callers act on. The last two are the generator's own limits.
const (
	TimedOut      target.Cause = "timed out"
	NoDescriptors target.Cause = "out of file descriptors"
	NoPorts       target.Cause = "out of local ports"
)

var known = []struct {
	err   error
	cause target.Cause
}{
	{context.DeadlineExceeded, TimedOut},
	{os.ErrDeadlineExceeded, TimedOut},
	{syscall.EMFILE, NoDescriptors},
	{syscall.ENFILE, NoDescriptors},
	{syscall.EADDRNOTAVAIL, NoPorts},
	{syscall.ECONNREFUSED, "connection refused"},
	{syscall.ECONNRESET, "connection lost"},
	{syscall.EPIPE, "connection lost"},
	{io.EOF, "connection lost"},
	{io.ErrUnexpectedEOF, "connection lost"},
	{syscall.EHOSTUNREACH, "no route to the host"},
	{syscall.ENETUNREACH, "no route to the host"},
}

// Error is an error that already knows its cause.
type Error target.Cause

func (e Error) Error() string { return string(e) }

// Cause names the cause of an error that is not nil.
func Cause(err error) target.Cause {
	if named, ok := errors.AsType[Error](err); ok {
		return target.Cause(named)
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns != nil {
		return "host name not resolved"
	}
	for _, k := range known {
		if errors.Is(err, k.err) {
			return k.cause
		}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return target.Cause("network error on " + op.Op)
	}
	return "reply not understood"
}

// Result is the outcome of a request that ended in an error.
func Result(err error) target.Result {
	if cause := Cause(err); cause != TimedOut {
		return target.Result{Outcome: target.Error, Cause: cause}
	}
	return target.Result{Outcome: target.Timeout}
}
