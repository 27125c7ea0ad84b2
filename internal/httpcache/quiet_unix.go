//go:build unix

package httpcache

import (
	"errors"
	"net"
	"syscall"
)

// isQuiet reports whether a socket is open, and has nothing to read.
func isQuiet(socket net.Conn) (quiet bool) {
	if raw, err := socket.(*net.TCPConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
			quiet = errors.Is(err, syscall.EAGAIN)
		})
	}
	return quiet
}
