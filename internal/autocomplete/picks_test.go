package autocomplete

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store"
)

const slowReadDuration = time.Second

// slowCaller is a user whose access is read only after slowReadDuration, whatever the context.
type slowCaller struct{ fixedCaller }

func (slowCaller) ReadAccess(context.Context, string) (store.Access, error) {
	time.Sleep(slowReadDuration)
	return store.Access{Picks: []store.Pick{{TermID: "redis"}}}, nil
}

func TestComplete_ProceedsWithoutSlowPicksInPublicCollection(t *testing.T) {
	t.Parallel()
	s := startService(t, redistest.StartNode(t).URL(), time.Now)
	putTerm(t, s, "redis", 1)
	synctest.Test(t, func(t *testing.T) {
		startedAt := time.Now()
		request := Request{Collection: testCollection, IsPersonalized: true, Caller: slowCaller{}}
		result, err := s.Complete(t.Context(), request, index.Query{Prefix: "r", Limit: 1})
		require.NoError(t, err)
		assert.Equal(t, optionalPicksTimeout, time.Since(startedAt))
		require.Len(t, result.Hits, 1)
		assert.False(t, result.IsRecent(&result.Hits[0]))

		result, err = s.ListRecentPicks(t.Context(), testCollection, 1, slowCaller{})
		require.NoError(t, err)
		assert.Len(t, result.Hits, 1, "recentPicks must wait for the picks")
	})
}
