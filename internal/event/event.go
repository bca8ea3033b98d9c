// Package event publishes the persistent changes to accounts, memberships and keys. Every such change is made through
// Publisher.Commit, so that it has an entry in the feed, and its subscribers' jobs run, if and only if it commits.
package event

import (
	"cmp"
	"context"
	"crypto/rand"

	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/stats"
	"github.com/foyer/foyer/store"
)

// Event is one change.
type Event struct {
	Type       Type
	UserID     string // "" for a change to an API key, a webhook, a signing key or all sessions
	ResourceID string // the ID of that key or webhook
	TeamID     string // of a change to a membership
	// User is the account as it was read before the change. It may be nil for ProfileUpdated,
	// Disabled, Enabled and changes to a membership, whose writes need no read.
	User *store.User
	// UpdatedUser is the account after a change that can affect any of its fields, such as AccountUpdated.
	UpdatedUser *store.User
}

// New returns an event of eventType about user.
func New(eventType Type, user *store.User) Event {
	return Event{Type: eventType, UserID: user.ID, User: user}
}

// Subscription turns events into the jobs of a queue.
type Subscription struct {
	Queue *store.JobQueue
	// NewPayload returns the payload of the job for an event, or nil to ignore the event.
	NewPayload func(context.Context, Event) any
}

// Publisher commits changes together with their events.
type Publisher struct {
	feed          *store.Events
	audit         *audit.Logger
	subscriptions []Subscription
	stats         *stats.Recorder // may be nil
}

// NewPublisher returns a Publisher that appends events to feed, and logs security events to auditLog.
func NewPublisher(feed *store.Events, auditLog *audit.Logger, subscriptions ...Subscription) *Publisher {
	return &Publisher{feed: feed, audit: auditLog, subscriptions: subscriptions}
}

// CountSignUps makes p count the accounts that are created other than by an import. Call it before the first Commit.
func (p *Publisher) CountSignUps(recorder *stats.Recorder) { p.stats = recorder }

// Commit prepares e and its subscribers' jobs, and then calls write, which must pass markers to the
// store method that makes the change. If that sets them, e is in the feed when Commit returns or, after
// a failure of Redis or of this process, within seconds. Commit returns the error of write.
func (p *Publisher) Commit(ctx context.Context, e Event, write func(markers []store.CommitMarker) error) (err error) {
	var markers []store.CommitMarker
	for _, subscription := range p.subscriptions {
		payload := subscription.NewPayload(ctx, e)
		if payload == nil {
			continue
		}
		job, enqueueErr := subscription.Queue.EnqueueUncommitted(ctx, payload, e.UserID)
		if enqueueErr != nil {
			return enqueueErr
		}
		markers = append(markers, job.CommitMarker)
		defer func() {
			// After any other error the outcome may be unknown, so the worker decides by the marker.
			if store.IsRejected(err) {
				_ = subscription.Queue.Ack(ctx, job)
			}
			subscription.Queue.Wake()
		}()
	}
	if feedType, ok := feedTypes[e.Type]; ok {
		pending, prepareErr := p.feed.Prepare(ctx, store.Event{
			ID: "evt_" + rand.Text(), Type: feedType, AccountID: e.UserID, TeamID: e.TeamID, ResourceID: e.ResourceID,
			// Without a key, a caller can change only their own account.
			Actor: cmp.Or(string(GetActor(ctx)), "user:"+e.UserID),
		})
		if prepareErr != nil {
			return prepareErr
		}
		markers = append(markers, pending.Marker)
		defer func() { p.feed.Settle(ctx, pending, err) }()
	}
	if err = write(markers); err == nil && e.Type.isSignUp() {
		p.stats.Increment(stats.SignUps)
	}
	if !e.Type.isSecurityEvent() {
		return err
	}
	var attrs []any
	if e.ResourceID != "" {
		attrs = append(attrs, "resource", e.ResourceID)
	}
	if actor := GetActor(ctx); actor != "" {
		attrs = append(attrs, "actor", actor)
	}
	return p.audit.LogWrite(ctx, string(e.Type), e.UserID, err, attrs...)
}
