package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestAccountsImport_UsersSignInWithWhatTheyKnow(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		f := startImportFixture(t, redis)
		member := f.SignUp("member")
		const file = `id,username,email,passwordHash
1,,secret.name@example.com,HASH
2,13800138000,,HASH
3,Ann@Corp.example,member@example.com,HASH
4,bob,bob@example.com,HASH
5,BOB,BOB@example.com,HASH
6,ann@corp.example,,HASH
7,bob@example.com,,OTHER
a|b,cat,cat@example.com,
9,BOB,,HASH
10,Member,,HASH`
		stderr := f.importFile(file, "8 added, 0 already there, 2 refused")
		for _, expected := range []string{
			"line 3: imported without an email", "line 4: an account with this email already exists; imported without", "line 6: line 5 has the same email",
			"line 6: another account's username differs only by case", "line 9: id is not", "line 10: line 6 has the same username", "line 11: this username is taken",
		} {
			assert.Contains(t, stderr, expected)
		}
		for _, login := range [][3]string{
			{"email", "secret.name@example.com", "1"}, {"username", "13800138000", "2"}, {"email", "13800138000", "2"},
			{"email", "Ann@Corp.example", "3"}, {"username", "ANN@CORP.EXAMPLE", "3"}, {"username", "ann@corp.example", "6"},
			{"username", "bob", "4"}, {"username", "Bob", "4"}, {"username", "BOB", "5"}, {"email", "bob@example.com", "4"},
			{"username", "cat", "INVALID_CREDENTIALS"}, {"email", " ", "INVALID_CREDENTIALS"},
		} {
			assert.Equal(t, login[2], f.logIn(login[0], login[1], foyertest.Password), login)
		}
		assert.Equal(t, "7", f.logIn("email", "bob@example.com", otherPassword))
		assert.Regexp(t, `^user_[a-z2-7]{10}$`, f.getAccount("id", "1").Get("username").Str)
		assert.Equal(t, "2", f.getAccount("username", "13800138000").Get("id").Str)
		assert.False(t, f.getAccount("email", "").IsObject())
		assert.JSONEq(t, `{"importedId": "a|b"}`, f.getAccount("username", "cat").Get("appMetadata").Raw)
		assert.Equal(t, "4", member.MustExecute(`{ profile(username: "BOB") { id } }`, nil).Get("profile.id").Str)
		assert.Empty(t, member.Execute(`{ profile(username: "13800138000") { id } }`, nil).Get("profile.id").Str)

		f.importFile(file, "0 added, 8 already there, 2 refused")
		assert.Equal(t, 8, strings.Count(strings.Join(f.listEvents(), "\n"), "account.created cli"))

		f.Anonymous().MustMutate("", `requestPasswordReset(email: "cat@example.com")`, nil)
		token := f.smtp.Receive(t, "cat@example.com", "Reset").Token
		f.Anonymous().MustMutate("", fmt.Sprintf(`resetPassword(input: {token: %q, newPassword: %q})`, token, foyertest.Password), nil)
		assert.True(t, f.Anonymous().MustLogin("cat").IsSignedIn())
	})
}

func TestAccountsImport_AccountWithoutEmailSignsInAndAddsOne(t *testing.T) {
	t.Parallel()
	f := startImportFixture(t, foyertest.NewRedis(t), "--require-verified-email")
	f.importFile("id,username,email,passwordHash\n1,ann,,HASH\n2,bob,bob@example.com,HASH", "2 added, 0 already there, 0 refused")
	f.importFile("id,username,email,passwordHash\n3,cat,cat@example.com,HASH", "1 added, 0 already there, 0 refused", "--assume-verified", "--locale=zh_CN")
	assert.Equal(t, "EMAIL_NOT_VERIFIED", f.logIn("username", "bob", foyertest.Password))
	assert.Equal(t, "3", f.logIn("username", "cat", foyertest.Password))
	assert.Equal(t, "zh-CN", f.getAccount("id", "3").Get("locale").Str)

	ann := f.Anonymous().MustLogin("ann")
	ann.MustMutate("", fmt.Sprintf(`changeEmail(input: {password: %q, newEmail: "ann@example.com"})`, foyertest.Password), nil)
	ann.MustMutate("", fmt.Sprintf(`verifyEmail(token: %q)`, f.smtp.Receive(t, "ann@example.com", "Confirm").Token), nil)
	assert.Equal(t, "1", f.logIn("email", "ann@example.com", foyertest.Password))
	foyertest.WaitUntil(t, "the outbox is empty", func() bool { return f.GetMetric("foyer_outbox_depth") == 0 })
	assert.Empty(t, f.smtp.ListUnread())
}

