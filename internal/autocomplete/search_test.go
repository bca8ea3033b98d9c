package autocomplete

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store"
)

// fixedCaller is a user without teams, whose session check returns sessionErr.
type fixedCaller struct{ sessionErr error }

func (fixedCaller) GetScanBudget(context.Context) *quota.ScanBudget { return new(quota.ScanBudget) }

func (fixedCaller) IsBackend(context.Context) bool { return false }

func (c fixedCaller) CheckSession(context.Context) error { return c.sessionErr }

func (c fixedCaller) ReadAccess(context.Context, string) (store.Access, error) {
	return store.Access{}, c.sessionErr
}

func TestSearch_HidesPrivateCollectionsFromUnauthorizedCallers(t *testing.T) {
	t.Parallel()
	redis := redistest.StartNode(t)
	_, err := startService(t, redis.URL(), nil).PutTerms(t.Context(), "staff", nil, []Term{{Text: new("salaries")}})
	require.NoError(t, err)
	// Without HSCAN, the load is retried until the test restores the permission.
	require.NoError(t, redis.Client().Do(t.Context(), "ACL", "SETUSER", "default", "-hscan").Err())
	s := newTestService(t, redis.URL(), nil)
	runInBackground(t, s)
	require.NoError(t, waitForClose(t.Context(), s.firstPollDone))

	errUnauthenticated := errors.New("unauthenticated")
	signedOut, signedIn := fixedCaller{errUnauthenticated}, fixedCaller{}
	assertHidden := func(phase string) {
		for _, name := range []string{"staff", "unknown"} {
			_, err := s.Complete(t.Context(), Request{Collection: name, Caller: signedOut}, index.Query{Prefix: "s", Limit: 1})
			assert.Equal(t, errUnauthenticated, err, "complete in %q, %s", name, phase)
			_, err = s.ListPopular(t.Context(), Request{Collection: name, Caller: signedOut}, 1)
			assert.Equal(t, errUnauthenticated, err, "popular in %q, %s", name, phase)
		}
		_, err := s.ListPopular(t.Context(), Request{Collection: "unknown", Caller: signedIn}, 1)
		assert.ErrorIs(t, err, store.ErrCollectionNotFound, phase)
	}

	assertHidden("while loading")
	_, err = s.ListPopular(t.Context(), Request{Collection: store.DefaultCollection, Caller: signedOut}, 1)
	assert.Equal(t, errLoading, err, "a public collection must not require authorization while loading")

	require.NoError(t, redis.Client().Do(t.Context(), "ACL", "SETUSER", "default", "+hscan").Err())
	require.True(t, s.WaitForInitialLoad(t.Context(), waitTimeout))
	assertHidden("once loaded")
	redis.Stop()
	assertHidden("while Redis is down")
}
