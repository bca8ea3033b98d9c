package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// createSession signs in with key, and returns the session cookie.
func createSession(t *testing.T, server *foyertest.Server, key string) *http.Cookie {
	t.Helper()
	cookie, err := http.ParseSetCookie(newBrowser(t, server).withoutRedirects().trySignIn(key).header.Get("Set-Cookie"))
	require.NoError(t, err)
	return cookie
}

func (b browser) withCookie(cookie *http.Cookie) browser {
	return b.withHeader("Cookie", cookie.Name+"="+cookie.Value)
}

func (b browser) isSignedIn() bool {
	b.t.Helper()
	response := b.get("/admin/")
	require.Equal(b.t, http.StatusOK, response.status, response.getText())
	return response.location == "/admin/"
}

func TestSession_Lifecycle(t *testing.T) {
	t.Parallel()
	clock := foyertest.NewClock()
	server := foyertest.StartWithClock(t, clock, "--secret-key=")
	admin := server.Admin()

	t.Run("the cookie is opaque, and Redis has neither it nor the key", func(t *testing.T) {
		cookie := createSession(t, server, foyertest.AdminKey)
		assert.Equal(t, []any{"/admin", true, false, http.SameSiteLaxMode}, []any{cookie.Path, cookie.HttpOnly, cookie.Secure, cookie.SameSite})
		assert.NotContains(t, cookie.Value, foyertest.AdminKey)
		keys := server.Redis.ListKeys("*:console:*")
		require.Len(t, keys, 1)
		client := server.Redis.FindClient(keys[0])
		assert.Positive(t, client.TTL(t.Context(), keys[0]).Val())
		for _, text := range []string{keys[0], client.Get(t.Context(), keys[0]).Val(), server.Log()} {
			assert.NotContains(t, text, cookie.Value)
			assert.NotContains(t, text, foyertest.AdminKey)
		}
	})

	t.Run("the cookie is useless at /graphql", func(t *testing.T) {
		cookie := createSession(t, server, foyertest.AdminKey)
		for _, client := range []foyertest.Client{
			server.Anonymous().WithHeader("Cookie", cookie.Name+"="+cookie.Value),
			server.Anonymous().WithHeader("Cookie", "foyer_session="+cookie.Value),
			server.Anonymous().WithToken(cookie.Value),
		} {
			assert.Equal(t, "FORBIDDEN", client.Execute(`{ admin { sessionCount } }`, nil).ErrorCode())
		}
	})

	t.Run("another cookie of the same name neither hides nor replaces the session", func(t *testing.T) {
		token, otherToken := createSession(t, server, foyertest.AdminKey).Value, createSession(t, server, foyertest.AdminKey).Value
		sendTokens := func(tokens ...string) browser {
			return newBrowser(t, server).withHeader("Cookie", "foyer_console="+strings.Join(tokens, "; foyer_console="))
		}
		assert.True(t, sendTokens("0", token, token, "z", "").isSignedIn())
		for _, tokens := range [][]string{{otherToken, token}, {"a", "b", "c", "d", token}} {
			response := sendTokens(tokens...).get("/admin/keys")
			assert.Contains(t, response.getText(), "several session cookies")
			assert.NotContains(t, response.source, "formToken")
		}
	})

	t.Run("only the cookie authenticates", func(t *testing.T) {
		assert.False(t, newBrowser(t, server).withHeader("Authorization", "Bearer "+foyertest.AdminKey).isSignedIn())
		assert.Equal(t, http.StatusForbidden, newBrowser(t, server).trySignIn(server.SignUp("ann").Token).status)
	})

	t.Run("a browser that rejects the cookie gets an explanation", func(t *testing.T) {
		operator := newBrowser(t, server)
		operator.client.Jar = nil
		assert.Contains(t, operator.trySignIn(foyertest.AdminKey).getText(), "Allow cookies")
	})

	t.Run("sign-out invalidates a copy of the cookie", func(t *testing.T) {
		operator := newBrowser(t, server).withCookie(createSession(t, server, foyertest.AdminKey))
		operator.get("/admin/").findForm("Sign out").submit()
		assert.False(t, operator.isSignedIn())
		assert.Contains(t, server.Log(), `event=console_sign_out user="" actor=admin_key`)
	})

	t.Run("revoking the key ends the session", func(t *testing.T) {
		key := admin.CreateAPIKey("ADMIN")
		operator := signIn(t, server, key.Token)
		staleForm := operator.get("/admin/teams/new").findForm("Create team").withValues("id", "late")
		admin.MustMutate("$id: ID!", "revokeApiKey(id: $id)", foyertest.Vars{"id": key.ID})
		foyertest.WaitUntil(t, "the session has ended", func() bool { return !operator.isSignedIn() })
		assert.Contains(t, staleForm.submit().location, "/admin/sign-in")
		assert.False(t, admin.MustExecute(`{ team(id: "late") { id } }`, nil).Get("team").IsObject())
	})

	t.Run("the key's expiry ends the session", func(t *testing.T) {
		created := signIn(t, server, foyertest.AdminKey).get("/admin/keys/new").findForm("Create key").
			withValues("name", "temporary", "scopes", "METRICS_READ", "lifetimeDays", "1").submit()
		operator := signIn(t, server, apiKeySecret.FindString(created.source))
		clock.Advance(25 * time.Hour)
		assert.False(t, operator.isSignedIn())
	})

	t.Run("a session holds on every server that has its admin key", func(t *testing.T) {
		const newKey = "the-second-admin-key-of-the-tests"
		rotated := foyertest.StartOnWithClock(t, clock, server.Redis.URL, "--secret-key=", "--admin-key="+newKey)
		assert.True(t, newBrowser(t, rotated).withCookie(createSession(t, server, foyertest.AdminKey)).isSignedIn())
		cookie := createSession(t, rotated, newKey)
		assert.True(t, newBrowser(t, rotated).withCookie(cookie).isSignedIn())
		assert.False(t, newBrowser(t, server).withCookie(cookie).isSignedIn())
	})

	t.Run("sign-in redirects only to a page of the console", func(t *testing.T) {
		for next, expected := range map[string]string{
			"/events?q=a+b":              "/admin/events?q=a+b",
			"https://example.com/keys":   "/admin/keys",
			"//example.com":              "/admin/",
			`/../\example.com`:           "/admin/",
			"/sign-out":                  "/admin/",
			"/keys\r\nX-Injected: value": "/admin/",
		} {
			operator := newBrowser(t, server).withoutRedirects()
			response := operator.post("/admin/sign-in?next="+url.QueryEscape(next), url.Values{"key": {foyertest.AdminKey}})
			response = operator.get(response.header.Get("Location"))
			assert.Equal(t, expected, response.header.Get("Location"), next)
		}
	})
}

