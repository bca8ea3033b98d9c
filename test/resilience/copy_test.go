package resilience

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const largeKeyLength = 3000

func runCopy(t *testing.T, sourceURL, targetURL string) (status int, output string) {
	status, stdout, stderr := foyertest.RunCommand(t, "", "copy", "--redis-url="+sourceURL, "--to="+targetURL)
	return status, stdout + stderr
}

// seedKeys writes a large key of each type, with binary values, TTLs, and streams whose last entries are deleted.
func seedKeys(t *testing.T, client redis.Cmdable) {
	ctx := t.Context()
	_, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for i := range largeKeyLength {
			member := fmt.Sprint("\xff\x00", i)
			pipe.HSet(ctx, "foyer:hash", member, strings.Repeat("v", 1000))
			pipe.SAdd(ctx, "foyer:set", member)
			pipe.ZAdd(ctx, "foyer:zset", redis.Z{Score: float64(i) / 3, Member: member})
			pipe.XAdd(ctx, &redis.XAddArgs{Stream: "foyer:stream", ID: fmt.Sprint(i/2+1, "-", i%2), Values: []string{"z", member, "a", ""}})
		}
		for i := range 50 {
			pipe.Set(ctx, fmt.Sprint("foyer:string:", i), "\xff\x00", time.Duration(i)*time.Hour)
		}
		pipe.Expire(ctx, "foyer:hash", 5*time.Hour)
		pipe.XDel(ctx, "foyer:stream", fmt.Sprint(largeKeyLength/2, "-1"))
		pipe.XAdd(ctx, &redis.XAddArgs{Stream: "foyer:emptied", ID: "99999999999999-7", Values: []string{"a", "b"}})
		pipe.XDel(ctx, "foyer:emptied", "99999999999999-7")
		pipe.HSet(ctx, "foyer:settings", "format", 2, "historyLimit", 7)
		return nil
	})
	require.NoError(t, err)
}

// readKeys returns the value of every key on the nodes, with its TTL in hours.
func readKeys(t *testing.T, nodes ...*redistest.Server) map[string]string {
	ctx, values := t.Context(), map[string]string{}
	for _, node := range nodes {
		client := node.Client()
		for _, key := range client.Keys(ctx, "*").Val() {
			var value any
			switch client.Type(ctx, key).Val() {
			case "string":
				value = client.Get(ctx, key).Val()
			case "hash":
				value = client.HGetAll(ctx, key).Val()
			case "set":
				value = client.SMembersMap(ctx, key).Val()
			case "zset":
				value = client.ZRangeWithScores(ctx, key, 0, -1).Val()
			case "stream":
				info, err := client.XInfoStream(ctx, key).Result()
				require.NoError(t, err)
				value = []any{client.Do(ctx, "XRANGE", key, "-", "+").Val(), info.LastGeneratedID}
			}
			values[key] = fmt.Sprint(client.TTL(ctx, key).Val().Round(time.Hour), value)
		}
	}
	return values
}

func assertSameKeys(t *testing.T, expected, actual map[string]string) {
	t.Helper()
	assert.Equal(t, len(expected), len(actual), "key count")
	for key, value := range expected {
		assert.True(t, value == actual[key], "%s: expected %.200q, actual %.200q", key, value, actual[key])
	}
}

