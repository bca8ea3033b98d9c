package store

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type modelHistoryEntry struct {
	documentID, teamID string
	millis             int64
	title, metadata    *string
}

// A historyImportModel has the entries of one history by document ID.
type historyImportModel map[string]modelHistoryEntry

func (m historyImportModel) applyOperation(op PastOperation) {
	entry := m[op.DocumentID]
	if op.OperatedAt.UnixMilli() <= entry.millis {
		return
	}
	entry.documentID, entry.millis, entry.teamID = op.DocumentID, op.OperatedAt.UnixMilli(), cmp.Or(op.getTeamID(), entry.teamID)
	if op.Title.IsSet {
		entry.title = op.Title.Value
	}
	if op.Metadata.IsSet {
		entry.metadata = op.Metadata.Value
	}
	m[op.DocumentID] = entry
}

// trimEntries deletes the entries past limit, and returns the others, newest first.
func (m historyImportModel) trimEntries(limit int) []modelHistoryEntry {
	entries := slices.SortedFunc(maps.Values(m), func(a, b modelHistoryEntry) int { return cmp.Compare(b.millis, a.millis) })
	keptCount := min(limit, len(entries))
	for _, entry := range entries[keptCount:] {
		delete(m, entry.documentID)
	}
	return entries[:keptCount]
}

func TestHistoryImport_MatchesModel(t *testing.T) {
	const limit = 6
	documents := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f", "g", "h", "文档"})
	updates := rapid.SampledFrom([]OptionalUpdate{{}, {}, {IsSet: true}, newTextUpdate(`{"a":1}`), newTextUpdate(`{"b":2}`)})
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		_, err := f.Teams.Put(ctx, "acme", OptionalUpdate{})
		require.NoError(t, err)
		require.NoError(t, f.History.SetLimit(ctx, limit))
		rapid.Check(t, func(t *rapid.T) {
			userID := f.createUser(t).ID
			readEntries := func() (entries []HistoryEntry) {
				for query := (HistoryQuery{First: 2, WithMetadata: true}); ; query.Before = entries[len(entries)-1].Position {
					page, err := f.History.ReadPage(ctx, TrustedUser(userID), query)
					require.NoError(t, err)
					if entries = append(entries, page.Entries...); !page.HasMore {
						return entries
					}
				}
			}
			require.NoError(t, f.addMembers("acme", commitDirectly, userID))
			f.History.importBatchSize = rapid.SampledFrom([]int{1, 2, 3, historyImportBatchSize}).Draw(t, "batchSize")
			drawOperation := func() Operation {
				return Operation{
					DocumentID: documents.Draw(t, "document"), Operation: "edit", Title: updates.Draw(t, "title"), Metadata: updates.Draw(t, "metadata"),
					TeamID: rapid.SampledFrom([]*string{nil, new("acme")}).Draw(t, "team"),
				}
			}
			model := historyImportModel{}
			for step := range int64(rapid.IntRange(1, 6).Draw(t, "steps")) {
				f.advanceClock(time.Second)
				before := readEntries()
				if rapid.Bool().Draw(t, "isLive") {
					operation := drawOperation()
					entry, err := f.History.Record(ctx, TrustedUser(userID), operation)
					require.NoError(t, err)
					model.applyOperation(PastOperation{operation, entry.OperatedAt})
				} else {
					var operations []PastOperation
					for i := range int64(rapid.IntRange(1, 9).Draw(t, "count")) {
						// The step and the index make the times distinct.
						millis := f.now().UnixMilli() - 1000*rapid.Int64Range(0, 6).Draw(t, "age") - 10*step - i - 1
						operations = append(operations, PastOperation{drawOperation(), time.UnixMilli(millis)})
					}
					slices.SortFunc(operations, func(a, b PastOperation) int { return a.OperatedAt.Compare(b.OperatedAt) })
					for _, operation := range operations {
						model.applyOperation(operation)
					}
					for _, isRerun := range []bool{false, true} {
						result, err := f.History.Import(ctx, userID, operations)
						require.NoError(t, err)
						require.Empty(t, result.ErrsByIndex)
						require.False(t, isRerun && result.WrittenCount > 0, "a rerun wrote entries")
					}
				}
				var actual []modelHistoryEntry
				for _, entry := range readEntries() {
					actual = append(actual, modelHistoryEntry{entry.DocumentID, entry.TeamID, entry.OperatedAt.UnixMilli(), entry.Title, entry.Metadata})
					if i := slices.IndexFunc(before, func(e HistoryEntry) bool { return e.OperatedAt.Equal(entry.OperatedAt) }); i >= 0 {
						require.Equal(t, before[i], entry, "an unchanged entry keeps its position")
					}
				}
				require.Equal(t, model.trimEntries(limit), actual)
			}
		})
	})
}