func TestAccountsImport_DeletedAccountsStayDeleted(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		f := startImportFixture(t, redis)
		const file = "id,username,email,passwordHash,deleted_at\n1,ann,,HASH,\na|b,bob,,HASH,\n,123,,HASH,\n,,dan@example.com,HASH,\n5,eve,,HASH,2024-01-01\n"
		f.importFile(file, "4 added, 0 already there, 0 refused; 1 left out as deleted")
		for _, identifier := range [][2]string{{"username", "ann"}, {"username", "bob"}, {"username", "123"}, {"email", "dan@example.com"}} {
			f.Admin().MustMutate("", `purgeAccount(id: "`+f.getAccount(identifier[0], identifier[1]).Get("id").Str+`")`, nil)
		}
		assert.Empty(t, redis.ListKeys("*Key:*"))
		assert.Equal(t, 4, strings.Count(f.importFile(file, "0 added, 0 already there, 0 refused; 5 left out as deleted"), "was deleted in Foyer"))

		// ID 1 of another source is another person, who inherits nothing that an app has stored under that ID.
		stderr := f.importFile("id,username,passwordHash\n1,zoe,HASH", "1 added, 0 already there, 0 refused", "--source=shop")
		assert.Contains(t, stderr, "a deleted account had this id")
	})
}

func TestAccountsImport_KeepsSourcesWithEqualIDsApart(t *testing.T) {
	t.Parallel()
	f := startImportFixture(t, foyertest.NewRedis(t))
	const otherFile = "id,username,email,passwordHash\n1,bob,bob@example.com,OTHER"
	f.importFile("id,username,email,passwordHash\n1,ann,ann@example.com,HASH", "1 added, 0 already there, 0 refused")
	assert.Contains(t, f.importFile(otherFile, "0 added, 0 already there, 1 refused"), "--source")
	f.importFile(otherFile, "1 added, 0 updated, 0 already there, 0 refused", "--source=shop", "--update")
	f.importFile(otherFile, "0 added, 1 already there, 0 refused", "--source=shop")
	assert.Equal(t, "1", f.logIn("username", "ann", foyertest.Password))
	assert.JSONEq(t, `{"importedId": "1"}`, f.getAccount("username", "bob").Get("appMetadata").Raw)
}

func TestAccountsImport_ChangesNoAccountOfFirstRelease(t *testing.T) {
	t.Parallel()
	f := startImportFixture(t, foyertest.NewRedis(t))
	const file = "id,username,email,passwordHash\n1,ann,ann@example.com,HASH\n,bob,bob@example.com,HASH"
	f.importFile(file, "2 added, 0 already there, 0 refused")
	f.removeOrigins()
	f.importFile(file, "0 added, 2 already there, 0 refused")
	f.importFile(strings.ReplaceAll(file, "HASH", "OTHER"), "0 added, 0 updated, 2 already there, 0 refused", "--update")
	f.Admin().MustMutate("", `purgeAccount(id: "1")`, nil)
	f.updateAccount(f.getAccount("username", "bob").Get("id").Str, `{username: "robert"}`)
	f.importFile(file, "0 added, 0 already there, 1 refused; 1 left out as deleted")
}

func TestAccountsImport_UpdateKeepsChangesMadeInFoyer(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		f := startImportFixture(t, redis)
		const header = "id,username,email,passwordHash,emailVerified,blocked,deleted,displayName,roles,registeredAt\n"
		f.importFile(header+`1,ann,ann@example.com,HASH,t,f,f,Ann,a,2020-01-01
2,bob,bob@example.com,HASH,f,f,f,Bob,a,2020-01-02
3,cat,cat@example.com,HASH,t,f,f,Cat,
4,dan,dan@example.com,HASH,t,f,f,Dan,
5,eve,eve@example.com,HASH,t,t,f,Eve,`, "5 added, 0 already there, 0 refused")
		clients := map[string]foyertest.Client{}
		for _, name := range []string{"ann", "bob", "cat", "dan"} {
			clients[name] = f.Anonymous().MustLogin(name)
		}
		const ownPassword = "chosen in the new system"
		clients["bob"].MustMutate("", fmt.Sprintf(`changePassword(input: {currentPassword: %q, newPassword: %q})`, foyertest.Password, ownPassword), nil)
		f.updateAccount("2", `{username: "robert", email: "robert@example.com", displayName: null}`)
		f.enableAccount("5")
		eventCount := len(f.listEvents())

		const laterFile = header + `1,anna,anna@example.com,OTHER,f,f,f,,b,2020-01-01
2,bobby,bobby@example.com,OTHER,t,f,f,Bobby,b,2020-01-02
3,cat,cat@example.com,HASH,t,t,f,Cat,
4,dan,dan@example.com,HASH,t,f,t,Dan,
5,eve,eve@example.com,HASH,t,t,f,Eve,
6,ann,ann@example.com,HASH,t,f,f,,`
		assert.Contains(t, f.importFile(laterFile, "1 added, 4 updated, 1 already there, 0 refused", "--update"), "line 3: passwordHash has changed both")
		assert.JSONEq(t, `{"id": "1", "username": "anna", "email": "anna@example.com", "emailVerified": false, "disabled": false,
			"displayName": null, "locale": null, "roles": ["b"], "appMetadata": null}`, f.getAccount("id", "1").Raw)
		assert.JSONEq(t, `{"id": "2", "username": "robert", "email": "robert@example.com", "emailVerified": false, "disabled": false,
			"displayName": null, "locale": null, "roles": ["b"], "appMetadata": null}`, f.getAccount("id", "2").Raw)
		for name, client := range clients {
			assert.Equal(t, name == "bob", client.IsSignedIn(), name)
		}
		assert.Equal(t, "1", f.logIn("username", "anna", otherPassword), "a rehash is not a change")
		assert.Equal(t, "2", f.logIn("username", "robert", ownPassword))
		for name, expected := range map[string]string{"cat": "ACCOUNT_DISABLED", "dan": "ACCOUNT_DISABLED", "eve": "5", "ann": "6"} {
			assert.Equal(t, expected, f.logIn("username", name, foyertest.Password), name)
		}

		f.importFile(laterFile, "0 added, 0 updated, 5 already there, 0 refused; 1 left out as deleted", "--update")
		assert.ElementsMatch(t, []string{
			"account.credentials_changed cli", "account.updated cli", "account.disabled cli", "account.disabled cli", "account.created cli",
		}, f.listEvents()[eventCount:])
	})
}

