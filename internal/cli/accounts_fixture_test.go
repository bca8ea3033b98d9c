package cli_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
	"github.com/foyer/foyer/store"
)

const otherPassword = "another passphrase entirely"

// importFixture is a server, and the commands on its Redis.
type importFixture struct {
	*foyertest.Server
	redis  *foyertest.Redis
	smtp   *mailtest.Server
	hashes *strings.Replacer
	t      *testing.T
}

func startImportFixture(t *testing.T, redis *foyertest.Redis, flags ...string) importFixture {
	t.Helper()
	smtp := mailtest.Start(t, mailtest.Plain)
	// The cost differs from that of the imported hashes, so a login rehashes.
	flags = append([]string{"--rate-limit=all=off", "--smtp-url=" + smtp.URL, "--password-hash=bcrypt", "--bcrypt-cost=5"}, flags...)
	hashes := strings.NewReplacer("HASH", generateBcryptHash(t, foyertest.Password), "OTHER", generateBcryptHash(t, otherPassword))
	return importFixture{foyertest.StartOn(t, redis.URL, flags...), redis, smtp, hashes, t}
}

// importFile imports file, in which HASH and OTHER stand for hashes of foyertest.Password and otherPassword.
// It requires expectedSummary from a dry run and from the import, and the same verdicts, and returns those.
func (f importFixture) importFile(file, expectedSummary string, flags ...string) (stderr string) {
	f.t.Helper()
	file = f.hashes.Replace(file)
	summary, stderr := importAfterDryRun(f.t, f.t, file, append(flags, "--redis-url="+f.redis.URL)...)
	require.Equal(f.t, expectedSummary+"\n", summary, stderr)
	return stderr
}

// importAfterDryRun requires that a dry run has the same output and exit status as the import that follows it.
func importAfterDryRun(t *testing.T, check require.TestingT, file string, flags ...string) (stdout, stderr string) {
	t.Helper()
	args := append([]string{"accounts", "import"}, flags...)
	dryStatus, dryStdout, dryStderr := foyertest.RunCommand(t, file, append(args, "--dry-run")...)
	status, stdout, stderr := foyertest.RunCommand(t, file, append(args, "--redis-allow-no-persistence")...)
	require.Equal(check, stderr, strings.Replace(dryStderr, "dry run: no data was written\n", "", 1))
	require.Equal(check, stdout, dryStdout)
	require.Equal(check, status, dryStatus)
	require.Equal(check, strings.Contains(stdout, " 0 refused"), status == 0, stderr)
	return stdout, stderr
}

// logIn returns the ID of the account that a login with field set to name signs in to, or else the error code.
func (f importFixture) logIn(field, name, password string) string {
	response := f.Anonymous().Login(foyertest.Vars{field: name, "password": password})
	return response.Get("auth.account.id").Str + response.ErrorCode()
}

// resetPassword sets the password of the account with email to otherPassword, by a reset link.
func (f importFixture) resetPassword(email string) {
	f.Anonymous().MustMutate("", `requestPasswordReset(email: "`+email+`")`, nil)
	f.Anonymous().MustMutate(`$token: String!, $password: String!`, `resetPassword(input: {token: $token, newPassword: $password})`,
		foyertest.Vars{"token": f.smtp.Receive(f.t, email, "Reset").Token, "password": otherPassword})
}

func (f importFixture) getAccount(argument, value string) gjson.Result {
	const fields = "id username email emailVerified disabled displayName locale roles appMetadata"
	return f.Admin().MustExecute(`{ admin { account(`+argument+`: "`+value+`") { `+fields+` } } }`, nil).Get("admin.account")
}

func (f importFixture) updateAccount(id, input string) {
	f.Admin().MustMutate("", `updateAccount(id: "`+id+`", input: `+input+`)`, nil)
}

func (f importFixture) enableAccount(id string) {
	f.Admin().MustMutate("", `setAccountDisabled(id: "`+id+`", disabled: false)`, nil)
}

func (f importFixture) openStore() *store.Store {
	stores, err := store.Open(f.t.Context(), store.Config{URL: f.redis.URL, Timeout: time.Minute})
	require.NoError(f.t, err)
	return stores
}

// changeStoredUser commits change as a change of factors in Foyer does.
func (f importFixture) changeStoredUser(id string, change func(*store.User)) {
	stores := f.openStore()
	defer stores.Close()
	before, err := stores.Users.Get(f.t.Context(), id)
	require.NoError(f.t, err)
	after := before.Clone()
	change(after)
	_, err = stores.Users.CompareAndSet(f.t.Context(), before, after)
	require.NoError(f.t, err)
}

// removeOrigins makes the imported accounts equal to those of release 0.1.0, which stored neither an origin nor a baseline.
func (f importFixture) removeOrigins() {
	for _, master := range f.redis.Masters {
		for _, key := range master.Client().Keys(f.t.Context(), "*:user:*").Val() {
			require.EqualValues(f.t, 2, master.Client().HDel(f.t.Context(), key, "origin", "baseline").Val())
		}
	}
}

// listEvents returns the type and the actor of each event in the feed.
func (f importFixture) listEvents() (events []string) {
	for _, master := range f.redis.Masters {
		for _, message := range master.Client().XRange(f.t.Context(), "foyer:{backend}:events", "-", "+").Val() {
			for _, event := range message.Values {
				events = append(events, gjson.Get(event.(string), "type").Str+" "+gjson.Get(event.(string), "actor").Str)
			}
		}
	}
	return events
}
