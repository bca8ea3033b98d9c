package graph_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// The default limits of login codes.
const (
	loginCodeTTL         = 10 * time.Minute
	maxLoginCodeAttempts = 5
	maxLoginCodeFailures = 10
	maxLoginCodeRequests = 5
)

func TestLoginCode_SignInCases(t *testing.T) {
	runSignInCases(t, []string{"--email-login", "--trusted-proxies=127.0.0.1"}, signInCases{
		"SignsInAndKeepsVerifiedAccount":      testLoginCodeSignsIn,
		"SucceedsOnce":                        testLoginCodeSucceedsOnce,
		"AllowsFiveAttempts":                  testLoginCodeAllowsFiveAttempts,
		"IsBoundToItsRequest":                 testLoginCodeIsBoundToRequest,
		"Expires":                             testLoginCodeExpires,
		"IsRefusedAfterCredentialChange":      testLoginCodeAfterCredentialChange,
		"IsRefusedForDisabledAccount":         testLoginCodeOfDisabledAccount,
		"CountsFailuresPerEmail":              testLoginCodeFailuresPerEmail,
		"DoesNotRevealAccounts":               testLoginCodeDoesNotRevealAccounts,
		"ForgetsNetworksOfUnprovenRegistrant": testLoginCodeClearsKnownNetworks,
		"KeepsTOTPAndItsCounter":              testLoginCodeKeepsTOTP,
		"RemovesAccessOfUnprovenRegistrant":   testLoginCodeClaimsEmail,
	})
}

// withIncorrectCode returns c with another well-formed code.
func (c loginCode) withIncorrectCode() loginCode {
	number, _ := strconv.Atoi(c.code)
	return loginCode{c.requestID, fmt.Sprintf("%06d", (number+1)%1_000_000)}
}

// tryLoginCode submits code on a new device.
func (f signInFixture) tryLoginCode(code loginCode) foyertest.Response {
	f.t.Helper()
	_, response := f.submitLoginCode(f.newDevice(), code)
	return response
}

func testLoginCodeSignsIn(t *testing.T, f signInFixture) {
	user := f.signUp()
	assert.True(t, f.Anonymous().MustExecute(`{ signInMethods { emailCode } }`, nil).Get("signInMethods.emailCode").Bool())
	code := f.receiveLoginCode(strings.ToUpper(user.Email))
	for _, malformed := range []string{"", "12345", "1234567", "12a456", "-12345", strings.Repeat("1", 1000)} { // None counts as an attempt.
		assertFieldError(t, f.tryLoginCode(loginCode{code.requestID, malformed}), "INVALID_INPUT", "code", malformed)
	}
	code.code = strings.Map(func(r rune) rune { return r - '0' + '０' }, code.code[:3]) + " " + code.code[3:] + "\n"
	device, response := f.submitLoginCode(f.newDevice(), code)
	requireSuccess(t, response)
	assert.Equal(t, user.ID, device.ID)
	assert.Contains(t, device.MustExecute(`{ me { sessions { methods } } }`, nil).Body, `["EMAIL_CODE"]`)

	assert.True(t, user.IsSignedIn())
	_, response = f.loginWithPassword(user.Username, foyertest.Password)
	requireSuccess(t, response)
}

func testLoginCodeSucceedsOnce(t *testing.T, f signInFixture) {
	code := f.receiveLoginCode(f.signUp().Email)
	counts := countCodes(sendConcurrently(20, func(int) foyertest.Response { return f.tryLoginCode(code) }))
	assert.Equal(t, 1, counts[""], counts)
	assert.Equal(t, 19, counts["INVALID_CODE"]+counts["RATE_LIMITED"], counts)
	f.clock.Advance(time.Minute)
	assertFieldError(t, f.tryLoginCode(code), "INVALID_CODE", "requestId")
}

func testLoginCodeAllowsFiveAttempts(t *testing.T, f signInFixture) {
	email := f.signUp().Email
	code := f.receiveLoginCode(email)
	for range maxLoginCodeAttempts - 1 {
		assertFieldError(t, f.tryLoginCode(code.withIncorrectCode()), "INVALID_CODE", "code")
	}
	requireSuccess(t, f.tryLoginCode(code))

	code = f.receiveLoginCode(email)
	responses := sendConcurrently(20, func(int) foyertest.Response { return f.tryLoginCode(code.withIncorrectCode()) })
	assert.Len(t, slices.DeleteFunc(responses, func(r foyertest.Response) bool { return r.FirstError().Get("field").Str != "code" }), maxLoginCodeAttempts)
	assertFieldError(t, f.tryLoginCode(code), "INVALID_CODE", "requestId")
}

