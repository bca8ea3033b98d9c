//go:build linux

package scale

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/bench/corpus"
	"github.com/foyer/foyer/bench/harness"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

var (
	smallTeamCount = flag.Int("teams", 100_000, "number of teams of 100 terms in BenchmarkTeams, at least 1,000")
	largeTeamTerms = flag.Int("large-team-terms", 1_000_000, "number of terms of the largest team in BenchmarkTeams, at least 100,000")
)

const (
	smallTeamTerms  = 100
	mediumTeamTerms = 10_000
	mediumTeamCount = 9
	titleCount      = 200_000
	activeUserCount = 200
	memberCount     = 10_000

	teamSearchQuery = `query ($v: String!) { complete(prefix: $v, collection: "docs") { termId teamId text } }`
)

// teamsBenchmark is the state of BenchmarkTeams. Small team i has the ID "small<i>".
type teamsBenchmark struct {
	*testing.B
	node   *redistest.Server
	server *foyertest.Process
	// titles are of about 24 characters, in English and Chinese. terms are words and names, as in the other benchmarks.
	titles, terms []corpus.Term
	random        *rand.Rand
	// slowestMillis is the longest Redis command of the phases so far.
	slowestMillis float64
}

// BenchmarkTeams measures private search, mentions and renames among 100,000 teams of 100 document titles and one of a million terms.
func BenchmarkTeams(b *testing.B) {
	generator, err := corpus.NewTitleGenerator()
	require.NoError(b, err)
	t := &teamsBenchmark{B: b, node: startRedis(b), titles: generator.Generate(titleCount, 24), terms: loadTerms(b, *largeTeamTerms)[:*largeTeamTerms], random: rand.New(rand.NewPCG(1, 2))}
	foyertest.BuildBinary(b)
	for _, phase := range []struct {
		name string
		run  func()
	}{
		{"import", t.importData}, {"start", t.measureStart}, {"first query", t.measureFirstQueries}, {"rate", t.measureRate},
		{"200 teams", t.measureManyTeams}, {"mentions", t.measureMentions}, {"rename", t.measureRename},
		{"memory", t.measureMemory}, {"idle", t.measureIdleTraffic}, {"deletion", t.measureDeletion},
	} {
		start := time.Now()
		phase.run()
		b.Logf("%s: %.0f s; commands over 5 ms: %s", phase.name, time.Since(start).Seconds(), t.describeSlowCommands())
		t.slowestMillis = max(t.slowestMillis, drainSlowLog(b, t.node))
	}
	b.ReportMetric(t.slowestMillis, "slowest-command-ms")
}

// describeSlowCommands lists the first few commands in the slow log that took over 5 ms. Redis measures
// elapsed time, so on a busy machine the log also has short commands that were descheduled.
func (t *teamsBenchmark) describeSlowCommands() string {
	var descriptions []string
	for _, entry := range t.node.Client().SlowLogGet(t.Context(), -1).Val() {
		if entry.Duration > 5*time.Millisecond && entry.Args[0] != "slowlog" {
			descriptions = append(descriptions, fmt.Sprintf("%v %.70q", entry.Duration, entry.Args[:min(len(entry.Args), 4)]))
		}
	}
	return fmt.Sprint(len(descriptions), " ", descriptions[:min(len(descriptions), 3)])
}

// getTitle returns term n of small team i.
func (t *teamsBenchmark) getTitle(i, n int) corpus.Term {
	return t.titles[(i*smallTeamTerms+n)%len(t.titles)]
}

// getWord returns term n of the team "words<i>", which is like a small team but has no titles.
func (t *teamsBenchmark) getWord(i, n int) corpus.Term {
	return t.terms[(n*activeUserCount+i)*(len(t.terms)/(smallTeamTerms*activeUserCount))]
}

// getTermsByKind returns the sources of the teams of mediumTeamTerms, whose IDs are a kind and a number.
func (t *teamsBenchmark) getTermsByKind() map[string][]corpus.Term {
	return map[string][]corpus.Term{"terms": t.terms, "titles": t.titles}
}

// drawPrefix returns 1 to 6 characters from the start of text.
func (t *teamsBenchmark) drawPrefix(text string) string {
	runes := []rune(text)
	return string(runes[:min(len(runes), 1+t.random.IntN(6))])
}

func (t *teamsBenchmark) importTerms(termCount int, getTerm func(i int) (teamID string, term corpus.Term)) (seconds float64) {
	path := writeTempFile(t.B, "terms.tsv", "teamId\tid\ttext\tweight", termCount, func(i int) string {
		teamID, term := getTerm(i)
		return fmt.Sprintf("%s\tdoc-%d\t\"%s\"\t%.0f", teamID, i, strings.ReplaceAll(term.Text, `"`, `""`), term.Weight)
	})
	return runCommand(t.B, "terms", "import", "--collection=docs", "--redis-url="+t.node.URL(), path)
}

