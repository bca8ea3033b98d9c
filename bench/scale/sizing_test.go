//go:build linux

package scale

import (
	"crypto/rand"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"uuid"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/bench/corpus"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const (
	sizingImportCount = 2_000
	sizingUserCount   = 100
	browserUserAgent  = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
)

// sizingBenchmark is the state of BenchmarkSizing.
type sizingBenchmark struct {
	*testing.B
	node   *redistest.Server
	server *foyertest.Process
}

// BenchmarkSizing measures the Redis memory of each kind of a user's data, and the Redis commands per request.
// The server hashes passwords with its default, Argon2id.
func BenchmarkSizing(b *testing.B) {
	services, node := startSignInServices(b), startRedis(b)
	flags := append([]string{"--rate-limit=all=off", "--log-level=warn", "--trusted-proxies=127.0.0.1"}, services.flags...)
	s := sizingBenchmark{b, node, foyertest.StartProcess(b, node.URL(), flags...)}
	s.measureImports()
	users := s.measureRegistrations()
	s.measureHistories(users)
	s.reportGrowth("50-friends", len(users), func() {
		for i, user := range users {
			user.AddFriend(slices.Concat(users, users)[i+1 : i+26]...)
		}
	})
	s.measureMemberships(users)
	s.measureCommandCounts(users)

	timer, admin := signInTimer{}, s.server.Admin()
	for _, user := range users { // A passkey requires a verified email.
		admin.MustMutate(`$id: ID!`, `updateAccount(id: $id, input: {emailVerified: true})`, foyertest.Vars{"id": user.ID})
	}
	s.reportGrowthPerUser("first-passkey", users, func(user foyertest.Client) { timer.addPasskey(b, user) })
	s.reportGrowthPerUser("later-passkey", users, func(user foyertest.Client) { timer.addPasskey(b, user) })
	s.reportGrowthPerUser("totp", users, func(user foyertest.Client) { timer.enrollTOTP(b, user) })
	s.reportGrowth("provider-account", sizingUserCount, func() {
		anonymous := s.server.Anonymous()
		for i := range sizingUserCount {
			timer.signUpWithProvider(anonymous, services.provider, generateAccount(-1-i, 0).username).MustMutate("", "logout", nil)
		}
	})
}

// reportGrowth reports the bytes per item that createItems adds. The account index and the event feed have their own metrics.
func (s sizingBenchmark) reportGrowth(name string, itemCount int, createItems func()) {
	before := s.sumBytesByMetric(name)
	createItems()
	for metric, size := range s.sumBytesByMetric(name) {
		if growth := (size - before[metric]) / float64(itemCount); growth >= 1 {
			s.ReportMetric(growth, metric)
		}
	}
}

func (s sizingBenchmark) reportGrowthPerUser(name string, users []foyertest.Client, createItem func(foyertest.Client)) {
	s.reportGrowth(name, len(users), func() {
		for _, user := range users {
			createItem(user)
		}
	})
}

func (s sizingBenchmark) sumBytesByMetric(name string) map[string]float64 {
	foyertest.WaitUntil(s, "the outbox is empty", func() bool { return s.node.Client().XLen(s.Context(), "foyer:{mail}:outbox").Val() == 0 })
	bytesByMetric := map[string]float64{}
	for kind, size := range sumBytesByKind(s.B, s.node) {
		switch kind {
		case "index", "events":
			bytesByMetric["B/"+name+"-"+kind] += size
		case "tokens", "ticket": // These expire.
		default:
			bytesByMetric["B/"+name] += size
		}
	}
	return bytesByMetric
}

// measureImports imports accounts with UUIDs, display names and password hashes of the length of their scheme.
func (s sizingBenchmark) measureImports() {
	for schemeIndex, scheme := range []struct{ name, hash string }{
		{"bcrypt", hashPassword(s.B)},
		{"pbkdf2", "pbkdf2_sha256$1000000$" + rand.Text()[:22] + "$" + strings.Repeat("A", 43) + "="},
	} {
		path := writeTempFile(s.B, "accounts.csv", "id,username,email,displayName,emailVerified,passwordHash", sizingImportCount, func(i int) string {
			account := generateAccount(sizingUserCount+schemeIndex*sizingImportCount+i, 30)
			return strings.Join([]string{uuid.New().String(), account.username, account.email, account.displayName, "true", scheme.hash}, ",")
		})
		s.reportGrowth("imported-"+scheme.name, sizingImportCount, func() { runCommand(s.B, "accounts", "import", "--redis-url="+s.node.URL(), path) })
	}
}