func testLoginCodeIsBoundToRequest(t *testing.T, f signInFixture) {
	email := f.signUp().Email
	first, second := f.receiveLoginCode(email), f.receiveLoginCode(email)
	for second.code == first.code {
		second = f.receiveLoginCode(email)
	}
	assertFieldError(t, f.tryLoginCode(loginCode{second.requestID, first.code}), "INVALID_CODE", "code")
	assertFieldError(t, f.tryLoginCode(loginCode{"unknown", first.code}), "INVALID_CODE", "requestId")
	assertFieldError(t, f.tryLoginCode(loginCode{strings.Repeat("A", 1000), first.code}), "INVALID_INPUT", "requestId")
	requireSuccess(t, f.tryLoginCode(first))
}

func testLoginCodeExpires(t *testing.T, f signInFixture) {
	email := f.signUp().Email
	first, second := f.receiveLoginCode(email), f.receiveLoginCode(email)
	f.clock.Advance(loginCodeTTL - time.Millisecond)
	requireSuccess(t, f.tryLoginCode(first))
	f.clock.Advance(time.Millisecond)
	assertFieldError(t, f.tryLoginCode(second), "INVALID_CODE", "requestId")
}

func testLoginCodeAfterCredentialChange(t *testing.T, f signInFixture) {
	user := f.signUp()
	code := f.receiveLoginCode(user.Email)
	user.Email = "confirmed." + user.Email
	requireSuccess(t, verifyEmail(user, f.requestEmailChangeMail(user, user.Email).Token))
	assertFieldError(t, f.tryLoginCode(code), "INVALID_CODE", "code")

	code = f.receiveLoginCode(user.Email)
	user.MustMutate(`$password: String!`, `changePassword(input: {currentPassword: $password, newPassword: "a different passphrase 77"})`, foyertest.Vars{"password": foyertest.Password})
	assertFieldError(t, f.tryLoginCode(code), "INVALID_CODE", "code")

	code = f.receiveLoginCode(user.Email)
	requireSuccess(t, updateAccount(f.Admin(), user.ID, foyertest.Vars{"email": "new." + user.Email}))
	assertFieldError(t, f.tryLoginCode(code), "INVALID_CODE", "code")
}

func testLoginCodeOfDisabledAccount(t *testing.T, f signInFixture) {
	user := f.signUpUnverified()
	code, vars := f.receiveLoginCode(user.Email), foyertest.Vars{"id": user.ID}
	f.Admin().MustMutate(`$id: ID!`, `setAccountDisabled(id: $id, disabled: true)`, vars)
	assert.Equal(t, "ACCOUNT_DISABLED", f.tryLoginCode(code).ErrorCode())

	f.Admin().MustMutate(`$id: ID!`, `setAccountDisabled(id: $id, disabled: false)`, vars)
	_, response := f.loginWithPassword(user.Username, foyertest.Password)
	requireSuccess(t, response) // The refused login has not removed the password.
}

func testLoginCodeFailuresPerEmail(t *testing.T, f signInFixture) {
	user, guessCount := f.signUp(), 0
	submitFromNewAddress := func(code loginCode) string {
		guessCount++
		_, response := f.submitLoginCode(f.newDevice().WithClientIP(fmt.Sprintf("192.0.2.%d", guessCount)), code)
		return response.ErrorCode()
	}
	var code loginCode
	for range maxLoginCodeRequests {
		requestID, _ := requestLoginCode(f.Anonymous().WithClientIP("198.51.100.1"), user.Email)
		code = loginCode{requestID, f.readLoginCode(user.Email)}
		for range maxLoginCodeFailures / maxLoginCodeRequests {
			require.Equal(t, "INVALID_CODE", submitFromNewAddress(code.withIncorrectCode()))
		}
	}
	assert.Equal(t, "RATE_LIMITED", submitFromNewAddress(code))

	// Both limits are reached, but not for a password, or for the network from which the owner has signed in.
	_, response := f.authenticate(f.newDevice().WithClientIP("203.0.113.1"), `$email: String!, $password: String!`,
		`login(input: {email: $email, password: $password, useCookie: $useCookie})`, foyertest.Vars{"email": user.Email, "password": foyertest.Password})
	requireSuccess(t, response)
	_, response = f.loginWithCode(user.Email)
	requireSuccess(t, response)

	f.Admin().MustMutate(`$id: ID!`, `unlockAccount(id: $id)`, foyertest.Vars{"id": user.ID})
	assert.Empty(t, submitFromNewAddress(code))
}

