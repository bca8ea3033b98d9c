package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// assertIndexIsExact asserts that the index has the entries of the stored users, and no others.
func (f fixture) assertIndexIsExact(t *testing.T) {
	t.Helper()
	var expected, actual []string
	require.NoError(t, f.Users.Scan(t.Context(), func(user *User) { expected = append(expected, user.listSortedEntries()...) }))
	for shard := range shardCount {
		actual = append(actual, mustSucceed(f.db.Do(t.Context(), "zrange", accountIndexKey(shard), 0, -1).StringSlice())(t)...)
	}
	assert.Equal(t, slices.Compact(slices.Sorted(slices.Values(expected))), slices.Sorted(slices.Values(actual)))
}

// listAllPages returns the IDs on all pages of a list.
func listAllPages(t *testing.T, pageSize int, readPage func(after string, count int) (UserPage, error)) (userIDs []string) {
	for page := (UserPage{HasMore: true}); page.HasMore; {
		page = mustSucceed(readPage(page.EndCursor, pageSize))(t)
		require.LessOrEqual(t, len(page.Users), pageSize)
		for _, user := range page.Users {
			userIDs = append(userIDs, user.ID)
		}
	}
	return userIDs
}

func setDisplayName(ctx context.Context, f fixture, userID, name string) error {
	return getError(f.Users.Update(ctx, TrustedUser(userID), UserUpdate{Profile: ProfileValues{DisplayNameField: name}}))
}

func TestListSortedEntries_MatchStoredFormat(t *testing.T) {
	user := buildUser("Ann", "Ann.Lee@example.com")
	user.ID, user.LoginName, user.Profile = "7", "private", ProfileValues{DisplayNameField: "Ann 李"}
	assert.Equal(t, []string{" 0fe74301a9800 7", "ann 7", "ann.lee@example.com 7", "annl 7", "annli 7", "ann李 7", "l 7", "li 7", "李 7"}, user.listSortedEntries())
}

func TestSearch_PagesAgreeWithModel(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		rng := rand.New(rand.NewPCG(1, 2))
		drawWord := func() string { return fmt.Sprintf("%03b", rng.IntN(8))[rng.IntN(3):] }
		textsByID, timesByID := map[string][]string{}, map[string]int64{}
		var creations sync.WaitGroup
		for i := range 250 {
			user := buildUser(fmt.Sprint(drawWord(), "u", i), fmt.Sprint(drawWord(), "e", i, "@example.com"))
			firstWord, lastWord := drawWord(), drawWord()
			user.ID, user.RegisteredAt = fmt.Sprint(i), time.UnixMilli(rng.Int64N(20)-10)
			user.Profile = ProfileValues{DisplayNameField: firstWord + " " + lastWord}
			textsByID[user.ID], timesByID[user.ID] = []string{user.Username, user.Email, firstWord + lastWord, lastWord}, user.RegisteredAt.UnixMilli()
			creations.Go(func() { assert.NoError(t, f.Users.Create(t.Context(), user)) })
		}
		creations.Wait()
		assert.Equal(t, len(textsByID), mustSucceed(f.Users.Count(t.Context()))(t))

		newestFirst := slices.SortedFunc(maps.Keys(timesByID), func(a, b string) int { return cmp.Or(cmp.Compare(timesByID[b], timesByID[a]), cmp.Compare(a, b)) })
		assert.Equal(t, newestFirst, listAllPages(t, 100, func(after string, count int) (UserPage, error) { return f.Users.ListNewest(t.Context(), after, count) }))

		for prefix, pageSize := range map[string]int{"0": 20, "1": 100, "01": 7, "110u": 1, "2": 1} {
			matchesByID := map[string]string{}
			for id, texts := range textsByID {
				if matches := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !strings.HasPrefix(text, prefix) }); len(matches) > 0 {
					matchesByID[id] = slices.Min(matches)
				}
			}
			expected := slices.SortedFunc(maps.Keys(matchesByID), func(a, b string) int { return cmp.Or(cmp.Compare(matchesByID[a], matchesByID[b]), cmp.Compare(a, b)) })
			assert.Equal(t, expected, listAllPages(t, pageSize, func(after string, count int) (UserPage, error) {
				return f.Users.Search(t.Context(), prefix, after, count)
			}), prefix)
		}
	})
}

func TestSearch_ContinuesPastOutdatedEntries(t *testing.T) {
	t.Parallel()
	f := newFixture(t, redistest.StartNode(t).URL())
	user := buildUser("az", "z@example.com")
	require.NoError(t, f.Users.Create(t.Context(), user))
	for i := range 2 * minEntriesPerShard {
		require.NoError(t, f.db.Do(t.Context(), "zadd", accountIndexKey(getShard(user.ID)), 0, fmt.Sprint("a", i, entrySeparator, user.ID)).Err())
	}
	search := func(after string, count int) (UserPage, error) { return f.Users.Search(t.Context(), "a", after, count) }
	assert.Empty(t, mustSucceed(search("", 1))(t).Users, "the work of one page is bounded")
	assert.Equal(t, []string{user.ID}, listAllPages(t, 1, search))
}

