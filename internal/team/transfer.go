package team

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// ValidateMemberships returns an error for field unless one account can have memberships.
func ValidateMemberships(field string, memberships []account.Membership) error {
	for i, m := range memberships {
		err := cmp.Or(validate.TeamID("teamId", m.TeamID), validateLine("teamName", m.TeamName, maxNameLength), validateLine("role", m.Role, maxRoleLength))
		if err != nil {
			return apierror.InItem(err, field, i)
		}
	}
	return validate.Count(field, len(memberships), store.MaxTeamsPerUser)
}

// CountMembers returns the number of members of a team, which may not exist, and whether userID is one.
func (s *Service) CountMembers(ctx context.Context, teamID, userID string) (count int, isMember bool, err error) {
	return s.deps.Teams.CountMembers(ctx, teamID, userID)
}

// ImportMembership adds a user to teamID, which it creates if necessary, by the items of memberships
// that have this ID. It names only a team that has no name.
func (s *Service) ImportMembership(ctx context.Context, userID, teamID string, memberships []account.Membership) error {
	var name *string
	var updates []MemberUpdate
	for _, m := range memberships {
		if m.TeamID == teamID {
			name, updates = cmp.Or(name, m.TeamName), append(updates, MemberUpdate{UserID: userID, Role: OptionalUpdate{IsSet: true, Value: m.Role}})
		}
	}
	team, err := s.Put(ctx, teamID, OptionalUpdate{})
	if err == nil && team.Name == nil && name != nil {
		_, err = s.Put(ctx, teamID, OptionalUpdate{IsSet: true, Value: name})
	}
	if err != nil {
		return err
	}
	return s.PutMembers(ctx, teamID, updates)
}

// ExportMemberships returns the memberships of those of users that have any, by user ID and sorted by team ID.
func (s *Service) ExportMemberships(ctx context.Context, users []*store.User) (map[string][]account.Membership, error) {
	const maxConcurrentUsers = 64
	var mu sync.Mutex
	membershipsByUser := map[string][]account.Membership{}
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(maxConcurrentUsers)
	for _, user := range users {
		readers.Go(func() error {
			access, err := s.ReadAccess(ctx, store.TrustedUser(user.ID), "")
			if err != nil && !errors.Is(err, store.ErrUserNotFound) { // The user may have been deleted since the scan.
				return err
			}
			teams, err := s.List(ctx, access)
			mu.Lock()
			defer mu.Unlock()
			for _, team := range teams {
				membershipsByUser[user.ID] = append(membershipsByUser[user.ID], account.Membership{TeamID: team.ID, TeamName: team.Name, Role: team.Role})
			}
			return err
		})
	}
	err := readers.Wait()
	return membershipsByUser, err
}
