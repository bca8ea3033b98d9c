package graph_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// teamModel is the expected state of a few users and teams. Each of its exported methods is a random write to it and to a server.
type teamModel struct {
	fixture teamFixture
	prefix  string // makes the names of this run unique
	writer  *foyertest.Server
	users   []*modelUser
	// textsByTeam has the text of each term of each existing team. Every text is unique, so it identifies its write.
	textsByTeam map[string]map[string]string
	// everWrittenByTeam has the texts that each existing team has had since its creation.
	everWrittenByTeam map[string][]string
	nameCount         int
}

type modelUser struct {
	foyertest.Client
	teamIDs map[string]bool
	entries []modelItem // newest first, like picks
	picks   []modelItem
}

type modelItem struct{ id, teamID, text string }

func (m *teamModel) newName() string {
	m.nameCount++
	return fmt.Sprintf("%sn%03d", m.prefix, m.nameCount)
}

func (m *teamModel) newUser() *modelUser {
	return &modelUser{Client: m.fixture.serverA.SignUp(m.newName()), teamIDs: map[string]bool{}}
}

func (m *teamModel) listTeamIDs() []string {
	return []string{m.prefix + "a", m.prefix + "b", m.prefix + "c"}
}

// draw selects the server of the next write, and the subjects of that write.
func (m *teamModel) draw(t *rapid.T) (user *modelUser, teamID, documentID string) {
	m.writer = m.fixture.serverA
	if rapid.Bool().Draw(t, "usesServerB") {
		m.writer = m.fixture.serverB
	}
	user = m.users[rapid.IntRange(0, len(m.users)-1).Draw(t, "user")]
	user.Client = user.WithServer(m.writer)
	return user, rapid.SampledFrom(m.listTeamIDs()).Draw(t, "team"), rapid.SampledFrom([]string{"x", "y"}).Draw(t, "document")
}

func (m *teamModel) getAdmin() foyertest.Client { return m.fixture.admin.WithServer(m.writer) }

func (m *teamModel) createTeam(teamID string) {
	if m.textsByTeam[teamID] == nil {
		m.textsByTeam[teamID] = map[string]string{}
	}
}

func (u *modelUser) leave(teamID string) {
	isOfTeam := func(item modelItem) bool { return item.teamID == teamID }
	delete(u.teamIDs, teamID)
	u.entries, u.picks = slices.DeleteFunc(u.entries, isOfTeam), slices.DeleteFunc(u.picks, isOfTeam)
}

func moveToFront(items []modelItem, item modelItem) []modelItem {
	return slices.Insert(slices.DeleteFunc(items, func(other modelItem) bool { return other.id == item.id }), 0, item)
}

// requireOutcome requires response to succeed if isAllowed, and otherwise to fail with NOT_FOUND.
func requireOutcome(t *rapid.T, isAllowed bool, response foyertest.Response) {
	require.Equal(t, map[bool]string{true: "", false: "NOT_FOUND"}[isAllowed], response.ErrorCode(), response.Body)
}

func (m *teamModel) Join(t *rapid.T) {
	user, teamID, _ := m.draw(t)
	m.getAdmin().AddTeamMembers(teamID, user.ID)
	m.createTeam(teamID)
	user.teamIDs[teamID] = true
}

func (m *teamModel) Leave(t *rapid.T) {
	user, teamID, _ := m.draw(t)
	vars := foyertest.Vars{"team": teamID, "id": user.ID}
	requireOutcome(t, m.textsByTeam[teamID] != nil, m.getAdmin().Mutate(`$team: ID!, $id: ID!`, `removeTeamMembers(teamId: $team, accountIds: [$id])`, vars))
	user.leave(teamID)
}

func (m *teamModel) DeleteTeam(t *rapid.T) {
	_, teamID, _ := m.draw(t)
	requireOutcome(t, m.textsByTeam[teamID] != nil, m.getAdmin().Mutate(`$team: ID!`, `deleteTeam(id: $team)`, foyertest.Vars{"team": teamID}))
	delete(m.textsByTeam, teamID)
	delete(m.everWrittenByTeam, teamID)
	for _, user := range m.users {
		user.leave(teamID)
	}
}

