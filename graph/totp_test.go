package graph_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/text/width"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const (
	concurrentRequestCount  = 20
	maxSecondFactorFailures = 10
	secondFactorLockout     = 15 * time.Minute
	incorrectRecoveryCode   = "AAAA-AAAA-AAAA-AAAA-AAAA-AAAA"
)

func TestTOTP_SignInCases(t *testing.T) {
	runSignInCases(t, nil, signInCases{
		"PasskeyAloneReauthenticates":           testPasskeyAloneReauthenticates,
		"CodeAloneDoesNotReauthenticate":        testCodeAloneDoesNotReauthenticate,
		"EnrollsAndSignsIn":                     testTOTPEnrollsAndSignsIn,
		"ChallengeIsNotASession":                testChallengeIsNotASession,
		"ChallengeIsSingleUse":                  testChallengeIsSingleUse,
		"FailedLoginKeepsRecoveryCode":          testFailedLoginKeepsRecoveryCode,
		"CodesAreSingleUse":                     testSecondFactorCodesAreSingleUse,
		"FailuresShareOneCounter":               testSecondFactorFailuresShareOneCounter,
		"ConcurrentGuessesStopAtLimit":          testConcurrentGuessesStopAtLimit,
		"AbandonedEnrollmentChangesNothing":     testAbandonedEnrollmentChangesNothing,
		"ConfirmationReplacesSeedOnce":          testConfirmationReplacesSeedOnce,
		"ChangesRequireRecentAuthentication":    testTOTPChangesRequireRecentAuthentication,
		"PasswordOnlySessionCannotChangeFactor": testPasswordOnlySessionCannotChangeFactor,
	})
}

// getRecoveryCodeCount returns the JSON of the field.
func (f signInFixture) getRecoveryCodeCount(user foyertest.Client) string {
	return f.Admin().MustExecute(`query($id: ID!) { admin { account(id: $id) { recoveryCodeCount } } }`, foyertest.Vars{"id": user.ID}).Get("admin.account.recoveryCodeCount").Raw
}

// tryCode returns the error code of a login with user's password and code.
func (f signInFixture) tryCode(user foyertest.Client, code string) string {
	f.t.Helper()
	_, response := f.completeLogin(f.requestChallenge(user), code)
	return response.ErrorCode()
}

// generateIncorrectCode returns six digits that secret does not accept now.
func (f signInFixture) generateIncorrectCode(secret string) string {
	validCodes := []string{f.generateTOTPCode(secret, -1), f.generateTOTPCode(secret, 0), f.generateTOTPCode(secret, 1)}
	return slices.DeleteFunc([]string{"000000", "111111", "222222", "333333"}, func(code string) bool { return slices.Contains(validCodes, code) })[0]
}

// resetToSamePassword resets user's password by mail, which advances the credential version.
func (f signInFixture) resetToSamePassword(user foyertest.Client) {
	f.t.Helper()
	requireSuccess(f.t, resetPassword(f.Anonymous(), f.requestResetMail(user.Email).Token, foyertest.Password))
}