func TestAccountsImport_DryRunWritesNothing(t *testing.T) {
	t.Parallel()
	redis, missingDir := foyertest.NewRedis(t), filepath.Join(t.TempDir(), "missing")
	for _, dataFlag := range []string{"--redis-url=" + redis.URL, "--data-dir=" + missingDir} {
		_, stdout, _ := foyertest.RunCommand(t, "id,username,passwordHash\n1,ann,!\n2,ann,!", "accounts", "import", "--dry-run", dataFlag)
		assert.Equal(t, "1 added, 0 already there, 1 refused\n", stdout)
	}
	assert.Empty(t, redis.ListKeys("*"))
	assert.NoDirExists(t, missingDir)
}

func TestAccountsImport_RerunCompletesAfterLateSyntaxError(t *testing.T) {
	t.Parallel()
	// The rows span two batches, and the last one conflicts with the first.
	rows := "[\n" + foyertest.RepeatTemplate(1100, `{"username": "u#", "email": "u#@example.com", "passwordHash": "!"},`+"\n")
	dataFlag := "--redis-url=" + foyertest.NewRedis(t).URL
	status, stdout, stderr := foyertest.RunCommand(t, rows+`{"username": }]`, "accounts", "import", dataFlag)
	assert.Equal(t, 1, status)
	assert.Equal(t, "1100 added, 0 already there, 0 refused\n", stdout)
	assert.Contains(t, stderr, "can be run again: line 1102:")
	stdout, stderr = importAfterDryRun(t, t, rows+`{"username": "U1", "email": "u1@example.com", "passwordHash": "!"}]`, dataFlag)
	assert.Equal(t, "1 added, 1100 already there, 0 refused\n", stdout)
	assert.Regexp(t, `line 1102: line [23] has the same email`, stderr)
}

func TestAccountsImport_ReportIsPrivateAndSafeInSpreadsheets(t *testing.T) {
	t.Parallel()
	report, hash := filepath.Join(t.TempDir(), "report.csv"), generateBcryptHash(t, "short")
	file := writeTempFile(t, "users.csv", "id,username,email,passwordHash\n1,=1+1,invalid,"+hash+"\n2,bob,"+hash+",!\n3,cat,cat@example.com,!")
	status, _, _ := foyertest.RunCommand(t, "", "accounts", "import", file, "--dry-run", "--report="+report)
	assert.Equal(t, 1, status)
	content, err := os.ReadFile(report)
	require.NoError(t, err)
	const reason = "email must be an address such as name@example.com\n"
	assert.Equal(t, "\ufeffline,verdict,id,username,email,reason\n2,refused,1,'=1+1,invalid,"+reason+"3,refused,2,bob,,"+reason, string(content))
	info, err := os.Stat(report)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())

	_, _, stderr := foyertest.RunCommand(t, "", "accounts", "import", file, "--dry-run", "--report="+file)
	assert.Contains(t, stderr, "--report must not name an input file")
}

func TestAccountsImport_ReportsLongIdentifiersButNoLongHash(t *testing.T) {
	t.Parallel()
	report := filepath.Join(t.TempDir(), "report.csv")
	username, email, hash := strings.Repeat("明", 22), strings.Repeat("a", 65)+"@@example.com", strings.Repeat("ab", 44)
	file := writeTempFile(t, "users.csv", "id,username,email,passwordHash\n1,"+username+","+email+",!\n2,bob,"+hash+",!")
	foyertest.RunCommand(t, "", "accounts", "import", file, "--dry-run", "--report="+report)
	content, err := os.ReadFile(report)
	require.NoError(t, err)
	assert.Contains(t, string(content), "2,refused,1,"+username+","+email+",")
	assert.Contains(t, string(content), "3,refused,2,bob,,")
}
