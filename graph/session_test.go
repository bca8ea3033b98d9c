package graph_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestSessions_ListAndRevoke(t *testing.T) {
	t.Parallel()
	server := startServer(t, trustLoopbackFlag)
	firstSession, otherUser := server.SignUp("ann"), server.SignUp("bo")
	const chromeUserAgent = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
	chromeSession := firstSession.WithHeader("User-Agent", chromeUserAgent).WithClientIP("2001:db8::7").MustLogin("ann")
	thirdSession := firstSession.MustLogin("ann")

	sessions := chromeSession.MustExecute(`{ me { sessions { id current ip device } } }`, nil).Get("me.sessions")
	require.Len(t, sessions.Array(), 3)
	currentSessions := sessions.Get("#(current==true)#")
	assert.Equal(t, `[["2001:db8::7","Chrome on macOS"]]`, currentSessions.Get("#.[ip,device]").Raw)

	const revokeMutation = `mutation ($id: ID!) { revokeSession(id: $id) { errors { code } } }`
	idVars := foyertest.Vars{"id": currentSessions.Get("0.id").Str}
	assert.Equal(t, "NOT_FOUND", otherUser.Execute(revokeMutation, idVars).ErrorCode())
	thirdSession.MustExecute(revokeMutation, idVars)
	assert.Equal(t, []bool{true, false, true}, []bool{firstSession.IsSignedIn(), chromeSession.IsSignedIn(), thirdSession.IsSignedIn()})

	thirdSession.MustExecute(`mutation { revokeOtherSessions { errors { code } } }`, nil)
	assert.Equal(t, []bool{false, true, true}, []bool{firstSession.IsSignedIn(), thirdSession.IsSignedIn(), otherUser.IsSignedIn()})
	assert.Equal(t, "UNAUTHENTICATED", firstSession.Execute(`mutation { revokeOtherSessions { errors { code } } }`, nil).ErrorCode())
}

func TestSessionToken_IsNotStoredInRedis(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	_, secret, _ := strings.Cut(server.SignUp("ann").Token, ".")
	var storedData string
	for _, master := range server.Redis.Masters {
		require.NoError(t, master.Client().ConfigSet(t.Context(), "rdbcompression", "no").Err())
		for _, key := range server.Redis.ListKeys("*") {
			storedData += key + master.Client().Dump(t.Context(), key).Val()
		}
	}
	assert.Contains(t, storedData, "ann@example.com")
	assert.NotContains(t, storedData, secret)
}

func TestLogout_ConcurrentRequestsDoNotRestoreSession(t *testing.T) {
	t.Parallel()
	// A request writes the session's activity if the last write is older than a third of the presence timeout.
	const presenceTimeout = 3 * time.Second
	clock := foyertest.NewClock()
	server := startServerWithClock(t, clock, "--presence-timeout="+presenceTimeout.String())
	for i := range 10 {
		user := server.SignUp(fmt.Sprint("user", i))
		writeActivity := func() foyertest.Response {
			clock.Advance(presenceTimeout)
			return recordOperation(user, foyertest.Vars{"documentId": "x", "operation": "view"})
		}
		logOut := func() foyertest.Response { return user.Execute(logoutMutation, nil) }
		raceWithRevocation(t, writeActivity, logOut, "UNAUTHENTICATED")

		assert.False(t, user.IsSignedIn())
		assert.Empty(t, logOut().ErrorCode(), "logout must be idempotent")
	}

	server.Stop() // Shutdown flushes the buffered activity.
	assert.Empty(t, server.Redis.ListKeys("*:sess:*"))
	assert.Empty(t, server.Redis.ListKeys("*:recency:*"))
}

func TestCookieSession_ActivityExtendsIdleTimeout(t *testing.T) {
	t.Parallel()
	const idleTimeout = time.Hour
	clock := foyertest.NewClock()
	server := startServerWithClock(t, clock, "--session-idle="+idleTimeout.String())
	idleSession, browser := server.SignUp("ann"), server.Anonymous().WithCookies()
	login := browser.Login(foyertest.Vars{"username": "ann", "password": foyertest.Password, "useCookie": true})
	require.Equal(t, "null", login.Get("auth.token").Raw)
	// The cookie jar uses real time, so the cookie's expiry is checked directly.
	cookie, err := http.ParseSetCookie(login.Header.Get("Set-Cookie"))
	require.NoError(t, err)
	assert.Greater(t, time.Duration(cookie.MaxAge)*time.Second, 3*idleTimeout)

	for range 24 {
		clock.Advance(idleTimeout / 8)
		require.True(t, browser.IsSignedIn())
	}
	assert.False(t, idleSession.IsSignedIn())
}

func TestCookieSession_LoginRevokesReplacedSession(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann, browser := server.SignUp("ann"), server.Anonymous().WithCookies()
	for _, attempt := range []struct{ password, expectedCode string }{
		{foyertest.Password, ""}, {foyertest.Password, ""}, {wrongPassword, "INVALID_CREDENTIALS"},
	} {
		login := browser.Login(foyertest.Vars{"username": "ann", "password": attempt.password, "useCookie": true})
		require.Equal(t, attempt.expectedCode, login.ErrorCode())
		assert.True(t, browser.IsSignedIn())
		assert.EqualValues(t, 2, ann.MustExecute(`{ me { sessions { id } } }`, nil).Get("me.sessions.#").Int())
	}
}

func TestSessionLimits_EvictLeastRecentlyUsed(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--max-sessions=3", "--max-sessions-per-user=2")
	getSessionCount := func() int64 {
		return server.Admin().MustExecute(`{ admin { sessionCount } }`, nil).Get("admin.sessionCount").Int()
	}
	ann := server.SignUp("ann")
	sessions := []foyertest.Client{ann, ann.MustLogin("ann"), ann.MustLogin("ann")}
	assert.EqualValues(t, 2, getSessionCount())

	sessions = append(sessions, server.SignUp("bo"), server.SignUp("cy"), server.SignUp("di"))
	foyertest.WaitUntil(t, "the excess sessions are evicted", func() bool {
		return getSessionCount() == 3 && strings.Contains(server.Log(), "--max-sessions")
	})
	for i, session := range sessions {
		assert.Equal(t, i >= 3, session.IsSignedIn(), "session %d", i)
	}
}
