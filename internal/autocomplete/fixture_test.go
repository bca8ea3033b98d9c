package autocomplete

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/lru"
	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/store"
)

const (
	testCollection = store.DefaultCollection
	waitTimeout    = time.Minute
)

func openStore(t *testing.T, url string, now func() time.Time) *store.Store {
	t.Helper()
	stores, err := store.Open(t.Context(), store.Config{URL: url, Timeout: 10 * time.Second, Now: now})
	require.NoError(t, err)
	t.Cleanup(func() { _ = stores.Close() })
	return stores
}

// newTestService returns a Service with its own Redis client, like that of a separate server.
func newTestService(t *testing.T, url string, now func() time.Time) *Service {
	t.Helper()
	stores := openStore(t, url, now)
	return NewService(Deps{
		Terms: stores.Terms, Teams: stores.Teams, RecentPicks: stores.RecentPicks, CleanupQueue: stores.NewJobQueue(store.PartitionQueue),
		PartitionMemory: lru.NewBudget(1 << 30), Log: slog.New(slog.DiscardHandler),
	})
}

// runInBackground runs s until the test ends or stop is called. stop waits for Run to return.
func runInBackground(t *testing.T, s *Service) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// startService returns a running Service that has completed its initial load.
func startService(t *testing.T, url string, now func() time.Time) *Service {
	t.Helper()
	s := newTestService(t, url, now)
	runInBackground(t, s)
	require.True(t, s.WaitForInitialLoad(t.Context(), waitTimeout))
	return s
}

func putTerm(t require.TestingT, s *Service, text string, weight float64) {
	_, err := s.PutTerms(context.Background(), testCollection, nil, []Term{{Text: &text, Weight: &weight}})
	require.NoError(t, err)
}

func newTestBatch(t require.TestingT, weightByText map[string]float64) *Batch {
	batch := NewBatch(len(weightByText))
	for text, weight := range weightByText {
		require.NoError(t, batch.Add(batch.Len(), Term{Text: &text, Weight: &weight}))
	}
	return batch
}

// getCompletions returns the text and weight of each completion of prefix, such as "redis 3".
func getCompletions(t require.TestingT, s *Service, prefix string) (completions []string) {
	result, err := s.Complete(context.Background(), Request{Collection: testCollection}, index.Query{Prefix: prefix, Limit: maxLimit})
	require.NoError(t, err)
	for _, hit := range result.Hits {
		completions = append(completions, fmt.Sprint(hit.Text, " ", hit.Weight))
	}
	return completions
}

func waitForCompletions(t *testing.T, s *Service, prefix string, expected ...string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Equal(t, expected, getCompletions(t, s, prefix))
	}, waitTimeout, 10*time.Millisecond)
}
