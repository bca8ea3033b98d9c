package store

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestRecordAll_MatchesSingleRecords(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
		require.NoError(t, f.History.SetLimit(ctx, 8))
		updates := []OptionalUpdate{{}, {}, {IsSet: true}, {IsSet: true, Value: new("?")}, {IsSet: true, Value: new(strings.Repeat("x", 4000))}}
		batchUser, singleUser := TrustedUser(f.createUser(t).ID), TrustedUser(f.createUser(t).ID)
		for _, length := range []int{0, 1, 2, 9, maxRecordBatchLength + 1, 2 * maxRecordBatchLength} {
			operations := make([]Operation, length)
			for i := range operations {
				operations[i] = Operation{
					DocumentID: strconv.Itoa(random.IntN(12)), Operation: strconv.Itoa(i),
					Title: updates[random.IntN(len(updates)-1)], Metadata: updates[random.IntN(len(updates))],
				}
				require.NoError(t, getError(f.History.Record(ctx, singleUser, operations[i])))
			}
			require.Equal(t, length, mustSucceed(f.History.RecordAll(ctx, batchUser, operations))(t))
			query := HistoryQuery{First: 10, WithMetadata: true}
			require.Equal(t, mustSucceed(f.History.ReadPage(ctx, singleUser, query))(t), mustSucceed(f.History.ReadPage(ctx, batchUser, query))(t))
		}
		f.requireNoOrphanedEntries(t, string(batchUser))

		operations := []Operation{{DocumentID: "first"}, {DocumentID: "second", TeamID: new("unknown")}, {DocumentID: "third"}}
		recordedCount, err := f.History.RecordAll(ctx, batchUser, operations)
		assert.ErrorIs(t, err, ErrTeamNotFound)
		assert.Equal(t, 1, recordedCount)
		assert.Equal(t, "first", mustSucceed(f.History.ReadPage(ctx, batchUser, HistoryQuery{First: 1}))(t).Entries[0].DocumentID)
		assert.ErrorIs(t, getError(f.History.RecordAll(ctx, "unknown", operations)), ErrUserNotFound)
	})
}

// resendingHook is a go-redis hook that sends the next pipeline with the document "resent" twice, and runs a write in between.
type resendingHook struct {
	interleavingHook
	write atomic.Pointer[func()]
}

func (h *resendingHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		err := next(ctx, cmds)
		isMatch := func(cmd redis.Cmder) bool { return cmd.Err() == nil && slices.Contains(cmd.Args(), any("resent")) }
		if write := h.write.Load(); write != nil && slices.ContainsFunc(cmds, isMatch) && h.write.CompareAndSwap(write, nil) {
			(*write)()
			err = next(ctx, cmds)
		}
		return err
	}
}

func TestRecord_ResendChangesNothingAfterOtherWrites(t *testing.T) {
	t.Parallel()
	ctx, f, hook := t.Context(), newFixture(t, redistest.StartNode(t).URL()), new(resendingHook)
	other := f.openSecondStore(t)
	f.db.Direct().AddHook(hook)
	for name, write := range map[string]func(SessionRef){
		"record": func(ref SessionRef) { other.recordViews(t, ref, "resent", "later") },
		"remove": func(ref SessionRef) { assert.NoError(t, other.History.Remove(ctx, ref, "resent")) },
		"clear":  func(ref SessionRef) { assert.NoError(t, other.History.Clear(ctx, ref)) },
		"revoke": func(ref SessionRef) { assert.NoError(t, getError(other.Sessions.Revoke(ctx, ref, ref.SessionID))) },
	} {
		for _, isBatch := range []bool{false, true} {
			ref := f.createSession(t, f.createUser(t))
			user, operation := TrustedUser(ref.UserID), Operation{DocumentID: "resent", Operation: "edit"}
			readEntries := func() []HistoryEntry {
				page, err := other.History.ReadPage(ctx, user, HistoryQuery{First: 10})
				assert.NoError(t, err)
				return page.Entries
			}
			require.NoError(t, getError(f.History.Record(ctx, ref, Operation{DocumentID: "resent", Title: OptionalUpdate{IsSet: true, Value: new("title")}})))
			afterOriginal, afterWrite := make(chan []HistoryEntry, 1), make(chan []HistoryEntry, 1)
			hook.write.Store(new(func() {
				afterOriginal <- readEntries()
				write(ref)
				afterWrite <- readEntries()
			}))
			if isBatch {
				assert.Equal(t, 2, mustSucceed(f.History.RecordAll(ctx, user, []Operation{operation, operation}))(t), name)
			} else {
				entry := mustSucceed(f.History.Record(ctx, ref, operation))(t)
				require.Len(t, afterOriginal, 1)
				assert.Equal(t, <-afterOriginal, []HistoryEntry{entry}, name)
			}
			require.Len(t, afterWrite, 1)
			assert.Equal(t, <-afterWrite, readEntries(), name)
		}
	}
}
