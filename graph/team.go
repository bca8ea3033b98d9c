package graph

import (
	"context"
	"errors"

	"github.com/foyer/foyer/graph/fastjson"
	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/friends"
	"github.com/foyer/foyer/internal/team"
)

func (r queryResolver) Team(ctx context.Context, id string) (*model.Team, error) {
	found, err := r.getTeam(ctx, id)
	if errors.Is(err, team.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return new(toTeam(found, r.getTeamReader(ctx))), nil
}

func (r queryResolver) getTeam(ctx context.Context, id string) (team.Team, error) {
	if auth.PrincipalFromContext(ctx).HasScope(auth.ScopeTeamsWrite) {
		return r.services.Teams.Get(ctx, id)
	}
	access, err := r.readAccess(ctx, getSession(ctx), "")
	if err != nil {
		return team.Team{}, err
	}
	return r.services.Teams.GetAsMember(ctx, access, id)
}

func (r accountResolver) Teams(ctx context.Context, owner *model.Account) ([]model.Team, error) {
	found, err := loadOnce(ctx, "teams", owner.ID, func() ([]team.Team, error) {
		access, err := r.readAccess(ctx, auth.TrustedUser(owner.ID), "")
		if err != nil {
			return nil, err
		}
		return r.services.Teams.List(ctx, access)
	})
	teams, reader := make([]model.Team, len(found)), r.getTeamReader(ctx)
	for i := range found {
		teams[i] = toTeam(found[i], reader)
	}
	return teams, err
}

// readAccess shares one read between the fields of a request.
func (r *resolver) readAccess(ctx context.Context, user auth.UserRef, picksCollection string) (team.Access, error) {
	name := "access:" + picksCollection
	if _, isTrusted := user.(auth.TrustedUser); isTrusted { // Its result must not stand in for the check of a session.
		name = "trusted-" + name
	}
	return loadOnce(ctx, name, user.GetUserID(), func() (team.Access, error) { return r.services.Teams.ReadAccess(ctx, user, picksCollection) })
}

// getTeamReader returns the Reader that the Team objects of a request share.
func (r *resolver) getTeamReader(ctx context.Context) *team.Reader {
	viewerID := getSession(ctx).UserID // "" for a backend
	reader, _ := loadOnce(ctx, "members", viewerID, func() (*team.Reader, error) { return r.services.Teams.NewReader(viewerID, getScanBudget(ctx)), nil })
	return reader
}

func (teamResolver) Members(ctx context.Context, parent *model.Team, first int, after *string, online *bool, matching *string) (*model.ProfileConnection, error) {
	query, err := parseProfileQuery(friends.Query{First: first, Online: online, Matching: valueOrZero(matching)}, after)
	if err != nil {
		return nil, err
	}
	if !selectsMembers(ctx) {
		query.First = 0
	}
	page, err := parent.Reader.ReadPage(ctx, parent.Ref, query)
	return toProfileConnection(query, page), err
}

var profileConnectionTypes = []string{"ProfileConnection"}

// selectsMembers reports whether the current field, a ProfileConnection, selects more than its count.
func selectsMembers(ctx context.Context) bool {
	fields := fastjson.CollectSelected(ctx, profileConnectionTypes)
	for i := range fields {
		if name := fields[i].Name; name != "totalCount" && name != "__typename" {
			return true
		}
	}
	return false
}

func (r mutationResolver) PutTeam(ctx context.Context, input model.PutTeamInput) (*model.TeamPayload, error) {
	stored, err := r.services.Teams.Put(ctx, input.ID, toOptionalUpdate(input.Name))
	if err != nil {
		userErrors, err := splitUserErrors(err)
		return &model.TeamPayload{Errors: userErrors}, err
	}
	return &model.TeamPayload{Team: new(toTeam(stored, r.getTeamReader(ctx)))}, nil
}

func (r mutationResolver) DeleteTeam(ctx context.Context, id string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Teams.Delete(ctx, id))
}

func (r mutationResolver) PutTeamMembers(ctx context.Context, teamID string, members []model.TeamMemberInput) (*model.ResultPayload, error) {
	updates := make([]team.MemberUpdate, len(members))
	for i, member := range members {
		updates[i] = team.MemberUpdate{UserID: member.AccountID, Role: toOptionalUpdate(member.Role)}
	}
	return newResultPayload(r.services.Teams.PutMembers(ctx, teamID, updates))
}

func (r mutationResolver) RemoveTeamMembers(ctx context.Context, teamID string, accountIDs []string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Teams.RemoveMembers(ctx, teamID, accountIDs))
}

func toTeam(t team.Team, reader *team.Reader) model.Team {
	return model.Team{ID: t.ID, Name: t.Name, Role: t.Role, Ref: t.TeamRef, Reader: reader}
}
