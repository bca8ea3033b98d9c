package graph_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const invitationSubject = "You are invited"

func createAccount(client foyertest.Client, input foyertest.Vars) foyertest.Response {
	return client.Execute(`mutation ($input: CreateAccountInput!) {
		createAccount(input: $input) { account { id `+updatableFields+` } `+foyertest.ErrorFields+` } }`, foyertest.Vars{"input": input})
}

func mustCreateAccount(t *testing.T, client foyertest.Client, input foyertest.Vars) (id string) {
	t.Helper()
	response := createAccount(client, input)
	requireSuccess(t, response)
	return response.Get("createAccount.account.id").Str
}

func getSessionAndOnlineCounts(admin foyertest.Client) string {
	return admin.MustExecute(`{ admin { sessionCount onlineCount } }`, nil).Get("admin.[sessionCount,onlineCount]").Raw
}

func TestRevokeAccountSessions_EndsOnlyThatAccountsSessions(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		ann, bob := f.signUpMember("ann"), f.signUpMember("bob")
		secondSession, socket := ann.MustLogin("ann"), ann.Subscribe(presenceSubscription)

		requireSuccess(t, mutateAccount(f.admin, "revokeAccountSessions", ann.ID))
		assert.False(t, ann.IsSignedIn())
		assert.False(t, secondSession.IsSignedIn())
		assert.Equal(t, 4401, socket.WaitForClose())
		assert.True(t, bob.IsSignedIn())
		assert.EqualValues(t, 1, f.admin.MustExecute(`{ admin { sessionCount } }`, nil).Get("admin.sessionCount").Int())
		assert.True(t, ann.MustLogin("ann").IsSignedIn())
	})
}

func TestRevokeAllSessions_EndsEarlierSessionsOnEveryServer(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		ann, bob := f.signUpMember("ann"), f.signUpMember("bob")
		socket := ann.Subscribe(presenceSubscription)
		assertRevoked := func(user foyertest.Client) {
			t.Helper()
			assertForwardAuth(t, user.Send(http.MethodGet, forwardAuthPath, ""), http.StatusUnauthorized, "", "")
			assert.Equal(t, "UNAUTHENTICATED", user.CreateAccessToken(nil).ErrorCode())
			assert.False(t, user.IsSignedIn())
		}
		require.True(t, ann.WithServer(f.serverA).IsSignedIn())

		f.admin.MustMutate("", "revokeAllSessions", nil)
		laterSession := bob.MustLogin("bob") // Server B may not have read the cutoff yet.
		laterSocket := laterSession.Subscribe(presenceSubscription)
		assertRevoked(ann.WithServer(f.serverA))
		assert.Equal(t, 4401, socket.WaitForClose())
		assertRevoked(ann)
		assertRevoked(bob)

		assert.Equal(t, `[true]`, laterSession.MustExecute(`{ me { sessions { current } } }`, nil).Get("me.sessions.#.current").Raw)
		foyertest.WaitUntil(t, "only bob has a session and is online", func() bool {
			return getSessionAndOnlineCounts(f.admin) == "[1,1]" && len(f.redis.ListKeys("*:sess:*")) == 1
		})
		laterSocket.Sync()
	})
}

func TestCreateAccount_SendsInvitationThatSetsPassword(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		server := startMailFixtureOn(t, redis.URL)
		admin, client := server.Admin(), server.Anonymous()
		created := createAccount(admin, foyertest.Vars{"email": "ann@example.com", "displayName": "Ann", "roles": []string{" editor "}}).Get("createAccount.account")
		id := created.Get("id").Str
		assert.Regexp(t, `^user_\w{10}$`, created.Get("username").Str)
		assert.JSONEq(t, `["Ann",["editor"],false]`, created.Get("[displayName,roles,emailVerified]").Raw)
		assert.JSONEq(t, `{"hasPassword":false,"lastLoginAt":null,"lastFailureAt":null,"lockedUntil":null}`, getSignInStatus(admin, id).Raw)
		assert.Equal(t, "INVALID_CREDENTIALS", getLoginCode(client, "ann@example.com", ""))

		invitation := server.smtp.Receive(t, "ann@example.com", invitationSubject)
		assert.True(t, isResetTokenValid(client, invitation.Token))
		assertPage(t, client.Send(http.MethodGet, invitation.Link, ""), http.StatusOK, "Choose a password")
		for range 2 { // A double click.
			assertPage(t, submitForm(client, invitation, foyertest.Password), http.StatusOK, "Your password is set")
		}
		assertPage(t, submitForm(client, invitation, newPassword), http.StatusBadRequest, "no longer works")
		assert.True(t, isEmailVerified(client.MustLogin(created.Get("username").Str)))
		assert.True(t, getSignInStatus(admin, id).Get("hasPassword").Bool())

		mustCreateAccount(t, admin, foyertest.Vars{"email": "bob@example.com", "username": "bob", "sendInvitation": false})
		assertFieldError(t, createAccount(admin, foyertest.Vars{"email": "ANN@example.com"}), "EMAIL_TAKEN", "email")
		assertFieldError(t, createAccount(admin, foyertest.Vars{"email": "cat@example.com", "username": "BOB"}), "USERNAME_TAKEN", "username")
		for field, value := range (foyertest.Vars{"email": "cat", "username": "c t", "locale": "?", "roles": []string{"a,b"}}) {
			input := foyertest.Vars{"email": "cat@example.com"}
			input[field] = value
			assertFieldError(t, createAccount(admin, input), "INVALID_INPUT", field)
		}
		assert.Empty(t, server.drainOutbox())
		assert.Len(t, redis.ListKeys("*:user:*"), 2)
	})
}

