package store

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each row is an expected string and the expression of keys.go that produces it.
// The expected strings are part of the stored format: changing one requires a migration.
func TestKeys_MatchStoredFormat(t *testing.T) {
	team := TeamRef{ID: "ann", Generation: "gen"}
	for _, row := range [][2]any{
		{"foyer:settings", settingsKey},
		{"foyer:marker:3", dataMarkerKey(3)},
		{"foyer:servers:2", processChannel(2, serverProcess)},
		{"foyer:copy-source:2", processChannel(2, copySourceProcess)},
		{"foyer:copy-target:2", processChannel(2, copyTargetProcess)},
		{"foyer:{7273}:user:ann", userKey("ann")},
		{"foyer:{7273}:sess:ann", sessionsKey("ann")},
		{"foyer:{7273}:order:ann", historyOrderKey("ann")},
		{"foyer:{7273}:entries:ann", historyEntriesKey("ann")},
		{"foyer:{7273}:scans:ann", historyTokensKey("ann")},
		{"foyer:{accounts}:receipt:names", nameChangesKey},
		{"foyer:{7273}:tokens:ann", emailTokensKey("ann")},
		{"foyer:{7273}:holds:ann", presenceLeasesKey("ann")},
		{"foyer:{7273}:links:ann", relationshipsKey("ann")},
		{"foyer:{7273}:marks:ann", writeIntentsKey("ann")},
		{"foyer:{7273}:friends:ann", listKey("ann", Friend)},
		{"foyer:{7273}:received:ann", listKey("ann", RequestReceived)},
		{"foyer:{7273}:sent:ann", listKey("ann", RequestSent)},
		{"foyer:{7273}:blocked:ann", listKey("ann", Blocked)},
		{"foyer:{7273}:lease:ann:nonce", leaseKey("ann", "nonce")},
		{"foyer:{7273}:events2:ann", notificationChannel(2, "ann")},
		{"foyer:{7273}:receipt:replica", replicaBarrierKey(userKey("ann"))},
		{"foyer:recency:3", sessionLRUKey(getShard("ann"))},
		{"foyer:{foyer:recency:3}:created", sessionCreationKey(3)},
		{"foyer:{online:3}:until", onlineKey(3)},
		{"foyer:{online:3}:receipt:SZFeDX1LQC4wF9AQvBwOgw", onlineVersionKey("ann")},
		{"foyer:{online:3}:changes2", presenceChannel(2, 3)},
		{"foyer:{accounts:3}:index", accountIndexKey(getShard("ann"))},
		{"foyer:{accounts}:pending", pendingIndexUpdatesKey},
		{"foyer:departures", pendingDeletionsKey},
		{"foyer:{backend}:secrets", secretsKey},
		{"foyer:{backend}:console:SZFeDX1LQC4wF9AQvBwOgw", consoleSessionKey("ann")},
		{"foyer:{backend}:console:form:SZFeDX1LQC4wF9AQvBwOgw", consoleFormKey("ann")},
		{"foyer:{backend}:", backendPrefix},
		{"foyer:{backend}:events", eventFeedKey},
		{"foyer:{backend}:events:sequence", eventSequenceKey},
		{"foyer:{backend}:events:pending", pendingEventsKey},
		{"foyer:{backend}:events:accounts", accountEventsKey},
		{"foyer:{backend}:apikeys", apiKeysKey},
		{"foyer:{backend}:apikeys:used", apiKeyLastUsesKey},
		{"foyer:{backend}:webhooks", webhookIDsKey},
		{"foyer:{backend}:webhook:w", webhookKey("w")},
		{"foyer:{backend}:webhook:w:due", webhookScheduleKey("w")},
		{"foyer:{backend}:webhook:w:failures", webhookFailuresKey("w")},
		{"foyer:{stats}:day:20000", dailyStatsKey(20000)},
		{"foyer:{stats}:source:s", statsSourceKey("s")},
		{"foyer:{mail}:failures", jobFailuresKey(MailQueue)},
		{"foyer:{backend}:signingkeys", signingKeysKey},
		{"foyer:{backend}:sessions:cutoff", sessionCutoffKey},
		{"foyer:{mail}:outbox", jobStreamKey(MailQueue)},
		{"foyer:{mail}:due", jobScheduleKey(MailQueue)},
		{"foyer:emailKey:cdT1X3L6Eo37RooaOQFQfA", uniqueIndexKey(newEmailEntry("ann@example.com"))},
		{"foyer:usernameKey:SZFeDX1LQC4wF9AQvBwOgw", uniqueIndexKey(newUsernameEntry("ann"))},
		{"foyer:{SZFeDX1LQC4wF9AQvBwOgw}:ticket:challenge", ticketKey(TicketRef{Kind: "challenge", Secret: "ann"})},
		{"foyer:loginNameKey:SZFeDX1LQC4wF9AQvBwOgw", uniqueIndexKey(newLoginNameEntry("ann"))},
		{"foyer:origin:" + digest("django\xff1"), uniqueIndexKey(newOriginEntry(Origin{Source: "django", ID: "1"}))},
		{"foyer:{7273}:deleted:SZFeDX1LQC4wF9AQvBwOgw", deletionMarkerKey("ann")},
		{"foyer:limit:register:qUkfTBv3sM_7rcui248Cjg", rateLimitKey("register", "subject")},
		{"foyer:{foyer:limit:register:qUkfTBv3sM_7rcui248Cjg}:pending", pendingAttemptsKey("register", "subject")},
		{"foyer:exempt:register:qUkfTBv3sM_7rcui248Cjg", exemptionKey("register", "subject")},
		{"foyer:{terms}:collections", sharedKeyspace.collectionsKey()},
		{"foyer:{terms}:stagers", sharedKeyspace.stagingOwnersKey()},
		{"foyer:{terms}:terms:docs", sharedKeyspace.termsKey("docs")},
		{"foyer:{terms}:learned:docs", sharedKeyspace.popularityKey("docs")},
		{"foyer:{terms}:changes:docs", sharedKeyspace.changesKey("docs")},
		{"foyer:{terms}:misses:docs", sharedKeyspace.missesKey("docs")},
		{"foyer:{terms}:misstimes:docs", sharedKeyspace.missTimesKey("docs")},
		{"foyer:{terms}:staged:docs", sharedKeyspace.stagedTermsKey("docs")},
		{"foyer:{terms}:importers:docs", sharedKeyspace.importLeasesKey("docs")},
		{"foyer:{terms}:loaders:docs", sharedKeyspace.loadLeasesKey("docs")},
		{"foyer:{terms}:emptychecks:p", emptinessChecksKey("p")},
		{"foyer:limit:dailypicks:jCFQu3mdidaqFv87MvoVTA", dailyPicksKey("ann", 20000)},
		{"foyer:{terms}:picks:jCFQu3mdidaqFv87MvoVTA", sharedKeyspace.picksKey("ann", 20000)},

		{"foyer:{terms}:owners:name", partitionOwnersKey("name")},
		{"foyer:{7273}:teams:ann", membershipsKey("ann")},
		{"foyer:{7273}:recent:ann", recentPicksKey("ann")},
		{"foyer:{7273}:receipt:" + digest("ann\xffacme"), membershipVersionKey("ann", "acme")},
		{"foyer:{team:115}:team:SZFeDX1LQC4wF9AQvBwOgw", teamKey("ann")},
		{"foyer:{team:115}:ids", teamIndexKey(115)},
		{"foyer:{team:115}:gen:roster", rosterKey(team)},
		{"foyer:{team:115}:gen:members", memberListKey(team)},
		{"foyer:{team:115}:gen:pending", pendingMembersKey(team)},
		{"foyer:{team:115}:gen:log", rosterChangesKey(team)},
		{"foyer:{team:115}:gen:terms:name", teamKeyspace(team).termsKey("name")},
		{"foyer:{team:115}:picks:jCFQu3mdidaqFv87MvoVTA", teamKeyspace(team).picksKey("ann", 20000)},
		{"foyer:{team:115}:gen:departures2", memberRemovalChannel(2, team)},
		{"foyer:{team:115}:changes2", partitionChannel(2, 115)},
		{"foyer:{teams}:outbox", jobStreamKey(TeamQueue)},
		{"foyer:{partitions}:outbox", jobStreamKey(PartitionQueue)},
		{"foyer:{documents}:version", patchVersionKey},

		{"foyer:*", anyKeyPattern},
		{"foyer:{????}:order:*", historyOrderKeyPattern},
		{"foyer:{????}:user:*", userKeyPattern},
		{"foyer:{7273}:user:ann foyer:{7273}:sess:ann foyer:{7273}:order:ann foyer:{7273}:entries:ann foyer:{7273}:tokens:ann foyer:{7273}:holds:ann foyer:{7273}:recent:ann foyer:{7273}:scans:ann",
			strings.Join(ownedKeys("ann"), " ")},
		{"foyer:{foyer:settings}:migration", migrationLeaseKey},
		{"foyer:settings", keyScheme.ClockKey},
		{"foyer:settings", probeKey(0)},
		{"foyer:marker:0", probeKey(1)},
		{"foyer:{7273}:receipt:", commitMarkerPrefix("ann")},
		{":receipt:", temporaryKeyInfix},

		{"foyer:", keyPrefix},
		{"foyer:marker:", dataMarkerPrefix},
		{"foyer:{online:3}:", onlinePrefix(3)},
		{"foyer:{terms}:", sharedKeyspace},
		{"foyer:{7273}:kind:ann", ownedKey("ann", "kind")},
		{"[friends received sent blocked]", listKinds},
		{"16", shardCount},
		{"256", TeamShardCount},
		{"115", GetTeamShard("ann")},
		{"foyer:{team:3}:", teamShardPrefix(3)},
		{"foyer:{team:115}:gen:", teamPrefix(team)},
		{"7273", fmt.Sprintf("%x", uint16(checksum("ann")))},
		{"SZFeDX1LQC4wF9AQvBwOgw", digest("ann")},
		{"{7273}", extractHashTag("foyer:{7273}:user:ann")},
		{"{foyer:departures}", extractHashTag("foyer:departures")},
		{"ann", extractUserID("foyer:{7273}:user:ann")},
		{"true", isDataMarkerKey("foyer:marker:3")},
	} {
		assert.Equal(t, row[0], fmt.Sprint(row[1]))
	}
	assert.Regexp(t, `^foyer:\{7273\}:receipt:[0-9a-z]+$`, newIdempotencyKey(userKey("ann")))
	assert.Regexp(t, `^foyer:\{7273\}:receipt:[0-9a-z]+$`, newCommitMarker("ann"))
	assert.Regexp(t, `^foyer:\{backend\}:receipt:[0-9a-z]+$`, newBackendCommitMarker())
}

func TestKeys_EveryDeclarationHasGoldenRow(t *testing.T) {
	parseFile := func(name string) *ast.File {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		return file
	}
	isTested := map[string]bool{}
	for _, declaration := range parseFile("keys_test.go").Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Name.Name == "TestKeys_MatchStoredFormat" {
			for node := range ast.Preorder(function.Body) {
				if identifier, ok := node.(*ast.Ident); ok {
					isTested[identifier.Name] = true
				}
			}
		}
	}

	var declared []*ast.Ident
	ast.Inspect(parseFile("keys.go"), func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			declared = append(declared, node.Name)
			return false
		case *ast.ValueSpec:
			declared = append(declared, node.Names...)
		}
		return true
	})
	require.NotEmpty(t, declared)
	for _, identifier := range declared {
		assert.True(t, isTested[identifier.Name], "keys.go declares %s, which has no row in TestKeys_MatchStoredFormat", identifier.Name)
	}
}
