package resilience

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

var (
	releaseBinary  = flag.String("release-binary", "", "absolute path of the foyer binary from which to record an upgrade fixture")
	releaseVersion = flag.String("release-version", "", "version of -release-binary, which names the fixture's directory")
)

// Values in the recorded data on which the upgrade test depends.
const (
	fixturePassword        = "velvet otter on a tram"
	fixtureChangedPassword = "seven lanterns in the fog"
	fixtureHistoryLimit    = 5
	fixturePickWeight      = 2.5
	mumbaiWeight           = 120
	mumbaiPickCount        = 2
	chongqingWeight        = 90
)

// TestRecordUpgradeFixture runs a release's binary on an empty Redis, writes data through its API, and saves the
// result as a fixture. Run it once per release and commit the new directory, which the upgrade test finds by itself:
//
//	go test ./test/resilience -run TestRecordUpgradeFixture -release-binary /path/to/foyer -release-version 0.1.0
//
// Never edit a fixture by hand. The fixture 0.1.0 was recorded from commit 99f953b.
func TestRecordUpgradeFixture(t *testing.T) {
	if *releaseBinary == "" {
		t.Skip("-release-binary is not set")
	}
	require.NotEmpty(t, *releaseVersion, "-release-version is required")
	now := time.Now().UTC()
	require.Equal(t, now.Day(), now.Add(time.Hour).Day(), "the recording and the simulated upgrade must be on one UTC day: retry after 00:00 UTC")

	redis, smtp := redistest.StartNode(t), mailtest.Start(t, mailtest.Plain)
	client, stopServer := startUpgradeServer(t, redis.URL(), smtp.URL, func(ctx context.Context, args []string) {
		server := exec.CommandContext(ctx, *releaseBinary, append(args, fmt.Sprint("--history-limit=", fixtureHistoryLimit))...)
		server.Stdout, server.Stderr = t.Output(), t.Output()
		server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
		if err := server.Run(); ctx.Err() == nil {
			t.Errorf("%s exited early: %v", *releaseBinary, err)
		}
	})
	r := fixtureRecorder{t: t, anonymous: client, admin: client.withToken(foyertest.AdminKey), smtp: smtp}
	r.manifest.SessionTokens, r.manifest.EmailTokens = map[string]string{}, map[string]string{}

	r.createAccounts()
	r.importAccount(redis.URL())
	r.createEmailTokens()
	r.createHistory()
	r.createRelationships()
	r.createCollections()
	r.enqueueMail()
	r.recordQueries()
	stopServer()
	r.manifest.RecordedAt = time.Now().UTC().Truncate(time.Millisecond)
	writeFixture(t, filepath.Join(fixturesDir, *releaseVersion), r.manifest, redis.Client())
}

// fixtureRecorder writes a fixture's data through the release's API.
type fixtureRecorder struct {
	t                *testing.T
	anonymous, admin upgradeClient
	smtp             *mailtest.Server
	manifest         fixtureManifest
}

func (r *fixtureRecorder) getUserClient(username string) upgradeClient {
	return r.anonymous.withToken(r.manifest.SessionTokens[username])
}

func (r *fixtureRecorder) createAccounts() {
	t := r.t
	laptop := r.anonymous.withDevice("198.51.100.7", "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36")
	phone := r.anonymous.withDevice("2001:db8::7", "Mozilla/5.0 (Android 14; Mobile; rv:128.0) Gecko/128.0 Firefox/128.0")
	for _, username := range []string{"ann", "bob", "carol", "dave", "erin", "frank", "grace"} {
		r.manifest.SessionTokens[username] = laptop.mustExecutef(t,
			`mutation { register(input: {username: %q, email: "%[1]s@example.com", password: %q}) { token errors { code } } }`,
			username, fixturePassword).Get("register.token").Str
	}
	require.Empty(t, phone.login(t, "username", "ann", fixturePassword).ErrorCode())
	r.manifest.RevokedSessionToken = phone.login(t, "username", "ann", fixturePassword).Get("login.token").Str
	r.anonymous.withToken(r.manifest.RevokedSessionToken).mustMutatef(t, `logout`)

	r.getUserClient("ann").mustMutatef(t, `updateProfile(input: {displayName: "Ann Müller", avatarUrl: "https://example.com/ann.png",
		phone: "+44 20 7946 0000", locale: "en-GB", attributes: {plan: "pro", seats: 3}, appearOffline: true})`)
	r.admin.mustMutatef(t, `setAccountDisabled(id: %q, disabled: true)`, r.admin.getUserID(t, "frank"))
}

