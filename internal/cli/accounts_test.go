package cli_test

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func generateBcryptHash(t *testing.T, password string) string {
	t.Helper()
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	require.NoError(t, err)
	return string(hash)
}

func TestAccountsImport_UsersLogInWithImportedHashes(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	key, err := pbkdf2.Key(sha256.New, "cafe\u0301", []byte("salt"), 1000, sha256.Size)
	require.NoError(t, err)
	file := writeTempFile(t, "auth_user.csv", strings.Join([]string{
		"ID;Password;Username;Email;Is_Active;Email Verified;date_joined",
		"007;pbkdf2_sha256$1000$salt$" + base64.StdEncoding.EncodeToString(key) + ";ann;Ann@example.com;t;TRUE;2019-03-04 05:06:07.891234+08",
		"8;" + strings.Replace(generateBcryptHash(t, "short"), "$2a$", "$2y$", 1) + ";bob;bob@example.com;t;;1551675967",
		"9;" + generateBcryptHash(t, "short") + ";disabled;disabled@example.com;f;;",
		"10;!unusable;social;social@example.com;t;;2019-03-04",
	}, "\r\n"))
	assert.Equal(t, "4 added, 0 already there, 0 refused\n", foyertest.MustRunCommand(t, "", "accounts", "import", file, "--redis-url="+server.Redis.URL))

	logIn := func(username, password string) foyertest.Response {
		return server.Anonymous().Login(foyertest.Vars{"username": username, "password": password})
	}
	getAccountJSON := func(username, password string) string {
		return server.Anonymous().WithToken(logIn(username, password).Get("auth.token").Str).MustExecute(`{ me { id emailVerified registeredAt } }`, nil).Get("me").Raw
	}
	assert.Equal(t, `{"id":"007","emailVerified":true,"registeredAt":"2019-03-03T21:06:07.891Z"}`, getAccountJSON("ann", "cafe\u0301"))
	assert.Equal(t, `{"id":"8","emailVerified":false,"registeredAt":"2019-03-04T05:06:07.000Z"}`, getAccountJSON("bob", "short"))
	assert.Equal(t, "ACCOUNT_DISABLED", logIn("disabled", "short").ErrorCode())
	for _, password := range []string{"", "!unusable"} {
		assert.Equal(t, "INVALID_CREDENTIALS", logIn("social", password).ErrorCode())
	}

	exported := foyertest.MustRunCommand(t, "", "accounts", "export", "--redis-url="+server.Redis.URL)
	assert.Equal(t, 2, strings.Count(exported, "$argon2id$"), "login must replace an imported hash")
	assert.Equal(t, "0 added, 4 already there, 0 refused\n", foyertest.MustRunCommand(t, "", "accounts", "import", file, "--redis-url="+server.Redis.URL))
	assert.Equal(t, exported, foyertest.MustRunCommand(t, "", "accounts", "export", "--redis-url="+server.Redis.URL))
}

func TestAccountsImport_ReportsInvalidRowsAndImportsValidRows(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	server.SignUp("existing")
	invalidRows := []struct{ row, expectedField, expectedMessage string }{
		{"1,ann,a@example.com,!", "username", "line 3: line 2 has the same username"},
		{"1,b,b@example.com,!", "id", "line 4: line 3 has the same id"},
		{",Existing,c@example.com,!", "username", "line 5: this username is taken"},
		{",,,!", "id", "line 6: the row has no id"},
		{"1.2E+17,e,e@example.com,!", "id", "line 7: id was rounded"},
		{",f,f@example.com,my secret", "passwordHash", "line 8: passwordHash"},
		{"," + strings.Repeat("g", 256) + ",g@example.com,", "username", "line 9: username must be at most 255"},
		{",h,h@example.com,!,maybe", "disabled", "line 10: disabled must"},
		{",i,i@example.com,!,,01/02/2024", "registeredAt", "line 11: registeredAt must"},
		{",j,no-at-sign,!", "email", "line 12: email must"},
	}
	rows := []string{"id,username,email,passwordHash,disabled,registeredAt", ",ann,ann@example.com,!"}
	var fieldPatterns, expectedMessages []string
	for _, invalid := range invalidRows {
		rows = append(rows, invalid.row)
		fieldPatterns = append(fieldPatterns, fmt.Sprintf(`line %d: .*\b%s\b`, len(rows), invalid.expectedField))
		expectedMessages = append(expectedMessages, invalid.expectedMessage)
	}
	for _, expectedSummary := range []string{"1 added, 0 already there, 10 refused\n", "0 added, 1 already there, 10 refused\n"} {
		status, stdout, stderr := foyertest.RunCommand(t, strings.Join(rows, "\n"), "accounts", "import", "--redis-url="+server.Redis.URL)
		assert.Equal(t, 1, status)
		assert.Equal(t, expectedSummary, stdout)
		for _, pattern := range fieldPatterns {
			assert.Regexp(t, pattern, stderr)
		}
		assert.Regexp(t, "(?s)"+strings.Join(expectedMessages, ".*"), stderr)
		assert.NotContains(t, stderr, "my secret")
	}
	assert.Len(t, server.Redis.ListKeys("*Key:*"), 4)
}