func (t *teamsBenchmark) importData() {
	const teamsPerFile = 20_000
	var seconds float64
	for first := 0; first < *smallTeamCount; first += teamsPerFile {
		seconds += t.importTerms(min(teamsPerFile, *smallTeamCount-first)*smallTeamTerms, func(i int) (string, corpus.Term) {
			team := first + i/smallTeamTerms
			return fmt.Sprint("small", team), t.getTitle(team, i%smallTeamTerms)
		})
	}
	t.ReportMetric(seconds, "import-small-teams-s")
	t.ReportMetric(readRedisUsedBytes(t.B, t.node)/float64(*smallTeamCount), "redis-B/small-team")
	for kind, terms := range t.getTermsByKind() {
		t.importTerms(mediumTeamCount*mediumTeamTerms, func(i int) (string, corpus.Term) {
			return fmt.Sprint(kind, i%mediumTeamCount), terms[i*(len(terms)/(mediumTeamCount*mediumTeamTerms))]
		})
	}
	t.importTerms(activeUserCount*smallTeamTerms, func(i int) (string, corpus.Term) {
		return fmt.Sprint("words", i/smallTeamTerms), t.getWord(i/smallTeamTerms, i%smallTeamTerms)
	})
	t.importTerms(len(t.terms), func(i int) (string, corpus.Term) { return "large", t.terms[i] })

	hash := hashPassword(t.B)
	accounts := writeTempFile(t.B, "accounts.jsonl", "", memberCount, func(i int) string {
		account, _ := json.Marshal(foyertest.Vars{"id": formatUsername(i), "username": formatUsername(i), "email": formatUsername(i) + "@example.com", "passwordHash": hash, "displayName": formatPersonName(i)})
		return string(account)
	})
	runCommand(t.B, "accounts", "import", "--redis-url="+t.node.URL(), accounts)
}

// formatPersonName returns an English name for two thirds of all i, and otherwise a Chinese one.
func formatPersonName(i int) string {
	if i%3 == 0 {
		surnames, characters := []rune("王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗曾"), []rune("伟芳娜秀英敏静丽强磊军洋勇艳杰娟涛明超兰霞平刚")
		return string([]rune{surnames[i/3%len(surnames)], characters[i/7%len(characters)], characters[i/161%len(characters)]})
	}
	givenNames := strings.Fields("Ada Ben Carla Deepak Elena Farid Grace Hugo Ines Jonas Keiko Liam Maria Noah Olga Pablo Rosa Sven Tara")
	surnames := strings.Fields("Adams Baker Costa Dubois Evans Fischer García Hansen Ivanov Jones Kim López Müller Novak Okafor Patel Rossi Smith Tanaka Weber Young")
	return givenNames[i%len(givenNames)] + " " + surnames[i/len(givenNames)%len(surnames)]
}

func (t *teamsBenchmark) measureStart() {
	start := time.Now()
	t.server = startFoyer(t.B, t.node.URL())
	require.Equal(t, http.StatusOK, t.server.Anonymous().Send(http.MethodGet, "/readyz", "").Status)
	t.ReportMetric(time.Since(start).Seconds(), "ready-s")
}

// login returns user i as a member of teamIDs.
func (t *teamsBenchmark) login(i int, teamIDs ...string) foyertest.Client {
	user, admin := t.server.Anonymous().MustLogin(formatUsername(i)), t.server.Admin()
	for _, teamID := range teamIDs {
		admin.AddTeamMembers(teamID, user.ID)
	}
	return user
}

func (t *teamsBenchmark) search(user foyertest.Client, text string) {
	require.NotEmpty(t, user.MustExecute(teamSearchQuery, foyertest.Vars{"v": t.drawPrefix(text)}).Get("complete").Array())
}

func (t *teamsBenchmark) measureFirstQueries() {
	userIndex := 2 * activeUserCount
	for kind := range t.getTermsByKind() {
		var latencies latencySamples
		for i := range mediumTeamCount {
			user := t.login(userIndex, fmt.Sprint(kind, i))
			latencies.measure(func() { t.search(user, "s") })
			userIndex++
		}
		t.ReportMetric(latencies.percentileMillis(50), "first-query-10k-"+kind+"-p50-ms")
		t.ReportMetric(latencies.percentileMillis(100), "first-query-10k-"+kind+"-max-ms")
	}

	user := t.login(userIndex, "large")
	start := time.Now()
	foyertest.WaitUntil(t, "the large team is loaded", func() bool { return user.Execute(teamSearchQuery, foyertest.Vars{"v": "a"}).ErrorCode() == "" })
	t.ReportMetric(time.Since(start).Seconds(), "first-query-large-s")
}

