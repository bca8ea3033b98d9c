package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store/rdb"
)

const (
	countingBatchCount = 5
	batchRunsKey       = keyPrefix + "test:batches" // a hash: batch index -> number of runs
	migratedField      = "migrated"
)

// newTestPlan returns migrations to formats 2 and 3. The first has countingBatchCount batches, each of which calls
// beforeBatch, if that is not nil, and counts its run in batchRunsKey. The second sets migratedField in every user.
func newTestPlan(beforeBatch func(ctx context.Context, index int) error) migrationPlan {
	countBatch := func(ctx context.Context, db *rdb.Client, checkpoint string) (string, error) {
		index, _ := strconv.Atoi(checkpoint)
		if beforeBatch != nil {
			if err := beforeBatch(ctx, index); err != nil {
				return "", err
			}
		}
		if err := db.Do(ctx, "hincrby", batchRunsKey, index, 1).Err(); err != nil || index == countingBatchCount-1 {
			return "", err
		}
		return strconv.Itoa(index + 1), nil
	}
	markUsers := func(ctx context.Context, db *rdb.Client, keys []string) error {
		pipe := db.Pipeline()
		for _, key := range keys {
			pipe.HSet(ctx, key, migratedField, "yes")
		}
		return getError(pipe.Exec(ctx))
	}
	return migrationPlan{migrations: []migration{{"count batches", countBatch}, {"mark users", migrateKeys(userKeyPattern, markUsers)}}}
}

func newFirstFormatFixture(t *testing.T, url string) fixture {
	return newFixtureWithPlan(t, url, migrationPlan{})
}

func runOnFirstFormat(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Helper()
	runOnTopologies(t, func(t *testing.T, url string) { test(t, newFirstFormatFixture(t, url)) })
}

// logBuffer collects log lines from concurrent goroutines.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *logBuffer) countMatches(text string) int { return strings.Count(b.String(), text) }

// pendingOpen is a call of open that runs in the background.
type pendingOpen struct {
	log   logBuffer
	done  sync.WaitGroup
	store *Store
	err   error
}

func startOpen(ctx context.Context, t *testing.T, cfg Config, plan migrationPlan) *pendingOpen {
	o := &pendingOpen{}
	cfg.Timeout, cfg.SessionPolicy, cfg.Log = testTimeout, testPolicy, slog.New(slog.NewTextHandler(&o.log, nil))
	o.done.Go(func() { o.store, o.err = open(ctx, cfg, plan) })
	t.Cleanup(func() {
		if o.wait() == nil {
			_ = o.store.Close()
		}
	})
	return o
}

func (o *pendingOpen) wait() error {
	o.done.Wait()
	return o.err
}

func openWithPlan(t *testing.T, cfg Config, plan migrationPlan) *pendingOpen {
	t.Helper()
	o := startOpen(t.Context(), t, cfg, plan)
	require.NoError(t, o.wait())
	return o
}

// runRawCommand runs a command even if the fixture's store has been disabled by a change of the format.
func (f fixture) runRawCommand(t *testing.T, name, key string, args ...any) any {
	value, err := f.db.Do(rdb.BypassGate(context.Background()), name, key, args...).Result()
	assert.NoError(t, rdb.IgnoreNil(err))
	return value
}

func (f fixture) getStoredFormat(t *testing.T) any {
	return f.runRawCommand(t, "hget", settingsKey, formatField)
}

// assertMigrated asserts that the test plan has completed, and that each counting batch ran once.
func (f fixture) assertMigrated(t *testing.T) {
	t.Helper()
	assert.Equal(t, "3", f.getStoredFormat(t))
	assert.Equal(t, []any{"1", "1", "1", "1", "1"}, f.runRawCommand(t, "hvals", batchRunsKey))
	assert.Nil(t, f.runRawCommand(t, "hget", settingsKey, migrationCheckpointField))
	assert.Nil(t, f.runRawCommand(t, "get", migrationLeaseKey))
}