func testTOTPEnrollsAndSignsIn(t *testing.T, f signInFixture) {
	assert.True(t, f.Anonymous().MustExecute(`{ signInMethods { totp } }`, nil).Get("signInMethods.totp").Bool())
	assert.Equal(t, "EMAIL_NOT_VERIFIED", beginTOTPEnrollment(f.signUpUnverified()).ErrorCode())
	user := f.signUp()
	assert.Equal(t, "null", f.getRecoveryCodeCount(user))
	assert.Equal(t, "INVALID_INPUT", user.Mutate("", "regenerateRecoveryCodes", nil).ErrorCode())

	enrollment := beginTOTPEnrollment(user).Get("totp")
	secret := enrollment.Get("secret").Str
	assert.Equal(t, "otpauth://totp/Foyer:"+user.Username+"%40example.com?secret="+secret+"&issuer=Foyer", enrollment.Get("uri").Str)
	assert.Regexp(t, "^data:image/png;base64,.", enrollment.Get("qrCode").Str)
	factor := totpFactor{secret, confirmTOTPEnrollment(user, f.generateTOTPCode(secret, 0)).Strings("totp.recoveryCodes")}
	require.Len(t, factor.recoveryCodes, 10)
	assert.Equal(t, "INVALID_CODE", f.tryCode(user, f.generateTOTPCode(secret, 0)), "the code of the enrollment")

	totpCode := f.generateNextTOTPCode(factor)
	for code, expectedMethod := range map[string]string{
		width.Widen.String(totpCode[:3] + " " + totpCode[3:]):                 "TOTP",
		factor.recoveryCodes[0]:                                               "RECOVERY_CODE",
		strings.ToLower(strings.ReplaceAll(factor.recoveryCodes[1], "-", "")): "RECOVERY_CODE",
	} {
		challenge := f.requestChallenge(user)
		_, response := f.completeLogin(challenge, incorrectRecoveryCode)
		assertFieldError(t, response, "INVALID_CODE", "code")
		_, response = f.completeLogin(challenge, strings.Repeat("1", 1000))
		assertFieldError(t, response, "INVALID_INPUT", "code")
		device, response := f.completeLogin(challenge, code)
		requireSuccess(t, response)
		assert.Equal(t, []string{"PASSWORD", expectedMethod}, device.MustExecute(`{ me { sessions { current methods } } }`, nil).Strings("me.sessions.#(current==true).methods"))
	}
	assert.Equal(t, "8", f.getRecoveryCodeCount(user))

	newCodes := user.MustExecute(`mutation { regenerateRecoveryCodes { recoveryCodes } }`, nil).Strings("regenerateRecoveryCodes.recoveryCodes")
	assert.Equal(t, "10", f.getRecoveryCodeCount(user))
	assert.Equal(t, "INVALID_CODE", f.tryCode(user, factor.recoveryCodes[2]))
	assert.Empty(t, f.tryCode(user, newCodes[2]))
	for _, text := range []string{secret, factor.recoveryCodes[0], newCodes[2]} {
		assert.NotContains(t, f.Log(), text)
	}

	challenge := f.requestChallenge(user)
	user.MustMutate("", "disableTotp", nil)
	_, response := f.completeLogin(challenge, newCodes[3])
	assertFieldError(t, response, "INVALID_TOKEN", "challenge")
	_, response = f.loginWithPassword(user.Username, foyertest.Password)
	requireSuccess(t, response)
}

func testChallengeIsNotASession(t *testing.T, f signInFixture) {
	user := f.signUp()
	f.enrollTOTP(user)
	device, response := f.loginWithPassword(user.Username, foyertest.Password)
	challenge := f.requireChallenge(response)
	var initPayload foyertest.Vars
	if f.usesCookie {
		device = device.WithHeader("Cookie", "foyer_session="+challenge)
	} else {
		device, initPayload = device.WithToken(challenge), foyertest.Vars{"Authorization": "Bearer " + challenge}
	}
	assert.False(t, device.IsSignedIn())
	assert.Equal(t, "UNAUTHENTICATED", device.CreateAccessToken(nil).ErrorCode())
	assert.Equal(t, http.StatusUnauthorized, device.Send(http.MethodGet, forwardAuthPath, "").Status)
	assert.Equal(t, 4401, dialAndSendInit(t, device, foyertest.TransportWS, initPayload).WaitForClose())
}

func testChallengeIsSingleUse(t *testing.T, f signInFixture) {
	user := f.signUp()
	factor, challenge := f.enrollTOTP(user), f.requestChallenge(user)
	responses := sendConcurrently(concurrentRequestCount, func(i int) foyertest.Response {
		_, response := f.completeLogin(challenge, factor.recoveryCodes[i%len(factor.recoveryCodes)])
		return response
	})
	assert.Equal(t, 1, countCodes(responses)[""])
	assert.Equal(t, "9", f.getRecoveryCodeCount(user))

	expiringChallenge := f.requestChallenge(user)
	f.clock.Advance(time.Minute)
	_, response := f.completeLogin(challenge, f.generateTOTPCode(factor.secret, 0))
	assertFieldError(t, response, "INVALID_TOKEN", "challenge")
	f.clock.Advance(4 * time.Minute)
	_, response = f.completeLogin(expiringChallenge, f.generateTOTPCode(factor.secret, 0))
	assertFieldError(t, response, "INVALID_TOKEN", "challenge")
}

