package httpcache

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"io"

	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/cacheload/cacheload/internal/clock"
	"github.com/cacheload/cacheload/internal/fault"
	"github.com/cacheload/cacheload/internal/turns"
	"github.com/cacheload/cacheload/target"
)

// Config describes a Client.
type Config struct {
	Request
	// Name returns the text of a key.
	Name func(key uint64) string
	// Run, if set, makes {gen} the same in every process that has it.
	Run         string
	TLS         *tls.Config
	HTTP2       bool
	Connections int // in all; 0 opens as many as are in flight

	Expected  []string       // statuses that are answers too
	ErrorBody *regexp.Regexp // or nil
	HitHeader string         // empty for the usual ones
	HitValues []string
}

// Client is safe for concurrent use, once it has been probed.
type Client struct {
	// Warnings are about what Open and Probe found.
	Warnings []string

	config     Config
	message    *message
	transports []transport
	next       atomic.Uint64
	generation atomic.Pointer[string]
	answering  map[int]bool
	rules      []rule
	// silentMisses is set for a server that marks only its hits.
	silentMisses bool
}

// A transport speaks one version of HTTP to one address.
type transport interface {
	exchange(context.Context, *exchange) error
	crowded() bool
	close()
}

// Open resolves the server's name, and checks that it takes connections.
func Open(ctx context.Context, config Config) (*Client, error) {
	m, err := newMessage(config.Request)
	if err != nil {
		return nil, err
	}
	endpoints, warnings, err := resolve(ctx, m, config)
	if err != nil {
		return nil, err
	}
	c := &Client{
		Warnings: warnings, config: config, message: m,
		answering: answering(config.Expected), rules: rulesFor(config.HitHeader, config.HitValues),
	}
	// Digits suit any place, and 15 of them survive a float.
	c.generation.Store(new(strconv.FormatUint(1e14+xxhash.Sum64String(cmp.Or(config.Run, rand.Text()))%8e14, 10)))
	for _, e := range endpoints {
		if config.HTTP2 {
			c.transports = append(c.transports, newHTTP2(e))
		} else {
			c.transports = append(c.transports, newHTTP1(e))
		}
	}
	return c, nil
}

// Lose moves to a new generation, which the cache has never seen.
func (c *Client) Lose() { c.generation.Store(new(c.generationAfter(1))) }

func (c *Client) generationAfter(steps int64) string {
	n, _ := strconv.ParseInt(*c.generation.Load(), 10, 64)
	return strconv.FormatInt(n+steps, 10)
}

// Crowded reports whether a request could only wait for a connection.
func (c *Client) Crowded() bool {
	return !slices.ContainsFunc(c.transports, func(t transport) bool { return !t.crowded() })
}

// Close closes the connections. Call it when no request is in flight.
func (c *Client) Close() {
	for _, t := range c.transports {
		t.close()
	}
}

// What a request can be waiting for when it times out.
const (
	waitingForConnection target.Cause = "waiting for a connection"
	connecting           target.Cause = "connecting"
	awaitingAnswer       target.Cause = "waiting for the answer"
	readingBody          target.Cause = "reading the body"
)

// An exchange is one request, and what has come of it.
type exchange struct {
	*Client
	key, gen        string
	asked, deadline time.Time
	inspect         func(headers) // or nil

	// A pool ends its turn with a connection or an error.
	turn    *turns.Waiter[*exchange]
	conn    *conn
	dialErr error

	phase   target.Cause
	sent    time.Time
	status  int
	source  source
	matched bool
}

var exchanges = sync.Pool{New: func() any {
	x := new(exchange)
	x.turn = turns.NewWaiter(x)
	return x
}}

func (c *Client) newExchange(key uint64, generation string, asked, deadline time.Time) *exchange {
	x := exchanges.Get().(*exchange)
	*x = exchange{Client: c, key: c.config.Name(key), gen: generation, asked: asked, deadline: deadline, turn: x.turn}
	return x
}

func (x *exchange) run(ctx context.Context) error {
	return x.transports[x.next.Add(1)%uint64(len(x.transports))].exchange(ctx, x)
}

func (x *exchange) answered(status int, h headers) {
	x.phase, x.status, x.source = readingBody, status, sourceOf(x.rules, h)
	if x.inspect != nil {
		x.inspect(h)
	}
}

var heads = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// readBody reads to the end, in bounded memory.
func (x *exchange) readBody(body io.Reader) error {
	r := &errorKeeper{Reader: body}
	if pattern := x.config.ErrorBody; pattern != nil {
		head := heads.Get().(*[64 << 10]byte)
		defer heads.Put(head)
		// A slice is matched far faster than a stream, and most bodies fit in one.
		if n, _ := io.ReadFull(r, head[:]); n < len(head) {
			x.matched = pattern.Match(head[:n])
		} else {
			x.matched = pattern.MatchReader(bufio.NewReader(io.MultiReader(bytes.NewReader(head[:]), r)))
		}
	}
	_, err := io.Copy(io.Discard, r)
	return err
}

// An errorKeeper repeats its first error, which a regexp would swallow.
type errorKeeper struct {
	io.Reader
	err error
}

func (k *errorKeeper) Read(p []byte) (n int, err error) {
	if k.err == nil {
		n, k.err = k.Reader.Read(p)
	}
	return n, k.err
}

// failure returns why a whole answer is an error, if it is one.
func (x *exchange) failure() error {
	switch {
	case !x.answering[x.status]:
		return fault.Error("status " + strconv.Itoa(x.status))
	case x.matched:
		return fault.Error("body matched --error-body")
	}
	return nil
}

// Fetch asks for a key as an application asks its origin.
func (c *Client) Fetch(ctx context.Context, key uint64, deadline time.Time) error {
	x := c.newExchange(key, *c.generation.Load(), time.Now(), deadline)
	return cmp.Or(x.run(ctx), x.failure())
}

// On returns the client as a target whose requests are timed by a real clock.
func (c *Client) On(by clock.Clock) target.Target { return timed{c, by} }

type timed struct {
	*Client
	clock clock.Clock
}

func (t timed) Do(ctx context.Context, req target.Request) (result target.Result) {
	now, wall := t.clock.Now(), time.Now()
	x := t.newExchange(req.Key, *t.generation.Load(), wall, wall.Add(req.Deadline-now))
	defer exchanges.Put(x)
	switch err := cmp.Or(x.run(ctx), x.failure()); {
	case err != nil:
		if result = fault.Result(err); result.Outcome == target.Timeout {
			result.Cause = x.phase
		}
		return result
	case x.source == unsaid && t.silentMisses:
		x.source = missed
	}
	result = x.source.result()
	result.Sent = now + x.sent.Sub(wall)
	return result
}