// blockBatch returns a plan that blocks before batch 2 until resume is called, and a channel that is closed once it does.
func blockBatch(t *testing.T) (plan migrationPlan, blocked <-chan struct{}, resume func()) {
	reached := make(chan struct{})
	resumed, resume := context.WithCancel(t.Context())
	signalReached := sync.OnceFunc(func() { close(reached) })
	return newTestPlan(func(_ context.Context, index int) error {
		if index == 2 {
			signalReached()
			<-resumed.Done()
		}
		return nil
	}), reached, resume
}

func TestOpen_MigratesInOrderAndOnce(t *testing.T) {
	runOnFirstFormat(t, func(t *testing.T, f fixture) {
		const userCount = 2 * pagesPerMigrationBatch * keysPerMigrationPage
		pipe := f.db.Pipeline()
		for i := range userCount {
			pipe.HSet(t.Context(), userKey(strconv.Itoa(i)), usernameField, "name")
		}
		require.NoError(t, getError(pipe.Exec(t.Context())))

		plan := newTestPlan(func(context.Context, int) error {
			assert.Nil(t, f.runRawCommand(t, "hget", userKey("0"), migratedField), "format 2 precedes format 3")
			return nil
		})
		migrated := openWithPlan(t, Config{URL: f.url, IsServer: true}, plan)
		f.assertMigrated(t)
		migratedIDs := map[string]bool{}
		require.NoError(t, migrated.store.Users.Scan(t.Context(), func(user *User) {
			assert.Equal(t, "yes", user.Profile[migratedField])
			migratedIDs[user.ID] = true
		}))
		assert.Len(t, migratedIDs, userCount)
		assert.Equal(t, 2, migrated.log.countMatches("data migration started"))
		assert.GreaterOrEqual(t, migrated.log.countMatches("data migration in progress"), 2)
		assert.Equal(t, 2, migrated.log.countMatches("data migration finished"))

		assert.Zero(t, openWithPlan(t, Config{URL: f.url, IsServer: true}, plan).log.countMatches("migration"))
		f.assertMigrated(t)
	})
}

func TestOpen_MigratesUnderDocumentedACL(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t, "user foyer on >password ~foyer:* &foyer:* +@all -@dangerous +info")
	f := newFirstFormatFixture(t, strings.Replace(cluster.URL(), "://", "://foyer:password@", 1))
	f.createUser(t)
	openWithPlan(t, Config{URL: f.url, IsServer: true}, newTestPlan(nil))
	f.assertMigrated(t)
	for _, master := range cluster.Masters {
		assert.Empty(t, mustSucceed(master.Client().Do(t.Context(), "acl", "log").Slice())(t))
	}
}

func TestOpen_InitializesEmptyStoreWithoutMigrating(t *testing.T) {
	runOnTopologies(t, func(t *testing.T, url string) {
		f := fixture{Store: openWithPlan(t, Config{URL: url}, newTestPlan(nil)).store}
		assert.Equal(t, "3", f.getStoredFormat(t))
		assert.Empty(t, f.listPersistentKeys(t, "*"))
	})
}

func TestOpen_MigratesOnlyInServer(t *testing.T) {
	t.Parallel()
	f := newFirstFormatFixture(t, redistest.StartNode(t).URL())
	assert.ErrorIs(t, startOpen(t.Context(), t, Config{URL: f.url, ExcludesCopy: true}, newTestPlan(nil)).wait(), errMigrationRequired)
	assert.Equal(t, "1", f.getStoredFormat(t))
}

func TestOpen_MigratesDataWhoseFormatIsLost(t *testing.T) {
	runOnTopologies(t, func(t *testing.T, url string) {
		old := fixture{Store: openWithPlan(t, Config{URL: url}, migrationPlan{}).store}
		user := old.createUser(t)
		old.stopTasks() // A running store would write its format back.
		old.tasks.Wait()
		old.runRawCommand(t, "del", settingsKey)

		openWithPlan(t, Config{URL: url, IsServer: true}, newTestPlan(nil))
		old.assertMigrated(t)
		assert.Equal(t, "yes", old.runRawCommand(t, "hget", userKey(user.ID), migratedField))
	})
}

