package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestHistory_MatchesModel(t *testing.T) {
	documents := rapid.SampledFrom([]string{"1", "01", "a:b", "{x}", "文档", "=", "?", "a\x00b"})
	updates := rapid.Custom(func(t *rapid.T) OptionalUpdate {
		value := rapid.Ptr(rapid.SampledFrom([]string{"", "?", "=", "标题", `{"n":9007199254740993}`}), true).Draw(t, "value")
		return rapid.SampledFrom([]OptionalUpdate{{}, {IsSet: true, Value: value}}).Draw(t, "change")
	})
	const limit = 5

	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		require.NoError(t, f.History.SetLimit(ctx, limit))
		rapid.Check(t, func(t *rapid.T) {
			ref := TrustedUser(f.createUser(t).ID)
			var model []HistoryEntry
			removeFromModel := func(document string) (old HistoryEntry) {
				if i := slices.IndexFunc(model, func(e HistoryEntry) bool { return e.DocumentID == document }); i >= 0 {
					old = model[i]
					model = slices.Delete(model, i, i+1)
				}
				return old
			}
			record := func(t *rapid.T) {
				f.advanceClock(time.Duration(rapid.IntRange(-2, 2).Draw(t, "clock")) * time.Millisecond)
				operation := Operation{
					DocumentID: documents.Draw(t, "document"), Operation: rapid.SampledFrom([]string{"view", "edit"}).Draw(t, "operation"),
					Title: updates.Draw(t, "title"), Metadata: updates.Draw(t, "metadata"),
				}
				actual, err := f.History.Record(ctx, ref, operation)
				require.NoError(t, err)

				expected := removeFromModel(operation.DocumentID)
				expected.Position, expected.DocumentID, expected.Operation, expected.OperatedAt = actual.Position, operation.DocumentID, operation.Operation, f.now()
				if operation.Title.IsSet {
					expected.Title = operation.Title.Value
				}
				if operation.Metadata.IsSet {
					expected.Metadata = operation.Metadata.Value
				}
				require.Equal(t, expected, actual)
				model = slices.Insert(model, 0, expected)[:min(len(model)+1, limit)]
			}
			t.Repeat(map[string]func(*rapid.T){
				"record":       record,
				"record again": record,
				"remove": func(t *rapid.T) {
					if rapid.IntRange(0, 5).Draw(t, "all") == 5 {
						model = nil
						require.NoError(t, f.History.Clear(ctx, ref))
						return
					}
					document := documents.Draw(t, "document")
					removeFromModel(document)
					require.NoError(t, f.History.Remove(ctx, ref, document))
				},
				"read": func(t *rapid.T) {
					query, expected := HistoryQuery{First: rapid.IntRange(1, limit+1).Draw(t, "first"), WithMetadata: true}, slices.Clone(model)
					var actual []HistoryEntry
					for {
						page, err := f.History.ReadPage(ctx, ref, query)
						require.NoError(t, err)
						require.Equal(t, len(expected), page.Total)
						actual = append(actual, page.Entries...)
						require.Equal(t, len(actual) < len(expected), page.HasMore)
						if !page.HasMore {
							break
						}
						query.Before = actual[len(actual)-1].Position
					}
					require.Equal(t, append([]HistoryEntry(nil), expected...), actual)
				},
			})
			f.requireNoOrphanedEntries(t, ref.GetUserID())
		})
	})
}

func (f fixture) requireNoOrphanedEntries(t require.TestingT, userID string) {
	ctx := context.Background()
	order, err := f.db.Direct().ZRange(ctx, historyOrderKey(userID), 0, -1).Result()
	require.NoError(t, err)
	fields, err := f.db.Direct().HKeys(ctx, historyEntriesKey(userID)).Result()
	require.NoError(t, err)
	require.Subset(t, fields, order)
	for _, field := range fields {
		require.True(t, slices.Contains(order, field) || slices.Contains(order, field[len(separator):]), "%q is missing from the order key", field)
	}
}

func TestRecord_ConcurrentWritesRespectLimit(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ref := f.createSession(t, f.createUser(t))
		var writers sync.WaitGroup
		for i := range 500 {
			writers.Go(func() {
				_, err := f.History.Record(t.Context(), ref, Operation{
					DocumentID: strconv.Itoa(i % 300), Operation: "view", Metadata: OptionalUpdate{IsSet: true, Value: new("{}")},
				})
				assert.NoError(t, err)
			})
		}
		writers.Wait()
		assert.EqualValues(t, 100, f.db.Direct().ZCard(t.Context(), historyOrderKey(ref.UserID)).Val())
		f.requireNoOrphanedEntries(t, ref.GetUserID())
	})
}

func TestReadPage_ReadsMaxHistoryLimit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, redistest.StartNode(t).URL())
	require.NoError(t, f.History.SetLimit(t.Context(), MaxHistoryLimit))
	ref := f.createSession(t, f.createUser(t))
	var writers sync.WaitGroup
	for writer := range 20 {
		writers.Go(func() {
			for i := writer; i < MaxHistoryLimit; i += 20 {
				id := strconv.Itoa(i)
				_, err := f.History.Record(t.Context(), ref, Operation{DocumentID: id, Operation: "view", Title: OptionalUpdate{IsSet: true, Value: &id}})
				assert.NoError(t, err)
			}
		})
	}
	writers.Wait()

	page, err := f.History.ReadPage(t.Context(), ref, HistoryQuery{First: MaxHistoryLimit})
	require.NoError(t, err)
	assert.Len(t, slices.DeleteFunc(page.Entries, func(e HistoryEntry) bool { return *e.Title != e.DocumentID }), MaxHistoryLimit)
}

func FuzzStoredRecords(f *testing.F) {
	f.Add("a\xffb", "2\xff1700000000000\xffview\xff=t\xff1", "={}")
	f.Add("\xff", "", "\xff\xff\xff")
	f.Add("a", string(encodeSession(Session{CreatedAt: time.Unix(1, 0), LastSeenAt: time.Unix(1, 0), Addr: testAddr, Device: "Firefox"})), "")
	f.Fuzz(func(t *testing.T, documents, record, metadata string) {
		entry := decodeHistoryEntry(documents, record, metadata)
		require.Contains(t, record, entry.Operation)

		if session, ok := (effectivePolicy{testPolicy, newSessionCutoff(nil)}).decodeSession("id", record); ok {
			require.True(t, strings.HasSuffix(record, session.Device))
		}
	})
}