// measureRate compares a search in one team of 100 titles, and in one of 100 terms, with `me { id }`, in alternating rounds.
func (t *teamsBenchmark) measureRate() {
	const requestCount = 50_000
	reference := startRevision(t.B, *referenceRevision)
	defer reference.Stop()
	newSearchLoad := func(teamPrefix string, firstUser int, getTerm func(i, n int) corpus.Term) wrkLoad {
		var tokens []string
		for i := range activeUserCount {
			tokens = append(tokens, t.login(firstUser+i, fmt.Sprint(teamPrefix, i)).Token)
		}
		return newWrkLoad(t.B, t.server.URL, `"teamId":"`+teamPrefix, requestCount, func(i int) (string, []byte) {
			user := i % activeUserCount
			return tokens[user], harness.EncodeQuery(teamSearchQuery, t.drawPrefix(getTerm(user, t.random.IntN(smallTeamTerms)).Text))
		})
	}
	loads := map[string]wrkLoad{
		"titles": newSearchLoad("small", 0, t.getTitle),
		"terms":  newSearchLoad("words", activeUserCount, t.getWord),
		"me":     newReferenceLoad(t.B, reference, activeUserCount, requestCount),
	}
	rates := measureRates(t.B, loads)
	t.ReportMetric(getMedian(rates["me"]), "reference-me-req/s")
	for kind := range t.getTermsByKind() {
		t.ReportMetric(getMedian(rates[kind]), "search-"+kind+"-req/s")
		t.ReportMetric(100*getMedianRatio(rates[kind], rates["me"]), "search-"+kind+"-%-of-me")
	}

	// Background tasks add the same few round trips at any load.
	user, roundTripsBefore := t.login(0), t.server.GetMetric("foyer_redis_duration_seconds_count")
	const searchCount = 2000
	for range searchCount {
		t.search(user, t.getTitle(0, t.random.IntN(smallTeamTerms)).Text)
	}
	t.ReportMetric((t.server.GetMetric("foyer_redis_duration_seconds_count")-roundTripsBefore)/searchCount, "round-trips/search")
}

func (t *teamsBenchmark) measureManyTeams() {
	const firstTeam, teamCount = 500, 200
	teamIDs := make([]string, teamCount)
	for i := range teamIDs {
		teamIDs[i] = fmt.Sprint("small", firstTeam+i)
	}
	user := t.login(memberCount-1, teamIDs[1:]...) // Its 200th team is that of measureMentions.
	t.server.Admin().AddTeamMembers("company", user.ID)
	t.server.Admin().PutTeamTerms("company", foyertest.Vars{"text": t.getTitle(firstTeam, 0).Text})
	var latencies latencySamples
	for range 2001 {
		text := t.getTitle(firstTeam+1+t.random.IntN(teamCount-1), t.random.IntN(smallTeamTerms)).Text
		latencies.measure(func() { t.search(user, text) })
	}
	t.ReportMetric(latencies[0].Seconds()*1000, "200-teams-first-ms")
	t.ReportMetric(latencies[1:].percentileMillis(50), "200-teams-p50-ms")
	t.ReportMetric(latencies[1:].percentileMillis(99), "200-teams-p99-ms")
}

func listUsernames(count int) []string {
	usernames := make([]string, count)
	for i := range usernames {
		usernames[i] = formatUsername(i)
	}
	return usernames
}

func (t *teamsBenchmark) measureMentions() {
	start := time.Now()
	for accountIDs := range slices.Chunk(listUsernames(memberCount), 1000) {
		t.server.Admin().AddTeamMembers("company", accountIDs...)
	}
	t.ReportMetric(time.Since(start).Seconds(), "add-10k-members-s")

	const query = `query ($v: String!) { team(id: "company") { members(matching: $v, first: 10) { totalCount nodes { id username displayName online } } } }`
	user, otherPrefixes := t.login(0), strings.Fields("wang liuw zx chenming hansne user12 nobody")
	var latencies latencySamples
	for i := range 2001 {
		prefix := t.drawPrefix(formatPersonName(t.random.IntN(memberCount)))
		if i%4 == 3 {
			prefix = otherPrefixes[t.random.IntN(len(otherPrefixes))]
		}
		latencies.measure(func() {
			matchCount := user.MustExecute(query, foyertest.Vars{"v": prefix}).Get("team.members.totalCount").Int()
			require.True(t, matchCount > 0 || prefix == "nobody", prefix)
		})
	}
	t.ReportMetric(latencies[0].Seconds()*1000, "mention-first-ms")
	t.ReportMetric(latencies[1:].percentileMillis(50), "mention-p50-ms")
	t.ReportMetric(latencies[1:].percentileMillis(99), "mention-p99-ms")
}

