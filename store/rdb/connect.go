package rdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// Failures are returned as errors; go-redis would also log each one.
func init() { logging.Disable() }

// connect returns the go-redis client for rawURL: a failover client if the URL has master_name, a
// cluster client if the node has cluster mode enabled, and otherwise a single-node client.
// socketTimeout bounds each socket read and write.
func connect(ctx context.Context, rawURL string, socketTimeout time.Duration) (redis.UniversalClient, error) {
	u, err := parseURL(rawURL)
	if err != nil {
		return nil, err
	}
	switch query := u.Query(); {
	case query.Has("master_name"):
		return connectSentinel(rawURL, socketTimeout)
	case query.Has("addr"): // additional seed nodes
		return connectCluster(u, socketTimeout)
	}

	options, err := parseNodeURL(rawURL, socketTimeout)
	if err != nil {
		return nil, err
	}
	probeOptions := *options
	probeOptions.DB = 0 // a cluster node would reject the connection's SELECT
	probe := redis.NewClient(&probeOptions)
	defer probe.Close()
	info := probe.InfoMap(ctx)
	switch {
	case info.Err() != nil:
		return nil, fmt.Errorf("%s%s: %w", u.Host, u.Path, info.Err())
	case info.Item("Cluster", "cluster_enabled") == "1":
		return connectCluster(u, socketTimeout)
	}
	return redis.NewClient(options), nil
}

// parseURL validates rawURL with errors that quote no part of it. An unescaped / ? or # in a
// password moves the rest of it into the parts that the errors of net/url and go-redis quote.
func parseURL(rawURL string) (*url.URL, error) {
	u, err := url.Parse(rawURL)
	switch {
	case err != nil, u.Scheme != "unix" && strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@"):
		return nil, errors.New("the URL is malformed; percent-encode special characters in a password")
	case u.Scheme != "redis" && u.Scheme != "rediss" && u.Scheme != "unix", u.Opaque != "":
		return nil, errors.New("the URL must start with redis://, rediss:// or unix://")
	}
	return u, nil
}

// All three client types are configured alike: the context of a call bounds its
// socket I/O, and a failed dial is retried only by the command's own retries.

func parseNodeURL(rawURL string, socketTimeout time.Duration) (*redis.Options, error) {
	options, err := redis.ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	options.ContextTimeoutEnabled, options.DialerRetries, options.ReadTimeout = true, 1, socketTimeout
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return options, nil
}

func connectCluster(u *url.URL, socketTimeout time.Duration) (redis.UniversalClient, error) {
	// go-redis would ignore the number, so apps that rely on it for isolation would share their accounts.
	for _, database := range []string{strings.Trim(u.Path, "/"), u.Query().Get("db")} {
		if u.Scheme != "unix" && strings.TrimLeft(database, "0") != "" {
			return nil, errors.New("on a cluster Foyer uses only database 0: remove the database number from the URL, and give each app its own cluster")
		}
	}
	options, err := redis.ParseClusterURL(u.String())
	if err != nil {
		return nil, err
	}
	options.ContextTimeoutEnabled, options.DialerRetries, options.ReadTimeout = true, 1, socketTimeout
	options.DialTimeout = socketTimeout // An unreachable node must not delay the discovery of its successor.
	options.Dialer = newNodeDialer(options.TLSConfig, options.DialTimeout)
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	// Sessions are checked by plain reads, which a lagging replica would answer after a revocation.
	options.ReadOnly, options.RouteByLatency, options.RouteRandomly = false, false, false
	cluster := redis.NewClusterClient(options)
	cluster.OnNewNode(func(node *redis.Client) { node.AddHook(redirectHook{}) })
	return cluster, nil
}

func connectSentinel(rawURL string, socketTimeout time.Duration) (redis.UniversalClient, error) {
	options, err := redis.ParseFailoverURL(rawURL)
	if err != nil {
		return nil, err
	}
	options.ContextTimeoutEnabled, options.DialerRetries, options.ReadTimeout = true, 1, socketTimeout
	options.Dialer = newNodeDialer(options.TLSConfig, cmp.Or(options.DialTimeout, socketTimeout))
	options.DisableIdentity = true // An ACL of Redis 7.0 cannot allow CLIENT SETINFO without the rest of CLIENT.
	// go-redis sends the URL's userinfo only to the Sentinels.
	if options.Password == "" {
		options.Username, options.Password = options.SentinelUsername, options.SentinelPassword
	}
	return redis.NewFailoverClient(options), nil
}
