package graph_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// requestMail executes field, which is requestPasswordReset or requestEmailVerification.
func requestMail(client foyertest.Client, field, email string) foyertest.Response {
	return client.Execute(`mutation ($email: String!) { `+field+`(email: $email) { `+foyertest.ErrorFields+` } }`, foyertest.Vars{"email": email})
}

func executeMutation(client foyertest.Client, field, inputType string, input foyertest.Vars) foyertest.Response {
	return client.Execute(`mutation ($input: `+inputType+`!) { `+field+`(input: $input) { `+foyertest.ErrorFields+` } }`, foyertest.Vars{"input": input})
}

func resetPassword(client foyertest.Client, token, password string) foyertest.Response {
	return executeMutation(client, "resetPassword", "ResetPasswordInput", foyertest.Vars{"token": token, "newPassword": password})
}

func changePassword(client foyertest.Client, currentPassword, password string) foyertest.Response {
	return executeMutation(client, "changePassword", "ChangePasswordInput", foyertest.Vars{"currentPassword": currentPassword, "newPassword": password})
}

func changeEmail(client foyertest.Client, password, email string) foyertest.Response {
	return executeMutation(client, "changeEmail", "ChangeEmailInput", foyertest.Vars{"password": password, "newEmail": email})
}

func verifyEmail(client foyertest.Client, token string) foyertest.Response {
	return client.Execute(`mutation ($token: String!) { verifyEmail(token: $token) { account { email emailVerified } `+foyertest.ErrorFields+` } }`,
		foyertest.Vars{"token": token})
}

func isResetTokenValid(client foyertest.Client, token string) bool {
	return client.MustExecute(`query ($token: String!) { resetTokenValid(token: $token) }`, foyertest.Vars{"token": token}).Get("resetTokenValid").Bool()
}

func isEmailVerified(client foyertest.Client) bool {
	return client.MustExecute(`{ me { emailVerified } }`, nil).Get("me.emailVerified").Bool()
}

// getLoginCode attempts a login and returns its error code, or "" if it succeeds.
func getLoginCode(client foyertest.Client, email, password string) string {
	return client.Login(foyertest.Vars{"email": email, "password": password}).ErrorCode()
}

func TestResetPassword_ConsumesTokenAndRevokesAllSessions(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	ann, client := server.SignUp("ann"), server.Anonymous()
	earlierToken, token := server.requestResetMail(ann.Email).Token, server.requestResetMail("ANN@example.com").Token
	assert.True(t, isResetTokenValid(client, earlierToken), "a later request must not invalidate an earlier token")

	assertFieldError(t, resetPassword(client, token, "password123"), "WEAK_PASSWORD", "newPassword")
	assert.True(t, ann.IsSignedIn())
	requireSuccess(t, resetPassword(client, token, newPassword))

	assert.False(t, ann.IsSignedIn())
	assert.False(t, isResetTokenValid(client, earlierToken))
	assert.Equal(t, "INVALID_TOKEN", resetPassword(client, token, "yet another password").ErrorCode())
	assert.Equal(t, "INVALID_CREDENTIALS", getLoginCode(client, ann.Email, foyertest.Password))
	assert.Empty(t, getLoginCode(client, ann.Email, newPassword))
	assert.Equal(t, []string{"ann@example.com: Your password for Foyer was changed"}, server.drainOutbox())
	assert.NotContains(t, server.Log(), token)
}

func TestEmailToken_IsStoredAsDigestWithTTL(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	ann := server.SignUp("ann")
	_, secret, _ := strings.Cut(server.requestResetMail(ann.Email).Token, ".")
	var storedRecords string
	for _, master := range server.Redis.Masters {
		for _, key := range master.Client().Keys(t.Context(), "*:tokens:*").Val() {
			storedRecords += fmt.Sprint(master.Client().HGetAll(t.Context(), key).Val())
			assert.InDelta(t, 3600, master.Client().TTL(t.Context(), key).Val().Seconds(), 60)
		}
	}
	require.NotEmpty(t, storedRecords)
	assert.NotContains(t, storedRecords, secret)
}

func TestEmailToken_ExpiresAfterOneHourAcrossRestart(t *testing.T) {
	t.Parallel()
	clock := foyertest.NewClock()
	server := startMailFixtureWithClock(t, clock)
	token := server.requestResetMail(server.SignUp("ann").Email).Token
	server.Stop()
	client := foyertest.StartOnWithClock(t, clock, server.Redis.URL).Anonymous()

	clock.Advance(time.Hour - time.Millisecond)
	assert.True(t, isResetTokenValid(client, token))
	clock.Advance(time.Millisecond)
	assert.False(t, isResetTokenValid(client, token))
	assert.Equal(t, "INVALID_TOKEN", resetPassword(client, token, newPassword).ErrorCode())
}

