package graph_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/oidctest"
	"github.com/foyer/foyer/store"
)

// Durations after which a server requests a provider's documents again.
const (
	providerBackoff     = 5 * time.Second
	providerDocumentTTL = 15 * time.Minute
)

// startProviderServer starts a server with its own providers file, for a bearer client.
func startProviderServer(t *testing.T, redis *foyertest.Redis, providers []*oidctest.Provider, flags ...string) providerFixture {
	clock := foyertest.NewClock()
	server := foyertest.StartOnWithClock(t, clock, redis.URL, withFastHashFlags(append(flags, "--allowed-origins=https://app.test", oidctest.WriteConfig(t, providers...))...)...)
	return providerFixture{signInFixture: signInFixture{mailFixture: mailFixture{server, nil, t}, redis: redis, clock: clock}, alpha: providers[0]}
}

func respondWithJSON(status int, body oidctest.Claims) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { oidctest.WriteJSON(w, status, body) }
}

func TestProviderLogin_RecoversFromProviderFailures(t *testing.T) {
	t.Parallel()
	provider, outage := oidctest.Start(t, "alpha"), respondWithJSON(http.StatusServiceUnavailable, nil)
	provider.Override(oidctest.DiscoveryPath, outage)
	f := startProviderServer(t, foyertest.NewRedis(t), []*oidctest.Provider{provider})
	assert.Zero(t, provider.CountRequests(oidctest.DiscoveryPath))
	login := func(int) foyertest.Response {
		_, response := f.loginWithProvider(provider, oidctest.Claims{"sub": "1"})
		return response
	}

	assert.Equal(t, map[string]int{"UNAVAILABLE": 5}, countCodes(sendConcurrently(5, login)))
	assert.Equal(t, 1, provider.CountRequests(oidctest.DiscoveryPath))
	assert.Contains(t, f.Log(), "status 503")

	provider.Override(oidctest.DiscoveryPath, nil)
	provider.Override(oidctest.JWKSPath, outage)
	f.clock.Advance(providerBackoff)
	proof := newNativeProof(provider, f.issueNonce(f.Anonymous(), provider, false), oidctest.Claims{"sub": "1"})
	assert.Equal(t, "UNAVAILABLE", f.submitProof(proof).ErrorCode())
	provider.Override(oidctest.JWKSPath, nil)
	f.clock.Advance(providerBackoff)
	requireSuccess(t, f.submitProof(proof))

	provider.Override(oidctest.TokenPath, outage)
	flow := f.beginBrowserLogin()
	assert.Equal(t, appRedirectURL+"&error=temporarily_unavailable", flow.browser.getRedirect(flow.authorize(newProviderUser())))

	// Tokens with unknown keys share one JWKS request, whose failure leaves the cached keys valid.
	provider.Override(oidctest.JWKSPath, outage)
	f.clock.Advance(providerBackoff)
	proof = newNativeProof(provider, f.issueNonce(f.Anonymous(), provider, false), oidctest.Claims{"sub": "1"})
	requestCount := provider.CountRequests(oidctest.JWKSPath)
	provider.RotateKey()
	assert.Equal(t, map[string]int{"UNAVAILABLE": 5}, countCodes(sendConcurrently(5, login)))
	requireSuccess(t, f.submitProof(proof))
	provider.Override(oidctest.JWKSPath, nil)
	f.clock.Advance(providerBackoff)
	requireSuccess(t, login(0))
	for range 5 {
		provider.RotateKey()
		assert.Equal(t, "INVALID_CREDENTIALS", login(0).ErrorCode())
	}
	assert.Equal(t, requestCount+2, provider.CountRequests(oidctest.JWKSPath))

	// A cached key is rejected once the provider has withdrawn it.
	f.clock.Advance(providerBackoff)
	requireSuccess(t, login(0))
	f.clock.Advance(providerDocumentTTL)
	proof = newNativeProof(provider, f.issueNonce(f.Anonymous(), provider, false), oidctest.Claims{"sub": "1"})
	provider.RotateKey()
	assert.Equal(t, "INVALID_CREDENTIALS", f.submitProof(proof).ErrorCode())

	for expectedReason, handler := range map[string]http.HandlerFunc{
		"too large":      respondWithJSON(http.StatusOK, oidctest.Claims{"padding": strings.Repeat("a", 1<<20)}),
		"has the issuer": respondWithJSON(http.StatusOK, oidctest.Claims{"issuer": provider.Issuer + "/"}),
		"status 302":     http.RedirectHandler(provider.Issuer+oidctest.JWKSPath, http.StatusFound).ServeHTTP,
	} {
		provider.Override(oidctest.DiscoveryPath, handler)
		f.clock.Advance(providerDocumentTTL)
		assert.Equal(t, "UNAVAILABLE", login(0).ErrorCode())
		assert.Contains(t, f.Log(), expectedReason)
	}
}