func (m *teamModel) DeleteAccount(t *rapid.T) {
	user, _, _ := m.draw(t)
	m.getAdmin().MustMutate(`$id: ID!`, `purgeAccount(id: $id)`, foyertest.Vars{"id": user.ID})
	*user = *m.newUser()
}

func (m *teamModel) PutTerm(t *rapid.T) {
	_, teamID, termID := m.draw(t)
	text := "doc " + m.newName()
	m.getAdmin().PutTeamTerms(teamID, foyertest.Vars{"id": termID, "text": text})
	m.createTeam(teamID)
	m.textsByTeam[teamID][termID], m.everWrittenByTeam[teamID] = text, append(m.everWrittenByTeam[teamID], text)
}

func (m *teamModel) RemoveTerm(t *rapid.T) {
	_, teamID, termID := m.draw(t)
	vars := foyertest.Vars{"team": teamID, "id": termID}
	requireOutcome(t, m.textsByTeam[teamID] != nil, m.getAdmin().Mutate(`$team: ID!, $id: ID!`, `removeTerms(collection: "docs", teamId: $team, ids: [$id])`, vars))
	delete(m.textsByTeam[teamID], termID)
}

func (m *teamModel) Pick(t *rapid.T) {
	user, teamID, termID := m.draw(t)
	isAllowed := user.teamIDs[teamID] && m.textsByTeam[teamID][termID] != ""
	if requireOutcome(t, isAllowed, pickTeamTerm(user.Client, teamID, termID)); isAllowed {
		user.picks = moveToFront(user.picks, modelItem{id: termID, teamID: teamID})
	}
}

func (m *teamModel) Record(t *rapid.T) {
	user, teamID, documentID := m.draw(t)
	entry, teamArgument, isAllowed := modelItem{documentID, teamID, m.newName()}, any(teamID), user.teamIDs[teamID]
	if rapid.IntRange(0, 3).Draw(t, "omitsTeam") == 0 {
		entry.teamID, teamArgument, isAllowed = "", nil, true
		if i := slices.IndexFunc(user.entries, func(e modelItem) bool { return e.id == documentID }); i >= 0 {
			entry.teamID = user.entries[i].teamID
		}
	}
	if requireOutcome(t, isAllowed, recordInTeam(user.Client, teamArgument, documentID, entry.text)); isAllowed {
		user.entries = moveToFront(user.entries, entry)
	}
}

func (m *teamModel) Rename(t *rapid.T) {
	_, teamID, documentID := m.draw(t)
	if m.textsByTeam[teamID] == nil {
		t.Skip()
	}
	title := m.newName()
	m.getAdmin().UpdateDocuments(teamID, foyertest.Vars{"documentId": documentID, "title": title})
	for _, user := range m.users {
		for i, entry := range user.entries {
			if entry.id == documentID && entry.teamID == teamID {
				user.entries[i].text = title
			}
		}
	}
}

// Check reads everything as each user, through the server that did not make the last write. No read may contain
// anything of another team. A read may lag behind a write of terms or a rename, and must then converge.
func (m *teamModel) Check(t *rapid.T) {
	reader := m.fixture.serverA
	if m.writer == reader {
		reader = m.fixture.serverB
	}
	query := `fragment S on Suggestion { termId teamId text } {
		all: complete(collection: "docs", prefix: "doc", personalize: true) { ...S }
		me { teams { id } recentPicks(collection: "docs") { ...S } history { nodes { documentId teamId title } } }`
	for i, teamID := range m.listTeamIDs() {
		query += fmt.Sprintf(` terms%d: popular(collection: "docs", teamIds: [%q]) { ...S }
			team%[1]d: team(id: %[2]q) { members { nodes { id } } named: members(matching: %q) { nodes { id } } }`, i, teamID, m.prefix)
	}
	for _, user := range m.users {
		expected := m.describeExpected(user)
		readActual := func() []string {
			return m.describeResponse(t, user, user.WithServer(reader).MustExecute(query+"}", nil))
		}
		actual := readActual()
		for deadline := time.Now().Add(foyertest.DefaultTimeout); !slices.Equal(expected, actual) && time.Now().Before(deadline); actual = readActual() {
			time.Sleep(20 * time.Millisecond)
		}
		require.Equal(t, expected, actual)
	}
}

