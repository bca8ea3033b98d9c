package team

import (
	"cmp"
	"context"
	"slices"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/job"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/dedupe"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

const (
	maxNameLength     = 256
	maxRoleLength     = 64
	maxMembersPerCall = 1000
)

// Put creates a team unless it exists, and applies name to it.
func (s *Service) Put(ctx context.Context, teamID string, name OptionalUpdate) (Team, error) {
	if err := cmp.Or(validate.TeamID("id", teamID), validateLine("name", name.Value, maxNameLength)); err != nil {
		return Team{}, err
	}
	team, err := s.deps.Teams.Put(ctx, teamID, name)
	return Team{Team: team}, err
}

// Delete deletes a team with its memberships, terms and history entries.
func (s *Service) Delete(ctx context.Context, teamID string) error {
	if err := validate.TeamID("id", teamID); err != nil {
		return err
	}
	return apierror.WithField(s.runWithRepair(ctx, teamID, func() error { return s.deps.Teams.Delete(ctx, teamID, s.commitChange) }), "id")
}

// PutMembers applies updates in order, and creates the team if necessary. If any is invalid, it writes nothing.
func (s *Service) PutMembers(ctx context.Context, teamID string, updates []MemberUpdate) error {
	if err := cmp.Or(validate.TeamID("teamId", teamID), validate.Count("members", len(updates), maxMembersPerCall)); err != nil {
		return err
	}
	userIDs := make([]string, len(updates))
	for i, update := range updates {
		if err := validateLine("role", update.Role.Value, maxRoleLength); err != nil {
			return apierror.InItem(err, "members", i)
		}
		userIDs[i] = update.UserID
	}
	merged := dedupe.MergeByKey(updates, func(update MemberUpdate) string { return update.UserID }, func(earlier, later MemberUpdate) MemberUpdate {
		later.Role = cmp.Or(later.Role, earlier.Role)
		return later
	})
	err := s.runWithRepair(ctx, teamID, func() error { return s.deps.Teams.PutMembers(ctx, teamID, merged, s.commitChange) })
	return store.WithUserField(err, "members[%d].accountId", userIDs)
}

// RemoveMembers ends the memberships of those of userIDs that have one. If the team or an account does not exist, it writes nothing.
func (s *Service) RemoveMembers(ctx context.Context, teamID string, userIDs []string) error {
	if err := cmp.Or(validate.TeamID("teamId", teamID), validate.Count("accountIds", len(userIDs), maxMembersPerCall)); err != nil {
		return err
	}
	distinctIDs := slices.Compact(slices.Sorted(slices.Values(userIDs)))
	err := s.runWithRepair(ctx, teamID, func() error { return s.deps.Teams.RemoveMembers(ctx, teamID, distinctIDs, s.commitChange) })
	return store.WithUserField(err, "accountIds[%d]", userIDs)
}

func validateLine(field string, text *string, maxLength int) error {
	if text == nil {
		return nil
	}
	return validate.SingleLine(field, *text, maxLength)
}

// commitChange is a store.CommitFunc.
func (s *Service) commitChange(ctx context.Context, change store.MembershipChange, write func([]store.CommitMarker) error) error {
	e := event.Event{Type: event.TeamMemberRemoved, UserID: change.UserID, TeamID: change.TeamID}
	if change.IsMember {
		e.Type = event.TeamMemberAdded
	}
	return s.deps.Events.Commit(ctx, e, write)
}

// RepairJob is the payload of the job that completes an interrupted write to a team.
type RepairJob struct {
	TeamID string      `json:"teamId"`
	Actor  event.Actor `json:"actor"`
}

// runWithRepair calls write, which spans the slots of a team and of its members.
func (s *Service) runWithRepair(ctx context.Context, teamID string, write func() error) error {
	var rejection error
	err := job.RunWithRecovery(ctx, s.deps.RepairQueue, RepairJob{teamID, event.GetActor(ctx)}, func() error {
		err := write()
		if apierror.HasCode(err, apierror.NotFound) || apierror.HasCode(err, apierror.LimitReached) {
			rejection, err = err, nil // A rejected write leaves nothing to repair.
		}
		return err
	})
	return cmp.Or(err, rejection)
}

// HandleJob implements job.Handler.
func (s *Service) HandleJob(ctx context.Context, repair RepairJob) error {
	return s.deps.Teams.Repair(event.WithActor(ctx, repair.Actor), repair.TeamID, s.commitChange)
}

// DescribeJob implements job.Handler.
func (*Service) DescribeJob(repair RepairJob) []any { return []any{"team", repair.TeamID} }
