package graph_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/oidctest"
)

// These are cases of TestSignIn_RulesHoldAcrossMethods.

func (f signInFixture) listCredentialEventActors(userID string) []string {
	f.t.Helper()
	return f.Admin().MustExecute(`query($id: ID) { admin { events(accountId: $id) { nodes { type actor } } } }`, foyertest.Vars{"id": userID}).
		Strings(`admin.events.nodes.#(type=="account.credentials_changed")#.actor`)
}

func testFactorChangesNotifyOwner(t *testing.T, f allMethodsFixture) {
	user := f.signUp()
	for i, change := range []struct {
		apply                         func()
		expectedSubject, expectedText string
	}{
		{func() { f.addPasskey(user) }, "was added", "passkey"},
		{func() { requireSuccess(t, f.linkProvider(user, f.provider, newProviderUser())) }, "was added", "another service"},
		{func() { f.enrollTOTP(user) }, "was added", "authenticator app"},
		{func() { user.MustExecute(`mutation { regenerateRecoveryCodes { errors { code } } }`, nil) }, "were replaced", "recovery codes"},
		{func() { user.MustExecute(`mutation { disableTotp { errors { code } } }`, nil) }, "was removed", "authenticator app"},
		{func() { requireSuccess(t, unlinkProvider(user, f.provider.Name)) }, "was removed", "another service"},
		{func() { requireSuccess(t, f.removePasskey(user, f.listPasskeyIDs(user)[0])) }, "was removed", "passkey"},
	} {
		change.apply()
		assert.Contains(t, f.receiveMail(user.Email, change.expectedSubject).Text, change.expectedText)
		assert.Equal(t, slices.Repeat([]string{"user:" + user.ID}, i+1), f.listCredentialEventActors(user.ID))
	}
}

func testResetSecondFactors(t *testing.T, f allMethodsFixture) {
	user := f.signUpWithAllFactors()
	challenge := f.requestChallenge(user.Client)
	reset := func(id string) foyertest.Response {
		return f.Admin().Mutate(`$id: ID!`, `resetSecondFactors(id: $id)`, foyertest.Vars{"id": id})
	}
	assert.Equal(t, "NOT_FOUND", reset("unknown").ErrorCode())
	assert.Equal(t, "NOT_FOUND", reset("{malformed}").ErrorCode())
	requireSuccess(t, reset(user.ID))

	assert.False(t, user.IsSignedIn())
	f.receiveMail(user.Email, "was reset")
	assert.Contains(t, f.listCredentialEventActors(user.ID), "admin_key")
	_, response := f.loginWithPasskey(user.passkey)
	assert.Equal(t, "INVALID_CREDENTIALS", response.ErrorCode())
	_, response = f.completeLogin(challenge, user.totp.recoveryCodes[0])
	assert.Equal(t, "INVALID_TOKEN", response.ErrorCode())

	device, response := f.loginWithPassword(user.Username, foyertest.Password)
	requireSuccess(t, response)
	assert.JSONEq(t, `{"totpEnabled": false, "recoveryCodeCount": null, "passkeys": [], "identities": [{"provider": "alpha"}]}`,
		device.MustExecute(`{ me { totpEnabled recoveryCodeCount passkeys { id } identities { provider } } }`, nil).Get("me").Raw)
}

func testFactorsAreVisibleToOwnerAndReaders(t *testing.T, f allMethodsFixture) {
	user := f.signUpWithAllFactors()
	writer := f.Admin().CreateAPIKey("ACCOUNTS_WRITE")
	for field, expected := range map[string]string{"recoveryCodeCount": `[10]`, "passkeys { lastUsedAt }": `[[{"lastUsedAt": null}]]`, "identities { provider }": `[[{"provider": "alpha"}]]`} {
		vars := foyertest.Vars{"id": user.ID}
		assert.JSONEq(t, expected, user.MustExecute(`{ me { `+field+` } }`, nil).Get("me.@values").Raw)
		assert.JSONEq(t, expected, f.Admin().MustExecute(`query($id: ID) { admin { account(id: $id) { `+field+` } } }`, vars).Get("admin.account.@values").Raw)
		assert.Equal(t, "FORBIDDEN", writer.Execute(`mutation($id: ID!) { updateAccount(id: $id, input: {}) { account { `+field+` } } }`, vars).ErrorCode())
	}
}