// With FOYER_TEST_PEER_SERVER, the first two copies go from Redis to that server (such as Valkey) and back.
func TestCopy_PreservesKeysUnderDocumentedACL(t *testing.T) {
	t.Parallel()
	acl, sentinelACL := readDocumentedACLs(t)
	source, peer := redistest.StartNode(t, acl), redistest.StartPeerNode(t, acl, "slowlog-log-slower-than 0", "slowlog-max-len 100000")
	cluster, failover := redistest.StartCluster(t, acl), redistest.StartSentinelWithConfig(t, []string{sentinelACL}, acl)
	seedKeys(t, source.Client())
	expected := readKeys(t, source)

	sourceURL := source.URL()
	for _, target := range []struct {
		url   string
		nodes []*redistest.Server
	}{{peer.URL(), []*redistest.Server{peer}}, {cluster.URL(), cluster.Masters}, {failover.URL(), []*redistest.Server{failover.Master}}} {
		status, output := runCopy(t, withDocumentedUser(sourceURL), withDocumentedUser(target.url))
		require.Zero(t, status, output)
		assertSameKeys(t, expected, readKeys(t, target.nodes...))
		assertNoACLDenials(t, target.nodes...)
		sourceURL = target.url
	}
	assertNoACLDenials(t, source, failover.Sentinel)

	var hashWriteCount int
	for _, entry := range peer.Client().SlowLogGet(t.Context(), -1).Val() {
		if len(entry.Args) > 1 && entry.Args[0] == "hset" && entry.Args[1] == "foyer:hash" {
			hashWriteCount++
		}
	}
	assert.Greater(t, hashWriteCount, largeKeyLength/500, "a large key is written in batches")
}

func TestCopy_FailsWhileServerIsRunning(t *testing.T) {
	t.Parallel()
	const expectedHint = "stop every server"
	source, target := redistest.StartNode(t), redistest.StartCluster(t)
	for _, url := range []string{source.URL(), target.URL()} {
		s := foyertest.StartOn(t, url)
		status, output := runCopy(t, source.URL(), target.URL())
		assert.Equal(t, 1, status)
		assert.Contains(t, output, expectedHint)
		s.Stop()
	}

	reconnected := foyertest.StartOn(t, source.URL())
	source.Stop()
	source.Start()
	foyertest.WaitUntil(t, "the server has resubscribed", func() bool { return len(source.Client().PubSubChannels(t.Context(), "*").Val()) > 0 })
	_, output := runCopy(t, source.URL(), target.URL())
	assert.Contains(t, output, expectedHint)
	reconnected.Stop()

	dataDir := createShortTempDir(t)
	builtIn := foyertest.StartOn(t, "", "--data-dir="+dataDir)
	status, _, stderr := foyertest.RunCommand(t, "", "copy", "--data-dir="+dataDir, "--to="+target.URL())
	assert.Equal(t, 1, status)
	assert.Contains(t, stderr, expectedHint)
	builtIn.Stop()

	foyertest.StartOn(t, source.URL()+"/1") // A server on another database does not block the copy.
	status, output = runCopy(t, source.URL(), target.URL())
	assert.Zero(t, status, output)
}

func TestCopy_ExcludesServersAndOtherCopiesWhileRunning(t *testing.T) {
	t.Parallel()
	source, target := redistest.StartNode(t), redistest.StartNode(t)
	seedKeys(t, source.Client())
	foyertest.StartOn(t, target.URL()).Stop() // so that opening the target writes nothing
	require.NoError(t, target.Client().Do(t.Context(), "CLIENT", "PAUSE", 60_000, "WRITE").Err())
	copyStatus := make(chan int, 1)
	go func() {
		status, _ := runCopy(t, source.URL(), target.URL())
		copyStatus <- status
	}()
	foyertest.WaitUntil(t, "the copy is blocked at its first write", func() bool {
		return target.Client().InfoMap(t.Context()).Item("Clients", "blocked_clients") != "0"
	})

	assertStartupFails(t, "foyer copy is running", "--redis-url="+source.URL())
	status, output := runCopy(t, source.URL(), target.URL())
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "another foyer copy")
	status, _, output = foyertest.RunCommand(t, "redis\t1\n", "terms", "import", "--redis-url="+source.URL())
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "foyer copy is running")

	require.NoError(t, target.Client().ClientUnpause(t.Context()).Err())
	assert.Zero(t, <-copyStatus)
}

