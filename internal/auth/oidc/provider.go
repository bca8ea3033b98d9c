package oidc

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// documentTTL is the maximum age of a provider's metadata and keys, and so the longest time that a withdrawn key is accepted.
const documentTTL = 15 * time.Minute

const (
	discoveryPath = "/.well-known/openid-configuration"
	appleIssuer   = "https://appleid.apple.com"
)

// provider is a configured provider, with the documents that it publishes.
type provider struct {
	ProviderConfig
	startURL, callbackURL string

	metadata documentCache[*metadata]
	keys     documentCache[*gooidc.StaticKeySet]
	now      func() time.Time
	log      *slog.Logger
}

// metadata is the part of a discovery document that Foyer uses.
type metadata struct {
	gooidc.ProviderConfig
	Scopes           []string `json:"scopes_supported"`
	ResponseModes    []string `json:"response_modes_supported"`
	TokenAuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	SendsIssuer      bool     `json:"authorization_response_iss_parameter_supported"` // RFC 9207
}

func newProvider(config ProviderConfig, publicURL *url.URL, now func() time.Time, log *slog.Logger) *provider {
	baseURL := publicURL.String() + routePrefix + config.Name
	p := &provider{ProviderConfig: config, startURL: baseURL + startPath, callbackURL: baseURL + callbackPath, now: now, log: log}
	p.metadata.fetch, p.metadata.now = p.fetchMetadata, now
	p.keys.fetch, p.keys.now = p.fetchKeys, now
	return p
}

func (p *provider) discover(ctx context.Context) (*metadata, error) {
	return p.metadata.get(ctx, documentTTL)
}

func (p *provider) fetchMetadata(ctx context.Context) (*metadata, error) {
	var discovered metadata
	err := fetchJSON(ctx, strings.TrimSuffix(p.Issuer, "/")+discoveryPath, "", &discovered)
	if err == nil {
		err = discovered.validate(p.Issuer)
	}
	if err != nil {
		return nil, p.reportUnavailable(ctx, err)
	}
	return &discovered, nil
}

// validate requires that m describes issuer, and that its endpoints use TLS if issuer does.
func (m *metadata) validate(issuer string) error {
	if m.IssuerURL != issuer {
		return fmt.Errorf("the discovery document has the issuer %q, not %q", m.IssuerURL, issuer)
	}
	endpoints := map[string]string{"authorization_endpoint": m.AuthURL, "token_endpoint": m.TokenURL, "jwks_uri": m.JWKSURL}
	if m.UserInfoURL != "" {
		endpoints["userinfo_endpoint"] = m.UserInfoURL
	}
	issuerScheme, _, _ := strings.Cut(issuer, ":")
	for name, endpoint := range endpoints {
		if u, err := url.Parse(endpoint); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != issuerScheme {
			return fmt.Errorf("the discovery document's %s must be an https URL, not %q", name, endpoint)
		}
	}
	return nil
}

// fetchKeys returns the provider's public signing keys. It ignores keys of other types, as RFC 7517 recommends.
func (p *provider) fetchKeys(ctx context.Context) (*gooidc.StaticKeySet, error) {
	discovered, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	var jwks struct {
		Keys []jsontext.Value `json:"keys"`
	}
	if err := fetchJSON(ctx, discovered.JWKSURL, "", &jwks); err != nil {
		return nil, p.reportUnavailable(ctx, err)
	}
	var keys gooidc.StaticKeySet
	for _, encoded := range jwks.Keys {
		if key := new(jose.JSONWebKey); key.UnmarshalJSON(encoded) == nil && key.IsPublic() && key.Use != "enc" {
			keys.PublicKeys = append(keys.PublicKeys, key.Key)
		}
	}
	if len(keys.PublicKeys) == 0 {
		return nil, p.reportUnavailable(ctx, errors.New("the JWKS has no supported signing key"))
	}
	return &keys, nil
}

// reportUnavailable logs why a request to the provider failed, and returns the error for clients.
func (p *provider) reportUnavailable(ctx context.Context, cause error) error {
	p.log.WarnContext(ctx, "provider request failed", "provider", p.Name, "error", truncateError(cause))
	return apierror.New(apierror.Unavailable, "provider %q is unavailable; try again", p.Name)
}

// newOAuthConfig returns the client's settings, limited to what the provider supports.
func (p *provider) newOAuthConfig(discovered *metadata) *oauth2.Config {
	config := &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, RedirectURL: p.callbackURL, Scopes: []string{gooidc.ScopeOpenID},
		Endpoint: oauth2.Endpoint{AuthURL: discovered.AuthURL, TokenURL: discovered.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
	}
	for _, scope := range []string{gooidc.ScopeEmail, gooidc.ScopeProfile} {
		if isSupported(discovered.Scopes, scope) {
			config.Scopes = append(config.Scopes, scope)
		}
	}
	if p.ClientSecret != "" && isSupported(discovered.TokenAuthMethods, "client_secret_basic") {
		config.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	return config
}

// isSupported reports whether an optional list of a discovery document is absent or contains value.
func isSupported(values []string, value string) bool {
	return len(values) == 0 || slices.Contains(values, value)
}

// buildAuthorizationURL returns the provider's sign-in page for a flow whose PKCE verifier is verifier.
func (p *provider) buildAuthorizationURL(discovered *metadata, state, verifier string) string {
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), gooidc.Nonce(deriveNonce(verifier))}
	// Apple lists the mode "query", but rejects it together with the scope "email".
	if p.Issuer == appleIssuer || !isSupported(discovered.ResponseModes, "query") {
		options = append(options, oauth2.SetAuthURLParam("response_mode", "form_post"))
	}
	return p.newOAuthConfig(discovered).AuthCodeURL(state, options...)
}

// deriveNonce binds the ID token to the browser's cookie, also at a provider that ignores PKCE.
func deriveNonce(verifier string) string { return hashToHex("nonce " + verifier) }
