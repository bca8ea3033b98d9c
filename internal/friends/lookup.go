package friends

import (
	"context"
	"slices"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

const maxIDsPerLookup = 100

// Lookup selects users by id or by exact username.
type Lookup struct {
	ids         []string
	usernameKey string
}

// NewIDLookup returns a Lookup of the users with ids.
func NewIDLookup(ids []string) (Lookup, error) {
	if err := validate.Count("ids", len(ids), maxIDsPerLookup); err != nil {
		return Lookup{}, err
	}
	return Lookup{ids: ids}, nil
}

// NewUsernameLookup returns a case-insensitive Lookup of one username.
func NewUsernameLookup(username string) Lookup {
	return Lookup{ids: []string{""}, usernameKey: account.CanonicalizeUsername(username)}
}

// FindProfiles executes lookups as one batch. The result has one slice per lookup, with nil for each unknown user.
func (s *Service) FindProfiles(ctx context.Context, viewer store.SessionRef, lookups []Lookup) ([][]*Profile, error) {
	if err := s.deps.Sessions.Check(ctx, viewer); err != nil {
		return nil, err
	}
	var usernameKeys []string
	for _, lookup := range lookups {
		if lookup.usernameKey != "" {
			usernameKeys = append(usernameKeys, lookup.usernameKey)
		}
	}
	ownerIDs, err := s.deps.Relationships.GetUserIDsByUsername(ctx, usernameKeys)
	if err != nil {
		return nil, err
	}
	ids := make([][]string, len(lookups))
	for i, lookup := range lookups {
		if ids[i] = lookup.ids; lookup.usernameKey != "" {
			ids[i], ownerIDs = ownerIDs[:1], ownerIDs[1:]
		}
	}
	cache := profileCache{}
	if err := cache.loadMissing(ctx, s.deps.Relationships, viewer.UserID, slices.Concat(ids...)); err != nil {
		return nil, err
	}

	// An entry of the username index can be stale, so a profile must also have the requested username.
	results := make([][]*Profile, len(lookups))
	for i, lookup := range lookups {
		results[i] = make([]*Profile, len(ids[i]))
		for n, id := range ids[i] {
			if p := cache[id]; p != nil && (lookup.usernameKey == "" || lookup.usernameKey == p.UsernameKey) {
				results[i][n] = p
			}
		}
	}
	return results, nil
}

// profileCache maps user ids to profiles, with nil for an unknown id.
type profileCache map[string]*Profile

// loadMissing reads each distinct id that is not in the cache. It modifies ids.
func (c profileCache) loadMissing(ctx context.Context, relationships *store.Relationships, viewerID string, ids []string) error {
	slices.Sort(ids)
	ids = slices.DeleteFunc(slices.Compact(ids), func(id string) bool {
		_, isCached := c[id]
		return isCached || !store.IsValidUserID(id)
	})
	profiles, err := relationships.GetProfiles(ctx, viewerID, ids)
	for i, profile := range profiles {
		c[ids[i]] = profile
	}
	return err
}
