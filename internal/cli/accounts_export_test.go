package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/passkeytest"
	"github.com/foyer/foyer/store"
)

const subjectFile = `{"id": "u1", "importSourceId": "7", "importSource": "django", "username": "Ann", "loginName": "ann.private", "email": "ann@example.com", "passwordHash": "HASH",` +
	` "roles": ["editor"], "appMetadata": {"plan": "pro"}, "attributes": {"n": 12345678901234567890}, "teamMemberships": [{"teamId": "acme", "teamName": "Acme", "role": "owner"}]}
{"id": "u2", "username": "bob", "email": "bob@example.com", "passwordHash": "HASH"}
{"id": "u3", "username": "cat", "email": "cat@example.com", "passwordHash": "HASH"}
{"id": "u4", "username": "dan", "email": "dan@example.com", "passwordHash": "HASH"}
{"id": "u5", "username": "eve", "email": "eve@example.com", "passwordHash": "HASH"}
{"id": "u6", "username": "blocker", "email": "blocker@example.com", "passwordHash": "HASH"}
`

// createSubject gives the user u1 data of every kind, and returns the texts that would reveal one of its credentials.
func (f importFixture) createSubject() (secrets []string) {
	f.importFile(subjectFile, "6 added, 0 already there, 0 refused")
	logIn := func(username string) foyertest.Client { return f.Anonymous().MustLogin(username) }
	require.Equal(f.t, "INVALID_CREDENTIALS", f.logIn("username", "ann", otherPassword))
	ann := f.Anonymous().WithHeader("User-Agent", "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0").MustLogin("ann")
	ann.Subscribe(`subscription { historyChanged { kind } }`)
	ann.AddFriend(logIn("bob"))
	logIn("cat").MustMutateRelationship("requestFriend", ann)
	dan := logIn("dan")
	dan.MustMutateRelationship("blockUser", ann)
	ann.MustMutateRelationship("requestFriend", dan)
	ann.MustMutateRelationship("blockUser", logIn("eve"))
	logIn("blocker").MustMutateRelationship("blockUser", ann)

	ann.FillHistory("title")
	ann.MustMutate("", `recordOperation(input: {documentId: "plan", operation: "edit", title: "Plan", metadata: {page: 2}, teamId: "acme"})`, nil)
	f.Admin().PutTeamTerms("acme", foyertest.Vars{"id": "plan", "text": "Plan"})
	f.WaitForIndexSync()
	ann.MustMutate("", `recordPick(collection: "docs", teamId: "acme", termId: "plan")`, nil)
	for i := range 130 { // more than one page of events
		ann.MustMutate(`$name: String`, `updateProfile(input: {displayName: $name, phone: "+15550100"})`, foyertest.Vars{"name": strconv.Itoa(i)})
	}
	ann.MustMutate(`$password: String!`, `changeEmail(input: {password: $password, newEmail: "new@example.com"})`, foyertest.Vars{"password": foyertest.Password})
	emailToken := f.smtp.Receive(f.t, "new@example.com", "Confirm").Token
	f.changeStoredUser("u1", func(user *store.User) {
		user.TOTP = store.TOTP{Seed: "sealed-seed", LastStep: 59_000_000, RecoveryCodeDigests: []string{"first-digest", "second-digest"}}
		user.Passkeys = []store.Passkey{{ID: "p1", Name: "Laptop", CreatedAt: time.UnixMilli(1000), Credential: passkeytest.StoredCredential}}
		user.Identities = []store.Identity{{Issuer: "https://id.example.com", Subject: "s1", Provider: "corp", LinkedAt: time.UnixMilli(2000)}}
	})
	return []string{ann.Token, emailToken, "sealed-seed", "first-digest", "publicKey"}
}