func testFailedLoginKeepsRecoveryCode(t *testing.T, f signInFixture) {
	user := f.signUp()
	recoveryCode, challenge := f.enrollTOTP(user).recoveryCodes[0], f.requestChallenge(user)
	setDisabled := func(isDisabled bool) {
		f.Admin().MustMutate(`$id: ID!, $disabled: Boolean!`, `setAccountDisabled(id: $id, disabled: $disabled)`, foyertest.Vars{"id": user.ID, "disabled": isDisabled})
	}
	setDisabled(true)
	_, response := f.completeLogin(challenge, recoveryCode)
	assert.Equal(t, "ACCOUNT_DISABLED", response.ErrorCode())
	setDisabled(false)

	f.resetToSamePassword(user)
	_, response = f.completeLogin(challenge, recoveryCode)
	assertFieldError(t, response, "INVALID_TOKEN", "challenge")
	assert.Empty(t, f.tryCode(user, recoveryCode), "a password reset keeps the second factor")
}

func testSecondFactorCodesAreSingleUse(t *testing.T, f signInFixture) {
	user := f.signUp()
	factor := f.enrollTOTP(user)
	// The next step's code is still within the skew a minute later.
	for _, code := range []string{f.generateTOTPCode(factor.secret, 1), factor.recoveryCodes[0]} {
		challenges := make([]string, concurrentRequestCount)
		for i := range challenges {
			challenges[i] = f.requestChallenge(user)
		}
		counts := countCodes(sendConcurrently(len(challenges), func(i int) foyertest.Response {
			_, response := f.completeLogin(challenges[i], code)
			return response
		}))
		assert.Equal(t, []int{1, len(challenges) - 1}, []int{counts[""], counts["INVALID_CODE"] + counts["RATE_LIMITED"]}, counts)

		f.Admin().MustMutate(`$id: ID!`, `unlockAccount(id: $id)`, foyertest.Vars{"id": user.ID})
		f.clock.Advance(time.Minute)
		assert.Equal(t, "INVALID_CODE", f.tryCode(user, code))
	}
}

func testSecondFactorFailuresShareOneCounter(t *testing.T, f signInFixture) {
	user := f.signUp()
	factor := f.enrollTOTP(user)
	oldCounterKeys := f.redis.ListKeys("foyer:limit:second-factor-failure:*")
	guess := func(i int) string {
		code := []string{f.generateIncorrectCode(factor.secret), incorrectRecoveryCode}[i%2]
		if i%3 == 0 {
			return reauthenticate(user, foyertest.Vars{"password": foyertest.Password, "code": code}).ErrorCode()
		}
		return f.tryCode(user, code)
	}
	for i := range maxSecondFactorFailures - 1 {
		require.Equal(t, "INVALID_CODE", guess(i))
	}
	assert.Empty(t, f.tryCode(user, factor.recoveryCodes[0]), "a success neither counts nor resets the counter")
	assert.Equal(t, gjson.Null, getSignInStatus(f.Admin(), user.ID).Get("lockedUntil").Type)

	// Redis expires the counter in real time. This makes its window ten minutes old.
	counterKeys := slices.DeleteFunc(f.redis.ListKeys("foyer:limit:second-factor-failure:*"), func(key string) bool { return slices.Contains(oldCounterKeys, key) })
	require.Len(t, counterKeys, 1)
	require.True(t, f.redis.FindClient(counterKeys[0]).Expire(t.Context(), counterKeys[0], 5*time.Minute).Val())
	require.Equal(t, "INVALID_CODE", guess(1))

	_, response := f.completeLogin(f.requestChallenge(user), f.generateNextTOTPCode(factor))
	assert.Equal(t, "RATE_LIMITED", response.ErrorCode())
	assert.InDelta(t, secondFactorLockout.Seconds(), response.FirstError().Get("retryAfterSeconds").Float(), 120)
	assert.WithinDuration(t, f.clock.Now().Add(secondFactorLockout), getSignInStatus(f.Admin(), user.ID).Get("lockedUntil").Time(), 2*time.Minute)
	assert.Equal(t, "RATE_LIMITED", reauthenticate(user, foyertest.Vars{"password": foyertest.Password, "code": factor.recoveryCodes[1]}).ErrorCode())
	f.resetToSamePassword(user)
	assert.Equal(t, "RATE_LIMITED", f.tryCode(user, factor.recoveryCodes[1]))

	f.Admin().MustMutate(`$id: ID!`, `unlockAccount(id: $id)`, foyertest.Vars{"id": user.ID})
	assert.Equal(t, gjson.Null, getSignInStatus(f.Admin(), user.ID).Get("lockedUntil").Type)
	assert.Empty(t, f.tryCode(user, factor.recoveryCodes[1]))
}

