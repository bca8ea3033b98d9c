package resilience

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/cli"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// TestUpgrade_PreservesDataOfEveryRelease starts the current server on each fixture. TestRecordUpgradeFixture
// defines the fixtures' data.
func TestUpgrade_PreservesDataOfEveryRelease(t *testing.T) {
	t.Parallel()
	fixtureDirs, err := filepath.Glob(filepath.Join(fixturesDir, "*"))
	require.NoError(t, err)
	require.NotEmpty(t, fixtureDirs)
	for _, dir := range fixtureDirs {
		t.Run(filepath.Base(dir)+"/node", func(t *testing.T) {
			t.Parallel()
			node := redistest.StartNode(t)
			testUpgrade(t, dir, node.URL(), node.Client())
		})
		t.Run(filepath.Base(dir)+"/cluster", func(t *testing.T) {
			t.Parallel()
			cluster := redistest.StartCluster(t)
			testUpgrade(t, dir, cluster.URL(), cluster.Client())
		})
	}
}

// upgradedServer is the current server, running on a fixture's data.
type upgradedServer struct {
	manifest         fixtureManifest
	anonymous, admin upgradeClient
	smtp             *mailtest.Server
	elapsedDays      atomic.Int64 // added to the server's clock
}

func testUpgrade(t *testing.T, fixtureDir, redisURL string, redisClient redis.UniversalClient) {
	s := &upgradedServer{manifest: loadFixture(t, fixtureDir, redisClient), smtp: mailtest.Start(t, mailtest.Plain)}
	startedAt := time.Now()
	env := cli.Env{Stdout: t.Output(), Stderr: t.Output(), Schema: foyertest.ReadSchema(t), Now: func() time.Time {
		return s.manifest.RecordedAt.Add(upgradeDowntime+time.Since(startedAt)).AddDate(0, 0, int(s.elapsedDays.Load()))
	}}
	s.anonymous, _ = startUpgradeServer(t, redisURL, s.smtp.URL, func(ctx context.Context, args []string) {
		assert.Zero(t, cli.Run(ctx, args, env), "exit status")
	})
	s.admin = s.anonymous.withToken(foyertest.AdminKey)

	// The order matters: each subtest may modify data that an earlier one reads.
	t.Run("recorded queries", s.testRecordedQueries)
	t.Run("account index", s.testAccountIndex)
	t.Run("sessions", s.testSessions)
	t.Run("accounts", s.testAccounts)
	t.Run("history", s.testHistory)
	t.Run("relationships", s.testRelationships)
	t.Run("queued mail", s.testQueuedMail)
	t.Run("email tokens", s.testEmailTokens)
	t.Run("collections and picks", s.testCollectionsAndPicks)
}

func (s *upgradedServer) getUserClient(username string) upgradeClient {
	return s.anonymous.withToken(s.manifest.SessionTokens[username])
}

// testRecordedQueries compares accounts, sessions, histories, cursors, relationships, collections, terms and
// misses with the release's own responses.
func (s *upgradedServer) testRecordedQueries(t *testing.T) {
	require.NotEmpty(t, s.manifest.Queries)
	for _, recorded := range s.manifest.Queries {
		actual := s.anonymous.withToken(recorded.Token).execute(t, recorded.Query)
		assert.JSONEq(t, string(recorded.Response), actual.Body, recorded.Name)
	}
}

func (s *upgradedServer) testAccountIndex(t *testing.T) {
	admin := s.admin.mustExecutef(t, `{ admin {
		accountCount
		all: accounts { nodes { username } }
		byEmail: accounts(matching: "MING@") { nodes { username } }
	} }`)
	assert.ElementsMatch(t, []string{"ann", "bob", "carol", "dave", "erin", "frank", "grace", "小明"}, admin.Strings("admin.all.nodes.#.username"))
	assert.EqualValues(t, 8, admin.Get("admin.accountCount").Int())
	assert.Equal(t, []string{"小明"}, admin.Strings("admin.byEmail.nodes.#.username"))
}

