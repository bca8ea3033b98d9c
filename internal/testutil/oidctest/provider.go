// Package oidctest runs a minimal OpenID Connect provider on loopback.
package oidctest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json/v2"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// The clients that every Provider knows.
const (
	ClientID     = "server-client"
	ClientSecret = "the secret/of+the:client"
	AppClientID  = "native-client"
)

// The paths of a Provider's endpoints.
const (
	DiscoveryPath = "/.well-known/openid-configuration"
	JWKSPath      = "/jwks"
	TokenPath     = "/token"
	UserInfoPath  = "/userinfo"
)

// Claims are the members of a JSON object. A nil value removes a default member.
type Claims map[string]any

// With returns a copy of c with overrides applied.
func (c Claims) With(overrides Claims) Claims {
	merged := Claims{}
	maps.Copy(merged, c)
	maps.Copy(merged, overrides)
	maps.DeleteFunc(merged, func(_ string, value any) bool { return value == nil })
	return merged
}

// Provider is a running provider. It is safe for concurrent use.
type Provider struct {
	Name   string
	Issuer string

	t testing.TB

	mu             sync.Mutex
	key            jose.JSONWebKey
	metadata       Claims
	authorizations map[string]authorization // by code
	overrides      map[string]http.HandlerFunc
	requestCounts  map[string]int
}

type authorization struct {
	request url.Values
	claims  Claims
}

// Start runs a provider until the test ends.
func Start(t testing.TB, name string) *Provider {
	p := &Provider{Name: name, t: t, authorizations: map[string]authorization{}, overrides: map[string]http.HandlerFunc{}, requestCounts: map[string]int{}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(p.serveHTTP))
	p.Issuer = "http://" + server.Listener.Addr().String()
	p.metadata = Claims{
		"issuer": p.Issuer, "authorization_endpoint": p.Issuer + "/authorize", "token_endpoint": p.Issuer + TokenPath, "jwks_uri": p.Issuer + JWKSPath,
	}
	p.RotateKey()
	server.Start()
	t.Cleanup(server.Close)
	return p
}

// WriteConfig writes a providers file, and returns the flag that selects it.
func WriteConfig(t testing.TB, providers ...*Provider) (flag string) {
	entries := []Claims{}
	for _, p := range providers {
		entries = append(entries, Claims{
			"name": p.Name, "displayName": strings.ToUpper(p.Name), "issuer": p.Issuer, "clientId": ClientID, "clientSecret": ClientSecret, "audiences": []string{AppClientID},
		})
	}
	data, err := json.Marshal(entries)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "providers.json")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return "--oidc-providers=" + path
}

// RotateKey replaces the signing key.
func (p *Provider) RotateKey() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(p.t, err)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.key = jose.JSONWebKey{Key: key, KeyID: rand.Text()}
}

// UpdateMetadata changes members of the discovery document.
func (p *Provider) UpdateMetadata(overrides Claims) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.metadata = p.metadata.With(overrides)
}

// Override makes handler serve path. A nil handler restores the default.
func (p *Provider) Override(path string, handler http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.overrides[path] = handler
}

// CountRequests returns the number of requests for path so far.
func (p *Provider) CountRequests(path string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requestCounts[path]
}

// SignIDToken returns a token with claims, and by default with iss, aud and an exp in ten years, which no test's clock reaches.
func (p *Provider) SignIDToken(claims Claims) string {
	p.mu.Lock()
	key := p.key
	p.mu.Unlock()
	return p.SignIDTokenWithKey(jose.SigningKey{Algorithm: jose.ES256, Key: key}, claims)
}

// SignIDTokenWithKey is SignIDToken with a key that the provider does not publish.
func (p *Provider) SignIDTokenWithKey(key jose.SigningKey, claims Claims) string {
	payload, err := json.Marshal(Claims{"iss": p.Issuer, "aud": ClientID, "exp": time.Now().AddDate(10, 0, 0).Unix()}.With(claims))
	require.NoError(p.t, err)
	signer, err := jose.NewSigner(key, nil)
	require.NoError(p.t, err)
	signature, err := signer.Sign(payload)
	require.NoError(p.t, err)
	token, err := signature.CompactSerialize()
	require.NoError(p.t, err)
	return token
}

// Authorize approves the request at authorizationURL for a user with claims, and returns the URL to which the browser is redirected.
func (p *Provider) Authorize(authorizationURL string, claims Claims) (callbackURL string) {
	query, isOwnURL := strings.CutPrefix(authorizationURL, p.Issuer+"/authorize?")
	require.True(p.t, isOwnURL, authorizationURL)
	request, err := url.ParseQuery(query)
	require.NoError(p.t, err)
	require.Equal(p.t, []string{"code", ClientID, "S256"}, []string{request.Get("response_type"), request.Get("client_id"), request.Get("code_challenge_method")})
	code := rand.Text()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.authorizations[code] = authorization{request, claims}
	return request.Get("redirect_uri") + "?" + url.Values{"code": {code}, "state": {request.Get("state")}}.Encode()
}

func (p *Provider) serveHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.requestCounts[r.URL.Path]++
	override, metadata, key := p.overrides[r.URL.Path], p.metadata, p.key
	p.mu.Unlock()
	switch {
	case override != nil:
		override(w, r)
	case r.URL.Path == DiscoveryPath:
		WriteJSON(w, http.StatusOK, metadata)
	case r.URL.Path == JWKSPath:
		WriteJSON(w, http.StatusOK, Claims{"keys": []any{Claims{"kty": "unknown"}, key.Public()}})
	case r.URL.Path == TokenPath:
		p.serveToken(w, r, metadata["token_endpoint_auth_methods_supported"] != nil)
	default:
		http.NotFound(w, r)
	}
}

// serveToken requires client_secret_post if usesPost, and otherwise client_secret_basic.
func (p *Provider) serveToken(w http.ResponseWriter, r *http.Request, usesPost bool) {
	code := r.PostFormValue("code")
	p.mu.Lock()
	approved, isKnown := p.authorizations[code]
	delete(p.authorizations, code)
	p.mu.Unlock()

	clientID, secret, _ := r.BasicAuth()
	secret, _ = url.QueryUnescape(secret)
	if usesPost {
		clientID, secret = r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	}
	switch {
	case clientID != ClientID || secret != ClientSecret:
		WriteJSON(w, http.StatusUnauthorized, Claims{"error": "invalid_client"})
	case !isKnown, r.PostFormValue("redirect_uri") != approved.request.Get("redirect_uri"),
		oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != approved.request.Get("code_challenge"):
		WriteJSON(w, http.StatusBadRequest, Claims{"error": "invalid_grant", "error_description": "invalid code " + code})
	default:
		claims := Claims{"nonce": approved.request.Get("nonce")}
		maps.Copy(claims, approved.claims)
		WriteJSON(w, http.StatusOK, Claims{"token_type": "Bearer", "access_token": "access-" + code, "id_token": p.SignIDToken(claims)})
	}
}

// WriteJSON writes a response with body in JSON.
func WriteJSON(w http.ResponseWriter, status int, body Claims) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body)
}
