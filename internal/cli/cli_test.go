package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestServe_RejectsInvalidFlagByName(t *testing.T) {
	t.Parallel()
	const publicURLFlag = "--public-url=https://foyer.example.com "
	for flags, expectedInError := range map[string]string{
		"--no-such-flag":                         "--no-such-flag",
		"--listen=8080":                          "--listen",
		"--listen=0.0.0.0:0":                     "--public-url",
		"--listen=:0":                            "--public-url",
		"--public-url=foyer.example.com":         "--public-url",
		publicURLFlag + "--smtp-url=none":        "--trusted-proxies",
		publicURLFlag + "--trusted-proxies=none": "--smtp-url",
		publicURLFlag + "--smtp-url=none --trusted-proxies=none --admin-key=short": "--admin-key",
		"--smtp-url=mail.example.com":              "--smtp-url",
		"--smtp-url=none --require-verified-email": "--require-verified-email",
		"--mail-from=no-at-sign":                   "--mail-from",
		"--reset-url=/reset":                       "--reset-url",
		"--trusted-proxies=the-balancer":           "--trusted-proxies",
		"--allowed-origins=example.com":            "--allowed-origins",
		"--passkey-rp-id=127.0.0.1":                "--passkey-rp-id",
		"--passkey-origins=https://example.com":    "--passkey-origins",
		"--history-limit=0":                        "--history-limit",
		"--history-limit=10001":                    "--history-limit",
		"--secret-key=hunter2":                     "--secret-key: key 1 must be at least 32 random bytes",
		"--access-token-lifetime=1500ms":           "--access-token-lifetime",
		"--access-token-lifetime=25h":              "--access-token-lifetime",
		"--access-token-audiences=a,,b":            "--access-token-audiences",
		"--session-idle=soon":                      "--session-idle",
		"--session-lifetime=0s":                    "--session-lifetime",
		"--max-sessions=-1":                        "--max-sessions must be 0 or more, not -1\n",
		"--max-sessions-per-user=0":                "--max-sessions-per-user must be from 1 to 1000\n",
		"--password-hash=md5":                      "--password-hash",
		"--bcrypt-cost=40":                         "--bcrypt-cost must be from 4 to 16\n",
		"--rate-limit=register=many":               "--rate-limit",
		"--rate-limit=no-such-rule=10/1m":          "no-such-rule",
	} {
		dataDir := filepath.Join(t.TempDir(), "data")
		status, _, stderr := foyertest.RunCommand(t, "", append([]string{"--listen=127.0.0.1:0", "--data-dir=" + dataDir}, strings.Fields(flags)...)...)
		assert.Equal(t, 2, status, flags)
		assert.Contains(t, stderr, expectedInError, flags)
		assert.NoDirExists(t, dataDir, flags)
	}
}

func TestServe_ReadsFlagFromEnvironmentVariable(t *testing.T) {
	t.Setenv("FOYER_HISTORY_LIMIT", "0")
	status, _, stderr := foyertest.RunCommand(t, "", "--listen=127.0.0.1:0", "--data-dir="+t.TempDir())
	assert.Equal(t, 2, status)
	assert.Contains(t, stderr, "--history-limit")
}

func TestRun_PrintsHelpAndVersion(t *testing.T) {
	t.Parallel()
	for args, expectedOutput := range map[string]string{"--help": "serve", "serve --help": "FOYER_REDIS_URL", "version": "foyer ", "--version": "foyer "} {
		status, stdout, _ := foyertest.RunCommand(t, "", strings.Fields(args)...)
		assert.Zero(t, status, args)
		assert.Contains(t, stdout, expectedOutput)
	}
}

func TestAdminKey_IsGeneratedAndPersistedWithBuiltInRedis(t *testing.T) {
	t.Parallel()
	dataDir := filepath.Join(t.TempDir(), "data")
	foyertest.StartOn(t, "", "--data-dir="+dataDir, "--admin-key=").Stop()
	key, err := os.ReadFile(filepath.Join(dataDir, "admin.key"))
	require.NoError(t, err)
	for path, expectedMode := range map[string]os.FileMode{dataDir: 0o700, filepath.Join(dataDir, "admin.key"): 0o600} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, expectedMode, info.Mode().Perm(), path)
	}

	server := foyertest.StartOn(t, "", "--data-dir="+dataDir, "--admin-key=")
	token := strings.TrimSpace(string(key))
	server.Anonymous().WithToken(token).MustExecute(`{ admin { sessionCount } }`, nil)
	assert.NotContains(t, server.Log(), token)
}

func TestAdminKey_IsNotGeneratedWithExternalRedis(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t, "--admin-key=")
	for _, authorization := range []string{"", "Bearer", "Bearer "} {
		assert.Equal(t, "FORBIDDEN", server.Anonymous().WithHeader("Authorization", authorization).Execute(`{ admin { sessionCount } }`, nil).ErrorCode())
	}
	assert.NoFileExists(t, filepath.Join(server.DataDir, "admin.key"))
}
