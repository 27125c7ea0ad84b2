package store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/cacheload/cacheload/internal/fault"
)

// connectWait bounds the first contact, so an absent server is reported promptly.
const connectWait = 1500 * time.Millisecond

// CheckRedisURL reports what is wrong with a URL, without repeating any of it.
func CheckRedisURL(url string) error {
	_, err := redisOptions(url)
	return err
}

// The parser's own errors quote the URL, password and all. A query is refused
// because it could bring back retries, and an @ after the host is a password
// that was not escaped.
var redisURL = regexp.MustCompile(`^redis://([^/?#]*@)?[^/?#@]+(/\d*)?$`)

func redisOptions(url string) (*redis.Options, error) {
	options, err := redis.ParseURL(url)
	if err != nil || !redisURL.MatchString(url) {
		return nil, errors.New("must be redis://[USER:PASSWORD@]HOST[:PORT][/DB], with no query, " +
			"and with any of / ? # % in the password percent-encoded")
	}
	return options, nil
}

// The client's logger is process-wide, and would print every failed dial.
var silenceRedis = sync.OnceFunc(logging.Disable)

// newRedisClient turns off each default that would hide a failure or add
// traffic: retries, redials, the handshake's extras, and the client's own timeouts.
func newRedisClient(o redis.Options, connections int, dialTimeout time.Duration) *redis.Client {
	silenceRedis()
	o.MaxRetries, o.DialerRetries, o.DialTimeout = -1, 1, dialTimeout
	o.Protocol, o.DisableIdentity = 2, true
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	o.ContextTimeoutEnabled, o.ReadTimeout, o.WriteTimeout = true, -1, -1
	o.PoolSize, o.PipelinePoolSize, o.ConnMaxIdleTime = connections, -1, -1
	return redis.NewClient(&o)
}

// connect holds every connection at once and pings each, so that no request
// pays for a handshake.
func (r *Redis) connect(ctx context.Context) error {
	ping := func(c interface {
		Ping(context.Context) *redis.StatusCmd
	},
	) error {
		ctx, cancel := context.WithTimeout(ctx, connectWait)
		defer cancel()
		return redisFault(c.Ping(ctx).Err())
	}
	address := r.admin.Options().Addr
	if err := ping(r.admin); err != nil {
		return fmt.Errorf("cannot use Redis at %s: %s. Check that it is running, and the address and password in --target",
			address, fault.Cause(err))
	}
	for i := range r.config.Connections {
		conn := r.client.Conn()
		defer func() { _ = conn.Close() }() // back to the pool
		if err := ping(conn); err != nil {
			return fmt.Errorf("cannot open connection %d of %d to Redis at %s: %s. Lower --connections, "+
				"or raise the server's maxclients or this shell's ulimit -n", i+1, r.config.Connections, address, fault.Cause(err))
		}
	}
	return nil
}

func (r *Redis) disconnect() {
	_ = r.client.Close()
	_ = r.admin.Close()
}

var refusals = []struct{ text, cause string }{
	{"OOM ", "store is full (OOM)"},
	{"READONLY ", "store is read-only (READONLY)"},
	{"invalid bulk length", "value is too large"},
	{"NOAUTH ", "a password is required (NOAUTH)"},
	{"WRONGPASS ", "wrong user or password (WRONGPASS)"},
	{"NOPERM ", "not permitted (NOPERM)"},
	{"MOVED ", "server is a cluster node (MOVED)"},
}

// The words of a refusal up to any detail, which could name a key or a password.
var refusalWords = regexp.MustCompile(`^[A-Za-z ]{0,48}`)

// redisFault names the server's refusals, and leaves other errors as they are.
func redisFault(err error) error {
	refusal, ok := errors.AsType[redis.Error](err)
	if !ok {
		return err
	}
	for _, r := range refusals {
		if strings.Contains(refusal.Error(), r.text) {
			return fault.Error(r.cause)
		}
	}
	return fault.Error("refused: " + strings.TrimSpace(refusalWords.FindString(refusal.Error())))
}