func TestAccountIndex_IsExactAfterConcurrentWrites(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		for round := range 12 {
			user := f.createUser(t)
			var writers sync.WaitGroup
			for writer := range 4 {
				writers.Go(func() {
					for i := range 3 {
						name := fmt.Sprint("name", round, "x", (writer+i)%3)
						before, err := f.Users.Get(ctx, user.ID)
						switch {
						case before == nil:
						case writer == 0 && round%2 == 0 && i == 2:
							err = f.Users.Delete(ctx, before)
						case writer == 1:
							after := before.Clone()
							after.Username, after.UsernameKey = name, name
							_, err = f.Users.CompareAndSet(ctx, before, after)
						default:
							err = setDisplayName(ctx, f, user.ID, name)
						}
						assert.True(t, err == nil || IsRejected(err) || errors.Is(err, ErrUserNotFound), err)
					}
				})
			}
			writers.Wait()
		}
		f.assertIndexIsExact(t)
		assert.Empty(t, f.listPersistentKeys(t, pendingIndexUpdatesKey))
	})
}

func TestAccountIndex_CorrectsDelayedReconciliation(t *testing.T) {
	t.Parallel()
	f := newFixture(t, redistest.StartNode(t).URL())
	user := f.createUser(t)
	require.NoError(t, setDisplayName(t.Context(), f, user.ID, "later"))
	require.NoError(t, f.Users.Delete(t.Context(), user), "with an outdated display name")
	require.NoError(t, f.Users.index.reconcile(t.Context(), user.listSortedEntries(), user, user.listSortedEntries()))
	assert.Empty(t, f.listPersistentKeys(t, "*accounts*"))
}

func TestRepairIndex_CompletesInterruptedUpdates(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		// interruptRename leaves a pending record, and returns the write of its update.
		interruptRename := func(name string) (write func()) {
			before := f.createUser(t)
			after := before.Clone()
			after.Username = name
			require.Error(t, f.Users.index.withUpdate(ctx, before, after, func() error { return context.DeadlineExceeded }))
			return func() { require.NoError(t, f.db.Do(ctx, "hset", userKey(before.ID), usernameField, name).Err()) }
		}
		repairAfter := func(duration time.Duration) {
			f.advanceClock(duration)
			require.NoError(t, f.Users.RepairIndex(ctx))
			f.assertIndexIsExact(t)
		}
		interruptRename("committed")()
		interruptRename("aborted")
		writeLate := interruptRename("late")
		repairAfter(settleDelay)
		writeLate()
		repairAfter(getCommitTimeout(f.db))
		assert.Empty(t, f.listPersistentKeys(t, pendingIndexUpdatesKey))
	})
}

func TestRepairIndex_RemovesRecordsAtMaxmemory(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	f := newFixture(t, node.URL())
	user := f.createUser(t)
	require.NoError(t, node.Client().ConfigSet(t.Context(), "maxmemory", "1").Err())
	require.ErrorContains(t, setDisplayName(t.Context(), f, user.ID, "rejected"), "out of memory")
	f.advanceClock(2 * getCommitTimeout(f.db))
	require.NoError(t, f.Users.RepairIndex(t.Context()))
	assert.Empty(t, f.listPersistentKeys(t, pendingIndexUpdatesKey))
	f.assertIndexIsExact(t)
}

func TestAccountIndex_KeepsEntryThatMovesBetweenFields(t *testing.T) {
	t.Parallel()
	f := newFixture(t, redistest.StartNode(t).URL())
	before := buildUser("ann", "a@example.com")
	require.NoError(t, f.Users.Create(t.Context(), before))
	named, renamed := before.Clone(), before.Clone()
	named.Profile[DisplayNameField], renamed.Username = "Ann", "bob"
	require.NoError(t, f.Users.index.withUpdate(t.Context(), before, named, func() error {
		mustSucceed(f.Users.CompareAndSet(t.Context(), before, renamed))(t)
		return f.db.Do(t.Context(), "hset", userKey(before.ID), DisplayNameField, "Ann").Err()
	}))
	f.assertIndexIsExact(t)
}

func TestOpen_IndexesAccountsOfFirstFormat(t *testing.T) {
	runOnFirstFormat(t, func(t *testing.T, f fixture) {
		const userCount = keysPerMigrationPage + 1
		pipe := f.db.Pipeline()
		for i := range userCount {
			pipe.HSet(t.Context(), userKey(fmt.Sprint(i)), usernameField, fmt.Sprint("user", i), registeredAtField, i, DisplayNameField, "张 三")
		}
		require.NoError(t, getError(pipe.Exec(t.Context())))

		f.Store = openWithPlan(t, Config{URL: f.url, IsServer: true}, migrationPlan{migrations: releasedMigrations.migrations}).store
		assert.Equal(t, userCount, mustSucceed(f.Users.Count(t.Context()))(t))
		f.assertIndexIsExact(t)
	})
}

func TestListOnline_ReturnsEachOnlineUserOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t, redistest.StartNode(t, "zset-max-listpack-entries 0").URL())
	var expected []string
	pipe := f.db.Pipeline()
	for i := range 2 * shardCount * onlineScanCount {
		userID, deadline := fmt.Sprint(i), f.now()
		if i%10 == 0 {
			expected, deadline = append(expected, userID), deadline.Add(time.Minute)
		}
		pipe.HSet(t.Context(), userKey(userID), usernameField, "name")
		pipe.Do(t.Context(), "zadd", onlineKey(getShard(userID)), deadline.UnixMilli(), userID)
	}
	require.NoError(t, getError(pipe.Exec(t.Context())))
	for _, pageSize := range []int{7, 100} {
		actual := listAllPages(t, pageSize, func(after string, count int) (UserPage, error) { return f.Users.ListOnline(t.Context(), after, count) })
		assert.Equal(t, slices.Sorted(slices.Values(expected)), slices.Sorted(slices.Values(actual)))
	}
}