func TestOpen_RejectsUnsupportedFormat(t *testing.T) {
	runOnFirstFormat(t, func(t *testing.T, f fixture) {
		for format, expected := range map[string]string{
			"4": "formats up to 3: upgrade Foyer", "migrating-to-4": "formats up to 3: upgrade Foyer", "partial-copy": "run foyer copy again",
			"0": "unknown format", "-1": "unknown format", "01": "unknown format", "+2": "unknown format", "two": "unknown format",
			"migrating-to-1": "unknown format", "migrating-to-": "unknown format",
		} {
			f.runRawCommand(t, "hset", settingsKey, formatField, format)
			assert.ErrorContains(t, startOpen(t.Context(), t, Config{URL: f.url, IsServer: true}, newTestPlan(nil)).wait(), expected, format)
			assert.Equal(t, format, f.getStoredFormat(t))
		}
	})
}

func TestOpen_WaitsForConcurrentMigration(t *testing.T) {
	runOnFirstFormat(t, func(t *testing.T, f fixture) {
		plan, blocked, resume := blockBatch(t)
		first, second := startOpen(t.Context(), t, Config{URL: f.url, IsServer: true}, plan), startOpen(t.Context(), t, Config{URL: f.url, IsServer: true}, plan)
		<-blocked
		const waitingMessage = "waiting for another process"
		waitUntil(t, "one server waits", func() bool { return first.log.countMatches(waitingMessage)+second.log.countMatches(waitingMessage) > 0 })

		_, err := strconv.Atoi(f.getStoredFormat(t).(string))
		assert.Error(t, err, "release 0.1.0 rejects a non-numeric format")
		assert.ErrorContains(t, startOpen(t.Context(), t, Config{URL: f.url}, migrationPlan{}).wait(), "upgrade Foyer")

		resume()
		require.NoError(t, errors.Join(first.wait(), second.wait()))
		f.assertMigrated(t)
	})
}

func TestOpen_FencesHolderOfExpiredLease(t *testing.T) {
	runOnFirstFormat(t, func(t *testing.T, f fixture) {
		plan, blocked, resume := blockBatch(t)
		stalled := startOpen(t.Context(), t, Config{URL: f.url, IsServer: true}, plan)
		<-blocked
		f.runRawCommand(t, "pexpire", migrationLeaseKey, 1)
		successorPlan, successorBlocked, resumeSuccessor := blockBatch(t)
		successor := startOpen(t.Context(), t, Config{URL: f.url, IsServer: true}, successorPlan)
		<-successorBlocked
		successorToken := f.runRawCommand(t, "get", migrationLeaseKey)

		resume()
		waitUntil(t, "the stalled server has lost the lease", func() bool { return stalled.log.countMatches("waiting for another process") > 0 })
		assert.Equal(t, "2", f.runRawCommand(t, "hget", settingsKey, migrationCheckpointField))
		assert.Equal(t, successorToken, f.runRawCommand(t, "get", migrationLeaseKey))
		assert.ErrorIs(t, (&migrationLease{db: f.db, token: "expired", targetFormat: "2"}).commit(rdb.BypassGate(t.Context())), errMigrationConflict)

		// The test expired the lease early, so the stalled batch was still within its deadline and has run.
		f.runRawCommand(t, "hdel", batchRunsKey, 2)
		resumeSuccessor()
		require.NoError(t, errors.Join(stalled.wait(), successor.wait()))
		f.assertMigrated(t)
	})
}

func TestMigration_BatchDeadlinePrecedesLeaseExpiry(t *testing.T) {
	t.Parallel()
	f := newFirstFormatFixture(t, redistest.StartNode(t).URL())
	openWithPlan(t, Config{URL: f.url, IsServer: true}, newTestPlan(func(ctx context.Context, _ int) error {
		deadline, hasDeadline := ctx.Deadline()
		leaseExpiry := time.UnixMilli(f.runRawCommand(t, "pexpiretime", migrationLeaseKey).(int64) + 1)
		assert.True(t, hasDeadline)
		assert.GreaterOrEqual(t, leaseExpiry.Sub(deadline), testTimeout-10*time.Millisecond)
		return nil
	}))
}

