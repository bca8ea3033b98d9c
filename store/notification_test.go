package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNotifications_ReportEachKindOfChange(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user, peer := t.Context(), buildUser("ann", "ann@example.com"), buildUser("bob", "bob@example.com")
		user.ID, peer.ID = "a", "b" // The user has the primary record.
		require.NoError(t, f.Users.Create(ctx, user))
		require.NoError(t, f.Users.Create(ctx, peer))
		session, notifications := f.createSession(t, user), make(chan Notification, 10)
		require.NoError(t, f.Notifications.Subscribe(ctx, user.ID, func(n Notification) { notifications <- n }, func() {}))

		for _, text := range []*string{nil, new("text")} {
			update := OptionalUpdate{IsSet: true, Value: text}
			expected := mustSucceed(f.History.Record(ctx, session, Operation{DocumentID: "doc", Operation: "view", Title: update, Metadata: update}))(t)
			assert.Equal(t, expected, (<-notifications).HistoryEntry())
			assert.Equal(t, []*string{text, nil}, mustSucceed(f.History.GetMetadata(ctx, user.ID, []string{"doc", "missing"}))(t))
		}
		require.NoError(t, f.History.Remove(ctx, session, "doc"))
		require.NoError(t, f.History.Clear(ctx, session))
		require.NoError(t, f.Relationships.Update(ctx, user.ID, peer.ID, newConstantTransition(friendship)))
		require.NoError(t, f.Relationships.Update(ctx, user.ID, peer.ID, newConstantTransition(noRelationship)))
		require.NoError(t, getError(f.Sessions.Revoke(ctx, session, session.SessionID)))
		for _, expected := range []Notification{
			{Kind: HistoryRemoved, Subject: "doc"}, {Kind: HistoryCleared}, {Kind: FriendAddPending, Subject: "b"},
			{Kind: FriendRemoved, Subject: "bob b"}, {Kind: SessionEnded, Subject: string(session.SessionID)},
		} {
			assert.Equal(t, expected, <-notifications)
		}
	})
}
