package team

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/platform/lru"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store"
)

func TestFindMembers_CompletesLoadAfterCancellation(t *testing.T) {
	stores, err := store.Open(t.Context(), store.Config{URL: redistest.StartNode(t).URL(), Timeout: 10 * time.Second})
	require.NoError(t, err)
	defer stores.Close()
	ann, err := account.NewUser("ann", "ann@example.com", nil)
	require.NoError(t, err)
	require.NoError(t, stores.Users.Create(t.Context(), ann))
	commit := func(_ context.Context, _ store.MembershipChange, write func([]store.CommitMarker) error) error {
		return write(nil)
	}
	require.NoError(t, stores.Teams.PutMembers(t.Context(), "acme", []MemberUpdate{{UserID: ann.ID}}, commit))
	acme, err := stores.Teams.Get(t.Context(), "acme")
	require.NoError(t, err)

	service := NewService(Deps{Teams: stores.Teams, Memory: lru.NewBudget(1 << 20)})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var matches []store.ListMember
	for range 64 { // Each call has an even chance to take the lock before it observes ctx.
		if matches, err = service.findMembers(ctx, acme.TeamRef, "an", new(quota.ScanBudget)); err == nil {
			break
		}
	}
	assert.Equal(t, []string{ann.ID}, store.ExtractIDs(matches))
}
