package graph_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/oidctest"
)

// providerFixture is a signInFixture whose server has two providers.
type providerFixture struct {
	signInFixture
	alpha, beta *oidctest.Provider
}

func TestProviderLogin_SignInCases(t *testing.T) {
	alpha, beta := oidctest.Start(t, "alpha"), oidctest.Start(t, "beta")
	cases := signInCases{}
	for name, body := range map[string]func(*testing.T, providerFixture){
		"CreatesAccountFromClaims":      testProviderCreatesAccountFromClaims,
		"OmitsInvalidClaims":            testProviderOmitsInvalidClaims,
		"NeverJoinsAccountByEmail":      testProviderNeverJoinsAccountByEmail,
		"SeparatesSubjectsByIssuer":     testProviderSeparatesSubjectsByIssuer,
		"ChecksIDToken":                 testProviderChecksIDToken,
		"ConsumesNonceOnce":             testProviderConsumesNonceOnce,
		"CreatesOneAccountConcurrently": testProviderCreatesOneAccountConcurrently,
		"RejectsMalformedInput":         testProviderRejectsMalformedInput,
		"LinksIdentity":                 testProviderLinksIdentity,
		"AuthorizesLink":                testProviderAuthorizesLink,
		"RetainsLastLoginMethod":        testProviderRetainsLastLoginMethod,
		"BrowserSignsInAndLinks":        testBrowserSignsInAndLinks,
		"BrowserChallengesTOTPUser":     testBrowserChallengesTOTPUser,
		"BrowserBindsCallback":          testBrowserBindsCallback,
		"BrowserBindsCode":              testBrowserBindsCode,
		"BrowserExpiresEachStep":        testBrowserExpiresEachStep,
		"BrowserValidatesRedirectURL":   testBrowserValidatesRedirectURL,
		"BrowserReturnsErrorsToApp":     testBrowserReturnsErrorsToApp,
		"BrowserRunsConcurrentFlows":    testBrowserRunsConcurrentFlows,
		"BrowserAcceptsFormPost":        testBrowserAcceptsFormPost,
	} {
		cases[name] = func(t *testing.T, f signInFixture) { body(t, providerFixture{f, alpha, beta}) }
	}
	runSignInCases(t, []string{oidctest.WriteConfig(t, alpha, beta), "--allowed-origins=https://app.test", "--redirect-urls=myapp://callback"}, cases)
}

func (f providerFixture) issueNonce(device foyertest.Client, provider *oidctest.Provider, isLink bool) string {
	f.t.Helper()
	response := beginProviderLogin(device, foyertest.Vars{"provider": provider.Name, "link": isLink})
	requireSuccess(f.t, response)
	return response.Get("begin.nonce").Str
}

// submitProof returns the response of loginWithProvider on a new device.
func (f providerFixture) submitProof(proof foyertest.Vars) foyertest.Response {
	_, response := f.finishProviderLogin(f.newDevice(), proof)
	return response
}

func listLinkedProviders(user foyertest.Client) []string {
	return user.MustExecute(`{ me { identities { provider } } }`, nil).Strings("me.identities.#.provider")
}

func testProviderCreatesAccountFromClaims(t *testing.T, f providerFixture) {
	assert.JSONEq(t, `[{"name": "alpha", "displayName": "ALPHA"}, {"name": "beta", "displayName": "BETA"}]`,
		f.Anonymous().MustExecute(`{ signInMethods { providers { name displayName } } }`, nil).Get("signInMethods.providers").Raw)

	claims := newProviderUser().With(oidctest.Claims{"name": " 李雷 <b> ", "email_verified": "true"})
	user, response := f.runNativeFlow(f.newDevice().WithHeader("Accept-Language", "zh-CN"), f.alpha, claims, false)
	requireSuccess(t, response)
	assert.Regexp(t, `^user_\w{10}$`, user.Username)
	assert.JSONEq(t, fmt.Sprintf(`{"email": %[1]q, "emailVerified": true, "displayName": "李雷 <b>", "locale": "zh-CN", "signInStatus": {"hasPassword": false},
		"identities": [{"provider": "alpha", "email": %[1]q}], "sessions": [{"methods": ["PROVIDER"]}]}`, claims["email"]),
		user.MustExecute(`{ me { email emailVerified displayName locale signInStatus { hasPassword } identities { provider email } sessions { methods } } }`, nil).Get("me").Raw)

	returning := f.signUpWithProvider(f.alpha, claims.With(oidctest.Claims{"email": "changed@example.org"}))
	assert.Equal(t, []string{user.ID, user.Email}, []string{returning.ID, returning.Email})
}

