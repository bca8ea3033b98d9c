package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/platform/redisproc"
	"github.com/foyer/foyer/store"
)

// dataFlags select the Redis. The server and every command that accesses data have them.
type dataFlags struct {
	RedisURL   string `name:"redis-url" placeholder:"URL" help:"Redis 7+ or Valkey: a single node, any node of a cluster, or a Sentinel with ?master_name=. Default: a built-in Redis."`
	DataDir    string `default:"./foyer-data" placeholder:"DIR" help:"Data directory for the built-in Redis, the admin and secret keys, and local mail. Default: ./foyer-data."`
	RedisFsync string `default:"always" enum:"always,everysec" help:"The fsync policy of the built-in Redis. everysec is faster on a slow disk, but a power failure can lose one second of writes."`

	RedisMaxMemory          *redisproc.ByteSize `placeholder:"SIZE" help:"Memory limit of the built-in Redis, such as 2GiB, or 0 for none. Default: half of the machine's or cgroup's memory."`
	RedisAllowNoPersistence bool                `help:"Accept a Redis with no AOF and no replica, which loses data in a crash. Without this flag the server rejects one outside local mode."`
}

// commandTimeout bounds a command's calls to Redis. It is long enough for a slow disk or a large key.
const commandTimeout = time.Minute

// getPersistencePolicy returns the policy of a process that writes data. isRequired is true only
// for a server outside local mode: a command can be rerun from its input after Redis crashes.
func (f dataFlags) getPersistencePolicy(isRequired bool) store.PersistencePolicy {
	switch {
	case f.RedisAllowNoPersistence:
		return store.PersistenceUnchecked
	case isRequired:
		return store.PersistenceRequired
	}
	return store.PersistenceWarning
}

func newCommandConfig(env Env) store.Config {
	return store.Config{Timeout: commandTimeout, ExcludesCopy: true, Now: env.Now, Log: logFlags{}.newLogger(env.Stderr)}
}

// newEventPublisher returns the Publisher of a command. It has no subscribers, so a command sends no mail.
func newEventPublisher(env Env, stores *store.Store) *event.Publisher {
	return event.NewPublisher(stores.Events, audit.NewLogger(logFlags{}.newLogger(env.Stderr)))
}

// withStore calls run with a store, creating the data directory if necessary. A server may be using the same data.
func (f dataFlags) withStore(ctx context.Context, env Env, run func(*store.Store) error) error {
	config := newCommandConfig(env)
	config.Persistence = f.getPersistencePolicy(false)
	return f.openStore(ctx, redisproc.Attach, config, run)
}

// storeAccess declares whether a command writes. One that does not leaves an empty Redis empty.
type storeAccess bool

const (
	readOnly  storeAccess = false
	readWrite storeAccess = true
)

func getStoreAccess(isDryRun bool) storeAccess { return storeAccess(!isDryRun) }

// withExistingStore is withStore for a command that must fail on a mistyped --data-dir, and not operate on empty data.
func (f dataFlags) withExistingStore(ctx context.Context, env Env, access storeAccess, run func(*store.Store) error) error {
	config := newCommandConfig(env)
	if config.IsReadOnly = access == readOnly; !config.IsReadOnly {
		config.Persistence = f.getPersistencePolicy(false)
	}
	return f.openExistingStore(ctx, redisproc.Attach, config, run)
}

// withReadOnlyStore is withStore for a command that must write nothing. It passes nil to run if the data directory has no data.
func (f dataFlags) withReadOnlyStore(ctx context.Context, env Env, run func(*store.Store) error) error {
	if f.RedisURL == "" && !redisproc.HasData(f.DataDir) {
		return run(nil)
	}
	config := newCommandConfig(env)
	config.IsReadOnly = true
	return f.openStore(ctx, redisproc.Attach, config, run)
}

func (f dataFlags) openExistingStore(ctx context.Context, start startRedisFunc, config store.Config, run func(*store.Store) error) error {
	if f.RedisURL == "" && !redisproc.HasData(f.DataDir) {
		return fmt.Errorf("no Foyer data in %s: set --data-dir or --redis-url", f.DataDir)
	}
	return f.openStore(ctx, start, config, run)
}

func (f dataFlags) openStore(ctx context.Context, start startRedisFunc, config store.Config, run func(*store.Store) error) error {
	return f.withRedis(ctx, start, true, config, func(config store.Config) error {
		stores, err := store.Open(ctx, config)
		if err != nil {
			return err
		}
		return errors.Join(run(stores), stores.Close())
	})
}

// startRedisFunc is redisproc.Start or redisproc.Attach.
type startRedisFunc func(context.Context, redisproc.Config) (*redisproc.Server, error)

// withRedis calls run with config pointing at --redis-url or, without that flag, at the built-in Redis.
func (f dataFlags) withRedis(ctx context.Context, start startRedisFunc, allowDownload bool, config store.Config, run func(store.Config) error) error {
	if config.URL = f.RedisURL; config.URL != "" {
		return run(config)
	}
	binary, err := redisproc.FindBinaryForData(ctx, f.DataDir, allowDownload, config.Log)
	if err != nil {
		return err
	}
	redis, err := start(ctx, redisproc.Config{Dir: f.DataDir, Binary: binary, Fsync: f.RedisFsync, MaxMemory: f.RedisMaxMemory, Log: config.Log})
	if err != nil {
		return err
	}
	config.URL, config.IsBuiltIn = redis.URL(), true
	return errors.Join(run(config), redis.Close())
}
