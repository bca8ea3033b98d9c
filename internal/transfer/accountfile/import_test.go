package accountfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// The passwords of the files in testdata. Firebase's hash and parameters are the example in the README of github.com/firebase/scrypt.
const (
	testPassword     = "tulip-harbour-9"
	firebasePassword = "user1password"
	firebaseFlags    = "--from=firebase --hash-config=testdata/firebase-hash-config.txt"
)

// The error codes of a login.
const (
	signsIn  = ""
	disabled = "ACCOUNT_DISABLED"
	refused  = "INVALID_CREDENTIALS"
)

// importCase is a sequence of imports, and the result of logging in with each identifier afterwards.
type importCase struct {
	commands     []string // the arguments of each import, starting with a file in testdata
	accountCount int
	logins       map[string]string
	miaFields    map[string]string // of the exported account with the email mia@example.com
	stderr       []string          // substrings
}

func TestImport_UsersOfEverySourceLogIn(t *testing.T) {
	t.Parallel()
	const registeredAt, secondFactor = "2021-06-01T08:00:00.250Z", "second factor"
	djangoLogins := map[string]string{
		"mia": signsIn, "sha1": signsIn, "argon": signsIn, "digest": signsIn, "bcrypt": signsIn, "noemail": signsIn,
		"at@example.com": signsIn, "31415": signsIn, "inactive": disabled, "unusable": refused, "mia_old": refused,
	}
	djangoFields := map[string]string{"id": "1", "displayName": "Mia Wong", "registeredAt": registeredAt, "roles": `["editors","staff"]`}
	supabaseLogins := map[string]string{
		"mia@example.com": signsIn, "expired@example.com": signsIn, "social@example.com": refused,
		"banned@example.com": disabled, "forever@example.com": disabled,
	}
	supabaseFields := map[string]string{
		"id": "5b0e0000-0000-4000-8000-000000000001", "displayName": "Mia Wong", "registeredAt": registeredAt, "emailVerified": "true",
		"phone": "+85255550100", "roles": `["editors"]`, "appMetadata": `{"roles":["editors"]}`, "attributes.roles": `["admin"]`,
	}
	auth0Logins := map[string]string{"mia": signsIn, "blocked@example.com": disabled, "social@example.com": refused}
	auth0Fields := map[string]string{"id": "60b5e9000000000000000001", "displayName": "Mia Wong", "registeredAt": registeredAt, "emailVerified": "true"}
	firebaseLogins := map[string]string{"mia@example.com": signsIn, "social@example.com": refused, "off@example.com": disabled}
	firebaseFields := map[string]string{
		"id": "fb1", "displayName": "Mia Wong", "registeredAt": registeredAt, "emailVerified": "true",
		"phone": "+85255550100", "roles": `["editors"]`, "appMetadata.plan": "pro",
	}
	plainLogins := map[string]string{"mia": signsIn, "null": refused}
	plainFields := map[string]string{"id": "7", "displayName": "", "registeredAt": "2021-06-01T08:00:00.000Z"}

	for _, c := range []importCase{
		{[]string{"django.json --from=django"}, 10, djangoLogins, djangoFields, []string{secondFactor}},
		{[]string{"django.jsonl --from=django"}, 10, djangoLogins, djangoFields, []string{secondFactor}},
		{[]string{"django.csv --from=django"}, 10, djangoLogins, map[string]string{"displayName": "Mia Wong", "registeredAt": registeredAt, "roles": `["staff"]`}, nil},
		{[]string{"django.csv", "django.csv --from=django --update"}, 10, djangoLogins, map[string]string{"displayName": "Mia Wong"}, []string{"--from django"}},
		{[]string{"supabase.csv --from=supabase"}, 5, supabaseLogins, supabaseFields, []string{"avatarUrl"}},
		{[]string{"supabase.json --from=supabase"}, 5, supabaseLogins, supabaseFields, []string{"avatarUrl"}},
		{[]string{"auth0-hashes.json --from=auth0", "auth0-users.json --from=auth0 --update"}, 3, auth0Logins, auth0Fields, []string{"the field blocked", secondFactor}},
		{[]string{"auth0-users.csv --from=auth0", "auth0-hashes.json --from=auth0 --update"}, 3, auth0Logins, auth0Fields, nil},
		{
			[]string{"keycloak-realm.json --from=keycloak"}, 5,
			map[string]string{"mia": signsIn, "sha1": signsIn, "sha512": signsIn, "argon": signsIn, "off": disabled},
			map[string]string{
				"displayName": "Mia Wong", "registeredAt": registeredAt, "emailVerified": "true", "locale": "zh-HK",
				"roles": `["editors","billing:viewer"]`, "appMetadata": `{"groups":["/asia"]}`,
			},
			[]string{secondFactor, `line 8: skipped the service account of client "billing"`},
		},
		{[]string{"firebase.json " + firebaseFlags}, 3, firebaseLogins, firebaseFields, []string{secondFactor}},
		{[]string{"firebase.csv " + firebaseFlags}, 3, firebaseLogins, firebaseFields, nil},
		{[]string{"plain.json"}, 2, plainLogins, plainFields, nil},
		{[]string{"plain.csv"}, 2, plainLogins, plainFields, nil},
		{[]string{"plain.tsv"}, 2, plainLogins, plainFields, nil},
		{[]string{"plain.xlsx"}, 2, plainLogins, plainFields, nil},
		{[]string{"hashes.jsonl"}, 4, map[string]string{"php": signsIn, "spring": signsIn, "argon2i": signsIn, "scrypt": signsIn}, nil, nil},
	} {
		t.Run(c.commands[0], func(t *testing.T) {
			t.Parallel()
			c.run(t)
		})
	}
}

