package graph_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// The cases in this file are run by TestTOTP_SignInCases.

// removePassword makes user an account without a password, such as one that a provider has created.
func (f signInFixture) removePassword(user foyertest.Client) {
	f.t.Helper()
	key := f.redis.ListKeys("foyer:*:user:" + user.ID)[0]
	assert.EqualValues(f.t, 1, f.redis.FindClient(key).HDel(f.t.Context(), key, "passwordHash").Val())
}

func testPasskeyAloneReauthenticates(t *testing.T, f signInFixture) {
	user := f.signUp()
	authenticator, otherAuthenticator := f.addPasskey(user), f.addPasskey(f.signUp())
	f.enrollTOTP(user)
	f.removePassword(user)
	f.clock.Advance(pastAuthenticationAge)
	assertFieldError(t, reauthenticate(user, foyertest.Vars{"password": foyertest.Password}), "INVALID_INPUT", "passkeyCredentialJson")
	assert.Equal(t, "INVALID_CREDENTIALS", reauthenticate(user, foyertest.Vars{"passkeyCredentialJson": f.signPasskeyAssertion(otherAuthenticator)}).ErrorCode())
	assertTOTPChangesRequireReauthentication(t, user)
	requireSuccess(t, reauthenticate(user, foyertest.Vars{"passkeyCredentialJson": f.signPasskeyAssertion(authenticator)}))
	user.MustMutate("", "disableTotp", nil)
}

func testCodeAloneDoesNotReauthenticate(t *testing.T, f signInFixture) {
	user := f.signUp()
	factor := f.enrollTOTP(user)
	f.removePassword(user)
	f.clock.Advance(pastAuthenticationAge)
	response := reauthenticate(user, foyertest.Vars{"code": f.generateNextTOTPCode(factor)})
	assert.Equal(t, "REAUTHENTICATION_REQUIRED", response.ErrorCode())
	assert.Contains(t, response.Body, "neither a password nor a passkey: sign in again")
	assertTOTPChangesRequireReauthentication(t, user)
}
