package passkey

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var androidOrigin = androidOriginPrefix + strings.Repeat("A", 43)

func newSettings(t *testing.T, publicURL, id string, origins ...string) Settings {
	t.Helper()
	parsed, err := url.Parse(publicURL)
	require.NoError(t, err)
	return Settings{ID: id, Origins: origins, PublicURL: parsed}
}

func TestNewRelyingParty_DerivesIDFromPublicURLOnly(t *testing.T) {
	for publicURL, expectedID := range map[string]string{
		"https://auth.example.com":           "example.com",
		"https://EXAMPLE.com:8443/auth":      "example.com",
		"https://auth.eu.example.co.uk":      "example.co.uk",
		"https://auth.tenant.github.io":      "tenant.github.io",
		"https://foyer.corporation.internal": "corporation.internal",
	} {
		for _, allowedOrigins := range [][]string{nil, {"https://app.example.com"}, {"https://example.org", "https://app.example.com"}} {
			settings := newSettings(t, publicURL, "")
			settings.AllowedOrigins = allowedOrigins
			party, err := NewRelyingParty(settings)
			require.NoError(t, err)
			assert.Equal(t, expectedID, party.ID, "%s %v", publicURL, allowedOrigins)
		}
	}
}

func TestNewRelyingParty_IsNilWithoutUsableOrigin(t *testing.T) {
	for _, publicURL := range []string{"https://192.0.2.1", "https://[2001:db8::1]", "http://auth.example.com", "https://intranet", "https://github.io"} {
		party, err := NewRelyingParty(newSettings(t, publicURL, ""))
		require.NoError(t, err, publicURL)
		assert.Nil(t, party, publicURL)
	}
}

func TestNewRelyingParty_RejectsInvalidFlags(t *testing.T) {
	const publicURL = "https://auth.example.com"
	requireError := func(settings Settings, expectedText string) {
		t.Helper()
		_, err := NewRelyingParty(settings)
		require.ErrorContains(t, err, expectedText, "%+v", settings)
	}
	for _, id := range []string{"192.0.2.1", "::1", "com", "co.uk", "github.io", "https://example.com", "example.com:443", "*.example.com", "example.com."} {
		requireError(newSettings(t, publicURL, id), `--passkey-rp-id: "`+id+`" is not a domain`)
	}
	for _, origin := range []string{
		"", "app.example.com", "http://app.example.com", "https://example.org", "https://notexample.com", "https://*.example.com",
		"https://app.example.com/login", "https://user@app.example.com", androidOrigin + "=", androidOrigin[:40], androidOriginPrefix + "AB:CD",
	} {
		requireError(newSettings(t, publicURL, "", origin), `--passkey-origins: "`+origin+`" must`)
	}
	requireError(newSettings(t, publicURL, "example.org"), "--passkey-rp-id: no origin")
	requireError(newSettings(t, "https://192.0.2.1", "", androidOrigin), "--passkey-origins requires --passkey-rp-id")
	requireError(newSettings(t, publicURL, "amazonaws.com", "https://bucket.s3.amazonaws.com"), "--passkey-origins")
}

func TestRelyingParty_AllowsOrigin(t *testing.T) {
	production := newSettings(t, "https://auth.example.com/foyer", "", androidOrigin, "HTTPS://Admin.example.com:443/")
	production.AllowedOrigins = []string{"https://app.example.com", "https://example.org", "http://localhost:3000", "capacitor://localhost"}
	for name, test := range map[string]struct {
		settings         Settings
		allowed, refused []string
	}{
		"production": {
			production,
			[]string{"https://auth.example.com", "https://app.example.com", "https://admin.example.com", androidOrigin},
			[]string{"https://example.com", "https://blog.example.com", "https://app.example.com:8443", "http://app.example.com", "https://example.org", "http://localhost:3000", ""},
		},
		"narrower ID":  {newSettings(t, "https://auth.example.com", "app.example.com", "https://app.example.com"), []string{"https://app.example.com"}, []string{"https://auth.example.com"}},
		"Android only": {newSettings(t, "https://192.0.2.1", "example.com", androidOrigin), []string{androidOrigin}, []string{"https://example.com"}},
		"local mode": {
			Settings{IsLocal: true},
			[]string{"http://localhost", "http://localhost:5173", "https://localhost:8443"},
			[]string{"http://127.0.0.1:5173", "https://localhost.example.com", "http://notlocalhost", androidOrigin},
		},
		"local mode with a domain": {
			Settings{IsLocal: true, ID: "example.com", Origins: []string{"https://dev.example.com"}},
			[]string{"https://dev.example.com"},
			[]string{"https://blog.example.com", "http://localhost:5173"},
		},
	} {
		party, err := NewRelyingParty(test.settings)
		require.NoError(t, err, name)
		for _, origin := range test.allowed {
			assert.True(t, party.AllowsOrigin(origin), "%s: %s", name, origin)
		}
		for _, origin := range test.refused {
			assert.False(t, party.AllowsOrigin(origin), "%s: %s", name, origin)
		}
	}
}
