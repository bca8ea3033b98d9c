package graph_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
)

// exhaustFailureLimit sends limit wrong passwords, and requires that the next attempt is rate limited
// with a retryAfterSeconds above 60.
func exhaustFailureLimit(t *testing.T, client foyertest.Client, limit int, getEmail func(i int) string) {
	t.Helper()
	for i := range limit {
		require.Equal(t, "INVALID_CREDENTIALS", logInWithWrongPassword(client, getEmail(i)).ErrorCode())
	}
	rejected := logInWithWrongPassword(client, getEmail(limit))
	require.Equal(t, "RATE_LIMITED", rejected.ErrorCode())
	require.Greater(t, rejected.FirstError().Get("retryAfterSeconds").Int(), int64(60))
}

func TestInvalidTokens_DoNotBlockLoginOrValidTokens(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t, "--rate-limit=all=20/1h")
	ann, client := server.SignUp("ann"), server.Anonymous()
	resetMessage, verificationMessage := server.requestResetMail(ann.Email), server.requestVerificationMail(ann.Email)
	crossSite := client.WithHeader("Sec-Fetch-Site", "cross-site")

	for range 100 {
		for _, page := range []foyertest.Response{
			crossSite.Send(http.MethodGet, "/reset-password?token=x", ""),
			submitForm(crossSite, mailtest.Mail{Link: "/reset-password", Token: "x"}, newPassword),
			submitForm(client, mailtest.Mail{Link: "/verify-email", Token: "x"}, ""),
		} {
			require.Equal(t, http.StatusBadRequest, page.Status)
		}
	}
	client.MustExecute("{"+foyertest.RepeatTemplate(100, `a#: resetTokenValid(token: "x") `)+"}", nil)

	assert.Empty(t, getLoginCode(client, ann.Email, foyertest.Password))
	assert.Equal(t, http.StatusOK, crossSite.Send(http.MethodGet, resetMessage.Link, "").Status)
	assertPage(t, submitForm(client, verificationMessage, ""), http.StatusOK, emailVerifiedText)
	assert.Empty(t, resetPassword(client, resetMessage.Token, newPassword).ErrorCode())
}

func TestLockout_OfOtherSpellingDoesNotRevealAccount(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--rate-limit=account-failure=2/1h", "--trusted-proxies=127.0.0.1")
	ann := server.SignUp("ann")
	server.Admin().MustMutate("$id: ID!", `unlockAccount(id: $id)`, foyertest.Vars{"id": ann.ID}) // This changes the keys of her counters.
	client := server.Anonymous().WithClientIP("198.51.100.1")
	for fullWidthEmail, email := range map[string]string{"ａnn@example.com": ann.Email, "ｕnknown@example.com": "unknown@example.com"} {
		exhaustFailureLimit(t, client, 2, func(int) string { return fullWidthEmail })
		assert.Equal(t, "RATE_LIMITED", logInWithWrongPassword(client, email).ErrorCode(), email)
	}
}

func TestResetPassword_ClearsAccountLockout(t *testing.T) {
	t.Parallel()
	const knownAddr, otherAddr = "198.51.100.7", "203.0.113.9"
	server := startMailFixture(t, trustLoopbackFlag)
	client := server.Anonymous()
	for name, addrs := range map[string]struct{ login, reset string }{
		"known_network":            {knownAddr, knownAddr},
		"reset_from_other_network": {knownAddr, otherAddr},
		"unknown_network":          {otherAddr, otherAddr},
		"two_unknown_networks":     {otherAddr, "192.0.2.1"},
	} {
		email := client.WithClientIP(knownAddr).SignUp(name).Email
		exhaustFailureLimit(t, client.WithClientIP(addrs.login), 25, func(int) string { return email })
		requireSuccess(t, resetPassword(client.WithClientIP(addrs.reset), server.requestResetMail(email).Token, newPassword))
		assert.Empty(t, getLoginCode(client.WithClientIP(addrs.login), email, newPassword), name)
	}
}

func TestResetPassword_BypassesAddressLockoutForThatAccountOnly(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t, "--rate-limit=address-failure=5/1h,account-failure=3/1h")
	ann, bob, client := server.SignUp("ann"), server.SignUp("bob"), server.Anonymous()
	exhaustFailureLimit(t, client, 5, func(i int) string { return fmt.Sprint(i, "@example.com") })
	token := server.requestResetMail(ann.Email).Token
	assert.Equal(t, "RATE_LIMITED", getLoginCode(client, ann.Email, foyertest.Password), "an unused token must not clear the lockout")

	requireSuccess(t, resetPassword(client, token, newPassword))
	assert.Empty(t, getLoginCode(client, ann.Email, newPassword))
	assert.Equal(t, "RATE_LIMITED", getLoginCode(client, bob.Email, foyertest.Password))
	exhaustFailureLimit(t, client, 3, func(int) string { return ann.Email })
}

