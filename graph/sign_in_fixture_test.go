package graph_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
)

// pastAuthenticationAge is a duration after which no authentication is recent.
const pastAuthenticationAge = 10*time.Minute + time.Second

// signInFixture is a server with mail and a frozen clock, and one kind of client: bearer or cookie.
type signInFixture struct {
	mailFixture
	redis      *foyertest.Redis
	clock      *foyertest.Clock
	usesCookie bool
}

// signInCases maps the name of each subtest to its body.
type signInCases map[string]func(t *testing.T, f signInFixture)

// runSignInCases runs each case for a bearer client and for a cookie client, on a single node and on a cluster.
// The cases of one topology run sequentially, and share its server.
func runSignInCases(t *testing.T, flags []string, cases signInCases) {
	t.Helper()
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		clock, smtpServer := foyertest.NewClock(), mailtest.Start(t, mailtest.Plain)
		sharedFlags := []string{"--smtp-url=" + smtpServer.URL, "--rate-limit=mail-address=off", "--rate-limit=register=off"}
		server := foyertest.StartOnWithClock(t, clock, redis.URL, withFastHashFlags(slices.Concat(sharedFlags, flags)...)...)
		for _, name := range slices.Sorted(maps.Keys(cases)) {
			for _, kind := range []string{"bearer", "cookie"} {
				t.Run(name+"/"+kind, func(t *testing.T) {
					cases[name](t, signInFixture{mailFixture{server.WithTest(t), smtpServer, t}, redis, clock, kind == "cookie"})
				})
			}
		}
	})
}

// newDevice returns a client that is signed out.
func (f signInFixture) newDevice() foyertest.Client {
	if f.usesCookie {
		return f.Anonymous().WithCookies()
	}
	return f.Anonymous()
}

// authenticate executes a mutation field that returns an AuthPayload, under the alias "auth". The field
// must use $useCookie, and declarations must omit it. It returns device with the new session, if there is one.
func (f signInFixture) authenticate(device foyertest.Client, declarations, field string, vars foyertest.Vars) (foyertest.Client, foyertest.Response) {
	f.t.Helper()
	allVars := foyertest.Vars{"useCookie": f.usesCookie}
	maps.Copy(allVars, vars)
	response := device.Execute(fmt.Sprintf(`mutation($useCookie: Boolean, %s) { auth: %s { token challenge account { id username email } %s } }`,
		declarations, field, foyertest.ErrorFields), allVars)
	if account := response.Get("auth.account"); account.IsObject() {
		device.ID, device.Username, device.Email = account.Get("id").Str, account.Get("username").Str, account.Get("email").Str
	}
	if token := response.Get("auth.token").Str; token != "" {
		require.False(f.t, f.usesCookie, "a cookie client received a token")
		device.Token = token
	}
	return device, response
}

// register executes that mutation on a new device, with the email and password that foyertest.Client.SignUp uses.
func (f signInFixture) register(username string) (foyertest.Client, foyertest.Response) {
	f.t.Helper()
	return f.authenticate(f.newDevice(), `$username: String!, $email: String!, $password: String!`,
		`register(input: {username: $username, email: $email, password: $password, useCookie: $useCookie})`,
		foyertest.Vars{"username": username, "email": username + "@example.com", "password": foyertest.Password})
}

var signInUserCount atomic.Int64

// signUpUnverified registers a user with a unique username.
func (f signInFixture) signUpUnverified() foyertest.Client {
	f.t.Helper()
	user, response := f.register(fmt.Sprintf("user%d", signInUserCount.Add(1)))
	requireSuccess(f.t, response)
	return user
}

// signUp is signUpUnverified for a user whose email is verified.
func (f signInFixture) signUp() foyertest.Client {
	f.t.Helper()
	user := f.signUpUnverified()
	f.Admin().MustMutate(`$id: ID!`, `updateAccount(id: $id, input: {emailVerified: true})`, foyertest.Vars{"id": user.ID})
	return user
}

// loginWithPassword signs in on a new device.
func (f signInFixture) loginWithPassword(username, password string) (foyertest.Client, foyertest.Response) {
	f.t.Helper()
	return f.authenticate(f.newDevice(), `$username: String!, $password: String!`,
		`login(input: {username: $username, password: $password, useCookie: $useCookie})`, foyertest.Vars{"username": username, "password": password})
}

// receiveMail waits for a mail. A notification that a worker dequeues before its change
// commits is postponed by 500 ms, so the clock advances by that much for each second of waiting.
func (f signInFixture) receiveMail(recipient, subject string) mailtest.Mail {
	f.t.Helper()
	defer periodic.Start(f.t.Context(), time.Second, func(context.Context) { f.clock.Advance(500 * time.Millisecond) })()
	return f.smtp.Receive(f.t, recipient, subject)
}
