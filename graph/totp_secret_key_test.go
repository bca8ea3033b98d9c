package graph_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestTOTPSeeds_RequireTheirKeyUntilReencrypted(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		f, redisFlag := signInFixture{redis: redis, clock: foyertest.NewClock()}, "--redis-url="+redis.URL
		oldKey, newKey, keyAfterLoss := secret.GenerateKey(), secret.GenerateKey(), secret.GenerateKey()
		restart := func(keys ...string) {
			if f.Server != nil {
				f.Stop()
			}
			flags := withFastHashFlags("--secret-key=", "--secret-key="+strings.Join(keys, ","), "--rate-limit=second-factor-failure=1/1h")
			f.mailFixture = mailFixture{foyertest.StartOnWithClock(t, f.clock, redis.URL, flags...), nil, t}
		}
		assertStartFails := func(key, expectedError string) {
			status, _, stderr := foyertest.RunCommand(t, "", "serve", "--listen=127.0.0.1:0", "--data-dir="+t.TempDir(), redisFlag, "--secret-key="+key)
			assert.Equal(t, 1, status)
			assert.Contains(t, stderr, expectedError)
		}
		reencrypt := func(keys ...string) string {
			return foyertest.MustRunCommand(t, "", "secrets", "reencrypt", redisFlag, "--secret-key="+strings.Join(keys, ","))
		}

		// An abandoned enrollment does not make the data depend on a key.
		restart(secret.GenerateKey())
		ann, bob := f.signUp(), f.signUp()
		pendingSecret := f.mustBeginTOTPEnrollment(ann)
		restart(oldKey)
		ann, bob = ann.WithServer(f.Server), bob.WithServer(f.Server)
		assert.Equal(t, "INVALID_TOKEN", confirmTOTPEnrollment(ann, f.generateTOTPCode(pendingSecret, 0)).ErrorCode())
		factor := f.enrollTOTP(ann)
		lockedFactor := f.enrollTOTP(bob)
		require.Equal(t, "INVALID_CODE", f.tryCode(bob, incorrectRecoveryCode))

		assertStartFails("", "--secret-key is not set")
		assertStartFails(newKey, "does not include the key")
		assert.Contains(t, reencrypt(newKey, oldKey), "2 secrets re-encrypted")
		assert.Equal(t, "0 secrets re-encrypted; only the first key is in use\n", reencrypt(newKey, oldKey))
		assertStartFails(oldKey, "does not include the key")
		restart(newKey)
		assert.Empty(t, f.tryCode(ann, f.generateNextTOTPCode(factor)))
		assert.Equal(t, "RATE_LIMITED", f.tryCode(bob, lockedFactor.recoveryCodes[0]), "re-encryption keeps a lockout")

		// The recovery from a lost key, as in docs/operations.md.
		require.NoError(t, redis.FindClient(foyertest.SecretsKey).Del(t.Context(), foyertest.SecretsKey).Err())
		assert.Contains(t, reencrypt(keyAfterLoss), "2 TOTP secrets are encrypted with a lost key")
		restart()
		assert.False(t, f.Anonymous().MustExecute(`{ signInMethods { totp } }`, nil).Get("signInMethods.totp").Bool())
		challenge := f.requestChallenge(ann)
		_, response := f.completeLogin(challenge, f.generateNextTOTPCode(factor))
		assert.Contains(t, response.Get("auth.errors.0.message").Str, "use a recovery code")
		ann, response = f.completeLogin(challenge, factor.recoveryCodes[0])
		requireSuccess(t, response)
		assert.Equal(t, "UNAVAILABLE", beginTOTPEnrollment(ann).ErrorCode())

		restart(keyAfterLoss)
		assert.Empty(t, f.tryCode(ann, f.generateNextTOTPCode(f.enrollTOTP(ann.WithServer(f.Server)))))
		f.Admin().MustMutate(`$id: ID!`, `resetSecondFactors(id: $id)`, foyertest.Vars{"id": bob.ID})
		_, response = f.loginWithPassword(bob.Username, foyertest.Password)
		requireSuccess(t, response)
	})
}
