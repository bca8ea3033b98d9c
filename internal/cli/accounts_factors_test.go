package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/passkeytest"
	"github.com/foyer/foyer/store"
)

// The seeds are "12345678901234567890" and "1234567890".
const (
	totpMember      = `"totpSecret": "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"`
	otherTOTPMember = `"totpSecret": "GEZDGNBVGY3TQOJQ"`
	passkeysMember  = `"passkeys": [{"name": "Key", "createdAt": "2024-01-01T00:00:00Z", "credential": ` + passkeytest.StoredCredential + `}]`
	secretKeyFlag   = "--secret-key=" + foyertest.SecretKey
)

func formatIdentitiesMember(subject string) string {
	return `"oidcIdentities": [{"issuer": "https://id.example.com", "subject": "` + subject + `", "provider": "corp"}]`
}

// formatFactorRow returns the row of a user whose ID and username are name, and whose email is unverified.
func formatFactorRow(name string, members ...string) string {
	return fmt.Sprintf(`{"id": %q, "username": %[1]q, "email": "%[1]s@example.com", %s}`+"\n", name, strings.Join(append(members, `"hash": "HASH"`), ", "))
}

// describeFactors returns a user's decrypted seed, number of passkeys and subjects.
func (f importFixture) describeFactors(username string) string {
	stores := f.openStore()
	defer stores.Close()
	user, err := stores.Users.GetByUsername(f.t.Context(), username)
	require.NoError(f.t, err)
	var seed []byte
	if user.TOTP.IsEnabled() {
		keyring, _ := secret.NewKeyring(foyertest.SecretKey)
		seed, err = keyring.OpenSeed(user)
		require.NoError(f.t, err)
	}
	var subjects []string
	for _, identity := range user.Identities {
		assert.Positive(f.t, identity.LinkedAt.UnixMilli())
		subjects = append(subjects, identity.Subject)
	}
	return fmt.Sprintf("seed=%s passkeys=%d identities=%v", seed, len(user.Passkeys), subjects)
}