func (s *upgradedServer) testSessions(t *testing.T) {
	getUsername := func(token string) string {
		return s.anonymous.withToken(token).mustExecutef(t, `{ me { username } }`).Get("me.username").Str
	}
	for _, username := range []string{"ann", "bob", "carol", "dave", "erin", "grace"} {
		assert.Equal(t, username, getUsername(s.manifest.SessionTokens[username]))
	}
	assert.Empty(t, getUsername(s.manifest.SessionTokens["frank"]), "session of a disabled account")
	assert.Empty(t, getUsername(s.manifest.RevokedSessionToken), "revoked session")

	const expectedSessionCount = 7 // ann has two
	foyertest.WaitUntil(t, "every session is counted", func() bool {
		return s.admin.mustExecutef(t, `{ admin { sessionCount } }`).Get("admin.sessionCount").Int() == expectedSessionCount
	})
	ann := s.getUserClient("ann")
	ann.mustMutatef(t, `revokeOtherSessions`)
	assert.JSONEq(t, `[{"current": true, "ip": "198.51.100.7", "device": "Chrome on macOS"}]`,
		ann.mustExecutef(t, `{ me { sessions { current ip device } } }`).Get("me.sessions").Raw)
}

func (s *upgradedServer) testAccounts(t *testing.T) {
	for _, test := range []struct{ identifierField, identifier, password, expectedCode string }{
		{"username", "ann", fixturePassword, ""},
		{"email", "ann@example.com", fixturePassword, ""},
		{"username", "小明", fixturePassword, ""},
		{"email", "ming@example.com", fixturePassword, ""},
		{"username", "grace", fixtureChangedPassword, ""},
		{"username", "grace", fixturePassword, "INVALID_CREDENTIALS"},
		{"username", "frank", fixturePassword, "ACCOUNT_DISABLED"},
	} {
		assert.Equal(t, test.expectedCode, s.anonymous.login(t, test.identifierField, test.identifier, test.password).ErrorCode(), "%+v", test)
	}
	for expectedCode, identifiers := range map[string]string{
		"USERNAME_TAKEN": `username: "ANN", email: "new@example.com"`,
		"EMAIL_TAKEN":    `username: "new", email: "ANN@example.com"`,
	} {
		response := s.anonymous.execute(t, fmt.Sprintf(`mutation { register(input: {%s, password: %q}) { errors { code } } }`, identifiers, fixturePassword))
		assert.Equal(t, expectedCode, response.ErrorCode())
	}
}

// testHistory relies on the stored history limit: the server runs without --history-limit.
func (s *upgradedServer) testHistory(t *testing.T) {
	ann := s.getUserClient("ann")
	ann.mustMutatef(t, `recordOperation(input: {documentId: "new", operation: "view"})`)
	ann.mustMutatef(t, `recordOperation(input: {documentId: "c", operation: "view"})`)
	history := ann.mustExecutef(t, `{ me { history { nodes { documentId title } } } }`)
	assert.Equal(t, []string{"c", "new", "plan", "e", "d"}, history.Strings("me.history.nodes.#.documentId"))
	assert.Equal(t, "Résumé", history.Get("me.history.nodes.0.title").Str, "an omitted title is preserved")
}

