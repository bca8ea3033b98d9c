// Package friends implements the relationships between users (friend requests, friendships
// and blocks), the lists of related users, and profile lookups.
package friends

import (
	"context"

	"github.com/foyer/foyer/internal/platform/lru"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// Types of the store that are part of this package's API.
type (
	// Profile is a user as seen by another user.
	Profile = store.Profile
	// Relationship is the state of one user toward another.
	Relationship = store.Relationship
	// ListMember is the sort key of a user in a list.
	ListMember = store.ListMember
)

// The values of Relationship.
const (
	None            = store.None
	Self            = store.Self
	Friend          = store.Friend
	RequestSent     = store.RequestSent
	RequestReceived = store.RequestReceived
	Blocked         = store.Blocked
)

// Deps are the dependencies of a Service.
type Deps struct {
	Relationships *store.Relationships
	Presence      *store.Presence
	Sessions      *store.Sessions
	Limiter       *ratelimit.Limiter
	// Memory bounds the names of long lists that filters reuse.
	Memory *lru.Budget
}

// Service implements relationships between users and profile lookups.
type Service struct {
	deps  Deps
	names *lru.Cache[string, *cachedNames] // by the ID of the list's owner
}

// NewService returns a Service that uses deps.
func NewService(deps Deps) *Service {
	return &Service{deps: deps, names: lru.NewCache[string, *cachedNames](deps.Memory)}
}

// CountOnline returns the number of users who are visibly online, on all servers.
func (s *Service) CountOnline(ctx context.Context) (int, error) {
	return s.deps.Presence.CountOnline(ctx)
}

// IsOnline reports whether a user is visibly online.
func (s *Service) IsOnline(ctx context.Context, userID string) (bool, error) {
	return s.deps.Presence.IsOnline(ctx, userID)
}