func testConcurrentGuessesStopAtLimit(t *testing.T, f signInFixture) {
	user := f.signUp()
	factor, challenge := f.enrollTOTP(user), f.requestChallenge(user)
	responses := sendConcurrently(concurrentRequestCount, func(int) foyertest.Response {
		_, response := f.completeLogin(challenge, incorrectRecoveryCode)
		return response
	})
	assert.Equal(t, map[string]int{"INVALID_CODE": maxSecondFactorFailures, "RATE_LIMITED": concurrentRequestCount - maxSecondFactorFailures}, countCodes(responses))
	assert.Equal(t, "RATE_LIMITED", f.tryCode(user, factor.recoveryCodes[0]))

	f.Admin().MustMutate(`$id: ID!`, `resetSecondFactors(id: $id)`, foyertest.Vars{"id": user.ID})
	user, _ = f.loginWithPassword(user.Username, foyertest.Password)
	assert.Empty(t, f.tryCode(user, f.generateNextTOTPCode(f.enrollTOTP(user))), "a new seed has a new counter")
}

func testAbandonedEnrollmentChangesNothing(t *testing.T, f signInFixture) {
	user := f.signUp()
	pendingSecret := f.mustBeginTOTPEnrollment(user)
	otherDevice, response := f.loginWithPassword(user.Username, foyertest.Password)
	requireSuccess(t, response)
	assert.Equal(t, "INVALID_TOKEN", confirmTOTPEnrollment(otherDevice, f.generateTOTPCode(pendingSecret, 0)).ErrorCode())

	factor := f.enrollTOTP(user)
	pendingSecret = f.mustBeginTOTPEnrollment(user)
	for range maxSecondFactorFailures {
		assertFieldError(t, confirmTOTPEnrollment(user, f.generateIncorrectCode(pendingSecret)), "INVALID_CODE", "code")
	}
	assert.Equal(t, "INVALID_CODE", f.tryCode(user, f.generateTOTPCode(pendingSecret, 1)))
	assert.Empty(t, f.tryCode(user, f.generateNextTOTPCode(factor)))

	f.clock.Advance(pastAuthenticationAge)
	requireSuccess(t, reauthenticate(user, foyertest.Vars{"password": foyertest.Password, "code": factor.recoveryCodes[0]}))
	assert.Equal(t, "INVALID_TOKEN", confirmTOTPEnrollment(user, f.generateTOTPCode(pendingSecret, 0)).ErrorCode())
}

func testConfirmationReplacesSeedOnce(t *testing.T, f signInFixture) {
	user := f.signUp()
	oldFactor, newFactor := f.enrollTOTP(user), totpFactor{secret: f.mustBeginTOTPEnrollment(user)}
	code := f.generateTOTPCode(newFactor.secret, 0)
	responses := sendConcurrently(concurrentRequestCount, func(int) foyertest.Response { return confirmTOTPEnrollment(user, code) })
	assert.Equal(t, map[string]int{"": 1, "INVALID_TOKEN": concurrentRequestCount - 1}, countCodes(responses))
	for _, response := range responses {
		if response.Get("totp.recoveryCodes").IsArray() {
			newFactor.recoveryCodes = append(newFactor.recoveryCodes, response.Strings("totp.recoveryCodes")...)
		}
	}
	require.Len(t, newFactor.recoveryCodes, 10)
	assert.Equal(t, "INVALID_CODE", f.tryCode(user, f.generateNextTOTPCode(oldFactor)))
	assert.Equal(t, "INVALID_CODE", f.tryCode(user, oldFactor.recoveryCodes[0]))
	assert.Empty(t, f.tryCode(user, f.generateNextTOTPCode(newFactor)))
	assert.Empty(t, f.tryCode(user, newFactor.recoveryCodes[0]))
}

