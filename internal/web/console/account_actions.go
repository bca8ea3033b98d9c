package console

// accountAction is a mutation whose only variable is the ID of an account.
type accountAction struct {
	mutation string
	message  string
	// confirmation, if not nil, is displayed first, with the account as its subject.
	confirmation   *confirmation
	deletesAccount bool
}

var (
	unlockAction = accountAction{
		mutation: `mutation ($id: ID!) { unlockAccount(id: $id) { errors { ...Errors } } }`,
		message:  "The account was unlocked.",
	}
	enableAction = accountAction{
		mutation: `mutation ($id: ID!) { setAccountDisabled(id: $id, disabled: false) { errors { ...Errors } } }`,
		message:  "The account was enabled.",
	}
	sendResetAction = accountAction{
		mutation: `mutation ($id: ID!) { sendPasswordReset(id: $id) { errors { ...Errors } } }`,
		message:  "A mail with a link that sets the password was queued.",
	}
	endSessionsAction = accountAction{
		mutation: `mutation ($id: ID!) { revokeAccountSessions(id: $id) { errors { ...Errors } } }`,
		message:  "The account's sessions were ended.",
		confirmation: &confirmation{
			Title: "End this account's sessions?", Button: "End sessions",
			Consequence: "The user is signed out on every device, and can sign in again.",
		},
	}
	resetFactorsAction = accountAction{
		mutation: `mutation ($id: ID!) { resetSecondFactors(id: $id) { errors { ...Errors } } }`,
		message:  "The account's second factors were reset.",
		confirmation: &confirmation{
			Title: "Reset this account's second factors?", Button: "Reset second factors",
			Consequence: "Its TOTP secret, recovery codes and passkeys are removed, and its sessions end. Anyone who knows the password can then sign in, " +
				"so first verify that the request is from the owner. This cannot be undone.",
		},
	}
	disableAction = accountAction{
		mutation: `mutation ($id: ID!) { setAccountDisabled(id: $id, disabled: true) { errors { ...Errors } } }`,
		message:  "The account was disabled.",
		confirmation: &confirmation{
			Title: "Disable this account?", Button: "Disable account",
			Consequence: "Its sessions end, and the user cannot sign in until you enable it. Its data is kept.",
		},
	}
	deleteAction = accountAction{
		mutation:       `mutation ($id: ID!) { purgeAccount(id: $id) { errors { ...Errors } } }`,
		message:        "The account was deleted.",
		deletesAccount: true,
		confirmation: &confirmation{
			Title: "Delete this account?", Button: "Delete account",
			Consequence: "Its sessions, history, friends and memberships are deleted too, and its email and username are released. This cannot be undone.",
		},
	}
)

func newAccountActionPage(path string, action accountAction) page {
	p := page{path: path, scopes: accountsEditScopes, submit: action.execute}
	if action.confirmation != nil {
		p.show = action.confirm
	}
	return p
}

func (a accountAction) confirm(r *request) (view, error) {
	account, err := getAccount(r)
	if err != nil {
		return view{}, err
	}
	c := *a.confirmation
	c.Subject, c.SubjectDetail, c.CancelLocation = account.Username, account.Email, getAccountLocation(account.ID)
	return newConfirmation(c), nil
}

func (a accountAction) execute(r *request) (outcome, error) {
	id := r.getParam("id")
	location := getAccountLocation(id)
	if a.deletesAccount {
		location = "/accounts"
	}
	return redirectTo(location, a.message), r.mutate(a.mutation, variables{"id": id}, nil)
}