// describeResponse checks response for leaks, and returns its contents in the format of describeExpected.
func (m *teamModel) describeResponse(t *rapid.T, user *modelUser, response foyertest.Response) (lines []string) {
	addItems := func(path, idField, textField string) {
		for _, item := range response.Get(path).Array() {
			teamID, text := item.Get("teamId").Str, item.Get(textField).Str
			require.True(t, user.teamIDs[teamID] || teamID == "" && idField == "documentId", "%s leaks %s", path, item.Raw)
			if idField == "termId" {
				require.Contains(t, m.everWrittenByTeam[teamID], text, "%s has a term of another or a deleted team", path)
			}
			lines = append(lines, fmt.Sprint(path, modelItem{item.Get(idField).Str, teamID, text}))
		}
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(user.teamIDs)), response.Strings("me.teams.#.id"))
	for i, teamID := range m.listTeamIDs() {
		var memberIDs []string
		for _, member := range m.users {
			if user.teamIDs[teamID] && member.teamIDs[teamID] {
				memberIDs = append(memberIDs, member.ID)
			}
		}
		require.Equal(t, user.teamIDs[teamID], response.Get(fmt.Sprint("team", i)).IsObject())
		require.ElementsMatch(t, memberIDs, response.Strings(fmt.Sprint("team", i, ".members.nodes.#.id")))
		require.ElementsMatch(t, memberIDs, response.Strings(fmt.Sprint("team", i, ".named.nodes.#.id")))
		addItems(fmt.Sprint("terms", i), "termId", "text")
	}
	slices.Sort(lines) // Picks reorder the terms of a team.
	addItems("me.recentPicks", "termId", "text")
	addItems("me.history.nodes", "documentId", "title")

	// Which team's copy of a term is suggested depends on weights, so only the IDs are compared.
	lineCount := len(lines)
	addItems("all", "termId", "text")
	return append(lines[:lineCount], strings.Join(slices.Sorted(slices.Values(response.Strings("all.#.termId"))), " "))
}

func (m *teamModel) describeExpected(user *modelUser) (lines []string) {
	var termIDs []string
	for i, teamID := range m.listTeamIDs() {
		for termID, text := range m.textsByTeam[teamID] {
			if user.teamIDs[teamID] {
				lines, termIDs = append(lines, fmt.Sprint(fmt.Sprint("terms", i), modelItem{termID, teamID, text})), append(termIDs, termID)
			}
		}
	}
	slices.Sort(lines)
	for _, pick := range user.picks {
		for _, teamID := range append([]string{pick.teamID}, slices.Sorted(maps.Keys(user.teamIDs))...) {
			if text := m.textsByTeam[teamID][pick.id]; text != "" {
				lines = append(lines, fmt.Sprint("me.recentPicks", modelItem{pick.id, teamID, text}))
				break
			}
		}
	}
	for _, entry := range user.entries {
		lines = append(lines, fmt.Sprint("me.history.nodes", entry))
	}
	slices.Sort(termIDs)
	return append(lines, strings.Join(slices.Compact(termIDs), " "))
}

// A run of the model takes about a second with the race detector, and rapid has no count per test.
func TestMain(m *testing.M) {
	if os.Getenv("RAPID_CHECKS") == "" {
		_ = flag.Set("rapid.checks", "25")
	}
	m.Run()
}

func TestTeams_MatchModelAndLeakNothing(t *testing.T) {
	f, runCount := startTeamFixture(t), 0
	rapid.Check(t, func(t *rapid.T) {
		runCount++
		m := &teamModel{fixture: f, prefix: fmt.Sprint("r", runCount), textsByTeam: map[string]map[string]string{}, everWrittenByTeam: map[string][]string{}}
		m.users = []*modelUser{m.newUser(), m.newUser()}
		// Writes that add data are more frequent than those that delete it.
		t.Repeat(map[string]func(*rapid.T){
			"": m.Check, "join": m.Join, "join again": m.Join, "put": m.PutTerm, "put again": m.PutTerm, "pick": m.Pick, "pick again": m.Pick,
			"record": m.Record, "record again": m.Record, "rename": m.Rename,
			"leave": m.Leave, "remove term": m.RemoveTerm, "delete team": m.DeleteTeam, "delete account": m.DeleteAccount,
		})
	})
}