func TestResetPassword_OneConcurrentRequestSucceeds(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	ann, client := server.SignUp("ann"), server.Anonymous()
	token := server.requestResetMail(ann.Email).Token
	responses := sendConcurrently(20, func(i int) foyertest.Response { return resetPassword(client, token, fmt.Sprint(newPassword, i)) })
	require.Equal(t, map[string]int{"": 1, "INVALID_TOKEN": 19}, countCodes(responses))
	for i, response := range responses {
		assert.Equal(t, response.ErrorCode() == "", getLoginCode(client, ann.Email, fmt.Sprint(newPassword, i)) == "", "password %d", i)
	}
}

func TestEmailToken_IsValidOnlyForItsPurpose(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	ann, client := server.SignUp("ann"), server.Anonymous()
	resetToken, verificationToken := server.requestResetMail(ann.Email).Token, server.requestVerificationMail(ann.Email).Token
	for _, token := range []string{verificationToken, server.requestEmailChangeMail(ann, "new@example.com").Token, ann.Token, "", resetToken + "x"} {
		assert.Equal(t, "INVALID_TOKEN", resetPassword(client, token, newPassword).ErrorCode())
	}
	assert.Equal(t, "INVALID_TOKEN", verifyEmail(client, resetToken).ErrorCode())
	assert.False(t, client.WithToken(resetToken).IsSignedIn())

	assert.Equal(t, `{"account":null,"errors":[]}`, verifyEmail(server.SignUp("bob"), verificationToken).Get("verifyEmail").Raw)
	assert.Equal(t, "INVALID_TOKEN", verifyEmail(client, verificationToken).ErrorCode())
	assert.True(t, isEmailVerified(ann))
	assert.True(t, isResetTokenValid(client, resetToken))
	assert.Empty(t, requestMail(client, "requestEmailVerification", ann.Email).ErrorCode())
	assert.Empty(t, server.drainOutbox(), "no verification mail may be sent to a verified email")
}

func TestCredentialChange_InvalidatesSentAndQueuedResetMail(t *testing.T) {
	t.Parallel()
	for name, changeCredential := range map[string]func(ann foyertest.Client, confirmationToken string) foyertest.Response{
		"password": func(ann foyertest.Client, _ string) foyertest.Response {
			return changePassword(ann, foyertest.Password, newPassword)
		},
		"email": verifyEmail,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := startMailFixture(t)
			ann := server.SignUp("ann")
			confirmationToken, sentToken := server.requestEmailChangeMail(ann, "new@example.com").Token, server.requestResetMail(ann.Email).Token

			// The first attempt to send a second reset mail blocks until the credentials have
			// changed, and then fails. Every retry therefore starts after the change.
			var isAttemptBlocked atomic.Bool
			blocking, unblock := context.WithCancel(t.Context())
			defer unblock()
			server.smtp.OnRecipient(func(string) error {
				isAttemptBlocked.Store(true)
				<-blocking.Done()
				return errors.New("temporary failure")
			})
			requireSuccess(t, requestMail(ann, "requestPasswordReset", ann.Email))
			foyertest.WaitUntil(t, "the first attempt reaches the SMTP server", isAttemptBlocked.Load)
			server.smtp.OnRecipient(acceptRecipient)
			requireSuccess(t, changeCredential(ann, confirmationToken))
			unblock()

			assert.False(t, isResetTokenValid(ann, sentToken))
			server.smtp.Receive(t, ann.Email, "was changed")
			assert.Empty(t, server.drainOutbox(), "the queued reset mail must be dropped")
			assert.EqualValues(t, 1, server.GetMetric(failedMailMetric))
		})
	}
}

func TestChangePassword_RevokesOtherSessions(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	ann := server.SignUp("ann")
	otherSession := ann.MustLogin("ann")
	assertFieldError(t, changePassword(ann, wrongPassword, newPassword), "INVALID_CREDENTIALS", "currentPassword")
	assert.Equal(t, "WEAK_PASSWORD", changePassword(ann, foyertest.Password, "short").ErrorCode())
	assert.Equal(t, "UNAUTHENTICATED", changePassword(server.Anonymous(), foyertest.Password, newPassword).ErrorCode())
	assert.True(t, otherSession.IsSignedIn())

	requireSuccess(t, changePassword(ann, foyertest.Password, newPassword))
	assert.True(t, ann.IsSignedIn())
	assert.False(t, otherSession.IsSignedIn())
	assert.Empty(t, getLoginCode(ann, ann.Email, newPassword))
	assert.Equal(t, []string{"ann@example.com: Your password for Foyer was changed"}, server.drainOutbox())
}

