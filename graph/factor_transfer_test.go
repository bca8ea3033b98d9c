package graph_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/oidctest"
)

// transferredUser has a factor of every kind, and has used one TOTP code, one recovery code and the passkey.
type transferredUser struct {
	enrolledUser
	usedCode    string
	provider    *oidctest.Provider
	factorsJSON string
}

func (f signInFixture) enrollEveryFactor(provider *oidctest.Provider) transferredUser {
	user := transferredUser{enrolledUser: allMethodsFixture{f, provider}.signUpWithAllFactors(), provider: provider}
	user.usedCode = f.generateTOTPCode(user.totp.secret, 0)
	_, response := f.completeLogin(f.requestChallenge(user.Client), user.totp.recoveryCodes[0])
	requireSuccess(f.t, response)
	_, response = f.loginWithPasskey(user.passkey)
	requireSuccess(f.t, response)
	user.factorsJSON = f.readFactors(user.ID)
	return user
}

func (f signInFixture) readFactors(userID string) string {
	return f.Admin().MustExecute(`query($id: ID) { admin { account(id: $id) {
		totpEnabled recoveryCodeCount passkeys { id name createdAt lastUsedAt } identities { provider email linkedAt }
	} } }`, foyertest.Vars{"id": userID}).Get("admin.account").Raw
}

// assertFactorsWork signs in with each factor of user, on a server that has received the account from another.
func (f signInFixture) assertFactorsWork(user transferredUser) {
	f.t.Helper()
	assert.JSONEq(f.t, user.factorsJSON, f.readFactors(user.ID))
	challenge := f.requestChallenge(user.Client)
	for _, usedCode := range []string{user.usedCode, user.totp.recoveryCodes[0]} {
		_, response := f.completeLogin(challenge, usedCode)
		assert.Equal(f.t, "INVALID_CODE", response.ErrorCode())
	}
	assertSignedIn := func(device foyertest.Client, response foyertest.Response) {
		requireSuccess(f.t, response)
		assert.Equal(f.t, user.ID, device.ID)
	}
	assertSignedIn(f.completeLogin(challenge, f.generateTOTPCode(user.totp.secret, 1)))
	assertSignedIn(f.loginWithPasskey(user.passkey))
	_, response := f.loginWithProvider(user.provider, user.identity)
	assertSignedIn(f.completeLogin(f.requireChallenge(response), user.totp.recoveryCodes[1]))
}

// transferFixture starts servers that share a clock and a provider.
type transferFixture struct {
	clock    *foyertest.Clock
	provider *oidctest.Provider
}

func newTransferFixture(t *testing.T) transferFixture {
	return transferFixture{foyertest.NewClock(), oidctest.Start(t, "corp")}
}

func (f transferFixture) startServer(t *testing.T, redis *foyertest.Redis, flags ...string) signInFixture {
	flags = withFastHashFlags(append(flags, oidctest.WriteConfig(t, f.provider))...)
	server := foyertest.StartOnWithClock(t, f.clock, redis.URL, flags...)
	return signInFixture{mailFixture: mailFixture{Server: server, t: t}, redis: redis, clock: f.clock}
}

// createSource returns the flag of a Redis that has one user and no running server.
func (f transferFixture) createSource(t *testing.T) (redisFlag string, user transferredUser) {
	source := f.startServer(t, foyertest.NewRedis(t))
	defer source.Stop()
	return "--redis-url=" + source.redis.URL, source.enrollEveryFactor(f.provider)
}

func TestAccountsImport_PreservesEveryFactorUnderNewKey(t *testing.T) {
	t.Parallel()
	f := newTransferFixture(t)
	sourceFlag, user := f.createSource(t)
	for _, format := range []string{"jsonl", "csv", "tsv"} {
		t.Run(format, func(t *testing.T) {
			file := foyertest.MustRunCommand(t, "", "accounts", "export", "--format="+format, sourceFlag)
			assert.NotContains(t, file, user.totp.secret)
			redis, newKeyFlag := foyertest.NewRedis(t), "--secret-key="+secret.GenerateKey()
			foyertest.MustRunCommand(t, file, "accounts", "import", "--redis-url="+redis.URL, newKeyFlag, "--secret-key="+foyertest.SecretKey)
			assertServerRequiresSecretKey(t, redis)
			f.startServer(t, redis, "--secret-key=", newKeyFlag).assertFactorsWork(user)
		})
	}
}

func TestCopy_PreservesEveryFactorUntilDeletion(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		f := newTransferFixture(t)
		sourceFlag, user := f.createSource(t)
		assert.Contains(t, foyertest.MustRunCommand(t, "", "copy", sourceFlag, "--to="+redis.URL), "the same --secret-key")
		assertServerRequiresSecretKey(t, redis)
		target := f.startServer(t, redis)
		target.assertFactorsWork(user)

		const identityKeyPattern = "foyer:identity:*"
		require.Len(t, redis.ListKeys(identityKeyPattern), 1)
		challenge := target.requestChallenge(user.Client)
		target.Admin().MustMutate(`$id: ID!`, `purgeAccount(id: $id)`, foyertest.Vars{"id": user.ID})
		assert.Empty(t, redis.ListKeys(identityKeyPattern))
		assert.Empty(t, redis.ListKeys("*"+user.ID+"*"))

		_, response := target.completeLogin(challenge, user.totp.recoveryCodes[2])
		assert.Equal(t, "INVALID_TOKEN", response.ErrorCode())
		_, response = target.loginWithPasskey(user.passkey)
		assert.Equal(t, "INVALID_CREDENTIALS", response.ErrorCode())
		newOwner := target.signUp()
		requireSuccess(t, target.linkProvider(newOwner, f.provider, user.identity))
		assert.Equal(t, newOwner.ID, target.signUpWithProvider(f.provider, user.identity).ID)
	})
}

func assertServerRequiresSecretKey(t *testing.T, redis *foyertest.Redis) {
	t.Helper()
	status, _, stderr := foyertest.RunCommand(t, "", "serve", "--listen=127.0.0.1:0", "--data-dir="+t.TempDir(), "--redis-url="+redis.URL)
	require.Equal(t, 1, status)
	assert.Contains(t, stderr, "--secret-key is not set")
}