func TestInvitation_LastsSevenDays(t *testing.T) {
	t.Parallel()
	clock := foyertest.NewClock()
	server := startMailFixtureWithClock(t, clock)
	client := server.Anonymous()
	// The invitation of createAccount is rescheduled if it is dequeued before its commit, and clock would never make it due.
	id := mustCreateAccount(t, server.Admin(), foyertest.Vars{"email": "ming@example.com", "locale": "zh-CN", "sendInvitation": false})
	requireSuccess(t, mutateAccount(server.Admin(), "sendPasswordReset", id))
	invitation, reset := server.smtp.Receive(t, "ming@example.com", "邀请"), func() string {
		requireSuccess(t, requestMail(client, "requestPasswordReset", "ming@example.com"))
		return server.smtp.Receive(t, "ming@example.com", "重置").Token
	}()
	tokensKey := server.Redis.ListKeys("*:tokens:*")[0]
	assert.Greater(t, server.Redis.FindClient(tokensKey).TTL(t.Context(), tokensKey).Val(), 6*24*time.Hour, "a reset token must not shorten the key's TTL")
	require.Empty(t, server.drainOutbox())

	clock.Advance(7*24*time.Hour - time.Second)
	assert.True(t, isResetTokenValid(client, invitation.Token))
	assert.False(t, isResetTokenValid(client, reset))
	clock.Advance(time.Second)
	assert.False(t, isResetTokenValid(client, invitation.Token))

	requireSuccess(t, mutateAccount(server.Admin(), "sendPasswordReset", id))
	requireSuccess(t, resetPassword(client, server.smtp.Receive(t, "ming@example.com", "邀请").Token, newPassword))
}

func TestSupportMail_IsAnErrorWithMailDisabled(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--smtp-url=none")
	admin := server.Admin()
	refused := createAccount(admin, foyertest.Vars{"email": "ann@example.com"})
	assert.Equal(t, "UNAVAILABLE", refused.ErrorCode())
	assert.Contains(t, refused.Body, "sendInvitation: false")
	assert.Empty(t, admin.ListEvents())

	id := mustCreateAccount(t, admin, foyertest.Vars{"email": "ann@example.com", "sendInvitation": false})
	assert.Equal(t, "UNAVAILABLE", mutateAccount(admin, "sendPasswordReset", id).ErrorCode())
}

func TestSendPasswordReset_ReportsWhyItCannotSend(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t, "--rate-limit=mail-recipient=1/1h,mail-address=2/1h")
	admin, ann, bob := server.Admin(), server.SignUp("ann"), server.SignUp("bob")
	server.requestResetMail(ann.Email)
	require.Equal(t, "RATE_LIMITED", requestMail(server.Anonymous(), "requestPasswordReset", ann.Email).ErrorCode())

	requireSuccess(t, mutateAccount(admin, "sendPasswordReset", ann.ID))
	assert.True(t, isResetTokenValid(ann, server.smtp.Receive(t, ann.Email, "Reset your password").Token))
	assert.Equal(t, "RATE_LIMITED", mutateAccount(admin, "sendPasswordReset", ann.ID).ErrorCode())

	admin.MustMutate(`$id: ID!`, `setAccountDisabled(id: $id, disabled: true)`, foyertest.Vars{"id": bob.ID})
	assert.Equal(t, "ACCOUNT_DISABLED", mutateAccount(admin, "sendPasswordReset", bob.ID).ErrorCode())
	importWithPassword(t, server.Redis.URL, "cat,cat,")
	assertFieldError(t, mutateAccount(admin, "sendPasswordReset", "cat"), "INVALID_INPUT", "id")
	assert.Empty(t, server.drainOutbox())
}

func TestSupportActions_AreAuditedWithTheirActor(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	admin, ann := server.Admin(), server.SignUp("ann")
	key := admin.CreateAPIKey("ACCOUNTS_WRITE")
	initialEventCount := len(admin.ListEvents())

	requireSuccess(t, changeUsername(ann, "anna"))
	for _, mutation := range []string{"unlockAccount", "sendPasswordReset", "revokeAccountSessions", "revokeAccountSessions"} {
		requireSuccess(t, mutateAccount(key, mutation, ann.ID))
		for _, unknownID := range []string{"unknown", "", "{not an id}"} {
			assert.Equal(t, "NOT_FOUND", mutateAccount(key, mutation, unknownID).ErrorCode(), mutation)
		}
	}
	bobID := mustCreateAccount(t, key, foyertest.Vars{"email": "bob@example.com"})
	admin.MustMutate("", "revokeAllSessions", nil)

	assert.Equal(t, []string{
		"account.updated ANN by user:ANN",
		"account.unlocked ANN by api_key:KEY",
		"account.sessions_revoked ANN by api_key:KEY",
		"account.created BOB by api_key:KEY",
		"sessions.all_revoked  by admin_key",
	}, describeEvents(admin.ListEvents()[initialEventCount:], ann.ID, "ANN", bobID, "BOB", key.ID, "KEY"))
	for _, name := range []string{"unlocked", "password_reset_sent", "sessions_revoked", "invited"} {
		assert.Regexp(t, `event=`+name+` user=\S+ actor=api_key:`+key.ID, server.Log())
	}
}
