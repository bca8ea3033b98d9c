package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestServe_RejectsInvalidProviderFlags(t *testing.T) {
	path := filepath.Join(t.TempDir(), "providers.json")
	require.NoError(t, os.WriteFile(path, []byte(`[{"name": "corp", "issuer": "http://id.test", "clientId": "web"}]`), 0o600))
	for flag, expectedMessage := range map[string]string{
		"--oidc-providers=" + path:               "providers.json: entry 1 (corp): issuer must be an https URL",
		"--oidc-providers=" + path + ".missing":  "--oidc-providers: open ",
		"--redirect-urls=/signed-in":             "must be an absolute URL",
		"--redirect-urls=https://*.app.test/":    "must not have a wildcard",
		"--redirect-urls=http://app.test/":       "must use https",
		"--redirect-urls=myapp://a,myapp://b#id": `"myapp://b#id" must not have a user name or a fragment`,
	} {
		status, _, stderr := foyertest.RunCommand(t, "", "serve", flag)
		assert.NotZero(t, status, flag)
		assert.Contains(t, stderr, expectedMessage)
	}
}
