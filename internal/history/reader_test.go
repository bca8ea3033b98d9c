package history

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/platform/lru"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store"
)

func TestReadPage_MatchesLinearScanForAnyQuerySequence(t *testing.T) {
	const entryCount = 5*validate.MaxPageSize + 30 // long enough to be retained
	stores, err := store.Open(t.Context(), store.Config{URL: redistest.StartNode(t).URL(), Timeout: time.Minute})
	require.NoError(t, err)
	defer stores.Close()
	require.NoError(t, stores.History.SetLimit(t.Context(), entryCount))
	user := &store.User{ID: "ann", Username: "ann", UsernameKey: "ann", Email: "ann@example.com", EmailKey: "ann@example.com"}
	require.NoError(t, stores.Users.Create(t.Context(), user))
	service, userRef := NewService(Deps{Histories: stores.History, Memory: lru.NewBudget(1 << 20)}), store.TrustedUser(user.ID)

	var newestFirst []Entry
	for n := range entryCount {
		entry, err := service.Record(t.Context(), userRef, Operation{
			DocumentID: fmt.Sprint(n),
			Operation:  []string{"view", "edit"}[n%2],
			Title:      OptionalUpdate{IsSet: true, Value: []*string{new("plan"), new("report"), nil}[n%3]},
			Metadata:   OptionalUpdate{IsSet: n%5 != 0, Value: new(fmt.Sprintf(`{"n":%d}`, n))},
		})
		require.NoError(t, err)
		newestFirst = slices.Insert(newestFirst, 0, entry)
	}

	rapid.Check(t, func(rt *rapid.T) {
		reader := service.NewReader(userRef, new(quota.ScanBudget))
		for range rapid.IntRange(1, 5).Draw(rt, "queryCount") {
			q := Query{
				HistoryQuery: store.HistoryQuery{
					First:        rapid.SampledFrom([]int{1, 20, validate.MaxPageSize}).Draw(rt, "first"),
					Before:       rapid.SampledFrom([]float64{0, 0, 1, 21, 150, entryCount + 1}).Draw(rt, "before"),
					WithMetadata: true,
				},
				Operation: rapid.SampledFrom([]*string{nil, nil, new("edit"), new("")}).Draw(rt, "operation"),
				Matching:  rapid.SampledFrom([]string{"", "", "pl", "rep", "x"}).Draw(rt, "matching"),
			}
			matches := slices.DeleteFunc(slices.Clone(newestFirst), func(e Entry) bool {
				return q.Operation != nil && e.Operation != *q.Operation ||
					q.Matching != "" && (e.Title == nil || !strings.HasPrefix(*e.Title, q.Matching))
			})
			expected := Page{Total: len(matches)}
			matches = slices.DeleteFunc(matches, func(e Entry) bool { return q.Before != 0 && e.Position >= q.Before })
			expected.HasMore = len(matches) > q.First
			expected.Entries = append(expected.Entries, matches[:min(len(matches), q.First)]...)

			readerPage, err := reader.ReadPage(t.Context(), q)
			require.NoError(rt, err)
			require.Equal(rt, expected, readerPage)
			servicePage, err := service.ReadPage(t.Context(), userRef, q)
			require.NoError(rt, err)
			require.Equal(rt, expected, servicePage)
		}
	})
}