func (s *upgradedServer) testRelationships(t *testing.T) {
	listUsernames := func(username, list string) []string {
		return s.getUserClient(username).mustExecutef(t, `{ me { list: %s { nodes { username } } } }`, list).Strings("me.list.nodes.#.username")
	}
	ann := s.getUserClient("ann")
	ann.mustMutatef(t, `acceptFriend(id: %q)`, s.admin.getUserID(t, "dave"))
	s.getUserClient("carol").mustMutatef(t, `acceptFriend(id: %q)`, s.admin.getUserID(t, "ann"))
	assert.Equal(t, []string{"bob", "carol", "dave"}, listUsernames("ann", "friends"))

	bobID := s.admin.getUserID(t, "bob")
	s.admin.mustMutatef(t, `updateAccount(id: %q, input: {username: "zed"})`, bobID)
	s.smtp.Receive(t, "bob@example.com", "Your username")
	foyertest.WaitUntil(t, "the list is sorted by the new name", func() bool {
		return slices.Equal([]string{"carol", "dave", "zed"}, listUsernames("ann", "friends"))
	})

	ann.mustMutatef(t, `removeFriend(id: %q)`, bobID)
	assert.Empty(t, listUsernames("bob", "friends"))
	ann.mustMutatef(t, `unblockUser(id: %q)`, s.admin.getUserID(t, "erin"))
	assert.Empty(t, listUsernames("erin", "sentFriendRequests"))
	for _, list := range []string{"friendRequests", "sentFriendRequests", "blocked"} {
		assert.Empty(t, listUsernames("ann", list), list)
	}
}

func (s *upgradedServer) testQueuedMail(t *testing.T) {
	// The notification is delivered only if the server finds its commit marker.
	assert.Contains(t, s.smtp.Receive(t, "grace@example.com", "was changed").Text, "grace")
	token := s.smtp.Receive(t, "grace@example.com", "Reset").Token
	s.anonymous.mustMutatef(t, `resetPassword(input: {token: %q, newPassword: %q})`, token, fixturePassword)
}

func (s *upgradedServer) testEmailTokens(t *testing.T) {
	tokens := s.manifest.EmailTokens
	response := s.anonymous.execute(t, fmt.Sprintf(`mutation { verifyEmail(token: %q) { errors { code } } }`, tokens["ann"]))
	assert.Equal(t, "INVALID_TOKEN", response.ErrorCode(), "token consumed before the upgrade")

	s.anonymous.mustMutatef(t, `resetPassword(input: {token: %q, newPassword: %q})`, tokens["bob"], fixtureChangedPassword)
	assert.Empty(t, s.anonymous.login(t, "username", "zed", fixtureChangedPassword).ErrorCode())

	for username, expectedEmail := range map[string]string{"carol": "carol@example.com", "dave": "dave@example.org"} {
		s.anonymous.mustMutatef(t, `verifyEmail(token: %q)`, tokens[username])
		account := s.admin.mustExecutef(t, `{ admin { account(email: %q) { username emailVerified } } }`, expectedEmail).Get("admin.account")
		assert.JSONEq(t, fmt.Sprintf(`{"username": %q, "emailVerified": true}`, username), account.Raw)
	}
}

func (s *upgradedServer) testCollectionsAndPicks(t *testing.T) {
	assert.Equal(t, "UNAUTHENTICATED", s.anonymous.execute(t, `{ popular(collection: "private") { text } }`).ErrorCode())

	waitForWeight := func(prefix string, expected float64) {
		foyertest.WaitUntil(t, fmt.Sprintf("the weight of %s is %v", prefix, expected), func() bool {
			return math.Abs(s.anonymous.getCityWeight(t, prefix)-expected) < 1e-3
		})
	}
	const popularityScore = mumbaiPickCount * fixturePickWeight
	ann := s.getUserClient("ann")
	// Changes are indexed in order, so once the second pick is visible, the first would be too.
	ann.mustMutatef(t, `recordPick(collection: "cities", termId: "mumbai")`)
	ann.mustMutatef(t, `recordPick(collection: "cities", termId: "chongqing")`)
	waitForWeight("chongqing", chongqingWeight+fixturePickWeight)
	assert.InDelta(t, mumbaiWeight+popularityScore, s.anonymous.getCityWeight(t, "mumbai"), 1e-3, "a repeated pick on the same day is ignored")

	s.elapsedDays.Add(1)
	ann.mustMutatef(t, `recordPick(collection: "cities", termId: "mumbai")`)
	const halfLifeDays = 30
	waitForWeight("mumbai", mumbaiWeight+popularityScore*math.Exp2(-1.0/halfLifeDays)+fixturePickWeight)
}
