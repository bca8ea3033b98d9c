package store

import (
	"context"
	"log/slog"
	"strings"

	"github.com/foyer/foyer/store/rdb"
)

// NotificationKind is the first byte of a message on a user's channel.
type NotificationKind byte

// The values of NotificationKind, with the rest of their messages.
const (
	HistoryRecorded  NotificationKind = 'r' // the document ID, its record and its metadata
	HistoryUpdated   NotificationKind = 'u' // as for HistoryRecorded
	HistoryRemoved   NotificationKind = 'x' // document IDs, joined by separator; each is delivered as one Notification
	HistoryCleared   NotificationKind = 'c'
	SessionEnded     NotificationKind = 's' // the session ID
	FriendAddPending NotificationKind = '+' // the peer's ID; the change may still be aborted
	FriendRemoved    NotificationKind = '-' // the peer's ListMember
	PeerBlockChanged NotificationKind = 'b' // the ID of a peer who has blocked or unblocked the user
	TeamLeft         NotificationKind = 't' // the team ID
)

// Notification reports a change to a user's data, made by any server.
type Notification struct {
	Kind NotificationKind
	// Subject identifies the document, session, peer or team, if the kind has one.
	Subject string

	recordAndMetadata string // with HistoryRecorded and HistoryUpdated
}

func decodeNotification(payload string) Notification {
	notification := Notification{Kind: NotificationKind(payload[0]), Subject: payload[1:]}
	if notification.Kind == HistoryRecorded || notification.Kind == HistoryUpdated {
		notification.Subject, notification.recordAndMetadata, _ = strings.Cut(notification.Subject, separator)
	}
	return notification
}

// HistoryEntry returns the entry of a HistoryRecorded or HistoryUpdated notification.
func (n Notification) HistoryEntry() HistoryEntry {
	record, metadata, _ := strings.CutLast(n.recordAndMetadata, separator)
	return decodeHistoryEntry(n.Subject, record, metadata)
}

// Size returns the approximate size of n in bytes.
func (n Notification) Size() int { return len(n.Subject) + len(n.recordAndMetadata) }

// Notifications delivers per-user pub/sub messages.
type Notifications struct{ db *rdb.Client }

// Subscribe passes a user's notifications to onNotification, in order, from its return until ctx is
// done. If any may have been lost, it calls onDisconnect and ends the subscription. Neither
// callback may block or call the store.
func (n *Notifications) Subscribe(ctx context.Context, userID string, onNotification func(Notification), onDisconnect func()) error {
	return n.db.Subscribe(ctx, notificationChannel(n.db.Database(), userID), func(payload string) {
		notification := decodeNotification(payload)
		if notification.Kind == HistoryRemoved {
			for documentID := range strings.SplitSeq(notification.Subject, separator) {
				onNotification(Notification{Kind: HistoryRemoved, Subject: documentID})
			}
			return
		}
		onNotification(notification)
	}, onDisconnect)
}

// publishSessionsEnded ignores failures, because subscribers also check their sessions periodically.
func (n *Notifications) publishSessionsEnded(ctx context.Context, sessions []SessionRef) {
	pipe := n.db.Pipeline()
	for _, ref := range sessions {
		pipe.SPublish(ctx, notificationChannel(n.db.Database(), ref.UserID), string(SessionEnded)+string(ref.SessionID))
	}
	_, _ = pipe.Exec(ctx)
}

// checkShardedPubSub logs an error if Redis does not allow subscriptions. All other features work without them.
func checkShardedPubSub(ctx context.Context, db *rdb.Client, log *slog.Logger) error {
	subscription := db.Direct().SSubscribe(ctx, presenceChannel(db.Database(), 0))
	defer subscription.Close()
	_, err := subscription.ReceiveTimeout(ctx, db.Timeout())
	if rdb.IsUnsupported(err) {
		log.ErrorContext(ctx, "GraphQL subscriptions will fail: allow SSUBSCRIBE and SPUBLISH in Redis, on the channels &foyer:*", "error", err)
		return nil
	}
	return rdb.IgnoreOOM(err)
}
