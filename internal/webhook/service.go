// Package webhook delivers the event feed to HTTP endpoints, as Standard Webhooks 1.0.0 specifies.
//
// Each webhook has a cursor in the feed and a job queue of its own, so a stalled endpoint delays no
// other. Any server may advance the cursor, which enqueues the events that it passes, and may deliver them.
package webhook

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

const (
	secretPrefix = "whsec_"
	secretBytes  = 32
	idLength     = 16
)

// Webhook is an endpoint, with the state of its deliveries.
type Webhook = store.Webhook

// Deps are the dependencies of a Service.
type Deps struct {
	Webhooks *store.Webhooks
	Feed     *store.Events
	Events   *event.Publisher
	Secrets  *store.Secrets
	Keyring  secret.Keyring
	Log      *slog.Logger
}

// Service implements the operations on webhooks. Run delivers their events.
type Service struct {
	deps Deps
	// The numbers of delivery attempts by this server.
	SuccessCount, FailureCount atomic.Int64
}

// NewService returns a Service that uses deps.
func NewService(deps Deps) *Service { return &Service{deps: deps} }

// Create adds a webhook for the future events of eventTypes, or of all types if that is nil, and returns it with its secret.
func (s *Service) Create(ctx context.Context, url string, eventTypes []string) (_ *Webhook, secretText string, err error) {
	if err := cmp.Or(validateURL(url), validateEventTypes(eventTypes)); err != nil {
		return nil, "", err
	}
	webhook := Webhook{ID: strings.ToLower(rand.Text()[:idLength]), URL: url, EventTypes: slices.Compact(slices.Sorted(slices.Values(eventTypes)))}
	key := make([]byte, secretBytes)
	rand.Read(key)
	sealedKey, err := s.deps.Keyring.Seal(getSecretID(webhook), key)
	if err != nil {
		return nil, "", err
	}
	err = s.deps.Events.Commit(ctx, event.Event{Type: event.WebhookCreated, ResourceID: webhook.ID}, func(markers []store.CommitMarker) error {
		return s.deps.Webhooks.Create(ctx, webhook, sealedKey, markers...)
	})
	if err != nil {
		return nil, "", err
	}
	return &webhook, secretPrefix + base64.StdEncoding.EncodeToString(key), nil
}

func getSecretID(webhook Webhook) store.SecretID {
	return store.SecretID{Purpose: store.WebhookSecret, Owner: webhook.ID}
}

// readSigningKey returns the decoded secret of webhook.
func (s *Service) readSigningKey(ctx context.Context, webhook Webhook) ([]byte, error) {
	sealedKey, err := s.deps.Secrets.Get(ctx, getSecretID(webhook))
	if err != nil {
		return nil, err
	}
	return s.deps.Keyring.Open(getSecretID(webhook), sealedKey)
}

func validateEventTypes(eventTypes []string) error {
	isUnknown := func(eventType string) bool { return !slices.Contains(event.FeedTypes, eventType) }
	if eventTypes != nil && len(eventTypes) == 0 || slices.ContainsFunc(eventTypes, isUnknown) {
		return apierror.InvalidField("eventTypes", "must be null, or contain one or more of %v", event.FeedTypes)
	}
	return nil
}

// Delete deletes the webhook with id, and discards its pending deliveries.
func (s *Service) Delete(ctx context.Context, id string) error {
	if len(id) != idLength {
		return store.ErrWebhookNotFound
	}
	return s.deps.Events.Commit(ctx, event.Event{Type: event.WebhookDeleted, ResourceID: id}, func(markers []store.CommitMarker) error {
		return s.deps.Webhooks.Delete(ctx, id, markers...)
	})
}

// List returns all webhooks, oldest first.
func (s *Service) List(ctx context.Context) ([]Webhook, error) { return s.deps.Webhooks.List(ctx) }