func testProviderOmitsInvalidClaims(t *testing.T, f providerFixture) {
	for _, overrides := range []oidctest.Claims{
		{"email": "no address", "name": "two\nlines"},
		{"email": strings.Repeat("a", 300) + "@example.org", "name": strings.Repeat("a", 65)},
		{"email": []string{"a@example.org"}, "name": oidctest.Claims{"first": "Ann"}},
	} {
		user := f.signUpWithProvider(f.alpha, newProviderUser().With(overrides))
		assert.JSONEq(t, `{"email": "", "emailVerified": false, "displayName": null}`, user.MustExecute(`{ me { email emailVerified displayName } }`, nil).Get("me").Raw)
	}
}

func testProviderNeverJoinsAccountByEmail(t *testing.T, f providerFixture) {
	owner := f.signUpWithProvider(f.alpha, newProviderUser())
	for _, provider := range []*oidctest.Provider{f.alpha, f.beta} {
		device, response := f.loginWithProvider(provider, newProviderUser().With(oidctest.Claims{"email": strings.ToLower(owner.Email)}))
		assert.Equal(t, "EMAIL_TAKEN", response.ErrorCode())
		assert.False(t, device.IsSignedIn())
	}
	for _, isVerified := range []any{nil, false, "false", "True", 1} {
		other := f.signUpWithProvider(f.beta, newProviderUser().With(oidctest.Claims{"email": owner.Email, "email_verified": isVerified}))
		assert.NotEqual(t, owner.ID, other.ID)
		assert.JSONEq(t, `{"email": "", "emailVerified": false}`, other.MustExecute(`{ me { email emailVerified } }`, nil).Get("me").Raw, isVerified)
	}
	assert.Equal(t, []string{"alpha"}, listLinkedProviders(owner))
}

func testProviderSeparatesSubjectsByIssuer(t *testing.T, f providerFixture) {
	claims := oidctest.Claims{"sub": newProviderUser()["sub"]}
	atAlpha, atBeta := f.signUpWithProvider(f.alpha, claims), f.signUpWithProvider(f.beta, claims)
	assert.NotEqual(t, atAlpha.ID, atBeta.ID)
	assert.Equal(t, atBeta.ID, f.signUpWithProvider(f.beta, claims).ID)
}