func TestProviderLogin_FollowsDiscoveryDocument(t *testing.T) {
	t.Parallel()
	provider := oidctest.Start(t, "alpha")
	f := startProviderServer(t, foyertest.NewRedis(t), []*oidctest.Provider{provider})
	getScopeAndMode := func() []string {
		flow := f.beginBrowserLogin()
		authorizationURL, err := url.Parse(flow.browser.getRedirect(flow.startURL))
		require.NoError(t, err)
		return []string{authorizationURL.Query().Get("scope"), authorizationURL.Query().Get("response_mode")}
	}
	assert.Equal(t, []string{"openid email profile", ""}, getScopeAndMode())

	provider.UpdateMetadata(oidctest.Claims{
		"scopes_supported": []string{"openid", "email", "name"}, "response_modes_supported": []string{"form_post"},
		"token_endpoint_auth_methods_supported": []string{"client_secret_post"}, "authorization_response_iss_parameter_supported": true,
		"userinfo_endpoint": provider.Issuer + oidctest.UserInfoPath,
	})
	f.clock.Advance(providerDocumentTTL)
	assert.Equal(t, []string{"openid email", "form_post"}, getScopeAndMode())

	provider.Override(oidctest.UserInfoPath, respondWithJSON(http.StatusOK, oidctest.Claims{"sub": "1", "email": "ann@example.org", "email_verified": true}))
	issuerParameter := "&iss=" + url.QueryEscape(provider.Issuer)
	for subject, parameter := range map[string]string{"1": "", "not the subject of UserInfo": issuerParameter} {
		flow := f.beginBrowserLogin()
		assert.Equal(t, appRedirectURL+"&error=server_error", flow.browser.getRedirect(flow.authorize(oidctest.Claims{"sub": subject})+parameter), subject)
	}
	flow := f.beginBrowserLogin()
	assert.Equal(t, "ann@example.org", f.submitProof(flow.getProof(flow.authorize(oidctest.Claims{"sub": "1"})+issuerParameter)).Get("auth.account.email").Str)
}

func TestProviderLogin_AppliesServerPolicy(t *testing.T) {
	t.Parallel()
	provider := oidctest.Start(t, "alpha")
	f := startProviderServer(t, foyertest.NewRedis(t), []*oidctest.Provider{provider},
		"--require-verified-email", "--rate-limit=register=1/1h", "--rate-limit=sign-in=8/1h")
	_, response := f.loginWithProvider(provider, newProviderUser().With(oidctest.Claims{"email_verified": false}))
	assert.Equal(t, "EMAIL_NOT_VERIFIED", response.ErrorCode())

	claims := newProviderUser()
	user := f.signUpWithProvider(provider, claims)
	_, response = f.loginWithProvider(provider, newProviderUser())
	assert.Equal(t, "RATE_LIMITED", response.ErrorCode())
	assert.True(t, f.signUpWithProvider(provider, claims).IsSignedIn(), "a login is not a registration")
	events := f.Admin().ListEvents()
	require.Len(t, events, 1)
	assert.Contains(t, events[0].Raw, user.ID)

	assert.Equal(t, "RATE_LIMITED", beginProviderLogin(f.Anonymous(), foyertest.Vars{"provider": "alpha"}).ErrorCode())
	assert.Equal(t, "RATE_LIMITED", f.submitProof(nil).ErrorCode())
	for _, path := range []string{"start", "callback"} {
		page := newWebBrowser(t).send(http.MethodGet, f.URL+"/auth/providers/alpha/"+path, "")
		assert.Equal(t, http.StatusTooManyRequests, page.Status)
		assert.NotEmpty(t, page.Header.Get("Retry-After"))
	}
}

func TestProviderLogin_UsesHostCookieAndNoLoopbackRedirectInProduction(t *testing.T) {
	t.Parallel()
	const publicURL = "https://auth.app.test/foyer"
	f := startProviderServer(t, foyertest.NewRedis(t), []*oidctest.Provider{oidctest.Start(t, "alpha")},
		"--public-url="+publicURL, "--trusted-proxies=none", "--smtp-url=none")
	assertFieldError(t, beginProviderLogin(f.Anonymous(), newBrowserInput("alpha", "http://localhost:5173/", "verifier")), "INVALID_INPUT", "redirectUrl")

	startPath, isPublic := strings.CutPrefix(f.beginBrowserLogin().startURL, publicURL)
	require.True(t, isPublic)
	response := newWebBrowser(t).send(http.MethodGet, f.URL+startPath, "")
	assert.Regexp(t, `^__Host-foyer_oidc_\w+=[\w-]{43}; Path=/; Max-Age=600; HttpOnly; Secure; SameSite=Lax$`, response.Header.Get("Set-Cookie"))
	assert.Contains(t, response.Header.Get("Location"), "redirect_uri="+url.QueryEscape(publicURL+"/auth/providers/alpha/callback")+"&")
}

func TestIdentities_OutliveProviderConfiguration(t *testing.T) {
	t.Parallel()
	redis, providers := foyertest.NewRedis(t), make([]*oidctest.Provider, store.MaxIdentities)
	for i := range providers {
		providers[i] = oidctest.Start(t, fmt.Sprint("provider", i))
	}
	before, claims := startProviderServer(t, redis, providers), newProviderUser()
	user := before.signUpWithProvider(providers[0], claims)
	for _, provider := range providers[1:] {
		requireSuccess(t, before.linkProvider(user, provider, claims))
	}

	providers[0].Name = "renamed"
	added := oidctest.Start(t, "added")
	after := startProviderServer(t, redis, []*oidctest.Provider{providers[0], added})
	user = after.signUpWithProvider(providers[0], claims)
	assert.Subset(t, listLinkedProviders(user), []string{"renamed", "provider1"})
	assert.Equal(t, "LIMIT_REACHED", after.linkProvider(user, added, claims).ErrorCode())
	assert.Equal(t, "NOT_FOUND", unlinkProvider(user, "provider0").ErrorCode())
	assert.Equal(t, "INVALID_INPUT", unlinkProvider(user, "renamed").ErrorCode(), "no other identity has a configured provider")
	requireSuccess(t, unlinkProvider(user, "provider1"))
	requireSuccess(t, after.linkProvider(user, added, claims))
	requireSuccess(t, unlinkProvider(user, "renamed"))
}
