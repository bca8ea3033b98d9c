package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// scanFixture has a user with ten entries in the team "acme", and scans in batches of 3.
type scanFixture struct {
	fixture
	user TrustedUser
}

func (f fixture) newScanFixture(t require.TestingT) scanFixture {
	f.History.scanBatchSize = 3
	s := scanFixture{f, TrustedUser(f.createUser(t).ID)}
	require.NoError(t, f.addMembers("acme", commitDirectly, string(s.user)))
	for i := range 10 {
		s.record(t, i)
	}
	return s
}

// record writes a document, which belongs to the team if its number is even.
func (s scanFixture) record(t require.TestingT, number int) {
	operation := Operation{DocumentID: fmt.Sprint(number), Operation: "view", Title: newTextUpdate(fmt.Sprint("title ", number))}
	if number%2 == 0 {
		operation.TeamID = new("acme")
	}
	require.NoError(t, getError(s.History.Record(context.Background(), s.user, operation)))
}

// requireCurrent updates previous, and requires the result to equal the stored history.
func (s scanFixture) requireCurrent(t require.TestingT, previous HistorySnapshot) HistorySnapshot {
	update, err := s.History.UpdateSnapshot(context.Background(), s.user, previous, false)
	require.NoError(t, err)
	page, err := s.History.ReadPage(context.Background(), s.user, HistoryQuery{First: MaxHistoryLimit})
	require.NoError(t, err)
	require.Equal(t, append([]HistoryEntry{}, page.Entries...), append([]HistoryEntry{}, update.Snapshot.Entries...))
	if !update.HasChanged {
		require.Equal(t, previous, update.Snapshot)
	}
	return update.Snapshot
}

func TestUpdateSnapshot_EqualsHistoryAfterAnyWrites(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, numbers := t.Context(), rapid.IntRange(0, 15)
		rapid.Check(t, func(t *rapid.T) {
			require.NoError(t, f.History.SetLimit(ctx, 12))
			s := f.newScanFixture(t)
			userIDs, drawID := []string{string(s.user)}, func() string { return fmt.Sprint(numbers.Draw(t, "document")) }
			snapshots := []HistorySnapshot{s.requireCurrent(t, HistorySnapshot{})}
			for range rapid.IntRange(1, 10).Draw(t, "writeCount") {
				f.advanceClock(settleDelay)
				switch rapid.SampledFrom([]string{"record", "record", "batch", "remove", "patch", "import", "limit", "leave", "clear"}).Draw(t, "write") {
				case "record":
					for _, number := range rapid.SliceOfN(numbers, 1, 5).Draw(t, "documents") {
						s.record(t, number)
					}
				case "batch":
					operations := []Operation{{DocumentID: drawID(), Operation: "edit"}, {DocumentID: drawID(), Operation: "view"}}
					require.NoError(t, getError(f.History.RecordAll(ctx, s.user, operations)))
				case "remove":
					require.NoError(t, f.History.Remove(ctx, s.user, drawID()))
				case "patch":
					change := DocumentChange{DocumentID: drawID(), Title: newTextUpdate("patched"), IsRemoved: rapid.Bool().Draw(t, "isRemoved")}
					require.NoError(t, f.History.ApplyPatch(ctx, userIDs, DocumentPatch{Changes: []DocumentChange{change}, Version: f.History.now().UnixMicro()}))
				case "import":
					operation := PastOperation{Operation{DocumentID: drawID(), Operation: "edit"}, f.History.now().Add(-3 * settleDelay)}
					require.NoError(t, getError(f.History.Import(ctx, userIDs[0], []PastOperation{operation})))
				case "limit":
					require.NoError(t, f.History.SetLimit(ctx, rapid.IntRange(2, 14).Draw(t, "limit")))
				case "leave":
					require.NoError(t, f.Teams.RemoveMembers(ctx, "acme", userIDs, commitDirectly))
					require.NoError(t, f.addMembers("acme", commitDirectly, userIDs...))
				case "clear":
					require.NoError(t, f.History.Clear(ctx, s.user))
				}
				// Another server may have any earlier snapshot.
				snapshots = append(snapshots, s.requireCurrent(t, rapid.SampledFrom(snapshots).Draw(t, "snapshot")))
			}
		})
	})
}

