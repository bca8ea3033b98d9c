package console

import (
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/auth"
)

var (
	accountsReadScope = []auth.Scope{auth.ScopeAccountsRead}
	// accountsEditScopes are for every change, because its form or its result displays the account.
	accountsEditScopes = []auth.Scope{auth.ScopeAccountsRead, auth.ScopeAccountsWrite}
)

var accountPages = []page{
	{path: "/accounts", scopes: accountsReadScope, show: showAccounts},
	{path: "/accounts/view", scopes: accountsReadScope, show: showAccount},
	{path: "/accounts/new", scopes: accountsEditScopes, show: showNewAccountForm, submit: createAccount},
	{path: "/accounts/edit", scopes: accountsEditScopes, show: showAccountForm, submit: updateAccount},
	newAccountActionPage("/accounts/unlock", unlockAction),
	newAccountActionPage("/accounts/send-reset", sendResetAction),
	newAccountActionPage("/accounts/end-sessions", endSessionsAction),
	newAccountActionPage("/accounts/reset-factors", resetFactorsAction),
	newAccountActionPage("/accounts/disable", disableAction),
	newAccountActionPage("/accounts/enable", enableAction),
	newAccountActionPage("/accounts/delete", deleteAction),
}

// maxSearchRounds limits the calls of admin.accounts that fill one page, since each may return a short one.
const maxSearchRounds = 5

type accountSummary struct {
	ID, Username, DisplayName, Email string
	EmailVerified, Disabled, Online  bool
	Roles                            []string
	RegisteredAt                     time.Time
}

func getAccountLocation(id string) string { return buildLocation("/accounts/view", "id", id) }

// findExactAccounts returns the accounts that have identifier as their ID, email, username or private login name.
func findExactAccounts(r *request, identifier string) (accounts []accountSummary, err error) {
	if identifier == "" {
		return nil, nil
	}
	var admin struct{ ByID, ByEmail, ByUsername *accountSummary }
	err = r.queryAdmin(`query ($id: ID, $name: String) {
		admin { byId: account(id: $id) { ...Summary } byEmail: account(email: $name) { ...Summary } byUsername: account(username: $name) { ...Summary } }
	}
	fragment Summary on Account { id username displayName email emailVerified disabled online roles registeredAt }`,
		variables{"id": identifier, "name": identifier}, &admin)
	for _, account := range []*accountSummary{admin.ByID, admin.ByEmail, admin.ByUsername} {
		if account != nil && !containsAccount(accounts, account.ID) {
			accounts = append(accounts, *account)
		}
	}
	return accounts, err
}

func containsAccount(accounts []accountSummary, id string) bool {
	return slices.ContainsFunc(accounts, func(account accountSummary) bool { return account.ID == id })
}

// listAccounts returns the page after cursor of the accounts that match prefix.
func listAccounts(r *request, prefix, cursor string) (list connection[accountSummary], err error) {
	list.PageInfo = pageInfo{HasNextPage: true, EndCursor: cursor}
	for round := 0; round < maxSearchRounds && list.PageInfo.HasNextPage && len(list.Nodes) < pageSize && err == nil; round++ {
		var admin struct{ Accounts connection[accountSummary] }
		err = r.queryAdmin(`query ($first: Int!, $after: String, $matching: String) { admin { accounts(first: $first, after: $after, matching: $matching) {
			nodes { id username displayName email emailVerified disabled online roles registeredAt } pageInfo { hasNextPage endCursor }
		} } }`, variables{"first": pageSize - len(list.Nodes), "after": nullIfEmpty(list.PageInfo.EndCursor), "matching": nullIfEmpty(prefix)}, &admin)
		list.Nodes, list.PageInfo = append(list.Nodes, admin.Accounts.Nodes...), admin.Accounts.PageInfo
	}
	return list, err
}

// showAccounts lists the exact matches of the search at the top of the first page, and nowhere else.
func showAccounts(r *request) (view, error) {
	searchText, cursor := strings.TrimSpace(r.getParam("q")), r.getParam("after")
	exactMatches, err := findExactAccounts(r, searchText)
	if err != nil {
		return view{}, err
	}
	list, err := listAccounts(r, searchText, cursor)
	list.Nodes = slices.DeleteFunc(list.Nodes, func(account accountSummary) bool { return containsAccount(exactMatches, account.ID) })
	if cursor == "" {
		list.Nodes = append(exactMatches, list.Nodes...)
	}
	return view{"accounts", list}, err
}