func TestChangeEmail_CommitsAndNotifiesOnlyOnValidConfirmation(t *testing.T) {
	t.Parallel()
	clock := foyertest.NewClock()
	server := startMailFixtureWithClock(t, clock)
	advanceUntilOutboxIsEmpty := func(step time.Duration) {
		foyertest.WaitUntil(t, "the outbox is empty", func() bool {
			clock.Advance(step)
			return server.isOutboxEmpty()
		})
	}
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	assert.Equal(t, "INVALID_CREDENTIALS", changeEmail(ann, wrongPassword, "new@example.com").ErrorCode())
	assertFieldError(t, changeEmail(ann, foyertest.Password, "BOB@example.com"), "EMAIL_TAKEN", "newEmail")

	supersededToken, latestToken := server.requestEmailChangeMail(ann, "nwe@example.com").Token, server.requestEmailChangeMail(ann, "New@example.com").Token
	conflictingToken := server.requestEmailChangeMail(bob, "new@example.com").Token
	assert.Empty(t, getLoginCode(ann, ann.Email, foyertest.Password))
	assert.Equal(t, "INVALID_TOKEN", verifyEmail(ann, supersededToken).ErrorCode())
	assert.Equal(t, `{"email":"New@example.com","emailVerified":true}`, verifyEmail(ann, latestToken).Get("verifyEmail.account").Raw)
	assert.Equal(t, "ann", searchAccounts(server.Admin(), "new@"))
	assert.Empty(t, searchAccounts(server.Admin(), "ann@"))
	// A notification that is dequeued before its change commits is rescheduled. The step is far
	// below the lease of a job, so the mail is not sent twice.
	advanceUntilOutboxIsEmpty(10 * time.Millisecond)
	server.smtp.Receive(t, "ann@example.com", "email address for Foyer was changed")

	assert.Equal(t, "EMAIL_TAKEN", verifyEmail(bob, conflictingToken).ErrorCode())
	// The notification of bob's change is enqueued before the change fails. It stays in the
	// outbox for as long as the change could still commit.
	advanceUntilOutboxIsEmpty(time.Minute)
	assert.Empty(t, server.drainOutbox(), "no notification may be sent for a rejected change")

	assert.Empty(t, getLoginCode(ann, "new@example.com", foyertest.Password))
	assert.Empty(t, server.Anonymous().Register(newRegisterInput("other", "ann@example.com", foyertest.Password)).ErrorCode())
	assert.Len(t, server.Redis.ListKeys("*:emailKey:*"), 3)
}

func TestResetPassword_RecoversAccountPreregisteredByAttacker(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	attacker := server.SignUp("victim")
	emailChangeToken := server.requestEmailChangeMail(attacker, "attacker@example.com").Token
	requireSuccess(t, resetPassword(server.Anonymous(), server.requestResetMail("victim@example.com").Token, newPassword))

	assert.False(t, attacker.IsSignedIn())
	assert.Equal(t, "INVALID_CREDENTIALS", getLoginCode(attacker, attacker.Email, foyertest.Password))
	assert.Equal(t, "INVALID_TOKEN", verifyEmail(attacker, emailChangeToken).ErrorCode())
}

func TestResetPassword_RevokesSessionsOfConcurrentLogins(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t, "--rate-limit=all=off", "--max-sessions-per-user=1000")
	ann, client := server.SignUp("ann"), server.Anonymous()
	token := server.requestResetMail(ann.Email).Token
	logIn := func() foyertest.Response {
		return client.Login(foyertest.Vars{"email": ann.Email, "password": foyertest.Password})
	}
	revokeSessions := func() foyertest.Response { return resetPassword(client, token, newPassword) }

	for _, lastLogin := range raceWithRevocation(t, logIn, revokeSessions, "INVALID_CREDENTIALS") {
		assert.False(t, client.WithToken(lastLogin.Get("auth.token").Str).IsSignedIn())
	}
}

