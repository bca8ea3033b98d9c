package account

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// A membership is in User.PendingTeamIDs from the account's creation until it has been added.
// So a rerun completes an interrupted import, and does not undo a later removal.

// ImportTeams is the part of team.Service that an import uses.
type ImportTeams interface {
	// CountMembers returns the number of members of a team, which may not exist, and whether userID is one.
	CountMembers(ctx context.Context, teamID, userID string) (count int, isMember bool, err error)
	// ImportMembership idempotently adds a user to teamID, by the items of memberships that have this ID.
	ImportMembership(ctx context.Context, userID, teamID string, memberships []Membership) error
}

func listTeamIDs(memberships []Membership) (teamIDs []string) {
	for _, m := range memberships {
		if !slices.Contains(teamIDs, m.TeamID) {
			teamIDs = append(teamIDs, m.TeamID)
		}
	}
	return teamIDs
}

// planMemberships selects the row's pending memberships, and refuses those for which earlier rows leave no capacity.
func (p *importPlanner) planMemberships(ctx context.Context, plan *importPlan) error {
	user := cmp.Or(plan.after, plan.before)
	if user == nil || plan.row.isDeleted {
		return nil
	}
	for _, teamID := range listTeamIDs(plan.row.memberships) {
		if !slices.Contains(user.PendingTeamIDs, teamID) {
			continue
		}
		memberCount, isCounted := p.memberCounts[teamID]
		var isMember bool
		// An interrupted import may have added an existing account already.
		if p.Teams != nil && (!isCounted || plan.before != nil) {
			storedCount, isStoredMember, err := p.Teams.CountMembers(ctx, teamID, user.ID)
			if err != nil {
				return err
			}
			memberCount, isMember = max(memberCount, storedCount), isStoredMember
		}
		if !isMember && memberCount >= store.MaxTeamMembers {
			plan.refuseMembership(teamID, store.NewTeamFullError(teamID, store.MaxTeamMembers))
		} else if plan.teamIDs = append(plan.teamIDs, teamID); !isMember {
			memberCount++
		}
		p.memberCounts[teamID] = memberCount
	}
	return nil
}

func (p *importPlan) refuseMembership(teamID string, reason error) {
	p.RefusedMembershipCount++
	p.addMessage("the account was imported, but not added to team %q: %v", teamID, reason)
}

func (im Importer) addMemberships(ctx context.Context, plan *importPlan) error {
	user := cmp.Or(plan.after, plan.before)
	pendingIDs := slices.Clone(user.PendingTeamIDs)
	for _, teamID := range plan.teamIDs {
		err := im.Teams.ImportMembership(ctx, user.ID, teamID, plan.row.memberships)
		if err == nil {
			pendingIDs = slices.DeleteFunc(pendingIDs, func(id string) bool { return id == teamID })
			err = im.Updater.Users.SetPendingTeamIDs(ctx, user.ID, pendingIDs)
		}
		if apierror.HasCode(err, apierror.LimitReached) || errors.Is(err, store.ErrUserNotFound) {
			plan.refuseMembership(teamID, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
