package console

import (
	"cmp"
	"errors"
	"strings"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
)

var (
	teamsScope = []auth.Scope{auth.ScopeTeamsWrite}
	// memberRoleScopes are needed to read a member's role, which only Account.teams has.
	memberRoleScopes = []auth.Scope{auth.ScopeTeamsWrite, auth.ScopeAccountsRead}
)

var teamPages = []page{
	{path: "/teams", scopes: teamsScope, show: showTeams},
	{path: "/teams/view", scopes: teamsScope, show: showTeam},
	{path: "/teams/new", scopes: teamsScope, show: showNewTeamForm, submit: createTeam},
	{path: "/teams/rename", scopes: teamsScope, show: newTeamFormHandler("team_rename"), submit: renameTeam},
	{path: "/teams/delete", scopes: teamsScope, show: confirmDeleteTeam, submit: deleteTeam},
	{path: "/teams/members/add", scopes: teamsScope, show: newTeamFormHandler("member_add"), submit: addMember},
	{path: "/teams/members/role", scopes: memberRoleScopes, show: showMemberRoleForm, submit: setMemberRole},
	{path: "/teams/members/remove", scopes: teamsScope, show: confirmRemoveMember, submit: removeMember},
}

var errTeamNotFound = apierror.New(apierror.NotFound, "Team not found. It may have been deleted.")

type team struct{ ID, Name, Role string }

// GetLabel returns the team's name, or its ID if it has none.
func (t team) GetLabel() string { return cmp.Or(t.Name, t.ID) }

func getTeamLocation(id string) string { return buildLocation("/teams/view", "id", id) }

// getTeam returns the team with id, or errTeamNotFound. An edit calls it
// first, because putTeam and putTeamMembers would recreate a deleted team.
func getTeam(r *request, id string) (team, error) {
	var data struct{ Team team }
	err := r.query(`query ($id: ID!) { team(id: $id) { id name } }`, variables{"id": id}, &data)
	if err == nil && data.Team.ID == "" {
		err = errTeamNotFound
	}
	return data.Team, err
}

func showTeams(r *request) (view, error) {
	var admin struct{ Teams connection[team] }
	id := strings.TrimSpace(r.getParam("q"))
	if id == "" {
		err := r.queryAdmin(`query ($first: Int!, $after: String) { admin { teams(first: $first, after: $after) { nodes { id name } pageInfo { hasNextPage endCursor } } } }`,
			variables{"first": pageSize, "after": r.getCursor("after")}, &admin)
		return view{"teams", admin.Teams}, err
	}
	match, err := getTeam(r, id)
	if errors.Is(err, errTeamNotFound) {
		return view{"teams", admin.Teams}, nil
	}
	return view{"teams", connection[team]{Nodes: []team{match}}}, err
}

func showNewTeamForm(*request) (view, error) { return view{"team_new", nil}, nil }

// newTeamFormHandler returns a function that displays templateName with the team in the query parameter id.
func newTeamFormHandler(templateName string) func(*request) (view, error) {
	return func(r *request) (view, error) {
		current, err := getTeam(r, r.getParam("id"))
		return view{templateName, current}, err
	}
}

func createTeam(r *request) (outcome, error) {
	id := r.getTrimmedField("id")
	switch _, err := getTeam(r, id); {
	case err == nil:
		return outcome{}, apierror.InvalidField("id", "is taken by another team")
	case !errors.Is(err, errTeamNotFound):
		return outcome{}, err
	}
	return putTeam(r, id, "The team was created.")
}

func renameTeam(r *request) (outcome, error) {
	current, err := getTeam(r, r.getParam("id"))
	if err != nil || !r.isChanged("name") {
		return redirectTo(getTeamLocation(current.ID), unchangedMessage), err
	}
	if err := r.checkConflicts(map[string]any{"name": current.Name}); err != nil {
		return outcome{}, err
	}
	return putTeam(r, current.ID, "The team was renamed.")
}

func putTeam(r *request, id, message string) (outcome, error) {
	err := r.mutate(`mutation ($input: PutTeamInput!) { putTeam(input: $input) { errors { ...Errors } } }`,
		variables{"input": variables{"id": id, "name": nullIfEmpty(r.getTrimmedField("name"))}}, nil)
	return redirectTo(getTeamLocation(id), message), err
}

func confirmDeleteTeam(r *request) (view, error) {
	current, err := getTeam(r, r.getParam("id"))
	return newConfirmation(confirmation{
		Title: "Delete this team?", Subject: current.GetLabel(), SubjectDetail: "ID: " + current.ID, Button: "Delete team", CancelLocation: getTeamLocation(current.ID),
		Consequence: "Its memberships, its terms and its members' history entries of this team are deleted too. This cannot be undone.",
	}), err
}

func deleteTeam(r *request) (outcome, error) {
	err := r.mutate(`mutation ($id: ID!) { deleteTeam(id: $id) { errors { ...Errors } } }`, variables{"id": r.getParam("id")}, nil)
	return redirectTo("/teams", "The team was deleted."), err
}
