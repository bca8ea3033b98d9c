package redistest

import (
	"fmt"
	"testing"

	"github.com/redis/go-redis/v9"
)

const masterName = "foyer"

// SentinelGroup is a master and its replica, monitored by one Sentinel. Its fields are the initial roles.
type SentinelGroup struct {
	Master   *Server
	Replica  *Server
	Sentinel *Server
	client   *redis.Client
}

// StartSentinel starts a master, a replica, and a Sentinel that promotes the replica a few seconds after the master
// stops. config applies to the master and the replica; see StartNode.
func StartSentinel(t testing.TB, config ...string) *SentinelGroup {
	t.Helper()
	return StartSentinelWithConfig(t, nil, config...)
}

// StartSentinelWithConfig is like StartSentinel, with additional lines of sentinel.conf.
func StartSentinelWithConfig(t testing.TB, sentinelConfig []string, config ...string) *SentinelGroup {
	t.Helper()
	group := &SentinelGroup{Master: StartNode(t, config...)}
	// Sentinel discovers replicas from the master at startup, and then only every ten seconds.
	group.Replica = StartReplica(t, group.Master, config...)
	group.Sentinel = startServer(t, FindBinary(t), append([]string{
		fmt.Sprintf("sentinel monitor %s %s %d 1", masterName, loopbackIP, group.Master.port),
		fmt.Sprintf("sentinel down-after-milliseconds %s 2000", masterName),
		fmt.Sprintf("sentinel failover-timeout %s 5000", masterName),
	}, sentinelConfig...), "--sentinel")
	group.Sentinel.waitForReply(1, "master-link-status:ok", "SENTINEL", "REPLICAS", masterName)

	group.client = closeOnCleanup(t, redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName:    masterName,
		SentinelAddrs: []string{group.Sentinel.Addr()},
		ReadTimeout:   waitTimeout,
	}))
	return group
}

// URL returns the Sentinel's redis:// address, with master_name.
func (g *SentinelGroup) URL() string { return g.Sentinel.URL() + "?master_name=" + masterName }

// Client returns a client of the current master.
func (g *SentinelGroup) Client() *redis.Client { return g.client }