func TestSignIn_RateLimitsFailuresPerAddress(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t, "--trusted-proxies=127.0.0.1", "--rate-limit=console-failure=3/1h")
	guesser := newBrowser(t, server).withHeader("X-Forwarded-For", "192.0.2.1")
	for range 3 {
		response := guesser.trySignIn("an-incorrect-key")
		assert.Equal(t, http.StatusForbidden, response.status)
		assert.NotContains(t, response.source+server.Log(), "an-incorrect-key")
	}
	limited := guesser.trySignIn(foyertest.AdminKey)
	assert.Equal(t, http.StatusTooManyRequests, limited.status)
	assert.Contains(t, limited.getText(), "Too many attempts")
	assert.False(t, guesser.isSignedIn())

	for range 4 { // A success does not count.
		assert.Equal(t, "/admin/", newBrowser(t, server).withHeader("X-Forwarded-For", "192.0.2.2").trySignIn(foyertest.AdminKey).location)
	}
}

func TestSession_SurvivesRedisFailures(t *testing.T) {
	t.Parallel()
	redis := redistest.StartNode(t, "appendonly yes", "appendfsync no")
	proxy := redistest.StartProxy(t, redis)
	server := foyertest.StartOn(t, proxy.URL())
	operator := signIn(t, server, foyertest.AdminKey)

	creation := operator.get("/admin/keys/new").findForm("Create key").withValues("name", "billing", "scopes", "EVENTS_READ")
	proxy.DropReplyTo("console:form:")
	assert.Regexp(t, apiKeySecret, creation.submit().source, "a resent claim of a form token is not a replay")
	assert.Equal(t, 1, proxy.DroppedCount())

	redis.Stop()
	outage := operator.get("/admin/keys")
	assert.Equal(t, http.StatusServiceUnavailable, outage.status)
	assert.Equal(t, "/admin/keys", outage.location)
	assert.Empty(t, outage.header.Values("Set-Cookie"))
	assert.Contains(t, outage.getText(), "Try again")

	redis.Start()
	foyertest.WaitUntil(t, "the session works again", func() bool { return strings.Contains(operator.get("/admin/keys").getText(), "billing") })
}
