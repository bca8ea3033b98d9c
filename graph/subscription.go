package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/friends"
	"github.com/foyer/foyer/internal/realtime"
)

// Stream connects one subscription to its transport. The resolver calls Flush for each
// result, so the transport needs no goroutine blocked on the resolver's channel.
type Stream struct {
	Conn *realtime.Conn
	// Flush receives the one buffered result and sends it to the client.
	Flush func()
	// End ends the subscription with an error, and cancels the resolver's context.
	End func(reason error)
	// IsStarted is set by a resolver that has subscribed successfully.
	IsStarted bool
}

type streamKey struct{}

// WithStream returns a copy of ctx in which a subscription resolver sends its results to s.
func WithStream(ctx context.Context, s *Stream) context.Context {
	return context.WithValue(ctx, streamKey{}, s)
}

func getStream(ctx context.Context) *Stream { return ctx.Value(streamKey{}).(*Stream) }

// openStream returns the channel of the results that subscribe emits.
func openStream[T any](ctx context.Context, subscribe func(conn *realtime.Conn, emit func(T)) error) (<-chan T, error) {
	s := getStream(ctx)
	results := make(chan T, 1)
	err := subscribe(s.Conn, func(result T) {
		select {
		case results <- result:
			s.Flush()
		case <-ctx.Done():
		}
	})
	s.IsStarted = err == nil
	return results, err
}

func (subscriptionResolver) HistoryChanged(ctx context.Context) (<-chan *model.HistoryChange, error) {
	return openStream(ctx, func(conn *realtime.Conn, emit func(*model.HistoryChange)) error {
		return conn.SubscribeHistory(ctx, func(notification realtime.Notification) { emit(toHistoryChange(conn.UserID(), notification)) })
	})
}

func (subscriptionResolver) PresenceChanged(ctx context.Context, teamID *string) (<-chan *model.Profile, error) {
	return openStream(ctx, func(conn *realtime.Conn, emit func(*model.Profile)) error {
		handle := func(profile *friends.Profile) { emit(toProfile(profile)) }
		if teamID != nil {
			return conn.SubscribeTeamPresence(ctx, *teamID, handle, getStream(ctx).End)
		}
		return conn.SubscribePresence(ctx, handle)
	})
}

func toHistoryChange(accountID string, notification realtime.Notification) *model.HistoryChange {
	change := &model.HistoryChange{Kind: model.HistoryChangeKindCleared, DocumentID: nilIfZero(notification.Subject)}
	switch notification.Kind {
	case realtime.HistoryRecorded:
		change.Kind, change.Entry = model.HistoryChangeKindRecorded, new(toHistoryEntry(accountID, notification.HistoryEntry()))
	case realtime.HistoryUpdated:
		change.Kind, change.Entry = model.HistoryChangeKindUpdated, new(toHistoryEntry(accountID, notification.HistoryEntry()))
	case realtime.HistoryRemoved:
		change.Kind = model.HistoryChangeKindRemoved
	}
	return change
}