func (s sizingBenchmark) measureRegistrations() (users []foyertest.Client) {
	browser := s.server.Anonymous().WithHeader("User-Agent", browserUserAgent)
	getBrowser := func(i int) foyertest.Client {
		return browser.WithClientIP(netip.AddrFrom4([4]byte{203, 0, 113, byte(i)}).String())
	}
	s.reportGrowth("registered", sizingUserCount, func() {
		for i := range sizingUserCount {
			account := generateAccount(i, 30)
			response := getBrowser(i).Register(foyertest.Vars{"username": account.username, "email": account.email, "displayName": account.displayName, "password": foyertest.Password})
			require.Empty(s, response.ErrorCode(), response.Body)
			browser.WithToken(response.Get("auth.token").Str).MustMutate("", "logout", nil)
		}
	})
	// The sorted sets of sessions are shared by all users, and so are not listpacks in a large deployment.
	setMaxListpackEntries := func(value string) {
		require.NoError(s, s.node.Client().ConfigSet(s.Context(), "zset-max-listpack-entries", value).Err())
	}
	setMaxListpackEntries("0")
	defer setMaxListpackEntries("128")
	s.reportGrowth("online-session", sizingUserCount, func() {
		for i := range sizingUserCount {
			users = append(users, getBrowser(i).MustLogin(generateAccount(i, 30).username))
		}
	})
	return users
}

// measureHistories records 100 documents with UUIDs for a few users, without and with titles.
func (s sizingBenchmark) measureHistories(users []foyertest.Client) {
	const entryCount, userCount = 100, 20
	generator, err := corpus.NewTitleGenerator()
	require.NoError(s, err)
	titles := generator.Generate(entryCount, 24)
	for i, variant := range []struct {
		name     string
		getTitle func(entryIndex int) any
	}{
		{"history", func(int) any { return nil }},
		{"history-with-titles", func(entryIndex int) any { return titles[entryIndex].Text }},
	} {
		s.reportGrowthPerUser(variant.name, users[i*userCount:][:userCount], func(user foyertest.Client) {
			for entryIndex := range entryCount {
				user.MustMutate(`$id: ID!, $title: String`, `recordOperation(input: {documentId: $id, operation: "edit", title: $title})`,
					foyertest.Vars{"id": uuid.New().String(), "title": variant.getTitle(entryIndex)})
			}
		})
	}
}

// measureMemberships adds each user to a team of ten, and then to another. The result includes a tenth of the team.
func (s sizingBenchmark) measureMemberships(users []foyertest.Client) {
	admin := s.server.Admin()
	for _, name := range []string{"first-membership", "later-membership"} {
		s.reportGrowth(name, len(users), func() {
			for members := range slices.Chunk(users, 10) {
				teamID := uuid.New().String()
				admin.MustMutate(`$id: ID!`, `putTeam(input: {id: $id, name: "Product design"})`, foyertest.Vars{"id": teamID})
				for _, member := range members {
					admin.AddTeamMembers(teamID, member.ID)
				}
			}
		})
	}
}

// measureCommandCounts uses total_commands_processed, which counts a script call and each command that the script executes.
func (s sizingBenchmark) measureCommandCounts(users []foyertest.Client) {
	reportCommandCount := func(name string, sendRequest func(foyertest.Client)) {
		var counts []float64
		for _, user := range users[:10] {
			before := readRedisInfo(s.B, s.node, "Stats", "total_commands_processed")
			sendRequest(user)
			counts = append(counts, readRedisInfo(s.B, s.node, "Stats", "total_commands_processed")-before-1) // without INFO
		}
		s.ReportMetric(slices.Min(counts), "commands/"+name) // The others include background tasks.
	}
	reportCommandCount("login", func(user foyertest.Client) { user.WithToken("").MustLogin(user.Username) })
	reportCommandCount("me", func(user foyertest.Client) { user.MustExecute(`{ me { id } }`, nil) })
	reportCommandCount("history", func(user foyertest.Client) { user.MustExecute(`{ me { history { nodes { title } } } }`, nil) })
	reportCommandCount("record", func(user foyertest.Client) {
		user.MustExecute(recordMutation, foyertest.Vars{"id": uuid.New().String()})
	})
	reportCommandCount("online-friends", func(user foyertest.Client) {
		user.MustExecute(`{ me { friends(online: true) { nodes { username } } } }`, nil)
	})
}
