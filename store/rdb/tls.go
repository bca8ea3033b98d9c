package rdb

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

type dialFunc = func(ctx context.Context, network, addr string) (net.Conn, error)

// newNodeDialer returns the dialer for nodes that a cluster or a Sentinel announces, or nil
// without TLS. It accepts a certificate for the node's own host or for the URL's host, which
// is config.ServerName. go-redis accepts only one of the two.
func newNodeDialer(config *tls.Config, timeout time.Duration) dialFunc {
	if config == nil {
		return nil
	}
	return func(ctx context.Context, network, addr string) (conn net.Conn, err error) {
		host, _, _ := net.SplitHostPort(addr)
		serverNames := slices.Compact([]string{host, config.ServerName})
		if net.ParseIP(host) != nil {
			slices.Reverse(serverNames) // few certificates list IP addresses
		}
		for _, serverName := range serverNames {
			options := &redis.Options{TLSConfig: config.Clone(), DialTimeout: timeout}
			options.TLSConfig.ServerName = serverName // if empty, crypto/tls uses host
			conn, err = redis.NewDialer(options)(ctx, network, addr)
			if _, isHostnameError := errors.AsType[x509.HostnameError](err); !isHostnameError {
				break
			}
		}
		return conn, err
	}
}
