package autocomplete

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestRun_CompletesWriteThatArrivedBeforeStart(t *testing.T) {
	t.Parallel()
	s := newTestService(t, redistest.StartNode(t).URL(), nil)
	ctx, cancel := context.WithTimeout(t.Context(), waitTimeout)
	var writer sync.WaitGroup
	defer writer.Wait()
	defer cancel()
	writer.Go(func() {
		_, err := s.PutTerms(ctx, testCollection, nil, []Term{{Text: new("redis"), Weight: new(3.0)}})
		assert.NoError(t, err)
		assert.NotNil(t, s.getCollections()[testCollection].index.Load(), "PutTerms returned before the first load")
	})
	require.Eventually(t, func() bool {
		c := s.getCollections()[testCollection]
		if c == nil {
			return false
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.needsRebuild && c.rebuild == nil
	}, waitTimeout, time.Millisecond, "the write must leave its rebuild to Run")

	runInBackground(t, s)
	writer.Wait()
	assert.Equal(t, []string{"redis 3"}, getCompletions(t, s, "r"))
}

func TestRun_FlushesMissesAndRejectsTasksAfterStop(t *testing.T) {
	t.Parallel()
	s := newTestService(t, redistest.StartNode(t).URL(), nil)
	stop := runInBackground(t, s)
	require.True(t, s.WaitForInitialLoad(t.Context(), waitTimeout))
	putTerm(t, s, "redis", 1)
	require.Empty(t, getCompletions(t, s, "zzz"))
	stop()

	assert.Equal(t, missCounts{"zzz": 1}, getStoredMisses(t, s))
	_, isStarted := s.tasks.tryStart(func(context.Context) {})
	assert.False(t, isStarted)
}