// importAccount adds an account with a numeric ID, a non-ASCII username and a bcrypt hash.
func (r *fixtureRecorder) importAccount(redisURL string) {
	hash, err := bcrypt.GenerateFromPassword([]byte(fixturePassword), bcrypt.MinCost)
	require.NoError(r.t, err)
	command := exec.CommandContext(r.t.Context(), *releaseBinary, "accounts", "import", "--redis-url="+redisURL)
	command.Stdin = strings.NewReader("id,username,email,passwordHash,locale,registeredAt\n" +
		"1001,小明,Ming@example.com," + string(hash) + ",zh-CN,2024-05-17T09:30:00Z\n")
	output, err := command.CombinedOutput()
	require.NoError(r.t, err, "%s", output)
}

// createEmailTokens verifies ann's email, and leaves one unused token of each kind.
func (r *fixtureRecorder) createEmailTokens() {
	t, tokens := r.t, r.manifest.EmailTokens
	r.anonymous.mustMutatef(t, `requestEmailVerification(email: "ann@example.com")`)
	tokens["ann"] = r.smtp.Receive(t, "ann@example.com", "Verify").Token
	r.anonymous.mustMutatef(t, `verifyEmail(token: %q)`, tokens["ann"])

	r.anonymous.mustMutatef(t, `requestPasswordReset(email: "bob@example.com")`)
	tokens["bob"] = r.smtp.Receive(t, "bob@example.com", "Reset").Token
	r.anonymous.mustMutatef(t, `requestEmailVerification(email: "carol@example.com")`)
	tokens["carol"] = r.smtp.Receive(t, "carol@example.com", "Verify").Token
	r.getUserClient("dave").mustMutatef(t, `changeEmail(input: {password: %q, newEmail: "dave@example.org"})`, fixturePassword)
	tokens["dave"] = r.smtp.Receive(t, "dave@example.org", "Confirm").Token
}

// createHistory exceeds fixtureHistoryLimit and records one document twice. The resulting order is plan, e, d, c, b.
func (r *fixtureRecorder) createHistory() {
	for _, input := range []string{
		`documentId: "a", operation: "view"`,
		`documentId: "b", operation: "view"`,
		`documentId: "plan", operation: "view", title: "重庆 travel plan", metadata: {page: 3, tags: ["trip"]}`,
		`documentId: "c", operation: "edit", title: "Résumé"`,
		`documentId: "d", operation: "view", metadata: {zoom: 1.5}`,
		`documentId: "e", operation: "share", title: "Budget"`,
		`documentId: "plan", operation: "edit"`,
	} {
		r.getUserClient("ann").mustMutatef(r.t, `recordOperation(input: {%s})`, input)
	}
}

// createRelationships gives ann one relationship of each kind. erin's request is hidden by ann's block.
func (r *fixtureRecorder) createRelationships() {
	for _, step := range []struct{ caller, mutation, target string }{
		{"ann", "requestFriend", "bob"},
		{"bob", "acceptFriend", "ann"},
		{"ann", "requestFriend", "carol"},
		{"dave", "requestFriend", "ann"},
		{"ann", "blockUser", "erin"},
		{"erin", "requestFriend", "ann"},
	} {
		r.getUserClient(step.caller).mustMutatef(r.t, `%s(id: %q)`, step.mutation, r.admin.getUserID(r.t, step.target))
	}
}