func TestCopy_ResumesAfterInterruption(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	source, target := redistest.StartNode(t), redistest.StartNode(t, "maxmemory 4mb")
	seedKeys(t, source.Client())

	status, output := runCopy(t, source.URL(), target.URL())
	require.Equal(t, 1, status, output)
	require.Contains(t, output, "out of memory")
	require.Equal(t, int64(3), target.Client().Exists(ctx, "foyer:string:0", "foyer:string:1", "foyer:string:2").Val())
	assertStartupFails(t, "run foyer copy again", "--redis-url="+target.URL())
	status, output = runCopy(t, target.URL(), redistest.StartNode(t).URL())
	assert.Equal(t, 1, status, "a partial copy must be rejected as a source: %s", output)

	// Simulate writes to the source between the two attempts.
	source.Client().Del(ctx, "foyer:string:0")
	source.Client().Set(ctx, "foyer:string:1", "changed", 0)
	source.Client().Persist(ctx, "foyer:string:2")
	require.NoError(t, target.Client().ConfigSet(ctx, "maxmemory", "0").Err())
	require.NoError(t, target.Client().ConfigResetStat(ctx).Err())

	status, output = runCopy(t, source.URL(), target.URL())
	require.Zero(t, status, output)
	assert.Contains(t, target.Client().InfoMap(ctx, "commandstats").Item("Commandstats", "cmdstat_set"), "calls=1,", "only the changed string is written")
	assertSameKeys(t, readKeys(t, source), readKeys(t, target))
	foyertest.StartOn(t, target.URL())
}

func TestCopy_ReadsSourceAtMaxmemoryOrWithoutChannelAccess(t *testing.T) {
	t.Parallel()
	for _, restriction := range [][]any{{"CONFIG", "SET", "maxmemory", 1}, {"ACL", "SETUSER", "default", "resetchannels"}} {
		source, target := redistest.StartNode(t), redistest.StartNode(t)
		seedKeys(t, source.Client())
		require.NoError(t, source.Client().Do(t.Context(), restriction...).Err())
		status, output := runCopy(t, source.URL(), target.URL())
		require.Zero(t, status, output)
		assertSameKeys(t, readKeys(t, source), readKeys(t, target))
	}
}

func TestCopy_DetectsServerThatStartedAtMaxmemory(t *testing.T) {
	t.Parallel()
	source := redistest.StartNode(t, "maxmemory 1")
	s := foyertest.StartOn(t, source.URL())
	assert.NotContains(t, s.Log(), "allow S")
	require.NoError(t, source.Client().ConfigSet(t.Context(), "maxmemory", "0").Err())
	foyertest.WaitUntil(t, "the server has subscribed", func() bool { return len(source.Client().PubSubChannels(t.Context(), "*").Val()) > 0 })
	_, output := runCopy(t, source.URL(), redistest.StartNode(t).URL())
	assert.Contains(t, output, "stop every server")
}

func TestCopy_FlushedTargetStaysPartial(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	source, target := redistest.StartNode(t), redistest.StartNode(t)
	seedKeys(t, source.Client())
	// Add enough keys that the copy is still running when the source is suspended.
	require.NoError(t, source.Client().Eval(ctx, `for i = 1, 30000 do redis.call('SET', 'foyer:many:' .. i, i) end return 1`, nil).Err())
	copyOutput := make(chan string, 1)
	go func() {
		_, output := runCopy(t, source.URL(), target.URL())
		copyOutput <- output
	}()
	foyertest.WaitUntil(t, "the copy has written keys", func() bool { return target.Client().DBSize(ctx).Val() > 1 })
	source.Suspend()
	require.NoError(t, target.Client().FlushAll(ctx).Err())
	source.Resume()

	assert.Contains(t, <-copyOutput, "lost its data")
	assertStartupFails(t, "run foyer copy again", "--redis-url="+target.URL())
	status, output := runCopy(t, source.URL(), target.URL())
	require.Zero(t, status, output)
	assert.Equal(t, source.Client().DBSize(ctx).Val(), target.Client().DBSize(ctx).Val())
}
