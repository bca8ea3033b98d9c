package oidc

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var testPolicy = RedirectPolicy{
	URLs:             []string{"myapp://callback", "com.example.app:/done"},
	HasAllowedOrigin: func(u *url.URL) bool { return u.Host == "app.test" },
}

// isAcceptedByURL is the expected result of testPolicy.
var isAcceptedByURL = map[string]bool{
	"https://app.test":           true,
	"https://app.test/a%20b?c=d": true,
	"https://app.test?":          true,
	"myapp://callback":           true,
	"com.example.app:/done":      true,

	"//app.test":                         false,
	"https:app.test":                     false,
	"https:/app.test":                    false,
	"https:///app.test":                  false,
	"https://app.test.x.test":            false,
	"https://app.test@x.test":            false,
	"https://x.test@app.test":            false,
	`https://x.test\@app.test`:           false,
	"https://app.test/#":                 false,
	"https://app.test/\r\nSet-Cookie: a": false,
	"https://app.test/?code=1":           false,
	"https://app.test/?a&%65rror":        false,
	"javascript://app.test/%0aalert(1)":  false,
	"other://app.test":                   false,
	"myapp://callback.x.test":            false,
	"myapp://callback?a":                 false,

	"https://app.test/auth/providers/a/callback?state=1":  false,
	"https://app.test/auth/x/%2e%2e/providers/a/callback": false,
	"https://app.test/" + strings.Repeat("a", 2048):       false,
}

func TestRedirectPolicy_AcceptsOnlyConfiguredTargets(t *testing.T) {
	for redirectURL, isAccepted := range isAcceptedByURL {
		assert.Equal(t, isAccepted, testPolicy.validate(redirectURL) == nil, redirectURL)
	}
}

func FuzzRedirectPolicy_DeliversCodeOnlyToConfiguredTargets(f *testing.F) {
	for redirectURL := range isAcceptedByURL {
		f.Add(redirectURL)
	}
	// The oracle parses no URL: in every browser, a host ends at the first slash or question mark.
	configuredTarget := regexp.MustCompile(`^((?i:https?)://app\.test[/?][!-~]*|(myapp://callback|com\.example\.app:/done)\?code=secret)$`)
	f.Fuzz(func(t *testing.T, redirectURL string) {
		if testPolicy.validate(redirectURL) != nil {
			return
		}
		location := appendParameter(redirectURL, "code", "secret")
		require.Regexp(t, configuredTarget, location)
		parsed, err := url.Parse(location)
		require.NoError(t, err)
		assert.Equal(t, []string{"secret"}, parsed.Query()["code"])
	})
}