func TestMigration_WaitsForGracePeriod(t *testing.T) {
	t.Parallel()
	const gracePeriod = time.Second
	f, startedAt := newFirstFormatFixture(t, redistest.StartNode(t).URL()), time.Now()
	plan := newTestPlan(func(context.Context, int) error {
		assert.GreaterOrEqual(t, time.Since(startedAt), gracePeriod)
		return nil
	})
	plan.gracePeriod = gracePeriod
	openWithPlan(t, Config{URL: f.url, IsServer: true}, plan)
	assert.Less(t, releasedMigrations.gracePeriod, minBatchTimeout)
}

const migrationURLVariable = "FOYER_TEST_MIGRATION_URL"

func TestOpen_ResumesMigrationAfterKill(t *testing.T) {
	if url := os.Getenv(migrationURLVariable); url != "" { // This is the child process.
		_, err := open(t.Context(), Config{URL: url, Timeout: testTimeout, IsServer: true}, newTestPlan(func(_ context.Context, index int) error {
			if index == 2 {
				fmt.Println("blocked")
				_, _ = os.Stdin.Read(make([]byte, 1)) // until the parent kills it, or exits
				return errors.New("the parent has exited")
			}
			return nil
		}))
		t.Fatal(err)
	}
	runOnFirstFormat(t, func(t *testing.T, f fixture) {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestOpen_ResumesMigrationAfterKill$")
		child.Env = append(os.Environ(), migrationURLVariable+"="+f.url)
		require.NoError(t, getError(child.StdinPipe()))
		stdout, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		line, _ := bufio.NewReader(stdout).ReadString('\n')
		require.Equal(t, "blocked\n", line)

		successor := startOpen(t.Context(), t, Config{URL: f.url, IsServer: true}, newTestPlan(nil))
		waitUntil(t, "the successor waits", func() bool { return successor.log.countMatches("waiting for another process") > 0 })
		require.NoError(t, child.Process.Kill())
		require.Error(t, child.Wait())
		assert.EqualValues(t, 1, f.runRawCommand(t, "pexpire", migrationLeaseKey, 1, "xx"), "the lease has a TTL")

		require.NoError(t, successor.wait())
		f.assertMigrated(t)
		assert.Equal(t, 1, successor.log.countMatches("resumed=true"))
	})
}

func TestOpen_ResumesMigrationAfterFailure(t *testing.T) {
	runOnFirstFormat(t, func(t *testing.T, f fixture) {
		failOnce := func(failingIndex int, fail func() error) migrationPlan {
			var hasFailed atomic.Bool
			return newTestPlan(func(_ context.Context, index int) error {
				if index == failingIndex && !hasFailed.Swap(true) {
					return fail()
				}
				return nil
			})
		}
		errBug, errOutage := errors.New("bug"), apierror.New(apierror.Unavailable, "outage")
		server := Config{URL: f.url, IsServer: true}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		assert.ErrorIs(t, startOpen(ctx, t, server, failOnce(0, func() error { return errBug })).wait(), errBug)
		assert.ErrorIs(t, startOpen(ctx, t, server, failOnce(2, func() error { cancel(); return nil })).wait(), context.Canceled)
		assert.Equal(t, "migrating-to-2", f.getStoredFormat(t))
		assert.Nil(t, f.runRawCommand(t, "get", migrationLeaseKey), "a failure releases the lease")

		retried := openWithPlan(t, server, failOnce(3, func() error { return errOutage }))
		assert.Equal(t, 1, retried.log.countMatches("will be retried"))
		f.assertMigrated(t)
	})
}

