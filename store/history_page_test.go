package store

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// interleavingHook is a go-redis hook that splits the next pipeline that has a command, and runs a write before that command.
type interleavingHook struct{ next atomic.Pointer[interleaving] }

type interleaving struct {
	commandName, key string
	write            func()
}

func (*interleavingHook) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (*interleavingHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (h *interleavingHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		pending := h.next.Load()
		i := slices.IndexFunc(cmds, func(cmd redis.Cmder) bool {
			return pending != nil && cmd.Name() == pending.commandName && cmd.Args()[1] == pending.key
		})
		if i >= 0 && h.next.CompareAndSwap(pending, nil) {
			if i > 0 {
				_ = next(ctx, cmds[:i])
			}
			pending.write()
			cmds = cmds[i:]
		}
		return next(ctx, cmds)
	}
}

func (f fixture) recordViews(t assert.TestingT, ref UserRef, documentIDs ...string) {
	for _, id := range documentIDs {
		assert.NoError(t, getError(f.History.Record(context.Background(), ref, Operation{DocumentID: id, Operation: "view"})))
	}
}

func TestReadPage_IsASnapshotDespiteInterleavedWrite(t *testing.T) {
	t.Parallel()
	ctx, reader, hook := t.Context(), newFixture(t, redistest.StartNode(t).URL()), new(interleavingHook)
	writer := reader.openSecondStore(t)
	reader.db.Direct().AddHook(hook)
	writes := map[string]func(SessionRef){
		"add":                  func(ref SessionRef) { writer.recordViews(t, ref, "x") },
		"move the top":         func(ref SessionRef) { writer.recordViews(t, ref, "e") },
		"add and move the top": func(ref SessionRef) { writer.recordViews(t, ref, "x", "e") },
		"move a middle entry":  func(ref SessionRef) { writer.recordViews(t, ref, "c") },
		"remove":               func(ref SessionRef) { assert.NoError(t, writer.History.Remove(ctx, ref, "c")) },
		"clear":                func(ref SessionRef) { assert.NoError(t, writer.History.Clear(ctx, ref)) },
		"revoke":               func(ref SessionRef) { assert.NoError(t, getError(writer.Sessions.Revoke(ctx, ref, ref.SessionID))) },
	}
	for name, write := range writes {
		for _, query := range []HistoryQuery{{First: 3}, {First: 5}, {First: 2, Before: 4, WithMetadata: true}} {
			for commandName, getKey := range map[string]func(string) string{"zcard": historyOrderKey, "zrange": historyOrderKey, "hmget": historyEntriesKey} {
				ref := writer.createSession(t, writer.createUser(t))
				writer.recordViews(t, ref, "a", "b", "c", "d", "e")
				before := mustSucceed(writer.History.readPageAtomically(ctx, newCaller(ref), query))(t)

				hook.next.Store(&interleaving{commandName, getKey(ref.UserID), func() { write(ref) }})
				actual, err := reader.History.ReadPage(ctx, ref, query)
				require.Nil(t, hook.next.Load(), "the write ran")
				after, expectedErr := writer.History.readPageAtomically(ctx, newCaller(ref), query)
				require.Equal(t, expectedErr, err, "%s before %s", name, commandName)
				// The total may precede a write that the entries follow.
				assert.Contains(t, []int{before.Total, after.Total}, actual.Total)
				before.Total, after.Total = actual.Total, actual.Total
				assert.Contains(t, []HistoryPage{before, after}, actual, "%s before %s, %+v", name, commandName, query)
			}
		}
	}
}

func TestHistory_BecomesHashTableOnlyIfLongAndInUse(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	ref := f.createSession(t, f.createUser(t))
	getEncoding := func() string { return f.db.Direct().ObjectEncoding(ctx, historyEntriesKey(ref.UserID)).Val() }
	for i := range 63 {
		f.recordViews(t, ref, strconv.Itoa(i))
		if i == 0 {
			f.recordViews(t, ref, slices.Repeat([]string{"0"}, 31)...)
		}
		if i == 31 {
			require.Equal(t, "listpack", getEncoding())
		}
	}
	assert.Equal(t, "hashtable", getEncoding())

	// Like a restart, DUMP and RESTORE convert it back.
	key := historyEntriesKey(ref.UserID)
	require.NoError(t, f.db.Direct().RestoreReplace(ctx, key, 0, f.db.Direct().Dump(ctx, key).Val()).Err())
	require.Equal(t, "listpack", getEncoding())
	f.advanceClock(testPolicy.ActivityInterval())
	assert.Len(t, mustSucceed(f.History.ReadPage(ctx, ref, HistoryQuery{First: 20}))(t).Entries, 20)
	assert.Equal(t, "hashtable", getEncoding())
	f.requireNoOrphanedEntries(t, ref.UserID)
}
