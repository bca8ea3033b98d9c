package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// assertCommandFails runs a command that must exit with status 1 and expectedError in its output.
func assertCommandFails(t *testing.T, expectedError string, args ...string) {
	t.Helper()
	status, _, stderr := foyertest.RunCommand(t, "", args...)
	assert.Equal(t, 1, status)
	assert.Contains(t, stderr, expectedError)
}

// assertSignsVerifiableToken asserts that client's server signs with the key of oldToken.
func assertSignsVerifiableToken(t *testing.T, client foyertest.Client, oldToken string) {
	t.Helper()
	for _, token := range []string{oldToken, client.MustCreateAccessToken(nil)} {
		_, _, err := foyertest.VerifyJWT(client.FetchJWKS(), token)
		assert.NoError(t, err)
	}
}

func TestSecretKey_IsRequiredByStoredSecretsUntilReencrypted(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		redisFlag, oldKey, newKey := "--redis-url="+redis.URL, secret.GenerateKey(), secret.GenerateKey()
		start := func(keys string) *foyertest.Server {
			return foyertest.StartOn(t, redis.URL, "--secret-key=", "--secret-key="+keys)
		}
		serveArgs := []string{"serve", "--listen=127.0.0.1:0", "--data-dir=" + t.TempDir(), redisFlag}

		// An anonymous request for the JWKS does not make the data depend on a key.
		server := start(secret.GenerateKey())
		server.Anonymous().FetchJWKS()
		server.Stop()
		server = start(oldKey)
		ann := server.SignUp("ann")
		token := ann.MustCreateAccessToken(nil)
		foyertest.MustRunCommand(t, "", "keys", "rotate", redisFlag, "--secret-key="+oldKey)
		server.Stop()

		const wrongKeyError = "--secret-key does not include the key that encrypted 2 of the stored secrets"
		assertCommandFails(t, "--secret-key is not set", serveArgs...)
		assertCommandFails(t, wrongKeyError, append(serveArgs, "--secret-key="+newKey)...)
		assertCommandFails(t, wrongKeyError, "keys", "rotate", redisFlag, "--secret-key="+newKey)

		server = start(newKey + "," + oldKey)
		reencryptArgs := []string{"secrets", "reencrypt", redisFlag, "--secret-key=" + newKey, "--secret-key=" + oldKey}
		assert.Contains(t, foyertest.MustRunCommand(t, "", reencryptArgs...), "2 secrets re-encrypted")
		assert.Contains(t, foyertest.MustRunCommand(t, "", reencryptArgs...), "0 secrets re-encrypted")
		assertSignsVerifiableToken(t, ann.WithServer(server), token)
		assertCommandFails(t, wrongKeyError, append(serveArgs, "--secret-key="+oldKey)...)
		assertSignsVerifiableToken(t, ann.WithServer(start(newKey)), token)

		keys := ann.WithServer(server).FetchJWKS().Keys
		activeField, pendingField := "signing-key:"+keys[0].KeyID, "signing-key:"+keys[1].KeyID
		require.NoError(t, redis.FindClient(foyertest.SecretsKey).HSet(t.Context(), foyertest.SecretsKey, activeField, redis.ReadHash(foyertest.SecretsKey)[pendingField]).Err())
		assert.Equal(t, "INTERNAL", ann.WithServer(start(newKey)).CreateAccessToken(nil).ErrorCode())
		assertCommandFails(t, activeField+" is corrupt, or was copied from another owner", reencryptArgs...)

		// The recovery from a lost key, as in docs/operations.md.
		require.NoError(t, redis.FindClient(foyertest.SecretsKey).Del(t.Context(), foyertest.SecretsKey).Err())
		ann = ann.WithServer(start(oldKey))
		assert.Contains(t, ann.CreateAccessToken(nil).Body, "foyer keys rotate --revoke")
		foyertest.MustRunCommand(t, "", "keys", "rotate", "--revoke", redisFlag, "--secret-key="+oldKey)
		assertSignsVerifiableToken(t, ann, ann.MustCreateAccessToken(nil))
	})
}

func TestKeysRotate_WithAnotherSecretKeyDoesNotLockServersOut(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	server.Stop()
	otherKey := secret.GenerateKey()
	for range 2 {
		foyertest.MustRunCommand(t, "", "keys", "rotate", "--redis-url="+server.Redis.URL, "--secret-key="+otherKey)
	}
	ann := foyertest.StartOn(t, server.Redis.URL).SignUp("ann")
	assertSignsVerifiableToken(t, ann, ann.MustCreateAccessToken(nil))
}

func TestSecretKeyFile_IsGeneratedOnceAndCarriedByCopy(t *testing.T) {
	t.Parallel()
	dataDir := t.TempDir()
	dataFlag, keyPath := "--data-dir="+dataDir, filepath.Join(dataDir, "secret.key")
	foyertest.StartOn(t, "", dataFlag).Stop()
	key, err := os.ReadFile(keyPath)
	require.NoError(t, err)

	// The server would replace the command's signing key if either had generated another secret key.
	rotateOutput := foyertest.MustRunCommand(t, "", "keys", "rotate", dataFlag)
	server := foyertest.StartOn(t, "", dataFlag)
	ann := server.SignUp("ann")
	token := ann.MustCreateAccessToken(nil)
	signingKeys := ann.FetchJWKS().Keys
	require.Len(t, signingKeys, 1)
	assert.Contains(t, rotateOutput, signingKeys[0].KeyID)
	server.Stop()

	info, err := os.Stat(keyPath)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	assert.NotContains(t, server.Log(), string(key[:16]))

	targetURL := redistest.StartNode(t).URL()
	assert.Contains(t, foyertest.MustRunCommand(t, "", "copy", dataFlag, "--to="+targetURL), keyPath)
	assertSignsVerifiableToken(t, ann.WithServer(foyertest.StartOn(t, targetURL, "--secret-key="+string(key))), token)

	require.NoError(t, os.Remove(keyPath))
	assertCommandFails(t, keyPath+" is missing", "serve", "--listen=127.0.0.1:0", dataFlag)
	assert.NoFileExists(t, keyPath)
}
