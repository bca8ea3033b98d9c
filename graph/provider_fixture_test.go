package graph_test

import (
	"crypto/rand"
	"maps"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/oidctest"
)

// These steps need a server with the flag of oidctest.WriteConfig.

// newProviderUser returns the claims of a user with a unique subject and a verified email.
func newProviderUser() oidctest.Claims {
	subject := rand.Text()
	return oidctest.Claims{"sub": subject, "email": subject + "@example.org", "email_verified": true}
}

// beginProviderLogin executes the mutation under the alias "begin".
func beginProviderLogin(device foyertest.Client, input foyertest.Vars) foyertest.Response {
	return device.Execute(`mutation($input: BeginProviderLoginInput!) { begin: beginProviderLogin(input: $input) { url nonce `+foyertest.ErrorFields+` } }`,
		foyertest.Vars{"input": input})
}

// finishProviderLogin executes loginWithProvider with the fields in input.
func (f signInFixture) finishProviderLogin(device foyertest.Client, input foyertest.Vars) (foyertest.Client, foyertest.Response) {
	f.t.Helper()
	return f.authenticate(device, `$code: String, $codeVerifier: String, $provider: String, $idToken: String, $nonce: String`,
		`loginWithProvider(input: {code: $code, codeVerifier: $codeVerifier, provider: $provider, idToken: $idToken, nonce: $nonce, useCookie: $useCookie})`, input)
}

// newNativeProof returns the input of loginWithProvider for an ID token with claims, which may override its nonce.
func newNativeProof(provider *oidctest.Provider, nonce string, claims oidctest.Claims) foyertest.Vars {
	allClaims := oidctest.Claims{"nonce": nonce}
	maps.Copy(allClaims, claims)
	return foyertest.Vars{"provider": provider.Name, "nonce": nonce, "idToken": provider.SignIDToken(allClaims)}
}

// runNativeFlow returns the response of the first step that fails, or else of loginWithProvider.
func (f signInFixture) runNativeFlow(device foyertest.Client, provider *oidctest.Provider, claims oidctest.Claims, isLink bool) (foyertest.Client, foyertest.Response) {
	f.t.Helper()
	response := beginProviderLogin(device, foyertest.Vars{"provider": provider.Name, "link": isLink})
	if response.ErrorCode() != "" {
		return device, response
	}
	return f.finishProviderLogin(device, newNativeProof(provider, response.Get("begin.nonce").Str, claims))
}

// loginWithProvider signs in on a new device, as the user with claims.
func (f signInFixture) loginWithProvider(provider *oidctest.Provider, claims oidctest.Claims) (foyertest.Client, foyertest.Response) {
	f.t.Helper()
	return f.runNativeFlow(f.newDevice(), provider, claims, false)
}

// signUpWithProvider is loginWithProvider that must succeed.
func (f signInFixture) signUpWithProvider(provider *oidctest.Provider, claims oidctest.Claims) foyertest.Client {
	f.t.Helper()
	user, response := f.loginWithProvider(provider, claims)
	requireSuccess(f.t, response)
	return user
}

// linkProvider links the identity with claims to user.
func (f signInFixture) linkProvider(user foyertest.Client, provider *oidctest.Provider, claims oidctest.Claims) foyertest.Response {
	f.t.Helper()
	_, response := f.runNativeFlow(user, provider, claims, true)
	return response
}

func unlinkProvider(user foyertest.Client, providerName string) foyertest.Response {
	return user.Mutate(`$provider: String!`, `unlinkProvider(provider: $provider)`, foyertest.Vars{"provider": providerName})
}
