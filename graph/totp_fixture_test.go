package graph_test

import (
	"time"

	"github.com/pquerna/otp/totp"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const totpStep = 30 * time.Second

// totpFactor is what a user has after an enrollment.
type totpFactor struct {
	secret        string
	recoveryCodes []string
}

func beginTOTPEnrollment(user foyertest.Client) foyertest.Response {
	return user.Execute(`mutation { totp: beginTotpEnrollment { secret uri qrCode `+foyertest.ErrorFields+` } }`, nil)
}

func confirmTOTPEnrollment(user foyertest.Client, code string) foyertest.Response {
	return user.Execute(`mutation($code: String!) { totp: confirmTotpEnrollment(code: $code) { recoveryCodes `+foyertest.ErrorFields+` } }`, foyertest.Vars{"code": code})
}

// reauthenticate sends input, which is a ReauthenticateInput.
func reauthenticate(user foyertest.Client, input foyertest.Vars) foyertest.Response {
	return executeMutation(user, "reauthenticate", "ReauthenticateInput", input)
}

// mustBeginTOTPEnrollment returns a secret that is not confirmed.
func (f signInFixture) mustBeginTOTPEnrollment(user foyertest.Client) string {
	f.t.Helper()
	response := beginTOTPEnrollment(user)
	requireSuccess(f.t, response)
	return response.Get("totp.secret").Str
}

// enrollTOTP enables TOTP for user, whose session must be recent. It spends the code of the current step.
func (f signInFixture) enrollTOTP(user foyertest.Client) totpFactor {
	f.t.Helper()
	secret := f.mustBeginTOTPEnrollment(user)
	response := confirmTOTPEnrollment(user, f.generateTOTPCode(secret, 0))
	requireSuccess(f.t, response)
	return totpFactor{secret, response.Strings("totp.recoveryCodes")}
}

// generateTOTPCode returns the code of the step that is stepOffset steps after the current one.
func (f signInFixture) generateTOTPCode(secret string, stepOffset int) string {
	f.t.Helper()
	code, err := totp.GenerateCode(secret, f.clock.Now().Add(time.Duration(stepOffset)*totpStep))
	require.NoError(f.t, err)
	return code
}

// generateNextTOTPCode advances the clock by one step, and returns that step's code.
func (f signInFixture) generateNextTOTPCode(factor totpFactor) string {
	f.t.Helper()
	f.clock.Advance(totpStep)
	return f.generateTOTPCode(factor.secret, 0)
}

// requireChallenge requires that response, from authenticate, has a challenge and no session, and returns the challenge.
func (f signInFixture) requireChallenge(response foyertest.Response) string {
	f.t.Helper()
	require.Equal(f.t, "SECOND_FACTOR_REQUIRED", response.ErrorCode(), response.Body)
	require.JSONEq(f.t, `[null,null]`, response.Get("auth.[token,account]").Raw)
	require.Empty(f.t, response.Header.Values("Set-Cookie"))
	require.NotEmpty(f.t, response.Get("auth.challenge").Str)
	return response.Get("auth.challenge").Str
}

// requestChallenge signs in with the password of user, who has TOTP.
func (f signInFixture) requestChallenge(user foyertest.Client) string {
	f.t.Helper()
	_, response := f.loginWithPassword(user.Username, foyertest.Password)
	return f.requireChallenge(response)
}

// completeLogin presents a TOTP code or a recovery code on a new device.
func (f signInFixture) completeLogin(challenge, code string) (foyertest.Client, foyertest.Response) {
	f.t.Helper()
	return f.authenticate(f.newDevice(), `$challenge: String!, $code: String!`,
		`completeLogin(input: {challenge: $challenge, code: $code, useCookie: $useCookie})`, foyertest.Vars{"challenge": challenge, "code": code})
}