func (c importCase) run(t *testing.T) {
	server := foyertest.Start(t)
	redisFlag := "--redis-url=" + server.Redis.URL
	var messages string
	for _, command := range c.commands {
		status, _, stderr := foyertest.RunCommand(t, "", strings.Fields("accounts import testdata/"+command+" "+redisFlag)...)
		require.Zero(t, status, stderr)
		messages += stderr
	}
	for _, expected := range c.stderr {
		assert.Contains(t, messages, expected)
	}
	exported := foyertest.MustRunCommand(t, "", "accounts", "export", redisFlag)
	assert.Equal(t, c.accountCount, strings.Count(exported, "\n"))
	for path, expected := range c.miaFields {
		assert.Equal(t, expected, gjson.Get(exported, `..#(email=="mia@example.com").`+path).String(), path)
	}

	// The logins use a copy, which shows that an export has everything that they need.
	path, copyServer := filepath.Join(t.TempDir(), "export.csv"), foyertest.Start(t)
	foyertest.MustRunCommand(t, "", "accounts", "export", path, redisFlag)
	foyertest.MustRunCommand(t, "", "accounts", "import", path, "--redis-url="+copyServer.Redis.URL)
	assert.Equal(t, exported, foyertest.MustRunCommand(t, "", "accounts", "export", "--redis-url="+copyServer.Redis.URL))
	password := testPassword
	if strings.Contains(c.commands[0], firebaseFlags) {
		password = firebasePassword
	}
	for identifier, expected := range c.logins {
		field := "username"
		if strings.Contains(identifier, "@") {
			field = "email"
		}
		assert.Equal(t, expected, copyServer.Anonymous().Login(foyertest.Vars{field: identifier, "password": password}).ErrorCode(), identifier)
	}
}

func TestImport_NamesTheFlagOfAVendorFile(t *testing.T) {
	t.Parallel()
	redis := foyertest.NewRedis(t)
	for _, fileName := range []string{
		"django.json", "django.jsonl", "supabase.csv", "supabase.json", "auth0-hashes.json", "auth0-users.json", "auth0-users.csv",
		"keycloak-realm.json", "firebase.json", "firebase.csv",
	} {
		content, err := os.ReadFile("testdata/" + fileName)
		require.NoError(t, err)
		source := fileName[:strings.IndexAny(fileName, ".-")]
		for _, args := range [][]string{{"testdata/" + fileName}, {"-"}} {
			status, _, stderr := foyertest.RunCommand(t, string(content), append([]string{"accounts", "import", "--redis-url=" + redis.URL}, args...)...)
			assert.Equal(t, 1, status, fileName)
			assert.Contains(t, stderr, "--from "+source, fileName)
			assert.LessOrEqual(t, strings.Count(stderr, "\n"), 2, stderr)
		}
	}
	assert.Empty(t, redis.ListKeys("*:user:*"))
}