func assertTOTPChangesRequireReauthentication(t *testing.T, user foyertest.Client) {
	t.Helper()
	for _, field := range []string{"beginTotpEnrollment", `confirmTotpEnrollment(code: "123456")`, "regenerateRecoveryCodes", "disableTotp"} {
		assert.Equal(t, "REAUTHENTICATION_REQUIRED", user.Mutate("", field, nil).ErrorCode(), field)
	}
}

func testTOTPChangesRequireRecentAuthentication(t *testing.T, f signInFixture) {
	user := f.signUp()
	f.clock.Advance(pastAuthenticationAge)
	assertTOTPChangesRequireReauthentication(t, user)
	assertFieldError(t, reauthenticate(user, foyertest.Vars{"password": "incorrect"}), "INVALID_CREDENTIALS", "password")
	assertTOTPChangesRequireReauthentication(t, user)
	requireSuccess(t, reauthenticate(user, foyertest.Vars{"password": foyertest.Password}))

	// Neither activity nor a change of the factor extends the ten minutes.
	for range 10 {
		f.clock.Advance(time.Minute)
		require.True(t, user.IsSignedIn())
	}
	factor := f.enrollTOTP(user)
	code := f.generateNextTOTPCode(factor)
	for _, attempt := range []struct {
		input                       foyertest.Vars
		expectedCode, expectedField string
	}{
		{foyertest.Vars{}, "INVALID_INPUT", "password"},
		{foyertest.Vars{"code": code}, "INVALID_INPUT", "password"},
		{foyertest.Vars{"code": code, "passkeyCredentialJson": "{}"}, "INVALID_INPUT", "passkeyCredentialJson"},
		{foyertest.Vars{"password": "incorrect"}, "INVALID_CREDENTIALS", "password"},
		{foyertest.Vars{"password": "incorrect", "code": code}, "INVALID_CREDENTIALS", "password"},
		{foyertest.Vars{"password": foyertest.Password}, "SECOND_FACTOR_REQUIRED", "code"},
		{foyertest.Vars{"password": foyertest.Password, "code": incorrectRecoveryCode}, "INVALID_CODE", "code"},
	} {
		assertFieldError(t, reauthenticate(user, attempt.input), attempt.expectedCode, attempt.expectedField, attempt.input)
	}
	assertTOTPChangesRequireReauthentication(t, user)
	requireSuccess(t, reauthenticate(user, foyertest.Vars{"password": foyertest.Password, "code": code}))
	assert.Equal(t, "INVALID_CODE", f.tryCode(user, code))
	user.MustMutate("", "disableTotp", nil)
}

func testPasswordOnlySessionCannotChangeFactor(t *testing.T, f signInFixture) {
	user := f.signUp()
	otherDevice, _ := f.loginWithPassword(user.Username, foyertest.Password)
	pendingSecret := f.mustBeginTOTPEnrollment(otherDevice)
	factor := f.enrollTOTP(user)
	assertTOTPChangesRequireReauthentication(t, otherDevice)
	assert.Equal(t, "REAUTHENTICATION_REQUIRED", confirmTOTPEnrollment(otherDevice, f.generateTOTPCode(pendingSecret, 0)).ErrorCode())

	requireSuccess(t, reauthenticate(otherDevice, foyertest.Vars{"password": foyertest.Password, "code": factor.recoveryCodes[0]}))
	otherDevice.MustMutate("", "disableTotp", nil)
	assert.Equal(t, "null", f.getRecoveryCodeCount(user))
}