func TestAccountsImport_Factors(t *testing.T) {
	t.Parallel()
	server := startImportFixture(t, foyertest.NewRedis(t))
	const noFactors = "seed= passkeys=0 identities=[]"
	formatAllFactors := func(subject string) string {
		return "seed=12345678901234567890 passkeys=1 identities=[" + subject + "]"
	}
	formatFullRow := func(name string) string {
		return formatFactorRow(name, totpMember, passkeysMember, formatIdentitiesMember(name))
	}
	removeFactors := func(user *store.User) { user.TOTP, user.Passkeys, user.Identities = store.TOTP{}, nil, nil }
	exportAccount := func(id string) string {
		return foyertest.MustRunCommand(t, "", "accounts", "export", "--id="+id, "--redis-url="+server.redis.URL)
	}
	runCase := func(name string, run func(t *testing.T, f importFixture)) {
		t.Run(name, func(t *testing.T) {
			f := server
			f.Server, f.t = f.WithTest(t), t
			run(t, f)
		})
	}

	runCase("a seed requires its key before any row is written", func(t *testing.T, f importFixture) {
		f.importFile(formatFullRow("sealed"), "1 added, 0 already there, 0 refused", secretKeyFlag)
		assert.Equal(t, formatAllFactors("sealed"), f.describeFactors("sealed"))
		assert.Equal(t, "SECOND_FACTOR_REQUIRED", f.logIn("username", "sealed", foyertest.Password))
		f.importFile(formatFactorRow("keyless"), "1 added, 0 already there, 0 refused")

		emptyRedis, exported := foyertest.NewRedis(t), exportAccount("sealed")
		assert.NotContains(t, exported, "GEZDGNBV")
		for _, row := range []string{exported, formatFullRow("plain")} {
			for _, dryRunFlag := range []string{"--dry-run=true", "--dry-run=false"} {
				status, _, stderr := foyertest.RunCommand(t, f.hashes.Replace(formatFactorRow("first")+row),
					"accounts", "import", "--redis-url="+emptyRedis.URL, "--secret-key=", dryRunFlag)
				assert.Equal(t, 1, status)
				assert.Regexp(t, "line 2: .*set --secret-key", stderr)
			}
		}
		assert.Empty(t, emptyRedis.ListKeys("*:user:*"))
	})

	runCase("a seed under an unknown key refuses only its row", func(t *testing.T, f importFixture) {
		f.importFile(formatFactorRow("lost", totpMember), "1 added, 0 already there, 0 refused", secretKeyFlag)
		file := exportAccount("lost") + formatFactorRow("next")
		f.redis = foyertest.NewRedis(t)
		stderr := f.importFile(file, "1 added, 0 already there, 1 refused", "--secret-key="+secret.GenerateKey())
		assert.Regexp(t, "line 1: .*add the exporting server's key to --secret-key", stderr)
		f.importFile(file, "1 added, 1 already there, 0 refused", secretKeyFlag)
		assert.Equal(t, "seed=12345678901234567890 passkeys=0 identities=[]", f.describeFactors("lost"))
	})

	runCase("a rerun reports the factors that the account lacks", func(t *testing.T, f importFixture) {
		f.redis = foyertest.NewRedis(t)
		const unchanged, omitted = "1 already there, 0 refused", "; 2 sign-in factors not imported"
		originalRow, fullRow := formatFactorRow("rerun", passkeysMember), formatFullRow("rerun")
		f.importFile(originalRow, "1 added, 0 already there, 0 refused")
		assert.Contains(t, f.importFile(fullRow, "0 added, "+unchanged+omitted, secretKeyFlag), "lacks the row's TOTP: only --update")

		f.removeOrigins()
		assert.Empty(t, f.importFile(originalRow, "0 added, "+unchanged))
		stderr := f.importFile(fullRow, "0 added, 0 updated, "+unchanged+omitted, "--update", secretKeyFlag)
		assert.Contains(t, stderr, "lacks the row's identities: an import adds no factor")
		assert.Equal(t, "seed= passkeys=1 identities=[]", f.describeFactors("rerun"))
	})

	runCase("a second factor without a secret is reported unless the account has TOTP", func(t *testing.T, f importFixture) {
		const flag, hashRow = "--from=auth0", `{"user_id": "auth0|%s", "blocked": false, "passwordHash": "HASH", %s}` + "\n"
		const bulkRow = `{"user_id": "auth0|%s", "blocked": false, "multifactor": ["guardian"]}` + "\n"
		f.importFile(fmt.Sprintf(hashRow, "a1", totpMember)+fmt.Sprintf(hashRow, "a2", `"totpSecret": ""`), "2 added, 0 already there, 0 refused", flag, secretKeyFlag)
		stderr := f.importFile(fmt.Sprintf(bulkRow, "a1")+fmt.Sprintf(bulkRow, "a2"),
			"0 added, 0 updated, 2 already there, 0 refused; 1 sign-in factors not imported", flag, "--update")
		assert.Regexp(t, "line 2: .*the password alone signs in", stderr)
		assert.NotContains(t, stderr, "line 1")
	})

	runCase("an update adds no factor after a password reset", func(t *testing.T, f importFixture) {
		const unchanged = "0 added, 0 updated, 1 already there, 0 refused"
		f.importFile(formatFactorRow("reset"), "1 added, 0 already there, 0 refused")
		f.resetPassword("reset@example.com")
		f.importFile(formatFullRow("reset"), unchanged+"; 3 sign-in factors not imported", "--update", secretKeyFlag)
		assert.Equal(t, noFactors, f.describeFactors("reset"))
	})

	runCase("an update restores no identity after the first proof of the email", func(t *testing.T, f importFixture) {
		const unchanged = "0 added, 0 updated, 1 already there, 0 refused"
		f.importFile(formatFullRow("proven"), "1 added, 0 already there, 0 refused", secretKeyFlag)
		f.resetPassword("proven@example.com")
		factorsAfterProof := "seed=12345678901234567890 passkeys=0 identities=[]"
		f.importFile(formatFullRow("proven"), unchanged, "--update", secretKeyFlag)
		f.importFile(formatFactorRow("proven", formatIdentitiesMember("changed")), unchanged+"; 1 sign-in factors not imported", "--update")
		assert.Equal(t, factorsAfterProof, f.describeFactors("proven"))
	})

	runCase("a seed opens only for its id, and is sealed again for another", func(t *testing.T, f importFixture) {
		f.importFile(formatFactorRow("moved", totpMember, passkeysMember), "1 added, 0 already there, 0 refused", secretKeyFlag)
		exported := exportAccount("moved")
		assert.Contains(t, f.importFile(strings.ReplaceAll(exported, "moved", "stolen"), "0 added, 0 already there, 1 refused", secretKeyFlag), "exported with another id")

		renamed := strings.NewReplacer(`"username":"moved"`, `"username":"moved2"`, "moved@", "moved2@").Replace(exported)
		stderr := f.importFile(renamed, "1 added, 0 already there, 0 refused; 1 sign-in factors not imported", secretKeyFlag, "--source=other")
		assert.Contains(t, stderr, "the passkeys were left out")
		assert.Equal(t, "seed=12345678901234567890 passkeys=0 identities=[]", f.describeFactors("moved2"))
	})

	runCase("an identity that another account has refuses the row", func(t *testing.T, f importFixture) {
		identity := formatIdentitiesMember("shared")
		stderr := f.importFile(formatFactorRow("owner", identity)+formatFactorRow("second", identity)+formatFactorRow("third"), "2 added, 0 already there, 1 refused")
		assert.Contains(t, stderr, "line 2: line 1 has the same identity")
		stderr = f.importFile(formatFactorRow("second", identity)+formatFactorRow("third", identity), "0 added, 0 updated, 0 already there, 2 refused", "--update")
		assert.Equal(t, 2, strings.Count(stderr, "linked to another account"), stderr)
	})

	runCase("an update adds factors, and replaces or removes none", func(t *testing.T, f importFixture) {
		f.importFile(formatFactorRow("added"), "1 added, 0 already there, 0 refused")
		f.importFile(formatFactorRow("added", `"locale": "de"`), "0 added, 1 updated, 0 already there, 0 refused", "--update")
		require.Equal(t, "added", f.logIn("username", "added", foyertest.Password))
		f.importFile(formatFactorRow("added", totpMember), "0 added, 1 updated, 0 already there, 0 refused", "--update", secretKeyFlag)
		f.importFile(formatFullRow("added"), "0 added, 1 updated, 0 already there, 0 refused", "--update", secretKeyFlag)

		const unchanged = "0 added, 0 updated, 1 already there, 0 refused"
		replacement := formatFactorRow("added", otherTOTPMember, `"passkeys": []`, formatIdentitiesMember("other"))
		stderr := f.importFile(replacement, unchanged+"; 2 sign-in factors not imported", "--update", secretKeyFlag)
		assert.Equal(t, 3, strings.Count(stderr, "does not replace or remove a factor"), stderr)
		for _, row := range []string{formatFullRow("added"), formatFactorRow("added"), exportAccount("added")} {
			assert.Empty(t, f.importFile(row, unchanged, "--update", secretKeyFlag))
		}
		assert.Equal(t, formatAllFactors("added"), f.describeFactors("added"))
	})

	runCase("an update does not restore imported factors", func(t *testing.T, f importFixture) {
		f.importFile(formatFullRow("removed"), "1 added, 0 already there, 0 refused", secretKeyFlag)
		f.changeStoredUser("removed", removeFactors)
		assert.Empty(t, f.importFile(formatFullRow("removed"), "0 added, 0 updated, 1 already there, 0 refused", "--update", secretKeyFlag))
		assert.Empty(t, f.importFile(formatFullRow("removed"), "0 added, 1 already there, 0 refused", secretKeyFlag))
		assert.Equal(t, noFactors, f.describeFactors("removed"))
	})

	runCase("an update does not restore factors that were added in Foyer", func(t *testing.T, f importFixture) {
		f.importFile(formatFactorRow("enrolled"), "1 added, 0 already there, 0 refused")
		f.changeStoredUser("enrolled", func(user *store.User) { user.TOTP.Seed = "any" })
		f.changeStoredUser("enrolled", removeFactors)
		for _, locale := range []string{"de", "fr"} { // The first update's write must not hide the earlier ones.
			row := formatFactorRow("enrolled", totpMember, passkeysMember, formatIdentitiesMember("enrolled"), `"locale": "`+locale+`"`)
			f.importFile(row, "0 added, 1 updated, 0 already there, 0 refused; 3 sign-in factors not imported", "--update", secretKeyFlag)
		}
		assert.Equal(t, noFactors, f.describeFactors("enrolled"))
	})
}

