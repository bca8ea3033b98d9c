package console

import (
	"errors"
	"slices"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
)

var errMemberNotFound = apierror.New(apierror.NotFound, "This account is not a member of the team.")

type member struct {
	ID, Username, DisplayName, Role string
	Online                          bool
}

type teamDetails struct {
	team
	Members struct {
		connection[member]
		TotalCount int
	}
}

func showTeam(r *request) (view, error) {
	var data struct{ Team *teamDetails }
	err := r.query(`query ($id: ID!, $first: Int!, $after: String, $matching: String) { team(id: $id) {
		id name members(first: $first, after: $after, matching: $matching) { totalCount nodes { id username displayName online } pageInfo { hasNextPage endCursor } }
	} }`, variables{"id": r.getParam("id"), "first": pageSize, "after": r.getCursor("after"), "matching": nullIfEmpty(r.getParam("q"))}, &data)
	if err != nil {
		return view{}, err
	} else if data.Team == nil {
		return view{}, errTeamNotFound
	}
	if r.hasScope(auth.ScopeAccountsRead) {
		members := data.Team.Members.Nodes
		for i := range members {
			current, err := getMembership(r, data.Team.ID, members[i].ID)
			if err != nil && !apierror.HasCode(err, apierror.NotFound) { // The member may have just been removed.
				return view{}, err
			}
			members[i].Role = current.Team.Role
		}
	}
	return view{"team", data.Team}, nil
}

type membership struct {
	Username string
	Team     team
}

// getMembership needs scope ACCOUNTS_READ. It returns errMemberNotFound for a non-member.
func getMembership(r *request, teamID, accountID string) (membership, error) {
	var admin struct {
		Account struct {
			Username string
			Teams    []team
		}
	}
	if err := r.queryAdmin(`query ($id: ID) { admin { account(id: $id) { username teams { id name role } } } }`, variables{"id": accountID}, &admin); err != nil {
		return membership{}, err
	}
	index := slices.IndexFunc(admin.Account.Teams, func(t team) bool { return t.ID == teamID })
	if index < 0 {
		return membership{}, errMemberNotFound
	}
	return membership{admin.Account.Username, admin.Account.Teams[index]}, nil
}

// resolveAccountID returns the ID of the only account that identifier names. It needs scope ACCOUNTS_READ.
func resolveAccountID(r *request, identifier string) (string, error) {
	accounts, err := findExactAccounts(r, identifier)
	switch {
	case err != nil:
		return "", err
	case len(accounts) != 1:
		return "", apierror.InvalidField("account", "must identify one account, but matches %d", len(accounts))
	}
	return accounts[0].ID, nil
}

// addMember never changes the role of an existing member.
func addMember(r *request) (outcome, error) {
	current, err := getTeam(r, r.getParam("id"))
	if err != nil {
		return outcome{}, err
	}
	if !r.hasScope(auth.ScopeAccountsRead) { // An existing member cannot be detected, so no role may be sent.
		if r.isChanged("role") {
			return outcome{}, apierror.InvalidField("role", "needs scope %s", auth.ScopeAccountsRead)
		}
		return putMember(r, current.ID, r.getTrimmedField("account"), "The account is a member of the team.")
	}
	accountID, err := resolveAccountID(r, r.getTrimmedField("account"))
	if err != nil {
		return outcome{}, err
	}
	switch _, err := getMembership(r, current.ID, accountID); {
	case err == nil:
		return outcome{}, apierror.InvalidField("account", "is already a member: use Change role on the team's page")
	case !errors.Is(err, errMemberNotFound):
		return outcome{}, err
	}
	return putMember(r, current.ID, accountID, "The member was added.")
}

func showMemberRoleForm(r *request) (view, error) {
	current, err := getMembership(r, r.getParam("id"), r.getParam("account"))
	return view{"member_role", current}, err
}

// setMemberRole reads the membership first, so that a stale form does not add a removed member again.
func setMemberRole(r *request) (outcome, error) {
	teamID, accountID := r.getParam("id"), r.getParam("account")
	current, err := getMembership(r, teamID, accountID)
	if err != nil || !r.isChanged("role") {
		return redirectTo(getTeamLocation(teamID), unchangedMessage), err
	}
	if err := r.checkConflicts(map[string]any{"role": current.Team.Role}); err != nil {
		return outcome{}, err
	}
	return putMember(r, teamID, accountID, "The role was saved.")
}

func putMember(r *request, teamID, accountID, message string) (outcome, error) {
	input := r.keepChanges(variables{"role": nullIfEmpty(r.getTrimmedField("role"))})
	input["accountId"] = accountID
	err := r.mutate(`mutation ($teamId: ID!, $member: TeamMemberInput!) { putTeamMembers(teamId: $teamId, members: [$member]) { errors { ...Errors } } }`,
		variables{"teamId": teamID, "member": input}, nil)
	return redirectTo(getTeamLocation(teamID), message), err
}

func confirmRemoveMember(r *request) (view, error) {
	current, err := getTeam(r, r.getParam("id"))
	subject := membership{Username: r.getParam("account")}
	if err == nil && r.hasScope(auth.ScopeAccountsRead) {
		subject, err = getMembership(r, current.ID, r.getParam("account"))
	}
	return newConfirmation(confirmation{
		Title: "Remove this member?", Subject: subject.Username, SubjectDetail: "Team: " + current.GetLabel(), Button: "Remove member", CancelLocation: getTeamLocation(current.ID),
		Consequence: "The user loses access to the team, and their history entries and recent picks of this team are deleted.",
	}), err
}

func removeMember(r *request) (outcome, error) {
	teamID := r.getParam("id")
	err := r.mutate(`mutation ($teamId: ID!, $accountId: ID!) { removeTeamMembers(teamId: $teamId, accountIds: [$accountId]) { errors { ...Errors } } }`,
		variables{"teamId": teamID, "accountId": r.getParam("account")}, nil)
	return redirectTo(getTeamLocation(teamID), "The member was removed."), err
}