func (r *fixtureRecorder) createCollections() {
	t := r.t
	r.admin.mustMutatef(t, `putTerms(terms: [{text: "redis", weight: 10}, {text: "report", weight: 7.5}, {text: "removed"}])`)
	r.admin.mustMutatef(t, `removeTerms(ids: ["removed"])`)
	r.admin.mustMutatef(t, `putTerms(collection: "private", terms: [{text: "roadmap"}])`)
	r.admin.mustMutatef(t, `configureCollection(input: {name: "cities", visibility: PUBLIC, pickWeight: %v})`, fixturePickWeight)
	r.admin.mustMutatef(t, `putTerms(collection: "cities", terms: [
		{id: "mumbai", text: "Mumbai", weight: %d, aliases: ["Bombay", "मुंबई"], payload: {country: "IN"}},
		{id: "chongqing", text: "重庆", weight: %d}])`, mumbaiWeight, chongqingWeight)

	for _, prefix := range []string{"xyz", "xyz", "qqq"} {
		r.anonymous.mustExecutef(t, `{ complete(prefix: %q, collection: "cities") { text } }`, prefix)
	}
	for _, username := range [mumbaiPickCount]string{"ann", "bob"} {
		r.getUserClient(username).mustMutatef(t, `recordPick(collection: "cities", termId: "mumbai")`)
	}
	foyertest.WaitUntil(t, "the picks are indexed", func() bool {
		return r.anonymous.getCityWeight(t, "mumbai") == mumbaiWeight+mumbaiPickCount*fixturePickWeight
	})
}

// enqueueMail leaves two jobs for grace in the outbox: a notification with its commit marker, and a reset link.
func (r *fixtureRecorder) enqueueMail() {
	r.smtp.OnRecipient(func(string) error { return errors.New("temporary failure") })
	r.getUserClient("grace").mustMutatef(r.t, `changePassword(input: {currentPassword: %q, newPassword: %q})`, fixturePassword, fixtureChangedPassword)
	r.anonymous.mustMutatef(r.t, `requestPasswordReset(email: "grace@example.com")`)
}

// recordQueries saves the release's responses to queries that read all of the data.
func (r *fixtureRecorder) recordQueries() {
	const (
		accountFields = `id username email emailVerified displayName avatarUrl phone locale attributes registeredAt disabled appearOffline ` +
			`sessions { id createdAt lastSeenAt expiresAt ip device }`
		historyPage = `{ totalCount pageInfo { hasNextPage } edges { cursor node { id documentId operation operatedAt title metadata } } }`
		profilePage = `{ edges { cursor node { id username relationship } } }`
		lists       = `friends ` + profilePage + ` friendRequests ` + profilePage + ` sentFriendRequests ` + profilePage + ` blocked ` + profilePage
		suggestion  = `{ termId text weight match payload }`
	)
	// Each query is inserted first, so the test replays them in reverse. The admin's queries then read lastSeenAt after
	// the last use of a session in the recording, and before the first use in the test.
	recordQuery := func(name string, client upgradeClient, query string) foyertest.Response {
		response := client.mustExecutef(r.t, "%s", query)
		r.manifest.Queries = slices.Insert(r.manifest.Queries, 0, recordedQuery{name, client.token, query, json.RawMessage(response.Body)})
		return response
	}

	ann := r.getUserClient("ann")
	cursor := recordQuery("history", ann, `{ me { history `+historyPage+` } }`).Get("me.history.edges.2.cursor").Str
	recordQuery("history after cursor", ann, fmt.Sprintf(`{ me { history(first: 1, after: %q) %s } }`, cursor, historyPage))
	recordQuery("history filters", ann, `{ me { byTitle: history(matching: "cq") { nodes { documentId } } byOperation: history(operation: "edit") { nodes { documentId } } } }`)
	for _, username := range []string{"ann", "bob", "carol", "dave", "erin"} {
		recordQuery("relationships of "+username, r.getUserClient(username), `{ me { `+lists+` } }`)
	}
	recordQuery("private collection", ann, `{ popular(collection: "private") `+suggestion+` }`)
	recordQuery("public collections", r.anonymous, `{ default: popular `+suggestion+` cities: popular(collection: "cities") `+suggestion+` }`)
	recordQuery("aliases", r.anonymous, `{ first: complete(prefix: "bomb", collection: "cities") { termId match } second: complete(prefix: "मुं", collection: "cities") { termId match } }`)
	recordQuery("collection settings", r.admin, `{ admin { collections { name visibility pickWeight termCount misses { prefix count } } } }`)
	for _, username := range []string{"ann", "bob", "carol", "dave", "erin", "frank", "grace", "小明"} {
		recordQuery("account of "+username, r.admin, fmt.Sprintf(`{ admin { account(username: %q) { %s } } }`, username, accountFields))
	}
}