func testProviderChecksIDToken(t *testing.T, f providerFixture) {
	const server, app = oidctest.ClientID, oidctest.AppClientID
	claims, nonce := newProviderUser(), f.issueNonce(f.Anonymous(), f.alpha, false)
	sign := func(overrides oidctest.Claims) string {
		return f.alpha.SignIDToken(claims.With(oidctest.Claims{"nonce": nonce}).With(overrides))
	}
	validClaims := claims.With(oidctest.Claims{"nonce": nonce, "iss": f.alpha.Issuer})
	for name, token := range map[string]string{
		"other aud":             sign(oidctest.Claims{"aud": "other"}),
		"other aud, own azp":    sign(oidctest.Claims{"aud": "other", "azp": server}),
		"additional aud":        sign(oidctest.Claims{"aud": []string{server, "other"}}),
		"empty aud":             sign(oidctest.Claims{"aud": []string{}}),
		"other azp":             sign(oidctest.Claims{"azp": "other"}),
		"other iss":             sign(oidctest.Claims{"iss": f.beta.Issuer}),
		"expired":               sign(oidctest.Claims{"exp": f.clock.Now().Unix() - 1}),
		"no exp":                newNativeProof(f.alpha, nonce, oidctest.Claims{"sub": "1", "exp": nil})["idToken"].(string),
		"other nonce":           sign(oidctest.Claims{"nonce": f.issueNonce(f.Anonymous(), f.alpha, false)}),
		"no nonce":              sign(oidctest.Claims{"nonce": nil}),
		"no sub":                sign(oidctest.Claims{"sub": nil}),
		"long sub":              sign(oidctest.Claims{"sub": strings.Repeat("1", 256)}),
		"key of other provider": f.beta.SignIDToken(validClaims),
		"HS256":                 f.alpha.SignIDTokenWithKey(jose.SigningKey{Algorithm: jose.HS256, Key: make([]byte, 32)}, validClaims),
		"alg none":              "eyJhbGciOiJub25lIn0." + strings.Split(sign(nil), ".")[1] + ".",
		"not a JWT":             "text",
	} {
		assertFieldError(t, f.submitProof(foyertest.Vars{"provider": "alpha", "nonce": nonce, "idToken": token}), "INVALID_CREDENTIALS", "idToken", name)
	}
	requireSuccess(t, f.submitProof(newNativeProof(f.alpha, nonce, claims)))
	assert.NotContains(t, f.Log(), nonce)

	for _, overrides := range []oidctest.Claims{{"aud": app}, {"aud": server, "azp": app}, {"aud": []string{server, "other"}, "azp": server}} {
		f.signUpWithProvider(f.alpha, claims.With(overrides))
	}
}

func testProviderConsumesNonceOnce(t *testing.T, f providerFixture) {
	nonce := f.issueNonce(f.Anonymous(), f.alpha, false)
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(nonce)))
	claims := newProviderUser().With(oidctest.Claims{"nonce": digest})
	assertFieldError(t, f.submitProof(newNativeProof(f.alpha, digest, claims)), "INVALID_TOKEN", "nonce", "the digest as the nonce")
	assertFieldError(t, f.submitProof(newNativeProof(f.beta, nonce, claims)), "INVALID_TOKEN", "nonce", "at another provider")

	proof := newNativeProof(f.alpha, nonce, claims)
	assert.Equal(t, map[string]int{"": 1, "INVALID_TOKEN": 19}, countCodes(sendConcurrently(20, func(int) foyertest.Response { return f.submitProof(proof) })))
	assert.Equal(t, "INVALID_TOKEN", f.submitProof(proof).ErrorCode())

	proof = newNativeProof(f.alpha, f.issueNonce(f.Anonymous(), f.alpha, false), newProviderUser())
	f.clock.Advance(10 * time.Minute)
	assert.Equal(t, "INVALID_TOKEN", f.submitProof(proof).ErrorCode())
}

func testProviderCreatesOneAccountConcurrently(t *testing.T, f providerFixture) {
	for _, claims := range []oidctest.Claims{newProviderUser(), newProviderUser().With(oidctest.Claims{"email": nil})} {
		responses := sendConcurrently(4, func(int) foyertest.Response {
			_, response := f.loginWithProvider(f.alpha, claims)
			return response
		})
		for _, response := range responses {
			requireSuccess(t, response)
			assert.Equal(t, responses[0].Get("auth.account.id").Str, response.Get("auth.account.id").Str)
		}
	}
}

func testProviderRejectsMalformedInput(t *testing.T, f providerFixture) {
	assertFieldError(t, beginProviderLogin(f.Anonymous(), foyertest.Vars{"provider": "gamma"}), "NOT_FOUND", "provider")
	for _, row := range []struct {
		proof         foyertest.Vars
		expectedField string
	}{
		{foyertest.Vars{}, "code"},
		{foyertest.Vars{"code": "a", "idToken": "a"}, "code"},
		{foyertest.Vars{"code": strings.Repeat("a", 129), "codeVerifier": strings.Repeat("a", 43)}, "code"},
		{foyertest.Vars{"provider": "alpha", "idToken": "a"}, "nonce"},
		{foyertest.Vars{"provider": "alpha", "idToken": strings.Repeat("a", 16<<10+1), "nonce": "a"}, "idToken"},
	} {
		assertFieldError(t, f.submitProof(row.proof), "INVALID_INPUT", row.expectedField)
	}
}

