package httpcache

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/cacheload/cacheload/internal/fault"
)

// An http1 keeps the connections to one address. The usual clients resend a
// request whose connection fails, and do not say when one really left.
type http1 struct {
	endpoint
	turns chan struct{} // nil with no limit

	mu   sync.Mutex
	idle []*conn // the last used is the next
}

func newHTTP1(e endpoint) transport {
	t := &http1{endpoint: e}
	if e.limit > 0 {
		t.turns = make(chan struct{}, e.limit)
	}
	return t
}

func (t *http1) exchange(ctx context.Context, x *exchange) error {
	if t.turns != nil {
		x.phase = waitingForConnection
		timer := time.NewTimer(time.Until(x.deadline))
		defer timer.Stop()
		select {
		case t.turns <- struct{}{}:
			defer func() { <-t.turns }()
		case <-timer.C:
			return context.DeadlineExceeded
		}
	}
	c := t.takeIdle()
	if c == nil {
		x.phase = connecting
		fresh, err := t.dial(ctx, x.deadline)
		if err != nil {
			return err
		}
		c = &conn{Conn: fresh}
	}
	reusable, err := c.exchange(x)
	if err != nil || !reusable {
		c.close()
		return err
	}
	c.idleSince = time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle = append(t.idle, c)
	return nil
}

// takeIdle passes over the connections that the server closed while they were
// idle. Failing a request on one would blame the server for our own pool.
func (t *http1) takeIdle() *conn {
	for {
		t.mu.Lock()
		if len(t.idle) == 0 {
			t.mu.Unlock()
			return nil
		}
		c := t.idle[len(t.idle)-1]
		t.idle = t.idle[:len(t.idle)-1]
		t.mu.Unlock()
		if time.Since(c.idleSince) < time.Millisecond || isQuiet(c.socket()) {
			return c
		}
		c.close()
	}
}

func (t *http1) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.idle {
		c.close()
	}
	t.idle = nil
}

// A conn waits for an answer with a small buffer of its own, and borrows a large
// one only to read it, so that a stalled server costs little for each request.
type conn struct {
	net.Conn
	idleSince time.Time
	first     [512]byte
	unread    []byte // of first
	// failure is the last read's error, which the parser of headers disguises.
	failure error
}

func (c *conn) socket() net.Conn {
	if secure, ok := c.Conn.(*tls.Conn); ok {
		return secure.NetConn()
	}
	return c.Conn
}

// close skips TLS's farewell, which can block for seconds on a stalled server.
func (c *conn) close() { _ = c.socket().Close() }

func (c *conn) Read(p []byte) (n int, err error) {
	if len(c.unread) > 0 {
		n = copy(p, c.unread)
		c.unread = c.unread[n:]
		return n, nil
	}
	n, c.failure = c.Conn.Read(p)
	return n, c.failure
}

// maxHeaderBytes bounds the headers of an answer.
const maxHeaderBytes = 64 << 10

type response struct {
	*bufio.Reader
	header fasthttp.ResponseHeader
}

var (
	requests  = sync.Pool{New: func() any { return new([]byte) }}
	responses = sync.Pool{New: func() any { return &response{Reader: bufio.NewReaderSize(nil, maxHeaderBytes)} }}
)

func (c *conn) exchange(x *exchange) (reusable bool, err error) {
	_ = c.SetDeadline(x.deadline) // the write shows any failure
	buffer := requests.Get().(*[]byte)
	*buffer = x.message.appendHTTP1((*buffer)[:0], x.key, x.gen)
	x.phase, x.sent = awaitingAnswer, time.Now()
	_, err = c.Write(*buffer)
	requests.Put(buffer)
	if err != nil {
		return false, err
	}
	n, err := c.Conn.Read(c.first[:])
	if n == 0 {
		return false, cmp.Or(err, io.ErrNoProgress)
	}
	c.unread = c.first[:n]

	r := responses.Get().(*response)
	defer responses.Put(r)
	r.Reset(c)
	for final := false; !final; final = r.header.StatusCode() >= http.StatusOK {
		if err := r.header.Read(r.Reader); errors.As(err, new(*fasthttp.ErrSmallBuffer)) {
			return false, fault.Error("headers over 64 KiB")
		} else if err != nil {
			return false, cmp.Or(c.failure, error(fault.Error("reply is not HTTP/1")))
		}
	}
	x.answered(r.header.StatusCode(), r.value)
	delimited, err := r.readBody(x)
	return delimited && !r.header.ConnectionClose() && !x.message.closes && r.Buffered()+len(c.unread) == 0, err
}

func (r *response) value(name string) string {
	return string(bytes.Join(r.header.PeekAll(name), []byte(", ")))
}

// readBody also reports whether the body had an end other than the connection's.
func (r *response) readBody(x *exchange) (delimited bool, err error) {
	const chunked = -1
	switch length := r.header.ContentLength(); {
	case x.message.method == http.MethodHead || x.status == http.StatusNoContent || x.status == http.StatusNotModified:
		return true, nil
	case length >= 0:
		body := &io.LimitedReader{R: r, N: int64(length)}
		if err := x.readBody(body); err != nil || body.N > 0 {
			return false, cmp.Or(err, io.ErrUnexpectedEOF)
		}
		return true, nil
	case length != chunked:
		return false, x.readBody(r)
	}
	err = x.readBody(httputil.NewChunkedReader(r.Reader))
	for trailer := []byte("first"); err == nil && len(bytes.TrimSpace(trailer)) > 0; {
		trailer, err = r.ReadSlice('\n')
	}
	return true, err
}

func (m *message) appendHTTP1(b []byte, key, gen string) []byte {
	b = m.uri.append(append(append(b, m.method...), ' '), key, gen)
	b = append(append(b, " HTTP/1.1\r\nHost: "...), m.host...)
	for _, f := range m.fields {
		b = f.value.append(append(append(append(b, "\r\n"...), f.name...), ": "...), key, gen)
	}
	if !m.hasBody {
		return append(b, "\r\n\r\n"...)
	}
	body := m.body.append(nil, key, gen)
	b = strconv.AppendInt(append(b, "\r\nContent-Length: "...), int64(len(body)), 10)
	return append(append(b, "\r\n\r\n"...), body...)
}
