package graph_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func logInWithWrongPassword(client foyertest.Client, email string) foyertest.Response {
	return client.Login(foyertest.Vars{"email": email, "password": wrongPassword})
}

func TestAccountLimit_DoesNotLockOutKnownNetwork(t *testing.T) {
	t.Parallel()
	server := startServer(t, trustLoopbackFlag)
	client := server.Anonymous()
	knownNetworkClient := client.WithClientIP("198.51.100.7")
	knownNetworkClient.SignUp("victim")

	responses := make([]foyertest.Response, 1000)
	var attackers sync.WaitGroup
	for attackerIndex := range 10 {
		attackers.Go(func() {
			for i := range 100 {
				responses[attackerIndex*100+i] = logInWithWrongPassword(client.WithClientIP(fmt.Sprintf("10.0.%d.%d", attackerIndex, i)), "Victim@example.com")
			}
		})
	}
	attackers.Wait()
	assert.Equal(t, map[string]int{"INVALID_CREDENTIALS": 25, "RATE_LIMITED": 975}, countCodes(responses))

	validCredentials := foyertest.Vars{"email": "victim@example.com", "password": foyertest.Password}
	rejected := client.WithClientIP("203.0.113.9").Login(validCredentials)
	assert.Equal(t, "RATE_LIMITED", rejected.ErrorCode())
	assert.Positive(t, rejected.FirstError().Get("retryAfterSeconds").Int())
	assert.Empty(t, knownNetworkClient.Login(validCredentials).ErrorCode())
}

func TestAddressLimit_IsSharedAcrossServersAndIgnoresSpoofing(t *testing.T) {
	t.Parallel()
	for name, testCase := range map[string]struct {
		trustedProxies  string
		getForwardedFor func(i int) string
	}{
		"forged header":                 {"none", func(i int) string { return fmt.Sprint("203.0.113.", i) }},
		"forged header through a proxy": {"127.0.0.1", func(i int) string { return fmt.Sprint("203.0.113.", i, ", 198.51.100.7") }},
		"one IPv6 /64":                  {"127.0.0.1", func(i int) string { return fmt.Sprint("2001:db8::", i, ":1") }},
	} {
		flags := withFastHashFlags("--trusted-proxies="+testCase.trustedProxies, "--rate-limit=address-failure=2/1h")
		firstServer := foyertest.Start(t, flags...)
		var codes []string
		for i, server := range []*foyertest.Server{firstServer, foyertest.StartOn(t, firstServer.Redis.URL, flags...), firstServer} {
			codes = append(codes, logInWithWrongPassword(server.Anonymous().WithClientIP(testCase.getForwardedFor(i)), fmt.Sprint(i, "@example.com")).ErrorCode())
		}
		assert.Equal(t, []string{"INVALID_CREDENTIALS", "INVALID_CREDENTIALS", "RATE_LIMITED"}, codes, name)
	}
}

func TestRateLimits_CountEachAliasAndOnlyFailedPasswords(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--rate-limit=register=1/1h,name-check=2/1h,account-failure=2/1h")
	ann := server.SignUp("ann")
	assert.Equal(t, "RATE_LIMITED", ann.Register(newRegisterInput("bo", "bo@example.com", foyertest.Password)).ErrorCode())

	nameChecks := ann.Execute(`{ a: usernameAvailable(username: "a") b: usernameAvailable(username: "b") c: usernameAvailable(username: "c") }`, nil)
	assert.Equal(t, "RATE_LIMITED", nameChecks.ErrorCode())
	assert.Positive(t, nameChecks.FirstError().Get("retryAfterSeconds").Int())

	for range 3 {
		ann.MustLogin("ann")
	}
	for _, expectedCode := range []string{"INVALID_CREDENTIALS", "INVALID_CREDENTIALS", "RATE_LIMITED"} {
		assert.Equal(t, expectedCode, deleteAccount(ann, wrongPassword).ErrorCode())
	}
}

func TestLogin_BurstOfValidPasswordsIsNotRateLimited(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	responses := sendConcurrently(50, func(int) foyertest.Response {
		return ann.Login(foyertest.Vars{"username": "ann", "password": foyertest.Password})
	})
	assert.Equal(t, map[string]int{"": 50}, countCodes(responses))
}

func TestRegister_SucceedsAfterVerificationMailLimitIsExhausted(t *testing.T) {
	t.Parallel()
	client := startServer(t, "--require-verified-email").Anonymous()
	const defaultRecipientLimit = 5
	for range defaultRecipientLimit {
		requireSuccess(t, requestMail(client, "requestEmailVerification", "ann@example.com"))
	}
	require.Equal(t, "RATE_LIMITED", requestMail(client, "requestEmailVerification", "ann@example.com").ErrorCode())

	assert.Empty(t, client.Register(newRegisterInput("ann", "ann@example.com", foyertest.Password)).ErrorCode())
}