func testProviderLinksIdentity(t *testing.T, f providerFixture) {
	user, claims := f.signUpWithProvider(f.alpha, newProviderUser()), newProviderUser()
	f.clock.Advance(time.Second)
	for range 2 {
		response := f.linkProvider(user, f.beta, claims)
		requireSuccess(t, response)
		assert.Equal(t, []string{user.ID, user.Email, "", ""}, []string{
			response.Get("auth.account.id").Str, response.Get("auth.account.email").Str, response.Get("auth.token").Str, response.Header.Get("Set-Cookie"),
		})
	}
	assert.EqualValues(t, 1, user.MustExecute(`{ me { sessions { id } } }`, nil).Get("me.sessions.#").Int())
	assert.Equal(t, user.ID, f.signUpWithProvider(f.beta, claims).ID)
	assert.Equal(t, "INVALID_INPUT", f.linkProvider(user, f.beta, newProviderUser()).ErrorCode(), "a second identity at one provider")
	assert.Equal(t, []string{"alpha", "beta"}, listLinkedProviders(user))

	other := f.signUpWithProvider(f.alpha, newProviderUser())
	assert.Equal(t, "INVALID_INPUT", f.linkProvider(other, f.beta, claims).ErrorCode(), "the identity of another account")
	assertFieldError(t, unlinkProvider(other, "beta"), "NOT_FOUND", "provider")
	requireSuccess(t, unlinkProvider(user, "beta"))
	requireSuccess(t, f.linkProvider(other, f.beta, claims))
	assert.Equal(t, other.ID, f.signUpWithProvider(f.beta, claims).ID)
}

func testProviderAuthorizesLink(t *testing.T, f providerFixture) {
	link := foyertest.Vars{"provider": "beta", "link": true}
	assert.Equal(t, "UNAUTHENTICATED", beginProviderLogin(f.newDevice(), link).ErrorCode())
	assert.Equal(t, "EMAIL_NOT_VERIFIED", beginProviderLogin(f.signUpUnverified(), link).ErrorCode())

	claims := newProviderUser()
	user := f.signUpWithProvider(f.alpha, claims)
	beginLink := func() foyertest.Vars {
		return newNativeProof(f.beta, f.issueNonce(user, f.beta, true), newProviderUser())
	}
	for _, device := range []foyertest.Client{f.newDevice(), f.signUpWithProvider(f.alpha, claims), f.signUpWithProvider(f.alpha, newProviderUser())} {
		_, response := f.finishProviderLogin(device, beginLink())
		assert.Equal(t, "INVALID_TOKEN", response.ErrorCode())
	}

	f.clock.Advance(pastAuthenticationAge / 2)
	proof := beginLink()
	f.clock.Advance(pastAuthenticationAge / 2)
	_, response := f.finishProviderLogin(user, proof)
	for _, response := range []foyertest.Response{response, beginProviderLogin(user, link), unlinkProvider(user, "alpha")} {
		assert.Equal(t, "REAUTHENTICATION_REQUIRED", response.ErrorCode())
	}
	assert.Equal(t, []string{"alpha"}, listLinkedProviders(user))
}

func testProviderRetainsLastLoginMethod(t *testing.T, f providerFixture) {
	user := f.signUpWithProvider(f.alpha, newProviderUser())
	assert.Equal(t, "INVALID_INPUT", unlinkProvider(user, "alpha").ErrorCode())

	requireSuccess(t, f.linkProvider(user, f.beta, newProviderUser()))
	responses := sendConcurrently(2, func(i int) foyertest.Response { return unlinkProvider(user, []string{"alpha", "beta"}[i]) })
	assert.Equal(t, map[string]int{"": 1, "INVALID_INPUT": 1}, countCodes(responses))
	require.Len(t, listLinkedProviders(user), 1)
}