func TestUpdateSnapshot_ReadsOnlyNewEntries(t *testing.T) {
	t.Parallel()
	s := newFixture(t, redistest.StartNode(t).URL()).newScanFixture(t)
	first := s.requireCurrent(t, HistorySnapshot{})
	s.record(t, 4)
	second := s.requireCurrent(t, first)
	assert.Same(t, first.Entries[0].Title, second.Entries[1].Title)
	assert.False(t, mustSucceed(s.History.UpdateSnapshot(t.Context(), s.user, second, false))(t).HasChanged)

	_, err := s.History.UpdateSnapshot(t.Context(), SessionRef{string(s.user), SessionID(make([]byte, SessionIDSize))}, second, false)
	assert.ErrorIs(t, err, ErrUnauthenticated)
}

func TestUpdateSnapshot_CorrectsWritesDuringLoad(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, redistest.StartNode(t).URL()), t.Context()
	for name, write := range map[string]func(s scanFixture){
		"record": func(s scanFixture) { s.record(t, 2); s.record(t, 20) },
		"remove": func(s scanFixture) { require.NoError(t, s.History.Remove(ctx, s.user, "7")) },
	} {
		s := f.newScanFixture(t)
		scan := s.requireCurrent(t, HistorySnapshot{}).scan
		write(s)
		loaded := mustSucceed(s.History.loadSnapshot(ctx, string(s.user), scan))(t)
		assert.False(t, slices.ContainsFunc(loaded.Entries, func(e HistoryEntry) bool { return e.DocumentID == "20" }), name)
		s.requireCurrent(t, loaded)
	}
}

func TestUpdateSnapshot_ReadsHistoryWhenRedisRejectsWrites(t *testing.T) {
	t.Parallel()
	s := newFixture(t, redistest.StartNode(t).URL()).newScanFixture(t)
	snapshot := s.requireCurrent(t, HistorySnapshot{})
	s.record(t, 20)
	require.NoError(t, s.db.Direct().ConfigSet(t.Context(), "maxmemory", "1").Err())
	assert.False(t, s.requireCurrent(t, snapshot).IsReusable())
	assert.False(t, s.requireCurrent(t, HistorySnapshot{}).IsReusable())
}

func TestApplyMembership_DeletesEntriesWrittenBetweenBatches(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, redistest.StartNode(t).URL()), t.Context()
	for name, write := range map[string]func(s scanFixture){
		"record": func(s scanFixture) { s.record(t, 0); s.record(t, 4) },
		"import below the scanned entries": func(s scanFixture) {
			operation := PastOperation{Operation{DocumentID: "old", Operation: "view", TeamID: new("acme")}, f.History.now().Add(-settleDelay)}
			require.Equal(t, 1, mustSucceed(s.History.Import(ctx, string(s.user), []PastOperation{operation}))(t).WrittenCount)
		},
	} {
		s := f.newScanFixture(t)
		status, scan := statusPending, historyScan{}
		for batchIndex := 0; status == statusPending; batchIndex++ {
			call := f.Teams.newApplyCall(TeamRef{ID: "acme"}, string(s.user), "", scan).KeyList("commitMarkerKeys", nil).Arg("version", int64(1)<<52)
			reply := f.db.Eval(ctx, call)
			if status = reply.At(0).Text(); status == statusPending {
				scan = historyScan{reply.At(1).Text(), reply.At(2).Text()}
			}
			require.NoError(t, reply.Err())
			switch batchIndex {
			case 0:
				write(s)
			case 1:
				assert.Equal(t, name == "record", status == statusPending, "%s: only a record leaves the batches bounded", name)
			}
		}
		var documentIDs []string
		for _, entry := range f.listEntries(t, string(s.user)) {
			documentIDs = append(documentIDs, entry.DocumentID)
		}
		assert.Equal(t, []string{"9", "7", "5", "3", "1"}, documentIDs, name)
	}
}

func TestDecodeHistoryEntries_DoesNotRetainReply(t *testing.T) {
	reply := []byte(strings.Join([]string{"document", "7 1 1 team", "1000", "edit", presentTextPrefix + "title"}, separator))
	documentID, record, _ := strings.Cut(unsafe.String(&reply[0], len(reply)), separator)
	entries := decodeHistoryEntries(documentID, record)
	clear(reply)
	expected := HistoryEntry{Position: 7, DocumentID: "document", Operation: "edit", OperatedAt: time.UnixMilli(1000), Title: new("title"), TeamID: "team"}
	assert.Equal(t, []HistoryEntry{expected}, entries)
}
