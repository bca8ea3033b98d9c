package rdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

const minRedisMajorVersion = 7

// PersistencePolicy determines how Open treats a master that has no AOF and no replica.
type PersistencePolicy int

// The values of PersistencePolicy.
const (
	PersistenceUnchecked PersistencePolicy = iota
	PersistenceWarning
	PersistenceRequired
)

var (
	errReplica       = errors.New("this Redis is a replica, which rejects writes: use the URL of its master")
	errNoPersistence = errors.New("this Redis has no AOF and no replica, so a crash loses accounts: " +
		"set appendonly yes or attach a replica, or accept the loss with --redis-allow-no-persistence")
)

// checkCompatibility rejects a Redis that would fail later or lose data. It uses INFO,
// because managed services disable CONFIG.
func (c *Client) checkCompatibility(ctx context.Context, persistence PersistencePolicy) error {
	infos, err := c.pollMasters(ctx)
	if c.IsCluster() && IsUnsupported(err) {
		return fmt.Errorf("this cluster does not list its masters: allow CLUSTER SHARDS, CLUSTER SLOTS and INFO (%s)", err.Error())
	}
	if err != nil {
		return fmt.Errorf("read INFO from Redis: %w", err)
	}
	for _, info := range infos {
		if info.Item("Persistence", "loading") == "1" {
			return errLoading
		}
		if err := checkServer(info); errors.Is(err, errReplica) && c.hasMasterDiscovery() {
			return errFailover
		} else if err != nil {
			return err
		}
	}
	if slices.ContainsFunc(infos, lacksPersistence) {
		switch persistence {
		case PersistenceRequired:
			return errNoPersistence
		case PersistenceWarning:
			c.log.WarnContext(ctx, errNoPersistence.Error())
		}
	}
	return nil
}

func checkServer(info *redis.InfoCmd) error {
	version, evictionPolicy := info.Item("Server", "redis_version"), info.Item("Memory", "maxmemory_policy")
	major, _, _ := strings.Cut(version, ".")
	if majorVersion, _ := strconv.Atoi(major); majorVersion < minRedisMajorVersion {
		return fmt.Errorf("this Redis is version %s: upgrade it to %d.0 or later, or use Valkey", version, minRedisMajorVersion)
	}
	if info.Item("Sentinel", "sentinel_masters") != "" {
		return errors.New("this Redis is a Sentinel: add ?master_name=NAME to the URL")
	}
	if info.Item("Replication", "role") == "slave" {
		return errReplica
	}
	if strings.HasPrefix(evictionPolicy, "allkeys-") {
		return fmt.Errorf("this Redis has maxmemory-policy %s, which evicts accounts at maxmemory: set it to noeviction", evictionPolicy)
	}
	if strings.HasPrefix(evictionPolicy, "volatile-") && readInfoNumber(info, "Memory", "maxmemory") > 0 {
		return fmt.Errorf("this Redis has maxmemory-policy %s, which evicts sessions and rate limits at maxmemory: set it to noeviction", evictionPolicy)
	}
	return nil
}

func lacksPersistence(info *redis.InfoCmd) bool {
	return readInfoNumber(info, "Persistence", "aof_enabled") == 0 && readInfoNumber(info, "Replication", "connected_slaves") == 0
}