func TestAccountsImport_SealsSeedsWithKeyFile(t *testing.T) {
	t.Parallel()
	sourceDirectory, targetDirectory := filepath.Join(t.TempDir(), "data"), t.TempDir()
	const expectedSummary = "1 added, 0 already there, 0 refused\n"
	file := strings.Replace(formatFactorRow("ann", totpMember), "HASH", "!", 1)
	assert.Equal(t, expectedSummary, foyertest.MustRunCommand(t, file, "accounts", "import", "--data-dir="+sourceDirectory, "--dry-run"))
	assert.NoDirExists(t, sourceDirectory)
	assert.Equal(t, expectedSummary, foyertest.MustRunCommand(t, file, "accounts", "import", "--data-dir="+sourceDirectory))
	exported := foyertest.MustRunCommand(t, "", "accounts", "export", "--data-dir="+sourceDirectory)
	require.True(t, gjson.Get(exported, "sealedTotp.seed").Exists(), exported)

	_, _, stderr := foyertest.RunCommand(t, exported, "accounts", "import", "--data-dir="+targetDirectory, "--dry-run")
	assert.Contains(t, stderr, "add the exporting server's key to --secret-key")
	require.NoError(t, os.Link(filepath.Join(sourceDirectory, "secret.key"), filepath.Join(targetDirectory, "secret.key")))
	summary, _ := importAfterDryRun(t, t, exported, "--data-dir="+targetDirectory)
	assert.Equal(t, expectedSummary, summary)
}

