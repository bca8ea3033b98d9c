package httpapi_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestTrustedProxies_LogsMisconfigurationOnce(t *testing.T) {
	t.Parallel()
	const (
		untrustedProxyWarning = "add it to --trusted-proxies"
		missingHeaderWarning  = "has no X-Forwarded-For"
	)
	for name, testCase := range map[string]struct{ proxies, forwardedFor, expectedAddress, expectedWarning string }{
		"correct":             {"127.0.0.1", "203.0.113.9", "203.0.113.9", ""},
		"IPv4-mapped":         {"::ffff:127.0.0.0/104", "203.0.113.9", "203.0.113.9", ""},
		"spoofed by a client": {"127.0.0.1", "192.0.2.1, 203.0.113.9", "203.0.113.9", ""},
		"proxy not listed":    {"10.0.0.0/8", "203.0.113.9", "127.0.0.1", untrustedProxyWarning},
		"none":                {"none", "203.0.113.9", "127.0.0.1", untrustedProxyWarning},
		"outer proxy missing": {"127.0.0.1", "203.0.113.9, 10.0.0.7", "10.0.0.7", untrustedProxyWarning},
		"no header":           {"127.0.0.1", "", "127.0.0.1", missingHeaderWarning},
	} {
		t.Run(name, func(t *testing.T) {
			server := foyertest.StartOn(t, foyertest.NewRedis(t).URL, append(productionFlags, "--trusted-proxies="+testCase.proxies)...)
			client := server.Anonymous()
			if testCase.forwardedFor != "" {
				client = client.WithClientIP(testCase.forwardedFor)
			}
			assert.Equal(t, testCase.expectedAddress, client.SignUp("ann").MustExecute(`{ me { sessions { ip } } }`, nil).Get("me.sessions.0.ip").Str)
			for _, warning := range []string{untrustedProxyWarning, missingHeaderWarning} {
				assert.Equal(t, warning == testCase.expectedWarning, strings.Count(server.Log(), warning) == 1, server.Log())
			}
		})
	}
}
