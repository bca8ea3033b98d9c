package graph_test

import (
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/passkeytest"
)

// addPasskey registers a new authenticator for user, and requires success.
func (f signInFixture) addPasskey(user foyertest.Client) *passkeytest.Authenticator {
	f.t.Helper()
	authenticator := passkeytest.New(f.t)
	requireSuccess(f.t, f.finishPasskeyRegistration(user, f.createPasskey(user, authenticator), ""))
	return authenticator
}

// createPasskey begins a registration, and returns the credentialJson that finishes it.
func (f signInFixture) createPasskey(user foyertest.Client, authenticator *passkeytest.Authenticator) string {
	f.t.Helper()
	return authenticator.Create(f.t, f.getPasskeyOptions(user, "beginPasskeyRegistration"))
}

// finishPasskeyRegistration executes that mutation under the alias "result".
func (f signInFixture) finishPasskeyRegistration(user foyertest.Client, credentialJSON, name string) foyertest.Response {
	f.t.Helper()
	return user.Execute(`mutation($credentialJson: String!, $name: String) {
		result: finishPasskeyRegistration(credentialJson: $credentialJson, name: $name) { account { passkeys { id name } } `+foyertest.ErrorFields+` } }`,
		foyertest.Vars{"credentialJson": credentialJSON, "name": name})
}

func (f signInFixture) removePasskey(user foyertest.Client, id string) foyertest.Response {
	f.t.Helper()
	return user.Execute(`mutation($id: ID!) { removePasskey(id: $id) { `+foyertest.ErrorFields+` } }`, foyertest.Vars{"id": id})
}

func (f signInFixture) listPasskeyIDs(user foyertest.Client) []string {
	f.t.Helper()
	return user.MustExecute(`{ me { passkeys { id } } }`, nil).Strings("me.passkeys.#.id")
}

// signPasskeyAssertion begins a login, and returns the credentialJson for loginWithPasskey or reauthenticate.
func (f signInFixture) signPasskeyAssertion(authenticator *passkeytest.Authenticator) string {
	f.t.Helper()
	return authenticator.Get(f.t, f.getPasskeyOptions(f.Anonymous(), "beginPasskeyLogin"))
}

// loginWithPasskey signs in on a new device.
func (f signInFixture) loginWithPasskey(authenticator *passkeytest.Authenticator) (foyertest.Client, foyertest.Response) {
	f.t.Helper()
	return f.loginWithAssertion(f.signPasskeyAssertion(authenticator))
}

// loginWithAssertion signs in on a new device.
func (f signInFixture) loginWithAssertion(credentialJSON string) (foyertest.Client, foyertest.Response) {
	f.t.Helper()
	return f.authenticate(f.newDevice(), `$credentialJson: String!`,
		`loginWithPasskey(credentialJson: $credentialJson, useCookie: $useCookie)`, foyertest.Vars{"credentialJson": credentialJSON})
}

// getPasskeyOptions executes the mutation that begins a ceremony, and requires success.
func (f signInFixture) getPasskeyOptions(client foyertest.Client, mutation string) string {
	f.t.Helper()
	response := beginPasskeyCeremony(client, mutation)
	requireSuccess(f.t, response)
	return response.Get(mutation + ".optionsJson").Str
}

func beginPasskeyCeremony(client foyertest.Client, mutation string) foyertest.Response {
	return client.Execute(`mutation { `+mutation+` { optionsJson `+foyertest.ErrorFields+` } }`, nil)
}
