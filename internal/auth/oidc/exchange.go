package oidc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

const maxProviderCodeBytes = 8 << 10

var errAccessDenied = errors.New("the user or the provider denied the authorization")

// redeemResponse returns the claims for an authorization response, which is the query of a callback.
func (p *provider) redeemResponse(ctx context.Context, response url.Values, verifier string) (claims, error) {
	discovered, err := p.discover(ctx)
	if err != nil {
		return claims{}, err
	}
	switch code, errorCode := response.Get("code"), response.Get("error"); {
	case (discovered.SendsIssuer || response.Has("iss")) && response.Get("iss") != p.Issuer:
		return claims{}, fmt.Errorf("the callback has iss %q, not %q", response.Get("iss"), p.Issuer)
	case errorCode == "access_denied", errorCode == "user_cancelled_authorize": // The second is Apple's.
		return claims{}, errAccessDenied
	case errorCode == "temporarily_unavailable":
		return claims{}, p.reportUnavailable(ctx, errors.New("the callback has the error temporarily_unavailable"))
	case errorCode != "":
		return claims{}, fmt.Errorf("the callback has the error %q", errorCode)
	case code == "" || len(code) > maxProviderCodeBytes:
		return claims{}, fmt.Errorf("the callback's code must have 1 to %d bytes", maxProviderCodeBytes)
	default:
		return p.exchangeCode(ctx, discovered, code, verifier)
	}
}

func (p *provider) exchangeCode(ctx context.Context, discovered *metadata, code, verifier string) (claims, error) {
	tokens, err := p.newOAuthConfig(discovered).Exchange(gooidc.ClientContext(ctx, httpClient), code, oauth2.VerifierOption(verifier))
	if refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err); isRefusal {
		// The description and the body are omitted, because they may quote the code or the client secret.
		err = fmt.Errorf("the token endpoint returned status %d and the error %q", refusal.Response.StatusCode, refusal.ErrorCode)
		if refusal.Response.StatusCode < http.StatusInternalServerError {
			return claims{}, err
		}
	}
	if err != nil {
		return claims{}, p.reportUnavailable(ctx, err)
	}
	idToken, _ := tokens.Extra("id_token").(string)
	verified, err := p.verifyIDToken(ctx, idToken, []string{p.ClientID}, deriveNonce(verifier))
	if err != nil || verified.Email != nil && verified.EmailVerified != nil || discovered.UserInfoURL == "" {
		return verified, err
	}
	return p.addUserInfo(ctx, discovered, tokens.AccessToken, verified)
}

// addUserInfo completes the claims of an ID token. In the code flow, a provider may return the email only from its UserInfo endpoint.
func (p *provider) addUserInfo(ctx context.Context, discovered *metadata, accessToken string, verified claims) (claims, error) {
	var userInfo claims
	if err := fetchJSON(ctx, discovered.UserInfoURL, accessToken, &userInfo); err != nil {
		return claims{}, p.reportUnavailable(ctx, err)
	}
	if userInfo.Subject != verified.Subject {
		return claims{}, errors.New("the UserInfo response has another sub than the ID token")
	}
	if userInfo.Email != nil {
		verified.Email, verified.EmailVerified = userInfo.Email, userInfo.EmailVerified
	}
	verified.Name = cmp.Or(verified.Name, userInfo.Name)
	return verified, nil
}