func TestAccountsImport_AppliesDelimiterAndColumns(t *testing.T) {
	t.Parallel()
	f := startImportFixture(t, foyertest.NewRedis(t))
	stderr := f.importFile("id:login:secret:shell\n1:ann:HASH:sh", oneAdded, "--delimiter=:", "--columns=username=login,passwordHash=secret")
	assert.Equal(t, 1, strings.Count(stderr, "shell"), stderr)
	assert.Equal(t, "1", f.logIn("username", "ann", foyertest.Password))

	status, _, stderr := foyertest.RunCommand(t, `{"users": []}`, "accounts", "import", "--from=keycloak", "--columns=email=mail", "--redis-url="+f.redis.URL)
	assert.Equal(t, 1, status)
	assert.Contains(t, stderr, "--columns do not apply to --from keycloak")
}

func TestAccountsExport_RoundTripsInEveryFormat(t *testing.T) {
	t.Parallel()
	jsonLines := `{"id":"-1","username":"=小明","email":"ming@example.com","passwordHash":"` + generateBcryptHash(t, "short") + `","emailVerified":true,"disabled":true,` +
		`"registeredAt":"2019-03-04T05:06:07.891Z","displayName":"Ming, \"M\"","avatarUrl":"https://example.com/a.png?a=1&b=2","phone":"+86 10 5555",` +
		`"locale":"zh-CN","appearOffline":true,"attributes":{"n":9007199254740993}}
{"id":"2","username":"bob","email":"bob@example.com","passwordHash":"!","emailVerified":false,"disabled":false,"registeredAt":"2020-01-01T00:00:00.000Z"}
`
	sourceFlag := "--redis-url=" + foyertest.NewRedis(t).URL
	foyertest.MustRunCommand(t, jsonLines, "accounts", "import", sourceFlag)
	for _, fileName := range []string{"a.csv", "b.tsv", "c.jsonl"} {
		path, destinationFlag := filepath.Join(t.TempDir(), fileName), "--data-dir="+t.TempDir()
		foyertest.MustRunCommand(t, "", "accounts", "export", path, sourceFlag)
		foyertest.MustRunCommand(t, "", "accounts", "import", path, destinationFlag)
		assert.Equal(t, jsonLines, foyertest.MustRunCommand(t, "", "accounts", "export", destinationFlag), fileName)
	}
}

func TestDataCommands_MissingDataDirectoryChangesNoFile(t *testing.T) {
	t.Parallel()
	file, missingDir := filepath.Join(t.TempDir(), "accounts.jsonl"), filepath.Join(t.TempDir(), "missing")
	require.NoError(t, os.WriteFile(file, []byte("previous export"), 0o644))
	for _, command := range [][]string{{"accounts", "export", file}, {"terms", "export", file}, {"terms", "prune", "--below=1"}} {
		status, _, stderr := foyertest.RunCommand(t, "", append(command, "--data-dir="+missingDir)...)
		assert.Equal(t, 1, status, command)
		assert.Contains(t, stderr, "no Foyer data in "+missingDir)
	}
	assert.NoDirExists(t, missingDir)
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, "previous export", string(content))
}

func TestAccountsExport_OverwritesFileWithOwnerOnlyMode(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "accounts.jsonl")
	require.NoError(t, os.WriteFile(file, []byte("previous export"), 0o644))
	status, _, stderr := foyertest.RunCommand(t, "", "accounts", "export", file, "--redis-url="+foyertest.NewRedis(t).URL)
	require.Zero(t, status, stderr)
	assert.Contains(t, stderr, "0 written")
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}
