// Package apikey creates, revokes and verifies the scoped keys of backends.
package apikey

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

const (
	maxNameLength = 128
	maxYear       = 9999 // of RFC 3339
)

// Key is the record of an API key.
type Key = store.APIKey

// Deps are the dependencies of a Service.
type Deps struct {
	Keys   *store.APIKeys
	Events *event.Publisher
}

// Service implements the operations on API keys.
type Service struct {
	deps  Deps
	cache cache
}

// NewService returns a Service that uses deps. A server must also call Run.
func NewService(deps Deps) *Service { return &Service{deps: deps} }

// Create returns a new key and its secret, which is not stored. If expiresAt is nil, it does not expire.
func (s *Service) Create(ctx context.Context, name string, scopes []string, expiresAt *time.Time) (_ *Key, secret string, err error) {
	if err := cmp.Or(validate.Required("name", name), validate.SingleLine("name", name, maxNameLength), validateScopes(scopes)); err != nil {
		return nil, "", err
	}
	id, secret := newSecret()
	key := &Key{ID: id, Name: name, Scopes: slices.Compact(slices.Sorted(slices.Values(scopes))), Digest: hashSecret(secret)}
	if expiresAt != nil {
		if key.ExpiresAt = expiresAt.UTC(); !expiresAt.After(s.deps.Keys.Now()) || key.ExpiresAt.Year() > maxYear {
			return nil, "", apierror.InvalidField("expiresAt", "must be in the future, up to the year %d", maxYear)
		}
	}
	err = s.commit(ctx, event.APIKeyCreated, id, func(markers []store.CommitMarker) error { return s.deps.Keys.Create(ctx, key, markers...) })
	if err != nil {
		return nil, "", err
	}
	return key, secret, nil
}

func validateScopes(scopes []string) error {
	isUnknown := func(scope string) bool { return !slices.Contains(auth.Scopes, auth.Scope(scope)) }
	if len(scopes) == 0 || slices.ContainsFunc(scopes, isUnknown) {
		return apierror.InvalidField("scopes", "must contain one or more of %v", auth.Scopes)
	}
	return nil
}

// Revoke deletes the key with id. Other servers stop accepting it within maxCacheAge.
func (s *Service) Revoke(ctx context.Context, id string) error {
	if len(id) != idLength {
		return store.ErrAPIKeyNotFound
	}
	return s.commit(ctx, event.APIKeyRevoked, id, func(markers []store.CommitMarker) error { return s.deps.Keys.Delete(ctx, id, markers...) })
}

func (s *Service) commit(ctx context.Context, eventType event.Type, id string, write func([]store.CommitMarker) error) error {
	if err := s.deps.Events.Commit(ctx, event.Event{Type: eventType, ResourceID: id}, write); err != nil {
		return err
	}
	s.reload(ctx)
	return nil
}

// List returns all keys, including expired ones, oldest first.
func (s *Service) List(ctx context.Context) ([]*Key, error) {
	keys, err := s.deps.Keys.ListWithLastUse(ctx)
	return slices.SortedFunc(maps.Values(keys), func(a, b *Key) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), strings.Compare(a.ID, b.ID))
	}), err
}