func (t *teamsBenchmark) measureRename() {
	const historyCount, entryCount = 1000, 20
	admin, accountIDs := t.server.Admin(), listUsernames(historyCount)
	admin.AddTeamMembers("project", accountIDs...)
	for document := range entryCount {
		inputs := make([]foyertest.Vars, historyCount)
		for i := range inputs {
			inputs[i] = foyertest.Vars{"accountId": accountIDs[i], "teamId": "project", "documentId": fmt.Sprint("doc-", document), "operation": "view", "title": "Draft"}
		}
		admin.MustMutate(`$inputs: [RecordOperationInput!]!`, `recordOperations(inputs: $inputs)`, foyertest.Vars{"inputs": inputs})
	}
	start := time.Now()
	admin.UpdateDocuments("project", foyertest.Vars{"documentId": "doc-7", "title": "Final"})
	foyertest.WaitUntil(t, "the job is done", func() bool { return t.server.GetMetric("foyer_document_jobs") == 0 })
	t.ReportMetric(time.Since(start).Seconds(), "rename-1000-s")
	for _, id := range accountIDs {
		response := admin.MustExecute(`query ($id: ID) { admin { account(id: $id) { history(matching: "final") { totalCount } } } }`, foyertest.Vars{"id": id})
		require.EqualValues(t, 1, response.Get("admin.account.history.totalCount").Int())
	}
}

// measureMemory searches small teams until 10,000 have been evicted, or there are no more.
func (t *teamsBenchmark) measureMemory() {
	const teamsPerQuery, evictionCount = 100, 10_000
	const query = `query ($teams: [ID!]) { popular(collection: "docs", teamIds: $teams, limit: 1) { text } }`
	admin, teamIDs, loadedCount := t.server.Admin(), make([]string, teamsPerQuery), 0
	var maxIndexBytes, maxResidentBytes float64
	for ; loadedCount+teamsPerQuery <= *smallTeamCount && t.server.GetMetric("foyer_team_index_evictions_total") < evictionCount; loadedCount += teamsPerQuery {
		for i := range teamIDs {
			teamIDs[i] = fmt.Sprint("small", loadedCount+i)
		}
		require.Len(t, admin.MustExecute(query, foyertest.Vars{"teams": teamIDs}).Get("popular").Array(), 1)
		residentBytes, _ := readResidentBytes(t.B, t.server)
		maxIndexBytes, maxResidentBytes = max(maxIndexBytes, t.server.GetMetric("foyer_team_index_bytes")), max(maxResidentBytes, residentBytes)
	}
	_, peakBytes := readResidentBytes(t.B, t.server)
	t.ReportMetric(float64(loadedCount), "teams-loaded")
	t.ReportMetric(maxIndexBytes/(1<<20), "index-max-MiB")
	t.ReportMetric(maxResidentBytes/(1<<20), "resident-max-MiB")
	t.ReportMetric(peakBytes/(1<<20), "resident-peak-MiB")
}

// measureIdleTraffic logs every Redis command of the idle server, and counts those that name a key or a channel of teams.
// The heartbeat of a pub/sub connection is one per second, on any one of its channels.
func (t *teamsBenchmark) measureIdleTraffic() {
	const duration, threshold = 5 * time.Second, "slowlog-log-slower-than"
	client := t.node.Client()
	previousThreshold := client.ConfigGet(t.Context(), threshold).Val()[threshold]
	require.NoError(t, client.ConfigSet(t.Context(), threshold, "0").Err())
	time.Sleep(duration)
	require.NoError(t, client.ConfigSet(t.Context(), threshold, previousThreshold).Err())
	commands, teamCommandCount := client.SlowLogGet(t.Context(), -1).Val(), 0
	for _, command := range commands {
		if strings.Contains(strings.Join(command.Args, " "), "{team:") {
			teamCommandCount++
		}
	}
	require.NotEmpty(t, commands)
	t.ReportMetric(float64(len(commands))/duration.Seconds(), "idle-commands/s")
	t.ReportMetric(float64(teamCommandCount)/duration.Seconds(), "idle-team-commands/s")
}

func (t *teamsBenchmark) measureDeletion() {
	start := time.Now()
	t.server.Admin().DeleteTeam("company")
	t.ReportMetric(time.Since(start).Seconds(), "delete-10k-members-s")
	t.server.Admin().DeleteTeam("project")
	t.server.Admin().DeleteTeam("large")
}
