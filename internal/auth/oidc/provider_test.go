package oidc

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/stretchr/testify/assert"
)

func TestMetadata_RequiresTLSOfEveryEndpoint(t *testing.T) {
	const issuer = "https://id.test"
	discovered := metadata{ProviderConfig: gooidc.ProviderConfig{IssuerURL: issuer, AuthURL: issuer, TokenURL: issuer, JWKSURL: issuer, UserInfoURL: issuer}}
	assert.NoError(t, discovered.validate(issuer))
	for _, endpoint := range []*string{&discovered.AuthURL, &discovered.TokenURL, &discovered.JWKSURL, &discovered.UserInfoURL} {
		for _, *endpoint = range []string{"http://id.test", "javascript:alert(1)", "/path"} {
			assert.ErrorContains(t, discovered.validate(issuer), "must be an https URL")
		}
		*endpoint = issuer
	}
}

func TestAuthorizationURL_RequestsFormPostOnlyFromApple(t *testing.T) {
	discovered := &metadata{ResponseModes: []string{"query", "fragment", "form_post"}}
	buildURL := func(issuer string) string {
		return (&provider{ProviderConfig: ProviderConfig{Issuer: issuer}}).buildAuthorizationURL(discovered, "state", "verifier")
	}
	assert.Contains(t, buildURL("https://appleid.apple.com"), "response_mode=form_post")
	assert.NotContains(t, buildURL("https://id.test"), "response_mode")
}

func TestDocumentCache_SharesFetchThatOutlivesItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fetchCount := 0
		cache := documentCache[int]{now: time.Now, fetch: func(ctx context.Context) (int, error) {
			fetchCount++
			time.Sleep(2 * time.Second)
			return fetchCount, ctx.Err()
		}}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := cache.get(ctx, time.Minute)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		document, err := cache.get(t.Context(), time.Minute)
		assert.NoError(t, err)
		assert.Equal(t, 1, document)
	})
}