func TestAccountsExport_AllData(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		f := startImportFixture(t, redis, "--history-limit=120")
		secrets := f.createSubject()
		expectedEventIDs := f.Admin().MustExecute(`{ admin { events(accountId: "u1", first: 1000) { nodes { id } } } }`, nil).Get("admin.events.nodes.#.id")
		f.Stop()
		// Entries beyond a lowered limit are hidden from the API, but still stored.
		require.NoError(t, redis.FindClient("foyer:settings").HSet(t.Context(), "foyer:settings", "historyLimit", 1).Err())

		changeCount := countRedisChanges(t, redis)
		output := foyertest.MustRunCommand(t, "", "accounts", "export", "--id=u1", "--all-data", "--redis-url="+redis.URL)
		assert.Equal(t, changeCount, countRedisChanges(t, redis), "the export has written to Redis")

		require.True(t, gjson.Valid(output), output)
		document := gjson.Parse(output)
		for name, path := range exportedPaths {
			assert.NotEqual(t, gjson.Null, document.Get(path).Type, "%s is not at %s", name, path)
		}
		for _, field := range account.ProfileFields {
			assert.True(t, document.Get("account."+field.Name).Exists(), field.Name)
		}
		for path, expected := range map[string]string{
			"account.[username,loginName,pendingEmail,phone,roles,appMetadata]": `["Ann", "ann.private", "new@example.com", "+15550100", ["editor"], {"plan": "pro"}]`,
			"account.origin.[source,id]":                                        `["django", "7"]`,
			"sessions.#.[ip,device,methods]":                                    `[["127.0.0.1", "Firefox on Linux", ["PASSWORD"]]]`,
			"totp":                                                              `{"enabled": true, "recoveryCodeCount": 2}`,
			"passkeys":                                                          `[{"id": "p1", "name": "Laptop", "createdAt": "1970-01-01T00:00:01.000Z", "lastUsedAt": null}]`,
			"identities":                                                        `[{"provider": "corp", "issuer": "https://id.example.com", "subject": "s1", "email": null, "linkedAt": "1970-01-01T00:00:02.000Z"}]`,
			"history.0.[documentId,operation,title,metadata,teamId]": `["plan", "edit", "Plan", {"page": 2}, "acme"]`,
			"history.#":                    `101`,
			"recentPicks":                  `{"docs": [{"termId": "plan", "teamId": "acme"}]}`,
			"teams":                        `[{"id": "acme", "name": "Acme", "role": "owner"}]`,
			"emailLinks.#.[kind,to,state]": `[["confirm-new-email", "new@example.com", "valid"]]`,
			"events.#.id":                  expectedEventIDs.Raw,
			"relationships": `{"friends": [{"id": "u2", "username": "bob"}], "friendRequests": [{"id": "u3", "username": "cat"}],
				"sentFriendRequests": [{"id": "u4", "username": "dan"}], "blocked": [{"id": "u5", "username": "eve"}]}`,
		} {
			assert.JSONEq(t, expected, document.Get(path).Raw, path)
		}
		assert.Greater(t, len(expectedEventIDs.Array()), 130)
		assert.Equal(t, "12345678901234567890", document.Get("account.attributes.n").Raw)

		userHash := redis.ReadHash(redis.ListKeys("*:user:u1")[0])
		for field := range userHash {
			if prefix, _, hasPrefix := strings.Cut(field, ":"); hasPrefix {
				assert.True(t, document.Get(exportedPathsByPrefix[prefix]).Exists(), field)
			} else {
				assert.Contains(t, listInventory(), field)
			}
		}
		for _, secret := range append(secrets, userHash["passwordHash"], userHash["pendingEmailId"], userHash["baseline"], "blocker", `"u6"`) {
			assert.NotContains(t, output, secret)
		}
		assert.JSONEq(t, `["createdAt", "device", "ip", "lastAuthenticatedAt", "lastSeenAt", "lastSubscribedAt", "methods"]`, document.Get("sessions.0.@keys").Raw)
	})
}