func TestLogin_ConcurrentValidPasswordsSucceedOrGetShortRetry(t *testing.T) {
	t.Parallel()
	for name, burst := range map[string]struct {
		count   int
		limits  string
		getAddr func(i int) string
	}{
		"one address":         {200, "address-failure=100/10m", func(int) string { return "198.51.100.7" }},
		"failure limits of 1": {40, "address-failure=1/10m,account-failure=1/15m", func(int) string { return "198.51.100.7" }},
		"many addresses":      {500, "address-failure=100/10m", func(i int) string { return fmt.Sprintf("10.0.%d.%d", i/250, i%250) }},
	} {
		t.Run(name, func(t *testing.T) {
			const userCount = 40
			client := startServer(t, trustLoopbackFlag, "--rate-limit="+burst.limits).Anonymous()
			for i := range userCount {
				client.SignUp(fmt.Sprint("user", i))
			}
			successCount, durations := 0, make([]time.Duration, burst.count)
			responses := sendConcurrently(burst.count, func(i int) foyertest.Response {
				start := time.Now()
				defer func() { durations[i] = time.Since(start) }()
				return client.WithClientIP(burst.getAddr(i)).Login(foyertest.Vars{"username": fmt.Sprint("user", i%userCount), "password": foyertest.Password})
			})
			for i, response := range responses {
				if response.ErrorCode() == "" {
					successCount++
					continue
				}
				require.Equal(t, `["RATE_LIMITED",1]`, response.FirstError().Get("[code,retryAfterSeconds]").Raw)
				require.GreaterOrEqual(t, durations[i], time.Second, "a login may be rejected only after its queue timeout")
			}
			assert.Positive(t, successCount)
			t.Logf("%d of %d logins succeeded", successCount, burst.count)
		})
	}
}

func TestLogin_ImportedBcryptPasswordSurvivesTypoPastByte72(t *testing.T) {
	t.Parallel()
	password := strings.Repeat("tulip-harbour-nine", 5)
	hash, err := bcrypt.GenerateFromPassword([]byte(password[:72]), bcrypt.MinCost)
	require.NoError(t, err)
	server := foyertest.Start(t)
	foyertest.MustRunCommand(t, "username,email,passwordHash\nann,ann@example.com,"+string(hash), "accounts", "import", "--redis-url="+server.Redis.URL)

	for _, input := range []string{password[:80] + "typo", password[:72], password} {
		assert.Empty(t, getLoginCode(server.Anonymous(), "ann@example.com", input))
	}
}

func TestAddressLimits_AttackersInSamePrefixDoNotLockOutKnownNetwork(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t, trustLoopbackFlag, "--rate-limit=address-failure=2/1h,password=2/1h,mail-address=2/1h")
	ann := server.Anonymous().WithClientIP("2001:db8:1:ff00::1").SignUp("ann")
	var loginResponses, mailResponses []foyertest.Response
	for i := range 10 {
		attacker := server.Anonymous().WithClientIP(fmt.Sprintf("2001:db8:1:%x00::1", i))
		loginResponses = append(loginResponses, logInWithWrongPassword(attacker, fmt.Sprint(i, "@example.com")))
		mailResponses = append(mailResponses, requestMail(attacker, "requestPasswordReset", fmt.Sprint(i, "@example.com")))
	}
	// The limit of the /48 is four times the limit of one address.
	require.Equal(t, map[string]int{"INVALID_CREDENTIALS": 8, "RATE_LIMITED": 2}, countCodes(loginResponses))
	require.Equal(t, map[string]int{"": 8, "RATE_LIMITED": 2}, countCodes(mailResponses))

	assert.Equal(t, "RATE_LIMITED", getLoginCode(ann.WithClientIP("2001:db8:1:fe00::1"), ann.Email, foyertest.Password))
	assert.Empty(t, getLoginCode(ann, ann.Email, foyertest.Password))
	assert.Empty(t, requestMail(ann, "requestPasswordReset", ann.Email).ErrorCode())
}

func TestInvalidTokens_LoggingIsRateLimited(t *testing.T) {
	t.Parallel()
	server := startSingleServer(t)
	client := server.Anonymous()
	start := time.Now()
	for range 30 {
		client.MustExecute(`{`+foyertest.RepeatTemplate(100, `a#: resetTokenValid(token: "x") `)+`}`, nil)
	}
	const burstLineCount, linesPerSecond = 500, 10
	lineCount := strings.Count(server.Log(), "wrong_token")
	assert.GreaterOrEqual(t, lineCount, burstLineCount)
	assert.LessOrEqual(t, lineCount, burstLineCount+int(linesPerSecond*time.Since(start).Seconds())+1)
}

func TestAddressLimits_AlsoApplyToIPv6Prefixes(t *testing.T) {
	t.Parallel()
	sendWrongPassword := func(client foyertest.Client, name string) foyertest.Response {
		return logInWithWrongPassword(client, name+"@example.com")
	}
	for rule, send := range map[string]func(client foyertest.Client, name string) foyertest.Response{
		"register": func(client foyertest.Client, name string) foyertest.Response {
			return client.Register(newRegisterInput(name, name+"@example.com", foyertest.Password))
		},
		"name-check":      checkUsername,
		"password":        sendWrongPassword,
		"address-failure": sendWrongPassword,
		"mail-address": func(client foyertest.Client, name string) foyertest.Response {
			return requestMail(client, "requestPasswordReset", name+"@example.com")
		},
	} {
		client := startServer(t, trustLoopbackFlag, "--rate-limit="+rule+"=2/1h").Anonymous()
		var allowedCounts []int
		for groupIndex, addrFormat := range []string{
			"2001:db8:1::%x",     // one /64
			"2001:db8:2:%x::1",   // each /64 of one /56
			"2001:db8:3:%x00::1", // each /56 of one /48
			"2001:db8:2:1%02x::", // another /56 in the /48 of the second group
			"198.51.100.%d",
		} {
			allowedCount := 0
			for i := range 12 {
				if send(client.WithClientIP(fmt.Sprintf(addrFormat, i+1)), fmt.Sprint("user", groupIndex, "_", i)).ErrorCode() != "RATE_LIMITED" {
					allowedCount++
				}
			}
			allowedCounts = append(allowedCounts, allowedCount)
		}
		assert.Equal(t, []int{2, 4, 8, 4, 12}, allowedCounts, rule)
	}
}