func TestStore_StopsServingWhenFormatChanges(t *testing.T) {
	runOnTopologies(t, func(t *testing.T, url string) {
		ctx, running := t.Context(), openWithPlan(t, Config{URL: url, IsServer: true}, migrationPlan{})
		f := fixture{Store: running.store}
		user := f.createUser(t)
		session := f.createSession(t, user)
		var isDisconnected atomic.Bool
		require.NoError(t, f.Notifications.Subscribe(ctx, user.ID, func(Notification) {}, func() { isDisconnected.Store(true) }))
		require.NoError(t, f.CheckHealth(ctx))

		plan, blocked, resume := blockBatch(t)
		upgraded := startOpen(ctx, t, Config{URL: url, IsServer: true}, plan)
		<-blocked
		waitUntil(t, "the subscriber is disconnected", isDisconnected.Load)
		resume()
		require.NoError(t, upgraded.wait())

		errorsByMethod := f.callWithUserRef(t, session)
		errorsByMethod["CheckHealth"] = f.CheckHealth(ctx)
		errorsByMethod["Users.Get"] = getError(f.Users.Get(ctx, user.ID))
		errorsByMethod["Users.Scan"] = f.Users.Scan(ctx, func(*User) {})
		errorsByMethod["Sessions.RevokeOthers"] = f.Sessions.RevokeOthers(ctx, session)
		errorsByMethod["Relationships.ListFriendIDs"] = getError(f.Relationships.ListFriendIDs(ctx, user.ID))
		errorsByMethod["Terms.ListCollections"] = getError(f.Terms.ListCollections(ctx))
		errorsByMethod["Notifications.Subscribe"] = f.Notifications.Subscribe(ctx, user.ID, nil, nil)
		for method, err := range errorsByMethod {
			assert.True(t, apierror.HasCode(err, apierror.Unavailable), "%s: %v", method, err)
			assert.ErrorContains(t, err, "upgrade Foyer", method)
		}
		require.NoError(t, f.settings.poll(rdb.BypassGate(ctx)))
		assert.Equal(t, 1, running.log.countMatches("level=ERROR"), running.log.String())
		assert.NoError(t, upgraded.store.Sessions.Check(ctx, session))
		assert.NoError(t, upgraded.store.CheckHealth(ctx))
		require.NoError(t, upgraded.store.Close())

		// The obsolete store still detects data loss, and does not write its own format back.
		marker := f.runRawCommand(t, "hget", settingsKey, dataMarkerField)
		f.runRawCommand(t, "del", settingsKey)
		waitUntil(t, "the loss is detected", f.dataLoss.isDataLost.Load)
		require.NoError(t, f.settings.poll(rdb.BypassGate(ctx)))
		assert.Nil(t, f.getStoredFormat(t))

		f.runRawCommand(t, "hset", settingsKey, formatField, 1, dataMarkerField, marker)
		waitUntil(t, "the store serves a restored backup", func() bool { return f.CheckHealth(ctx) == nil })
		assert.NoError(t, f.Sessions.Check(ctx, session))
	})
}

func TestCopyTo_CarriesMigratedFormat(t *testing.T) {
	runOnFirstFormat(t, func(t *testing.T, targetFixture fixture) {
		ctx, plan := t.Context(), newTestPlan(nil)
		sourceFixture := newFirstFormatFixture(t, redistest.StartNode(t).URL())
		user := sourceFixture.createUser(t)
		require.NoError(t, openWithPlan(t, Config{URL: sourceFixture.url, IsServer: true}, plan).store.Close())
		source := openWithPlan(t, Config{URL: sourceFixture.url}, plan).store
		target := openWithPlan(t, Config{URL: targetFixture.url, IsCopyTarget: true}, plan).store
		assert.Equal(t, "1", targetFixture.getStoredFormat(t), "a copy target is not migrated")

		// The target stays enabled while it contains an unfinished copy.
		require.NoError(t, beginCopy(ctx, source, target))
		require.NoError(t, target.settings.poll(ctx))
		require.NoError(t, getError(source.CopyTo(ctx, target)))
		targetFixture.assertMigrated(t)
		copied, err := openWithPlan(t, Config{URL: targetFixture.url}, plan).store.Users.GetByEmail(ctx, user.EmailKey)
		require.NoError(t, err)
		assert.Equal(t, ProfileValues{migratedField: "yes"}, copied.Profile)
	})
}

func TestCopyTo_FailsIfSourceFormatChanges(t *testing.T) {
	t.Parallel()
	source := newFirstFormatFixture(t, redistest.StartNode(t).URL())
	target := fixture{Store: openWithPlan(t, Config{URL: redistest.StartNode(t).URL(), IsCopyTarget: true}, migrationPlan{}).store}
	require.NoError(t, beginCopy(t.Context(), source.Store, target.Store))
	source.runRawCommand(t, "hset", settingsKey, formatField, "migrating-to-2")
	assert.ErrorContains(t, commitCopy(t.Context(), source.Store, target.Store), "format")
	assert.Equal(t, partialCopyFormat, target.getStoredFormat(t))
}
