package graph_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const forwardAuthPath = "/auth/verify"

func assertForwardAuth(t *testing.T, response foyertest.Response, expectedStatus int, expectedUserID, expectedRoles string) {
	t.Helper()
	assert.Equal(t, expectedStatus, response.Status)
	assert.Equal(t, []string{expectedUserID}, response.Header["X-Foyer-User-Id"])
	assert.Equal(t, []string{expectedRoles}, response.Header["X-Foyer-Roles"])
	assert.Equal(t, "no-store", response.Header.Get("Cache-Control"))
}

func TestForwardAuth_AcceptsOnlyValidSessions(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		server := startServerOn(t, redis.URL)
		ann, bob, anonymous := server.SignUp("ann"), server.SignUp("bob"), server.Anonymous()
		verify := func(client foyertest.Client) foyertest.Response {
			return client.Send(http.MethodGet, forwardAuthPath, "")
		}
		withCookie := func(token string) foyertest.Client {
			return anonymous.WithHeader("Cookie", "theme=dark; foyer_session="+token)
		}

		assertForwardAuth(t, verify(ann.WithHeader("X-Foyer-Roles", "admin").WithHeader("X-Foyer-User-Id", bob.ID)), http.StatusOK, ann.ID, "")
		server.Admin().SetRoles(ann.ID, "editor", "billing admin")
		crossSiteLink := withCookie(ann.Token).WithHeader("Host", "app.example").WithHeader("Sec-Fetch-Site", "cross-site").WithClientIP("192.0.2.1")
		for _, client := range []foyertest.Client{ann, crossSiteLink, crossSiteLink.WithHeader("Origin", "https://other.example")} {
			for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodOptions, "PROPFIND"} {
				assertForwardAuth(t, client.Send(method, forwardAuthPath+"?page=2", "body"), http.StatusOK, ann.ID, "editor,billing admin")
			}
		}

		accessToken := ann.MustCreateAccessToken(nil)
		assertForwardAuth(t, verify(bob), http.StatusOK, bob.ID, "")
		bob.MustExecute(logoutMutation, nil)
		for _, client := range []foyertest.Client{
			anonymous, bob, withCookie(bob.Token), server.Admin(), server.Admin().CreateAPIKey("ADMIN"), ann.WithToken(accessToken), withCookie(ann.Token).WithToken("invalid"),
		} {
			assertForwardAuth(t, verify(client), http.StatusUnauthorized, "", "")
		}

		for _, master := range redis.Masters {
			master.Stop()
		}
		assertForwardAuth(t, verify(ann), http.StatusServiceUnavailable, "", "")
	})
}

func TestDisabledOrDeletedAccount_GetsNoJWTAndFailsForwardAuth(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	server.Admin().MustMutate("", `setAccountDisabled(id: "`+ann.ID+`", disabled: true)`, nil)
	server.Admin().MustMutate("", `purgeAccount(id: "`+bob.ID+`")`, nil)
	for _, user := range []foyertest.Client{ann, bob} {
		assert.Equal(t, "UNAUTHENTICATED", user.CreateAccessToken(nil).ErrorCode())
		assertForwardAuth(t, user.Send(http.MethodGet, forwardAuthPath, ""), http.StatusUnauthorized, "", "")
	}
}

func TestForwardAuth_TakesOneRoundTrip(t *testing.T) {
	t.Parallel()
	proxy := redistest.StartProxy(t, redistest.StartNode(t))
	ann := startServerOn(t, proxy.URL()).SignUp("ann")
	assert.Equal(t, 1, newRoundTripCounter(proxy)(func() { ann.Send(http.MethodGet, forwardAuthPath, "") }))
}

func TestForwardAuth_CountsAsActivityUntilSessionExpires(t *testing.T) {
	t.Parallel()
	clock := foyertest.NewClock()
	server := startServerWithClock(t, clock, "--session-idle=30s", "--session-lifetime=100s")
	active, idle := server.SignUp("ann"), server.SignUp("bob")
	getStatus := func(client foyertest.Client) int { return client.Send(http.MethodGet, forwardAuthPath, "").Status }
	assert.Equal(t, http.StatusOK, getStatus(idle))
	for elapsedSeconds := 5; elapsedSeconds < 100; elapsedSeconds += 5 {
		clock.Advance(5 * time.Second)
		assert.Equal(t, http.StatusOK, getStatus(active), elapsedSeconds)
		if elapsedSeconds == 30 {
			assert.Equal(t, http.StatusUnauthorized, getStatus(idle))
		}
	}
	clock.Advance(5 * time.Second)
	assert.Equal(t, http.StatusUnauthorized, getStatus(active))
}
