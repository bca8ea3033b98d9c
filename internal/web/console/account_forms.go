package console

import "strings"

func showNewAccountForm(r *request) (view, error) {
	return view{"account_new", struct{ HasMail bool }{r.deps.HasMail}}, nil
}

func createAccount(r *request) (outcome, error) {
	sendsInvitation := r.isChecked("sendInvitation")
	input := variables{"email": r.getTrimmedField("email"), "roles": r.getList("roles", ","), "sendInvitation": sendsInvitation}
	for _, name := range []string{"username", "displayName", "locale"} {
		input[name] = nullIfEmpty(r.getTrimmedField(name))
	}
	var payload struct{ Account struct{ ID string } }
	err := r.mutate(`mutation ($input: CreateAccountInput!) { createAccount(input: $input) { account { id } errors { ...Errors } } }`, variables{"input": input}, &payload)
	if err != nil {
		return outcome{}, err
	}
	message := "The account was created."
	if sendsInvitation {
		message = "The account was created, and its invitation was queued."
	}
	return redirectTo(getAccountLocation(payload.Account.ID), message), nil
}

func showAccountForm(r *request) (view, error) {
	account, err := getAccount(r)
	return view{"account_edit", account}, err
}

func checkAccountConflicts(r *request) error {
	stored, err := getAccount(r)
	if err != nil {
		return err
	}
	if r.isChanged("emailVerified") { // It refers to the email that the form displayed.
		r.recordConflict("email", stored.Email)
	}
	return r.checkConflicts(map[string]any{
		"username": stored.Username, "email": stored.Email, "displayName": stored.DisplayName,
		"locale": stored.Locale, "roles": strings.Join(stored.Roles, ", "), "appMetadata": stored.AppMetadata,
	})
}

func updateAccount(r *request) (outcome, error) {
	if err := checkAccountConflicts(r); err != nil {
		return outcome{}, err
	}
	appMetadata, err := r.getJSONObject("appMetadata")
	if err != nil {
		return outcome{}, err
	}
	input := r.keepChanges(variables{
		"username":      r.getTrimmedField("username"),
		"email":         nullIfEmpty(r.getTrimmedField("email")),
		"emailVerified": r.isChecked("emailVerified"),
		"displayName":   nullIfEmpty(r.getTrimmedField("displayName")),
		"locale":        nullIfEmpty(r.getTrimmedField("locale")),
		"roles":         r.getList("roles", ","),
		"appMetadata":   appMetadata,
	})
	id := r.getParam("id")
	if len(input) == 0 {
		return redirectTo(getAccountLocation(id), unchangedMessage), nil
	}
	err = r.mutate(`mutation ($id: ID!, $input: UpdateAccountInput!) { updateAccount(id: $id, input: $input) { errors { ...Errors } } }`, variables{"id": id, "input": input}, nil)
	return redirectTo(getAccountLocation(id), "The account was saved."), err
}