func testLoginCodeDoesNotRevealAccounts(t *testing.T, f signInFixture) {
	enabled, disabled := f.signUp(), f.signUp()
	f.Admin().MustMutate(`$id: ID!`, `setAccountDisabled(id: $id, disabled: true)`, foyertest.Vars{"id": disabled.ID})
	device := f.newDevice().WithClientIP("198.51.100.2")
	// listAnswers exceeds the limits of attempts, failures and requests.
	listAnswers := func(email string) (answers []string) {
		record := func(response foyertest.Response) {
			answers = append(answers, fmt.Sprint(response.Status, response.FirstError().Get("[code,field,message]").Raw))
		}
		for i := range maxLoginCodeRequests + 1 {
			requestID, response := requestLoginCode(device, email)
			record(response)
			answers = append(answers, strconv.Itoa(len(requestID)))
			code := loginCode{requestID: requestID}
			if email == enabled.Email && requestID != "" {
				code.code = f.readLoginCode(email)
			}
			for attempt := 0; i < 2 && attempt <= maxLoginCodeAttempts; attempt++ {
				_, response = f.submitLoginCode(device, code.withIncorrectCode())
				record(response)
			}
		}
		return answers
	}
	expected := listAnswers(enabled.Email)
	assert.Regexp(t, `"code".*"requestId".*"code".*RATE_LIMITED.*RATE_LIMITED`, strings.Join(expected, " "))
	assert.Equal(t, expected, listAnswers("unknown."+enabled.Email))
	assert.Equal(t, expected, listAnswers(disabled.Email))
}

func testLoginCodeClaimsEmail(t *testing.T, f signInFixture) {
	registrant := f.signUpUnverified()
	owner, response := f.loginWithCode(registrant.Email)
	requireSuccess(t, response)
	assert.True(t, owner.MustExecute(`{ me { emailVerified } }`, nil).Get("me.emailVerified").Bool())
	assert.False(t, registrant.IsSignedIn())
	_, response = f.loginWithPassword(registrant.Username, foyertest.Password)
	assert.Equal(t, "INVALID_CREDENTIALS", response.ErrorCode())
	f.receiveMail(owner.Email, "were removed")

	_, response = f.loginWithCode(owner.Email)
	requireSuccess(t, response)
	assert.True(t, owner.IsSignedIn(), "only the first proof ends sessions")
}

func testLoginCodeClearsKnownNetworks(t *testing.T, f signInFixture) {
	registrant := f.signUpUnverified()
	_, response := f.submitLoginCode(f.newDevice().WithClientIP("203.0.113.1"), f.receiveLoginCode(registrant.Email))
	requireSuccess(t, response)
	for range maxLoginCodeRequests {
		requestLoginCode(f.Anonymous().WithClientIP("198.51.100.1"), registrant.Email)
	}
	_, response = requestLoginCode(registrant, registrant.Email)
	assert.Equal(t, "RATE_LIMITED", response.ErrorCode(), "the registrant's network shares the counter of unknown ones")
}

func testLoginCodeKeepsTOTP(t *testing.T, f signInFixture) {
	user := f.signUp()
	factor := f.enrollTOTP(user)
	requireSuccess(t, updateAccount(f.Admin(), user.ID, foyertest.Vars{"emailVerified": false}))
	_, response := f.loginWithCode(user.Email)
	challenge := f.requireChallenge(response)

	for range maxLoginCodeFailures / maxLoginCodeAttempts {
		code := f.receiveLoginCode(user.Email).withIncorrectCode()
		for range maxLoginCodeAttempts {
			require.Equal(t, "INVALID_CODE", f.tryLoginCode(code).ErrorCode())
		}
	}
	device, response := f.completeLogin(challenge, f.generateNextTOTPCode(factor))
	requireSuccess(t, response)
	assert.True(t, device.MustExecute(`{ me { emailVerified } }`, nil).Get("me.emailVerified").Bool())
}