func TestRequestPasswordReset_IsAsynchronousAndRevealsNoAccount(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t, "--public-url=https://foyer.example.com/base", "--trusted-proxies=none")
	ann := server.SignUp("ann")
	responsesReceived := make(chan struct{})
	server.smtp.OnRecipient(func(string) error { <-responsesReceived; return nil })
	forgedHostClient := server.Anonymous().WithHeader("Host", "evil.example").WithHeader("X-Forwarded-Host", "evil.example")
	knownResponse := requestMail(forgedHostClient, "requestPasswordReset", ann.Email)
	unknownResponse := requestMail(forgedHostClient, "requestPasswordReset", "unknown@example.com")
	close(responsesReceived)

	requireSuccess(t, knownResponse)
	assert.Equal(t, knownResponse.Body, unknownResponse.Body)
	assert.Regexp(t, `^https://foyer\.example\.com/base/reset-password\?token=`, server.smtp.Receive(t, ann.Email, "Reset").Link)
	assert.Empty(t, server.drainOutbox())
}

func TestRequestMail_IsLimitedPerRecipientAndAddress(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t, "--rate-limit=mail-recipient=1/1h", "--rate-limit=mail-address=6/1h")
	ann, client := server.SignUp("ann"), server.Anonymous()
	server.requestVerificationMail(ann.Email)
	server.requestResetMail(ann.Email)
	var codes []string
	for _, email := range []string{"Ann@example.com", "a@example.com", "a@example.com", "b@example.com", "c@example.com"} {
		codes = append(codes, requestMail(client, "requestPasswordReset", email).ErrorCode())
	}
	assert.Equal(t, []string{"RATE_LIMITED", "", "RATE_LIMITED", "", "RATE_LIMITED"}, codes)
}

func TestRequireVerifiedEmail_PreventsAccountEnumeration(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t, "--require-verified-email", "--mail-from=Notes <hello@example.com>", "--verify-url=notes://open/verify?from=mail")
	client := server.Anonymous()
	newAccountResponse := client.Register(newRegisterInput("ann", "ann@example.com", foyertest.Password))
	assert.Equal(t, `{"token":null,"account":null,"errors":[]}`, newAccountResponse.Get("auth").Raw)
	mail := server.smtp.Receive(t, "ann@example.com", "Verify your email address for Notes")
	assert.Regexp(t, `^notes://open/verify\?from=mail&token=`, mail.Link)

	assert.Equal(t, newAccountResponse.Body, client.Register(newRegisterInput("other", "ann@example.com", newPassword)).Body)
	assert.Empty(t, server.smtp.Receive(t, "ann@example.com", "already have an account").Link)
	assert.Equal(t, "EMAIL_NOT_VERIFIED", getLoginCode(client, "ann@example.com", foyertest.Password))
	assert.Equal(t, "INVALID_CREDENTIALS", getLoginCode(client, "ann@example.com", newPassword))

	requireSuccess(t, verifyEmail(client, mail.Token))
	requireSuccess(t, client.Register(newRegisterInput("bob", "bob@example.com", foyertest.Password)))
	assert.Empty(t, changeEmail(client.MustLogin("ann"), foyertest.Password, "bob@example.com").ErrorCode())
	server.smtp.Receive(t, "bob@example.com", "already have an account")
}

func TestMailDisabled_MailMutationsReturnUnavailable(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--smtp-url=none")
	ann := server.SignUp("ann")
	for _, response := range []foyertest.Response{
		requestMail(ann, "requestPasswordReset", ann.Email),
		requestMail(ann, "requestEmailVerification", ann.Email),
		changeEmail(ann, foyertest.Password, "new@example.com"),
	} {
		assert.Equal(t, "UNAVAILABLE", response.ErrorCode())
		assert.Contains(t, response.Body, "--smtp-url")
		assert.Contains(t, response.Body, "mail is disabled")
	}
	assert.Empty(t, changePassword(ann, foyertest.Password, newPassword).ErrorCode())
	assert.Empty(t, server.Redis.ListKeys("*outbox*"))
}

func TestResetPassword_IsIdempotentAfterLostReply(t *testing.T) {
	t.Parallel()
	proxy := redistest.StartProxy(t, redistest.StartNode(t))
	server := startMailFixtureOn(t, proxy.URL())
	proxy.DropReplyTo("registeredAt")
	ann := server.SignUp("ann")
	token := server.requestResetMail(ann.Email).Token
	proxy.DropReplyTo("passwordHash")
	assert.Empty(t, resetPassword(ann, token, newPassword).ErrorCode())
	assert.Equal(t, 2, proxy.DroppedCount())
	assert.Len(t, server.drainOutbox(), 1)
}
