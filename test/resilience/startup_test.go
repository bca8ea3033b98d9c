package resilience

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestStart_RejectsIncompatibleRedisWithHint(t *testing.T) {
	t.Parallel()
	newerFormat, failover := redistest.StartNode(t), redistest.StartSentinel(t)
	require.NoError(t, newerFormat.Client().HSet(t.Context(), "foyer:settings", "format", 99).Err())
	cluster := redistest.StartCluster(t, "user restricted on >secret ~* &* +@all -cluster|shards")
	passwordProtected := redistest.StartNode(t, "user foyer on >other ~* &* +@all")
	for url, expectedHint := range map[string]string{
		redistest.StartNode(t, "maxmemory-policy volatile-lru", "maxmemory 1gb").URL(): "noeviction",
		redistest.StartNode(t, `rename-command TIME ""`).URL():                         "enable that command",
		redistest.StartNode(t, "maxmemory-policy volatile-ttl", "maxmemory 1gb").URL(): "noeviction",
		"redis://foyer:secret@" + passwordProtected.Addr():                             "correct the username and password",
		"redis://restricted:secret@" + cluster.Masters[0].Addr():                       "allow CLUSTER SHARDS",
		cluster.URL() + "/1":    "remove the database number",
		cluster.URL() + "?db=1": "remove the database number",
		cluster.URL() + "/2?addr=" + cluster.Masters[1].Addr(): "remove the database number",
		failover.Sentinel.URL() + "?master_name=unknown":       "correct master_name",

		redistest.StartNode(t, "maxmemory-policy allkeys-lru").URL(): "noeviction",
		redistest.StartNode(t).URL() + "/99":                         "correct the database number",
		newerFormat.URL():                                            "upgrade Foyer",
		failover.Sentinel.URL():                                      "master_name",
		failover.Replica.URL():                                       "its master",
		"redis://:secret@" + newerFormat.Addr() + "/x":               "connect to Redis",
		"redis://:sec/ret@" + newerFormat.Addr():                     "percent-encode",
	} {
		assert.NotRegexp(t, `sec/?ret`, assertStartupFails(t, expectedHint, "--redis-url="+url))
	}
	foyertest.StartOn(t, cluster.URL()+"/0")
	foyertest.StartOn(t, redistest.StartNode(t, "maxmemory-policy volatile-lru").URL()) // without maxmemory, nothing is evicted
}

func TestStart_RequiresPersistenceOutsideLocalMode(t *testing.T) {
	t.Parallel()
	const warning = "no AOF and no replica"
	buildProductionFlags := func(url string, flags ...string) []string {
		return append(flags, "--redis-url="+url, "--public-url=https://foyer.example.com", "--trusted-proxies=none", "--smtp-url=none")
	}
	snapshotsOnly, replicated := redistest.StartNode(t, "save 60 1"), redistest.StartNode(t)
	redistest.StartReplica(t, replicated)
	cluster := redistest.StartCluster(t, "appendonly yes")
	require.NoError(t, cluster.Masters[2].Client().ConfigSet(t.Context(), "appendonly", "no").Err())

	for _, url := range []string{snapshotsOnly.URL(), cluster.URL()} {
		assert.Contains(t, assertStartupFails(t, "appendonly yes", buildProductionFlags(url)...), "--redis-allow-no-persistence")
	}
	for _, flags := range [][]string{
		buildProductionFlags(snapshotsOnly.URL(), "--redis-allow-no-persistence"),
		buildProductionFlags(replicated.URL()),
		buildProductionFlags(redistest.StartNode(t, "appendonly yes").URL()),
	} {
		s := launchServer(t, flags...)
		s.requireLine("is ready on")
		assert.Zero(t, s.stop())
		assert.NotContains(t, s.output.String(), warning)
	}

	local := launchServer(t, "--redis-url="+snapshotsOnly.URL())
	local.requireLine(warning)
	local.requireLine("is ready on")
	local.stop()

	status, _, stderr := foyertest.RunCommand(t, "redis\t1\n", "terms", "import", "--redis-url="+snapshotsOnly.URL())
	assert.Zero(t, status)
	assert.Contains(t, stderr, warning)
	status, _, stderr = foyertest.RunCommand(t, "", "copy", "--redis-url="+snapshotsOnly.URL(), "--to="+redistest.StartNode(t).URL())
	assert.Zero(t, status)
	assert.Equal(t, 1, strings.Count(stderr, warning), "only the target is checked: %s", stderr)
}

func TestStart_WaitsWhileRedisIsDownOrLoading(t *testing.T) {
	t.Parallel()
	// Loading takes 10 ms per key, and Redis replies to clients after every 1024 bytes.
	redis := redistest.StartNode(t, "key-load-delay 10000", "loading-process-events-interval-bytes 1024", "rdbcompression no")
	for i := range 250 {
		require.NoError(t, redis.Client().Set(t.Context(), fmt.Sprint("filler", i), strings.Repeat("x", 1024), 0).Err())
	}
	require.NoError(t, redis.Client().Save(t.Context()).Err())
	redis.Stop()

	interrupted := launchServer(t, "--redis-url="+redis.URL())
	interrupted.requireLine("waiting for Redis")
	assert.Zero(t, interrupted.stop())

	status, _, stderr := foyertest.RunCommand(t, "", "accounts", "export", "--redis-url="+redis.URL())
	assert.Equal(t, 1, status, "accounts export must fail without waiting for Redis")
	assert.NotContains(t, stderr, "waiting for Redis")

	address := fmt.Sprint("127.0.0.1:", redistest.ReservePort(t))
	s := launchServer(t, "--redis-url="+redis.URL(), "--listen="+address)
	s.requireLine("connection refused")
	waitForStatusOK(t, "http://"+address+"/healthz")
	status, _ = tryGet("http://" + address + "/readyz")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	redis.Start()
	s.requireLine("loading its data")
	s.requireLine("is ready on")
	status, _ = tryGet("http://" + address + "/readyz")
	assert.Equal(t, http.StatusOK, status)
}

func TestStart_WaitsForSentinelAndCluster(t *testing.T) {
	t.Parallel()
	failover, cluster := redistest.StartSentinel(t), redistest.StartCluster(t)
	for url, node := range map[string]*redistest.Server{failover.URL(): failover.Sentinel, cluster.URL(): cluster.Masters[1]} {
		node.Stop()
		s := launchServer(t, "--redis-url="+url)
		s.requireLine("waiting for Redis")
		node.Start()
		s.requireLine("is ready on")
		s.stop()
	}
}

func TestStart_ReportsMissingCommands(t *testing.T) {
	t.Parallel()
	for config, expectedHint := range map[string]string{
		`rename-command SSUBSCRIBE ""`:                  "allow SSUBSCRIBE",
		"user default on nopass ~* resetchannels +@all": "allow SSUBSCRIBE",
		`rename-command WAIT ""`:                        "allow WAIT",
	} {
		master := redistest.StartNode(t, config)
		redistest.StartReplica(t, master)
		s := foyertest.StartOn(t, master.URL(), withFastHashFlags()...)
		assert.Contains(t, s.Log(), expectedHint)
		s.SignUp("ann").MustExecute(logoutMutation, nil)
	}
}