func testLastSignInMethodRemains(t *testing.T, f allMethodsFixture) {
	// A verified email can sign in by a code.
	requireSuccess(t, unlinkProvider(f.signUpWithProvider(f.provider, newProviderUser()), f.provider.Name))

	user := f.signUpWithProvider(f.provider, newProviderUser().With(oidctest.Claims{"email_verified": false}))
	f.addPasskey(user)
	passkeyID := f.listPasskeyIDs(user)[0]
	responses := sendConcurrently(2, func(i int) foyertest.Response {
		if i == 0 {
			return f.removePasskey(user, passkeyID)
		}
		return unlinkProvider(user, f.provider.Name)
	})
	assert.Equal(t, map[string]int{"": 1, "INVALID_INPUT": 1}, countCodes(responses))
	assert.Len(t, append(f.listPasskeyIDs(user), listLinkedProviders(user)...), 1)
}

// executeAccountChanges returns the error codes of changeEmail, changePassword and deleteAccount. password is nil or a string.
// If changePassword succeeds, deleteAccount is given the new password.
func executeAccountChanges(user foyertest.Client, password any) []string {
	emailCode := executeMutation(user, "changeEmail", "ChangeEmailInput", foyertest.Vars{"password": password, "newEmail": "new." + user.ID + "@example.com"}).ErrorCode()
	passwordCode := executeMutation(user, "changePassword", "ChangePasswordInput", foyertest.Vars{"currentPassword": password, "newPassword": newPassword}).ErrorCode()
	if passwordCode == "" {
		password = newPassword
	}
	return []string{emailCode, passwordCode, user.Mutate(`$password: String`, `deleteAccount(password: $password)`, foyertest.Vars{"password": password}).ErrorCode()}
}

func assertAccountChanges(t *testing.T, user foyertest.Client, password any, expectedCode string) {
	t.Helper()
	assert.Equal(t, slices.Repeat([]string{expectedCode}, 3), executeAccountChanges(user, password))
}

func testAccountChangesWithoutPassword(t *testing.T, f allMethodsFixture) {
	identity := newProviderUser()
	user := f.signUpWithProvider(f.provider, identity)
	assertAccountChanges(t, user, wrongPassword, "INVALID_CREDENTIALS")
	f.clock.Advance(pastAuthenticationAge)
	assertAccountChanges(t, user, nil, "REAUTHENTICATION_REQUIRED")
	assertAccountChanges(t, user, "", "REAUTHENTICATION_REQUIRED")
	assertAccountChanges(t, f.signUpWithProvider(f.provider, identity), nil, "")

	user = f.signUpWithProvider(f.provider, identity)
	user.MustExecute(`mutation { deleteAccount { errors { code } } }`, nil)
	assert.False(t, user.IsSignedIn())
}

func testAccountChangesWithPassword(t *testing.T, f allMethodsFixture) {
	user, totpUser := f.signUp(), f.signUp()
	factor := f.enrollTOTP(totpUser)
	assertAccountChanges(t, user, nil, "INVALID_INPUT")
	assertAccountChanges(t, user, "", "INVALID_CREDENTIALS")
	assertAccountChanges(t, totpUser, nil, "INVALID_INPUT")

	f.clock.Advance(pastAuthenticationAge)
	assertAccountChanges(t, user, foyertest.Password, "")
	assertAccountChanges(t, totpUser, foyertest.Password, "REAUTHENTICATION_REQUIRED")
	requireSuccess(t, reauthenticate(totpUser, foyertest.Vars{"password": foyertest.Password, "code": f.generateNextTOTPCode(factor)}))
	assertAccountChanges(t, totpUser, wrongPassword, "INVALID_CREDENTIALS")
	assertAccountChanges(t, totpUser, foyertest.Password, "")
}
