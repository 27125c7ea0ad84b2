package store

import (
	"context"
	"errors"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/cacheload/cacheload/internal/fault"
)

// The client's logger is process-wide, and would print every failed dial.
var silenceRedis = sync.OnceFunc(logging.Disable)

// A redisClient reaches one server, a cluster, or the master that Sentinel names.
type redisClient struct {
	redis.UniversalClient
	nodes sync.Map // from *redis.Client to *redisNode
}

// newRedisClient turns off each default that would hide a failure or add
// traffic: retries, redials and the handshake's extras. Its timeout is for what
// has no deadline of its own. The nodes of a cluster get their connections in turn.
func newRedisClient(u redisURL, config RemoteConfig, timeout time.Duration, connections func() int) *redisClient {
	silenceRedis()
	o := redis.UniversalOptions{
		Addrs: u.addresses, Username: u.user, Password: u.password, DB: u.db,
		MasterName: u.master, SentinelPassword: os.Getenv("CACHELOAD_SENTINEL_PASSWORD"),
		MaxRetries: -1, MinRetryBackoff: -1, MaxRetryBackoff: -1, DialerRetries: 1, DialTimeout: timeout,
		Protocol: 2, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
		ContextTimeoutEnabled:    true, ReadTimeout: timeout, WriteTimeout: timeout,
		PoolSize: config.Connections, PipelinePoolSize: -1, ConnMaxIdleTime: -1,
	}
	if u.tls {
		o.TLSConfig = config.TLS
	}
	c := new(redisClient)
	adopt := func(client *redis.Client, failed func()) *redis.Client {
		n := &redisNode{turns: make(chan struct{}, connections()), failed: failed, moves: u.topology == sentinel}
		n.address.Store(&client.Options().Addr)
		client.AddHook(n)
		c.nodes.Store(client, n)
		return client
	}
	switch u.topology {
	case cluster:
		options := o.Cluster()
		options.DisableRoutingPolicies = true
		all := redis.NewClusterClient(options)
		all.OnNewNode(func(node *redis.Client) { adopt(node, func() { all.ReloadState(context.Background()) }) })
		c.UniversalClient = all
	case sentinel:
		c.UniversalClient = adopt(redis.NewFailoverClient(o.Failover()), func() {})
	default:
		options := o.Simple()
		options.Network = u.network
		c.UniversalClient = adopt(redis.NewClient(options), func() {})
	}
	return c
}

// eachMaster calls visit for every master, perhaps at once.
func (c *redisClient) eachMaster(ctx context.Context, visit func(*redis.Client, *redisNode) error) error {
	call := func(_ context.Context, client *redis.Client) error {
		node, _ := c.nodes.Load(client)
		return visit(client, node.(*redisNode))
	}
	if all, ok := c.UniversalClient.(*redis.ClusterClient); ok {
		return all.ForEachMaster(ctx, call)
	}
	return call(ctx, c.UniversalClient.(*redis.Client))
}

// A redisNode is a hook on the client of one server.
type redisNode struct {
	address atomic.Pointer[string]
	moves   bool // behind Sentinel, it is wherever it last dialled
	// turns has a place for each connection. Waiting here, and not in the
	// client's pool, shows when a command really left.
	turns  chan struct{}
	failed func()
}

// An attempt follows one of the run's commands, in its context.
type attempt struct {
	fetched
	err error
}

type attemptKey struct{}

// ProcessHook lets a command follow a cluster's redirects, but not be sent again
// after a failure, as the cluster client would do whatever its options.
func (n *redisNode) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		a, ours := ctx.Value(attemptKey{}).(*attempt)
		switch {
		case !ours || !slices.Contains([]string{"get", "set", "unlink", "eval"}, cmd.Name()): // a handshake shares the context
			return next(ctx, cmd)
		case a.err != nil:
			return a.err
		}
		select {
		case n.turns <- struct{}{}:
			defer func() { <-n.turns }()
		case <-ctx.Done():
			return ctx.Err()
		}
		a.sent = time.Now()
		err := next(ctx, cmd)
		a.server = *n.address.Load()
		if err != nil && !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "MOVED ") && !redis.HasErrorPrefix(err, "ASK ") {
			a.err = err
			n.failed()
		}
		return err
	}
}

func (n *redisNode) DialHook(next redis.DialHook) redis.DialHook {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := next(ctx, network, address)
		if err == nil && n.moves {
			n.address.Store(new(conn.RemoteAddr().String()))
		}
		return conn, err
	}
}

func (n *redisNode) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

var refusals = []struct{ text, cause string }{
	{"OOM ", "store is full (OOM)"},
	{"READONLY ", "store is read-only (READONLY)"},
	{"invalid bulk length", "value is too large"},
	{"NOAUTH ", "a password is required (NOAUTH)"},
	{"WRONGPASS ", "wrong user or password (WRONGPASS)"},
	{"NOPERM ", "not permitted (NOPERM)"},
	{"MOVED ", "redirected too often (MOVED)"},
	{"CLUSTERDOWN ", "cluster is down (CLUSTERDOWN)"},
	{"LOADING ", "store is loading (LOADING)"},
	{"all sentinels", "no Sentinel names that master"},
}

// The words of a refusal up to any detail, which could name a key or a password.
var refusalWords = regexp.MustCompile(`^[A-Za-z ]{0,48}`)

// redisFault names the server's refusals, and leaves other errors as they are.
func redisFault(err error) error {
	if err == nil {
		return nil
	}
	for _, r := range refusals {
		if strings.Contains(err.Error(), r.text) {
			return fault.Error(r.cause)
		}
	}
	if refusal, ok := errors.AsType[redis.Error](err); ok {
		return fault.Error("refused: " + strings.TrimSpace(refusalWords.FindString(refusal.Error())))
	}
	return err
}
