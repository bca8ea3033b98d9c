package graph_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/oidctest"
)

// appRedirectURL is never requested. Its query would change if it were parsed and encoded again.
const appRedirectURL = "https://app.test/done?z=%2fa+b&a"

// webBrowser has a cookie jar, and follows no redirect.
type webBrowser struct {
	t      *testing.T
	client *http.Client
}

func newWebBrowser(t *testing.T) webBrowser {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return webBrowser{t, &http.Client{Jar: jar, Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

// send makes a cross-site navigation, whose headers can be overridden by alternating names and values.
func (b webBrowser) send(method, target, body string, headers ...string) foyertest.Response {
	b.t.Helper()
	request, err := http.NewRequest(method, target, strings.NewReader(body))
	require.NoError(b.t, err)
	request.Header = http.Header{"Sec-Fetch-Site": {"cross-site"}, "Sec-Fetch-Dest": {"document"}}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := b.client.Do(request)
	require.NoError(b.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(b.t, err)
	assert.Equal(b.t, []string{"no-store", "no-referrer"}, []string{response.Header.Get("Cache-Control"), response.Header.Get("Referrer-Policy")})
	return foyertest.Response{Status: response.StatusCode, Header: response.Header, Body: string(text)}
}

// getRedirect opens target, and returns the URL to which it redirects.
func (b webBrowser) getRedirect(target string) string {
	b.t.Helper()
	response := b.send(http.MethodGet, target, "")
	require.Equal(b.t, http.StatusSeeOther, response.Status, response.Body)
	return response.Header.Get("Location")
}

func (b webBrowser) assertErrorPage(target string) {
	b.t.Helper()
	response := b.send(http.MethodGet, target, "")
	assert.Equal(b.t, http.StatusBadRequest, response.Status)
	assert.Equal(b.t, []string{"text/plain; charset=utf-8", ""}, []string{response.Header.Get("Content-Type"), response.Header.Get("Location")})
}

// browserFlow is a flow that beginProviderLogin has started.
type browserFlow struct {
	browser            webBrowser
	provider           *oidctest.Provider
	startURL, verifier string
}

func newBrowserInput(providerName, redirectURL, verifier string) foyertest.Vars {
	return foyertest.Vars{"provider": providerName, "redirectUrl": redirectURL, "codeChallenge": oauth2.S256ChallengeFromVerifier(verifier)}
}

func beginBrowserFlow(device foyertest.Client, browser webBrowser, provider *oidctest.Provider, isLink bool) browserFlow {
	browser.t.Helper()
	verifier := oauth2.GenerateVerifier()
	input := newBrowserInput(provider.Name, appRedirectURL, verifier)
	input["link"] = isLink
	response := beginProviderLogin(device, input)
	requireSuccess(browser.t, response)
	return browserFlow{browser, provider, response.Get("begin.url").Str, verifier}
}

func (f providerFixture) beginBrowserLogin() browserFlow {
	return beginBrowserFlow(f.Anonymous(), newWebBrowser(f.t), f.alpha, false)
}

// authorize opens the start URL, and signs in at the provider as the user with claims.
func (f browserFlow) authorize(claims oidctest.Claims) (callbackURL string) {
	return f.provider.Authorize(f.browser.getRedirect(f.startURL), claims)
}

// getProof opens callbackURL, and returns the input of loginWithProvider.
func (f browserFlow) getProof(callbackURL string) foyertest.Vars {
	f.browser.t.Helper()
	code, hasCode := strings.CutPrefix(f.browser.getRedirect(callbackURL), appRedirectURL+"&code=")
	require.True(f.browser.t, hasCode, code)
	return foyertest.Vars{"code": code, "codeVerifier": f.verifier}
}

func testBrowserSignsInAndLinks(t *testing.T, f providerFixture) {
	flow, claims := f.beginBrowserLogin(), newProviderUser()
	proof := flow.getProof(flow.authorize(claims))
	account := f.Admin().MustExecute(`query($email: String!) { admin { account(email: $email) { id } } }`, foyertest.Vars{"email": claims["email"]})
	assert.False(t, account.Get("admin.account").IsObject(), "an account exists before loginWithProvider")
	user, response := f.finishProviderLogin(f.newDevice(), proof)
	requireSuccess(t, response)
	assert.Equal(t, claims["email"], user.Email)

	flow = beginBrowserFlow(user, flow.browser, f.beta, true)
	proof = flow.getProof(flow.authorize(newProviderUser()))
	assert.Equal(t, []string{"alpha"}, listLinkedProviders(user))
	_, response = f.finishProviderLogin(user, proof)
	requireSuccess(t, response)
	assert.ElementsMatch(t, []string{"alpha", "beta"}, listLinkedProviders(user))
}

func testBrowserChallengesTOTPUser(t *testing.T, f providerFixture) {
	claims := newProviderUser()
	user := f.signUpWithProvider(f.alpha, claims)
	factor, flow := f.enrollTOTP(user), f.beginBrowserLogin()
	device, response := f.finishProviderLogin(f.newDevice(), flow.getProof(flow.authorize(claims)))
	assert.False(t, device.IsSignedIn())
	device, response = f.completeLogin(f.requireChallenge(response), f.generateNextTOTPCode(factor))
	requireSuccess(t, response)
	assert.Equal(t, user.ID, device.ID)
}

func testBrowserBindsCallback(t *testing.T, f providerFixture) {
	flow := f.beginBrowserLogin()
	flow.browser.assertErrorPage(strings.Replace(flow.startURL, "/alpha/", "/beta/", 1))
	assert.Equal(t, http.StatusForbidden, flow.browser.send(http.MethodGet, flow.startURL, "", "Sec-Fetch-Dest", "iframe").Status)
	callbackURL := flow.authorize(newProviderUser())
	flow.browser.assertErrorPage(flow.startURL)

	otherFlow := f.beginBrowserLogin()
	otherFlow.authorize(newProviderUser())
	otherFlow.browser.assertErrorPage(callbackURL)
	flow.browser.assertErrorPage(strings.Replace(callbackURL, "/alpha/", "/beta/", 1))
	assert.Equal(t, http.StatusForbidden, flow.browser.send(http.MethodGet, callbackURL, "", "Sec-Fetch-Dest", "image").Status)

	parsed, err := url.Parse(callbackURL)
	require.NoError(t, err)
	cookies := flow.browser.client.Jar.Cookies(parsed)
	require.Len(t, cookies, 1)
	assert.Equal(t, http.StatusBadRequest, newWebBrowser(t).send(http.MethodGet, callbackURL, "", "Cookie", cookies[0].Name+"="+flow.verifier).Status)

	flow.getProof(callbackURL + "&iss=" + url.QueryEscape(f.alpha.Issuer))
	assert.Empty(t, flow.browser.client.Jar.Cookies(parsed))
	flow.browser.client.Jar.SetCookies(parsed, cookies)
	flow.browser.assertErrorPage(callbackURL)
}

func testBrowserBindsCode(t *testing.T, f providerFixture) {
	flow := f.beginBrowserLogin()
	proof := flow.getProof(flow.authorize(newProviderUser()))
	assertFieldError(t, f.submitProof(foyertest.Vars{"code": proof["code"]}), "INVALID_INPUT", "codeVerifier")
	for _, verifier := range []string{oauth2.GenerateVerifier(), oauth2.S256ChallengeFromVerifier(flow.verifier)} {
		assertFieldError(t, f.submitProof(foyertest.Vars{"code": proof["code"], "codeVerifier": verifier}), "INVALID_TOKEN", "code")
	}
	assert.Equal(t, map[string]int{"": 1, "INVALID_TOKEN": 19}, countCodes(sendConcurrently(20, func(int) foyertest.Response { return f.submitProof(proof) })))
	assert.Equal(t, "INVALID_TOKEN", f.submitProof(proof).ErrorCode())
	assert.NotContains(t, f.Log(), proof["code"])
}

func testBrowserExpiresEachStep(t *testing.T, f providerFixture) {
	unopened, pending, finished := f.beginBrowserLogin(), f.beginBrowserLogin(), f.beginBrowserLogin()
	callbackURL, proof := pending.authorize(newProviderUser()), finished.getProof(finished.authorize(newProviderUser()))
	f.clock.Advance(time.Minute)
	unopened.browser.assertErrorPage(unopened.startURL)
	assert.Equal(t, "INVALID_TOKEN", f.submitProof(proof).ErrorCode())
	f.clock.Advance(9 * time.Minute)
	pending.browser.assertErrorPage(callbackURL)
}

func testBrowserValidatesRedirectURL(t *testing.T, f providerFixture) {
	begin := func(redirectURL string) foyertest.Response {
		return beginProviderLogin(f.Anonymous(), newBrowserInput("alpha", redirectURL, "verifier"))
	}
	for _, redirectURL := range []string{
		"//x.test", "https://app.test.x.test", "https://app.test@x.test", "myapp://callback.x.test", "javascript:",
		"", "http://app.test", "https://app.test:8443", "myapp://callback/path", "otherapp://localhost", "javascript://localhost/%0aalert(1)",
	} {
		response := begin(redirectURL)
		assertFieldError(t, response, "INVALID_INPUT", "redirectUrl", redirectURL)
		assert.Empty(t, response.Get("begin.url").Str)
	}
	for _, redirectURL := range []string{"https://APP.test:443", "myapp://callback", "http://localhost:5173/", f.URL + "/app"} {
		requireSuccess(t, begin(redirectURL))
	}
	for _, challenge := range []any{nil, "short", strings.Repeat("A", 43) + "=", strings.Repeat("+", 43)} {
		input := foyertest.Vars{"provider": "alpha", "redirectUrl": appRedirectURL, "codeChallenge": challenge}
		assertFieldError(t, beginProviderLogin(f.Anonymous(), input), "INVALID_INPUT", "codeChallenge", challenge)
	}
}

func testBrowserReturnsErrorsToApp(t *testing.T, f providerFixture) {
	for _, row := range []struct {
		claims                    oidctest.Claims
		parameters, expectedError string
	}{
		{parameters: "error=access_denied", expectedError: "access_denied"},
		{parameters: "error=temporarily_unavailable", expectedError: "temporarily_unavailable"},
		{parameters: "error=%3Cscript%3E", expectedError: "server_error"},
		{parameters: "iss=" + url.QueryEscape(f.beta.Issuer), expectedError: "server_error"},
		{parameters: "code=code-of-another-flow", expectedError: "server_error"},
		{claims: oidctest.Claims{"nonce": "other"}, expectedError: "server_error"},
		{claims: oidctest.Claims{"aud": oidctest.AppClientID}, expectedError: "server_error"},
	} {
		flow := f.beginBrowserLogin()
		callbackURL := strings.Replace(flow.authorize(newProviderUser().With(row.claims)), "?", "?"+row.parameters+"&", 1)
		assert.Equal(t, appRedirectURL+"&error="+row.expectedError, flow.browser.getRedirect(callbackURL), row)
	}
	assert.NotContains(t, f.Log(), "code-of-another-flow")
}

func testBrowserRunsConcurrentFlows(t *testing.T, f providerFixture) {
	const maxFlowCount = 8
	browser, claims := newWebBrowser(t), newProviderUser()
	var flows [maxFlowCount + 1]browserFlow
	var callbackURLs [len(flows)]string
	for i := range flows {
		flows[i] = beginBrowserFlow(f.Anonymous(), browser, f.alpha, false)
		callbackURLs[i] = flows[i].authorize(claims)
	}
	browser.assertErrorPage(callbackURLs[0])
	for _, i := range []int{maxFlowCount, 1} {
		requireSuccess(t, f.submitProof(flows[i].getProof(callbackURLs[i])))
	}
}

func testBrowserAcceptsFormPost(t *testing.T, f providerFixture) {
	flow := f.beginBrowserLogin()
	target, form, _ := strings.Cut(flow.authorize(newProviderUser()), "?")
	postForm := func(body string) foyertest.Response { // without the cookie, as SameSite=Lax requires
		return newWebBrowser(t).send(http.MethodPost, target, body, "Content-Type", "application/x-www-form-urlencoded", "Origin", f.alpha.Issuer)
	}
	assert.Equal(t, http.StatusBadRequest, postForm(form+"&user="+strings.Repeat("a", 32<<10)).Status)
	response := postForm(form + "&id_token=omitted")
	require.Equal(t, http.StatusSeeOther, response.Status)
	require.Equal(t, target+"?"+form, response.Header.Get("Location"))
	requireSuccess(t, f.submitProof(flow.getProof(response.Header.Get("Location"))))

	assert.Equal(t, http.StatusForbidden, f.Anonymous().WithHeader("Origin", "https://provider.test").Execute(`{ me { id } }`, nil).Status)
}
