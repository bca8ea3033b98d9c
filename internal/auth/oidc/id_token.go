package oidc

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// minKeyRefreshInterval limits the JWKS requests that tokens with unknown keys can cause.
const minKeyRefreshInterval = 5 * time.Second

const (
	maxSubjectLength = 255 // OpenID Connect Core, section 2
	maxEmailLength   = 254
)

var asymmetricAlgorithms = []string{
	gooidc.RS256, gooidc.RS384, gooidc.RS512, gooidc.PS256, gooidc.PS384, gooidc.PS512, gooidc.ES256, gooidc.ES384, gooidc.ES512, gooidc.EdDSA,
}

// claims are those of an ID token or a UserInfo response. An optional claim with an unexpected type counts as absent.
type claims struct {
	Subject         string `json:"sub"`
	AuthorizedParty string `json:"azp"`
	Email           any    `json:"email"`
	EmailVerified   any    `json:"email_verified"`
	Name            any    `json:"name"`
}

// verifyIDToken returns the claims of a token that the provider issued to one of clientIDs, with one of nonces.
func (p *provider) verifyIDToken(ctx context.Context, rawToken string, clientIDs []string, nonces ...string) (claims, error) {
	config := &gooidc.Config{SupportedSigningAlgs: asymmetricAlgorithms, SkipClientIDCheck: true, Now: p.now}
	var tokenErr error
	// The second attempt finds a key that the provider has added since the keys were cached.
	for _, maxAge := range []time.Duration{documentTTL, minKeyRefreshInterval} {
		keys, err := p.keys.get(ctx, maxAge)
		if err != nil {
			return claims{}, err
		}
		var token *gooidc.IDToken
		if token, tokenErr = gooidc.NewVerifier(p.Issuer, keys, config).Verify(ctx, rawToken); tokenErr != nil {
			continue
		}
		var verified claims
		if verified, tokenErr = checkClaims(token, clientIDs, nonces); tokenErr == nil {
			return verified, nil
		}
		break
	}
	return claims{}, &apierror.Error{
		Code: apierror.InvalidCredentials, Field: "idToken", Message: fmt.Sprintf("the ID token is not valid for provider %q", p.Name), Cause: tokenErr,
	}
}

// checkClaims makes the checks that remain after those of the signature, iss, exp and nbf.
func checkClaims(token *gooidc.IDToken, clientIDs, nonces []string) (claims, error) {
	// Unlike IDToken.Claims, json/v2 rejects duplicate names and invalid UTF-8, by which two subjects could decode alike.
	var payload jsontext.Value
	var decoded claims
	if err := errors.Join(token.Claims(&payload), json.Unmarshal(payload, &decoded)); err != nil {
		return claims{}, err
	}
	isTrusted := func(clientID string) bool { return slices.Contains(clientIDs, clientID) }
	isUntrusted := func(clientID string) bool { return !isTrusted(clientID) }
	switch {
	case !slices.ContainsFunc(token.Audience, isTrusted),
		decoded.AuthorizedParty == "" && slices.ContainsFunc(token.Audience, isUntrusted): // Any audience may be the party that received it.
		return claims{}, fmt.Errorf("aud %q is not in clientId or audiences", token.Audience)
	case decoded.AuthorizedParty != "" && isUntrusted(decoded.AuthorizedParty):
		return claims{}, fmt.Errorf("azp %q is not in clientId or audiences", decoded.AuthorizedParty)
	case !slices.Contains(nonces, token.Nonce):
		return claims{}, errors.New("nonce does not match")
	case decoded.Subject == "":
		return claims{}, errors.New("sub is missing")
	}
	return decoded, validate.SingleLine("sub", decoded.Subject, maxSubjectLength)
}

func (p *provider) newIdentity(verified claims) account.ProviderIdentity {
	email, _ := verified.Email.(string)
	if validate.SingleLine("email", email, maxEmailLength) != nil {
		email = ""
	}
	name, _ := verified.Name.(string)
	return account.ProviderIdentity{
		Identity:        store.Identity{Issuer: p.Issuer, Subject: verified.Subject, Provider: p.Name, Email: email, LinkedAt: p.now().Truncate(time.Millisecond)},
		IsEmailVerified: verified.EmailVerified == true || verified.EmailVerified == "true", // Apple sends either type.
		DisplayName:     name,
	}
}