func TestHistoryImport_UpdateOfOldestEntryKeepsTeamAndTitle(t *testing.T) {
	const limit = 2 * historyImportBatchSize
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, userID := t.Context(), f.createUser(t).ID
		_, err := f.Teams.Put(ctx, "acme", OptionalUpdate{})
		require.NoError(t, err)
		require.NoError(t, f.addMembers("acme", commitDirectly, userID))
		require.NoError(t, f.History.SetLimit(ctx, limit))
		// importRange imports first, and then the documents numbered from start to end, a millisecond apart.
		importRange := func(first Operation, start, end int) {
			operations := []PastOperation{{first, time.UnixMilli(int64(start))}}
			for i := start + 1; i < end; i++ {
				operations = append(operations, PastOperation{Operation{DocumentID: strconv.Itoa(i), Operation: "view"}, time.UnixMilli(int64(i))})
			}
			_, err := f.History.Import(ctx, userID, operations)
			require.NoError(t, err)
		}
		importRange(Operation{DocumentID: "d", Operation: "view", Title: newTextUpdate("Plan"), TeamID: new("acme")}, 1, 1+limit)
		importRange(Operation{DocumentID: "d", Operation: "edit"}, 1000, 1001+historyImportBatchSize)

		entries, err := f.History.ReadAll(ctx, userID, HistoryPage{HasMore: true}, false)
		require.NoError(t, err)
		require.Len(t, entries, limit)
		entry := entries[historyImportBatchSize]
		require.Equal(t, []any{"d", "edit", new("Plan"), "acme"}, []any{entry.DocumentID, entry.Operation, entry.Title, entry.TeamID})
	})
}

func TestHistoryImport_ScriptChecksMembership(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		result, err := f.History.Import(t.Context(), f.createUser(t).ID, []PastOperation{
			{Operation{DocumentID: "private", Operation: "view", TeamID: new("acme")}, f.now()},
			{Operation{DocumentID: "own", Operation: "view"}, f.now()},
		})
		require.NoError(t, err)
		require.Equal(t, 1, result.WrittenCount)
		require.ErrorIs(t, result.ErrsByIndex[0], ErrTeamNotFound)
	})
}

func TestPlanHistoryImport_FindsPositionsForManyImportsIntoOneInterval(t *testing.T) {
	start := time.UnixMilli(1_600_000_000_000)
	stored := []HistoryEntry{{DocumentID: "live", Position: 1_000_000, OperatedAt: start.AddDate(1, 0, 0)}}
	for day := range 365 {
		operations := make([]PastOperation, 20)
		for i := range operations {
			operations[i] = PastOperation{Operation{DocumentID: strconv.Itoa(day*20 + i)}, start.AddDate(0, 0, day)}
		}
		entries := planHistoryImport(stored, operations, MaxHistoryLimit, stored[0].Position)
		require.Len(t, entries, len(operations))
		previous := stored[0]
		for _, entry := range entries {
			require.Less(t, entry.position, previous.Position)
			previous = HistoryEntry{DocumentID: entry.DocumentID, Position: entry.position, OperatedAt: entry.OperatedAt}
		}
		require.Greater(t, previous.Position, stored[len(stored)-1].Position*float64(len(stored)-1))
		stored = []HistoryEntry{stored[0], {DocumentID: "imported", Position: entries[0].position, OperatedAt: entries[0].OperatedAt}}
	}
}
