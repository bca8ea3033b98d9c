package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// Each change is made or not, and its process settles the event, crashes or gets a timeout. Two servers recover concurrently.
func TestEvents_AreAppendedOnceIfAndOnlyIfCommitted(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user, other := t.Context(), f.createUser(t), f.openSecondStore(t)
		recoverEvents := func() {
			var servers sync.WaitGroup
			servers.Go(func() { assert.NoError(t, f.Events.SettlePending(ctx)) })
			servers.Go(func() { assert.NoError(t, other.Events.SettlePending(ctx)) })
			servers.Wait()
		}
		var cursor, changeCount int64
		rapid.Check(t, func(t *rapid.T) {
			var expectedIDs []string
			for range rapid.IntRange(1, 3).Draw(t, "count") {
				changeCount++
				id := fmt.Sprint(changeCount)
				pending, err := f.Events.Prepare(ctx, Event{ID: id, AccountID: user.ID})
				require.NoError(t, err)
				if rapid.Bool().Draw(t, "isSlow") {
					f.advanceClock(settleDelay)
					recoverEvents()
				}
				if rapid.Bool().Draw(t, "isCommitted") {
					_, err := f.Users.Update(ctx, TrustedUser(user.ID), UserUpdate{Profile: ProfileValues{"phone": id}}, pending.Marker)
					require.NoError(t, err)
					expectedIDs = append(expectedIDs, id)
				}
				switch rapid.SampledFrom([]string{"settle", "crash", "timeout"}).Draw(t, "outcome") {
				case "settle":
					f.Events.Settle(ctx, pending, nil)
				case "timeout":
					f.Events.Settle(ctx, pending, apierror.New(apierror.Unavailable, "timeout"))
				}
			}
			f.advanceClock(getCommitTimeout(f.db) + time.Second)
			recoverEvents()

			page, err := f.Events.Read(ctx, EventQuery{After: cursor, Limit: 100})
			require.NoError(t, err)
			var actualIDs []string
			for _, event := range page.Events {
				cursor++
				require.Equal(t, cursor, event.Sequence)
				actualIDs = append(actualIDs, event.ID)
			}
			require.ElementsMatch(t, expectedIDs, actualIDs)
			require.Zero(t, f.db.Direct().Exists(ctx, pendingEventsKey).Val())
		})
	})
}

func TestSettle_AppendsEventOfWriteThatStalledPastItsDeadline(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user := t.Context(), f.createUser(t)
		pending, err := f.Events.Prepare(ctx, Event{ID: "late", AccountID: user.ID})
		require.NoError(t, err)
		f.advanceClock(time.Hour)
		require.NoError(t, f.Events.SettlePending(ctx))
		f.Events.Settle(ctx, pending, f.Users.Delete(ctx, user, pending.Marker))

		page, err := f.Events.Read(ctx, EventQuery{Limit: 10})
		require.NoError(t, err)
		assert.Equal(t, "late", page.LastID)
	})
}

func TestSettlePending_SkipsMoreThanOneBatchOfUndecidedEvents(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user := t.Context(), f.createUser(t)
		var pending *PendingEvent
		for i := range eventBatchSize + 2 {
			f.advanceClock(time.Millisecond)
			var err error
			pending, err = f.Events.Prepare(ctx, Event{ID: fmt.Sprint(i), AccountID: user.ID})
			require.NoError(t, err)
		}
		require.NoError(t, f.Users.Delete(ctx, user, pending.Marker))
		f.advanceClock(settleDelay)
		require.NoError(t, f.Events.SettlePending(ctx))

		page, err := f.Events.Read(ctx, EventQuery{Limit: 10, AccountID: user.ID})
		require.NoError(t, err)
		require.Len(t, page.Events, 1)
		assert.Equal(t, fmt.Sprint(eventBatchSize+1), page.Events[0].ID)
	})
}

func TestBatcher_FlushesEachItemOnceAndSharesErrors(t *testing.T) {
	var mu sync.Mutex
	var flushed []int
	errsByItem := map[int]error{}
	b := batcher[int]{maxSize: 8, flush: func(_ context.Context, items []int) error {
		assert.LessOrEqual(t, len(items), 8)
		mu.Lock()
		defer mu.Unlock()
		err := fmt.Errorf("batch %v", items)
		for _, item := range items {
			flushed, errsByItem[item] = append(flushed, item), err
		}
		return err
	}}
	errs := make([]error, 500)
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() { errs[i] = b.submit(t.Context(), i) })
	}
	callers.Wait()
	slices.Sort(flushed)
	require.Len(t, flushed, len(errs))
	for i, err := range errs {
		assert.Equal(t, i, flushed[i])
		assert.Same(t, errsByItem[i], err)
	}
}