func TestAccountsImport_SealsOnlyWithKeyOfDataDirectory(t *testing.T) {
	t.Parallel()
	directory, serverKey := t.TempDir(), secret.GenerateKey()
	keyPath := filepath.Join(directory, "secret.key")
	runImport := func(name string, keys ...string) (stdout, stderr string) {
		args := []string{"accounts", "import", "--data-dir=" + directory, "--secret-key=" + strings.Join(keys, ",")}
		file := strings.Replace(formatFactorRow(name, totpMember), "HASH", "!", 1)
		dryStatus, _, _ := foyertest.RunCommand(t, file, append(args, "--dry-run")...)
		status, stdout, stderr := foyertest.RunCommand(t, file, args...)
		assert.Equal(t, status, dryStatus, stderr)
		return stdout, stderr
	}
	const expectedError, expectedSummary = "pass a key of that file first", "1 added, 0 already there, 0 refused\n"

	_, stderr := runImport("ann", foyertest.SecretKey)
	assert.Contains(t, stderr, expectedError, "the server would generate another key")
	require.NoError(t, os.WriteFile(keyPath, []byte(serverKey), 0o600))
	_, stderr = runImport("ann", foyertest.SecretKey, serverKey)
	assert.Contains(t, stderr, expectedError, "the keys are in the wrong order")
	stdout, stderr := runImport("ann", serverKey, foyertest.SecretKey)
	assert.Equal(t, expectedSummary, stdout, stderr)

	require.NoError(t, os.Remove(keyPath))
	stdout, stderr = runImport("bob", serverKey)
	assert.Equal(t, expectedSummary, stdout, "the key has sealed a stored secret: %s", stderr)
}

func TestAccountsImport_CountsSecondFactorsOfDjangoDump(t *testing.T) {
	t.Parallel()
	summary := foyertest.MustRunCommand(t, "", "accounts", "import", "../transfer/accountfile/testdata/django.json", "--from=django", "--dry-run", "--data-dir="+t.TempDir())
	assert.Contains(t, summary, "; 1 sign-in factors not imported")
}
