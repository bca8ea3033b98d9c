package rdb

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/periodic"
)

const (
	// startTimeout bounds one connection attempt, Config.Initialize included.
	startTimeout       = 20 * time.Second
	startRetryInterval = 500 * time.Millisecond
)

// States of Redis that end without operator action.
var (
	errLoading  = errors.New("this Redis is loading its data")
	errFailover = errors.New("a failover is in progress")
)

// Open connects to Redis, and rejects a deployment that could fail later or lose data.
func Open(ctx context.Context, cfg Config) (*Client, error) {
	c := &Client{
		keys:        cfg.Keys,
		timeout:     cmp.Or(cfg.Timeout, defaultTimeout),
		log:         cmp.Or(cfg.Log, slog.New(slog.DiscardHandler)),
		onLowMemory: cfg.OnLowMemory,
		clock:       clock{origin: time.Now()},
	}
	flusherContext, stopFlushers := context.WithCancel(context.Background())
	c.flushers, c.stopFlushers = flusherPool{flush: c.flushQueue, queues: make(chan *commandQueue), closed: flusherContext.Done()}, stopFlushers
	if err := c.connectWithRetry(ctx, cfg); err != nil {
		stopFlushers()
		return nil, err
	}
	c.redis.AddHook(&timeoutHook{client: c, observe: cfg.ObserveCall, outages: outageLog{log: c.log}})
	if cfg.IsBuiltIn {
		c.redis.AddHook(fullDiskHook{}) // inside timeoutHook, which must see the translated error
	}
	c.startMonitors(ctx)
	return c, nil
}

func (c *Client) connectWithRetry(ctx context.Context, cfg Config) error {
	var loggedCause string
	var loggedAt time.Time
	for {
		err := c.tryConnect(ctx, cfg)
		if err == nil || !cfg.ShouldWaitForRedis || !isTransientStartError(err) {
			return AddRemediation(err)
		}
		if cause := findRootCause(err).Error(); ctx.Err() == nil && (cause != loggedCause || time.Since(loggedAt) >= outageLogInterval) {
			loggedCause, loggedAt = cause, time.Now()
			c.log.WarnContext(ctx, "waiting for Redis", "error", AddRemediation(err))
		}
		if err := periodic.Sleep(ctx, startRetryInterval); err != nil {
			return err
		}
	}
}

func (c *Client) tryConnect(ctx context.Context, cfg Config) (err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if c.redis, err = connect(ctx, cfg.URL, c.timeout+time.Second); err != nil {
		return fmt.Errorf("connect to Redis: %w", err)
	}
	defer func() {
		if err != nil {
			_ = c.redis.Close()
		}
	}()
	if err := c.checkCompatibility(ctx, cfg.Persistence); err != nil {
		return err
	}
	if err := c.syncClock(ctx); err != nil {
		return fmt.Errorf("read TIME from Redis: %w", err)
	}
	if err := c.detectWaitSupport(ctx); err != nil || cfg.Initialize == nil {
		return err
	}
	return cfg.Initialize(ctx, c)
}

// isTransientStartError reports whether a retry may succeed without a change to the flags or to redis.conf.
func isTransientStartError(err error) bool {
	// Errors of several Sentinels are joined, so the permanent kinds are tested first.
	if _, isInvalidCertificate := errors.AsType[*tls.CertificateVerificationError](err); isInvalidCertificate || redis.IsAuthError(err) {
		return false
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Op == "remote error" { // a TLS alert
		return false
	}
	_, isNetworkError := errors.AsType[net.Error](err)
	return isNetworkError || isTransientReply(err) || slices.ContainsFunc(
		[]error{errLoading, errFailover, io.EOF, io.ErrUnexpectedEOF, redis.ErrPoolTimeout},
		func(target error) bool { return errors.Is(err, target) })
}

// AddRemediation appends the operator's next step to the connection errors that do not name one.
func AddRemediation(err error) error {
	_, isInvalidCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isInvalidCertificate:
		return fmt.Errorf("%w: issue the certificate for the node's address or the URL's host, and set SSL_CERT_FILE for a private CA", err)
	case redis.IsAuthError(err):
		return fmt.Errorf("%w: correct the username and password in the URL", err)
	case redis.IsPermissionError(err):
		return fmt.Errorf("%w: give the Redis user the ACL in docs/operations.md", err)
	case redis.HasErrorPrefix(err, "unknown command"):
		return fmt.Errorf("%w: enable that command in Redis", err)
	case redis.HasErrorPrefix(err, "DB index is out of range"):
		return fmt.Errorf("%w: correct the database number in the URL", err)
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w: if Redis is running, use rediss:// for a TLS port and redis:// for any other", err)
	case IsNil(err): // a Sentinel's reply for an unknown master
		return errors.New("master not found in Sentinel: correct master_name in the URL")
	}
	return err
}

func findRootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