func TestAccountsExport_ReportsStateOfEmailLinks(t *testing.T) {
	t.Parallel()
	f, ctx := startImportFixture(t, foyertest.NewRedis(t)), t.Context()
	f.importFile(subjectFile, "6 added, 0 already there, 0 refused")
	start := time.Now().Truncate(time.Second)
	f.resetPassword("ann@example.com")

	stores := f.openStore()
	defer stores.Close()
	user, err := stores.Users.Get(ctx, "u1")
	require.NoError(t, err)
	current := store.MailJob{Kind: "reset-password", UserID: user.ID, To: user.Email, CredentialVersion: user.CredentialVersion}
	beforeReset, superseded := current, current
	beforeReset.CredentialVersion--
	superseded.Kind, superseded.To = "confirm-new-email", "other@example.com"
	for ttl, job := range map[time.Duration]store.MailJob{-time.Minute: current, time.Hour: beforeReset, 2 * time.Hour: superseded, 3 * time.Hour: current} {
		require.NoError(t, stores.EmailTokens.Create(ctx, ttl.String(), job, ttl))
	}

	links := gjson.Get(foyertest.MustRunCommand(t, "", "accounts", "export", "--id=u1", "--all-data", "--redis-url="+f.redis.URL), "emailLinks")
	assert.JSONEq(t, `["used", "expired", "invalid", "invalid", "valid"]`, links.Get("#.state").Raw)
	assert.WithinRange(t, links.Get("0.usedAt").Time(), start.Add(-time.Second), time.Now().Add(time.Second))
	assert.Equal(t, "[null,null]", links.Get("[0.expiresAt,4.usedAt]").Raw)
}

// countRedisChanges returns each master's count of writes.
func countRedisChanges(t *testing.T, redis *foyertest.Redis) (counts []string) {
	for _, master := range redis.Masters {
		count := regexp.MustCompile(`rdb_changes_since_last_save:\d+`).FindString(master.Client().Info(t.Context(), "persistence").Val())
		require.NotEmpty(t, count)
		counts = append(counts, count)
	}
	return counts
}

func TestAccountsExport_SelectsOneAccountOrWritesNothing(t *testing.T) {
	t.Parallel()
	f := startImportFixture(t, foyertest.NewRedis(t))
	f.importFile(subjectFile, "6 added, 0 already there, 0 refused")
	export := func(flags ...string) (status int, stdout, stderr string) {
		return foyertest.RunCommand(t, "", append([]string{"accounts", "export", "--redis-url=" + f.redis.URL}, flags...)...)
	}
	for format, lineCount := range map[string]int{"--format=jsonl": 1, "--format=csv": 2} {
		_, all, _ := export(format)
		_, one, _ := export(format, "--id=u1")
		require.Equal(t, lineCount, strings.Count(one, "\n"), one)
		assert.Contains(t, one, "ann.private")
		assert.Subset(t, strings.Split(all, "\n"), strings.Split(one, "\n"))
	}
	_, output, _ := export("--id=u2", "--all-data")
	assert.JSONEq(t, `[[], [], {}, [], null, null, null]`,
		gjson.Get(output, "[sessions,history,recentPicks,relationships.blocked,account.origin.source,presence.lastSeenAt,signInStatus.lastLoginAt]").Raw)

	directory := t.TempDir()
	for flags, expected := range map[string]string{
		"--all-data":                      "--all-data requires --id",
		"--id=u9":                         `account "u9" not found`,
		"--id=u9 --all-data":              `account "u9" not found`,
		"--id=":                           "--id must be an account's id",
		"--id=ann@example.com":            "--id must be an account's id",
		"--id=u1 --all-data --format=csv": "--all-data writes one JSON document",
	} {
		for _, file := range []string{"-", filepath.Join(directory, "ann.json.gz")} {
			status, stdout, stderr := export(append(strings.Fields(flags), file)...)
			assert.NotZero(t, status, flags)
			assert.Empty(t, stdout, flags)
			assert.Contains(t, stderr, expected)
		}
	}
	entries, err := os.ReadDir(directory)
	require.NoError(t, err)
	assert.Empty(t, entries)
}
