package graph_test

import (
	"regexp"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// These methods require the flag --email-login.

const loginCodeSubject = "sign-in code"

var loginCodePattern = regexp.MustCompile(`(?m)^(\d{6})\r?$`)

// loginCode contains the arguments of loginWithCode.
type loginCode struct{ requestID, code string }

// requestLoginCode returns the request's ID, which is "" after an error.
func requestLoginCode(client foyertest.Client, email string) (requestID string, response foyertest.Response) {
	response = client.Execute(`mutation($email: String!) { requestLoginCode(email: $email) { requestId `+foyertest.ErrorFields+` } }`, foyertest.Vars{"email": email})
	return response.Get("requestLoginCode.requestId").Str, response
}

// receiveLoginCode requests a code for email, and waits for its mail.
func (f signInFixture) receiveLoginCode(email string) loginCode {
	f.t.Helper()
	requestID, response := requestLoginCode(f.Anonymous(), email)
	requireSuccess(f.t, response)
	return loginCode{requestID, f.readLoginCode(email)}
}

// readLoginCode waits for a mail with a code. It does not advance the clock.
func (f signInFixture) readLoginCode(email string) string {
	f.t.Helper()
	mail := f.smtp.Receive(f.t, email, loginCodeSubject)
	match := loginCodePattern.FindStringSubmatch(mail.Text)
	require.NotNil(f.t, match, mail.Text)
	return match[1]
}

// submitLoginCode executes loginWithCode on device.
func (f signInFixture) submitLoginCode(device foyertest.Client, code loginCode) (foyertest.Client, foyertest.Response) {
	f.t.Helper()
	return f.authenticate(device, `$requestId: ID!, $code: String!`, `loginWithCode(requestId: $requestId, code: $code, useCookie: $useCookie)`,
		foyertest.Vars{"requestId": code.requestID, "code": code.code})
}

// loginWithCode requests a code, and signs in with it on a new device.
func (f signInFixture) loginWithCode(email string) (foyertest.Client, foyertest.Response) {
	f.t.Helper()
	return f.submitLoginCode(f.newDevice(), f.receiveLoginCode(email))
}
