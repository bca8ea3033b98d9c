package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

func startTeamFixture(t *testing.T, flags ...string) teamFixture {
	t.Helper()
	t.Parallel()
	return newTeamFixture(t, foyertest.NewRedis(t), flags...)
}

func setDisplayName(user foyertest.Client, name string) {
	user.MustMutate(`$name: String`, `updateProfile(input: {displayName: $name})`, foyertest.Vars{"name": name})
}

func TestTeamMembers_MatchingFollowsChangesOnAnotherServer(t *testing.T) {
	f := startTeamFixture(t)
	ann, bob, cat := f.signUpMember("ann", "acme"), f.signUpMember("bob", "acme").WithServer(f.serverA), f.signUpMember("cat")
	setDisplayName(bob, "王小明")
	setDisplayName(cat, "Wang Fang")
	assert.Equal(t, []string{"bob"}, listAcmeMembers(ann, `matching: "wang"`))
	f.admin.AddTeamMembers("acme", cat.ID)
	assert.Equal(t, []string{"bob", "cat"}, listAcmeMembers(ann, `matching: "wang"`))
	setDisplayName(bob, "Robert")
	assert.Equal(t, []string{"cat"}, listAcmeMembers(ann, `matching: "wang"`))
	assert.Equal(t, []string{"bob"}, listAcmeMembers(ann, `matching: "robrt"`))
	f.admin.RemoveTeamMembers("acme", cat.ID)
	assert.Empty(t, listAcmeMembers(ann, `matching: "wang"`))

	bob.MustMutate(`$password: String!`, `deleteAccount(password: $password)`, foyertest.Vars{"password": foyertest.Password})
	counts := ann.MustExecute(`{ team(id: "acme") { all: members(first: 1) { totalCount } named: members(matching: "b") { totalCount } } }`, nil)
	assert.JSONEq(t, `{"all": {"totalCount": 1}, "named": {"totalCount": 0}}`, counts.Get("team").Raw)
	assert.Empty(t, f.redis.ListKeys("*"+bob.ID+"*"))
}

func TestTeamMembers_PaginateByUsername(t *testing.T) {
	f := startTeamFixture(t)
	ann := f.signUpMember("ann", "acme")
	f.admin.AddTeamMembers("acme", foyertest.AddFriends(t, f.redis.URL, ann.ID, 520, "Colleague")...)
	for arguments, expectedCount := range map[string]int{
		``: 521, `online: false`: 520,
		`matching: "friend1"`: 111,
		`matching: "coll"`:    520, // too many for the index, so the names are scanned
	} {
		var usernames []string
		for vars, hasNextPage := (foyertest.Vars{}), true; hasNextPage; {
			page := ann.MustExecute(`query ($after: String) { team(id: "acme") {
				members(first: 100, after: $after, `+arguments+`) { totalCount nodes { username } pageInfo { hasNextPage endCursor } } } }`, vars)
			require.EqualValues(t, expectedCount, page.Get("team.members.totalCount").Int())
			usernames = append(usernames, page.Strings("team.members.nodes.#.username")...)
			vars["after"], hasNextPage = page.Get("team.members.pageInfo.endCursor").Str, page.Get("team.members.pageInfo.hasNextPage").Bool()
		}
		assert.Len(t, usernames, expectedCount, arguments)
		assert.IsIncreasing(t, usernames, arguments)
	}
	f.admin.DeleteTeam("acme")
	assert.Empty(t, f.redis.ListKeys("*:teams:*"))
}

func TestTeamMembers_ReadEachPageOnceAndOnlySelectedProfiles(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	server := startServerOn(t, node.URL())
	ann := server.SignUp("ann")
	server.Admin().AddTeamMembers("acme", append(foyertest.AddFriends(t, node.URL(), ann.ID, 60, "Colleague"), ann.ID)...)
	countProfileReads := func(fields string) int {
		return countCommandCalls(t, node, "hmget", func() {
			node.Client().HMGet(t.Context(), "none", "none") // so that the command has statistics
			assert.EqualValues(t, 61, ann.MustExecute(`{ team(id: "acme") { `+fields+` } }`, nil).Get("team.m1.totalCount").Int())
		})
	}
	const page = `members(first: 50) { totalCount nodes { username } } `
	assert.Less(t, countProfileReads(`m1: members { totalCount }`), 10)
	assert.GreaterOrEqual(t, countProfileReads(`m1: `+page), 50)
	assert.Less(t, countProfileReads(foyertest.RepeatTemplate(5, `m#: `+page)), 100)
}

func TestPutTeam_KeepsOmittedNameAndRole(t *testing.T) {
	f := startTeamFixture(t)
	ann := f.signUpMember("ann")
	for _, step := range []struct{ name, role, expected string }{
		{`name: "Acme"`, `role: "owner"`, `{"name":"Acme","role":"owner"}`},
		{``, ``, `{"name":"Acme","role":"owner"}`},
		{`name: ""`, `role: null`, `{"name":"","role":null}`},
		{`name: null`, `role: "编辑"`, `{"name":null,"role":"编辑"}`},
	} {
		f.admin.MustMutate("", `putTeam(input: {id: "acme", `+step.name+`})`, nil)
		f.admin.MustMutate(`$id: ID!`, `putTeamMembers(teamId: "acme", members: [{accountId: $id, `+step.role+`}, {accountId: $id}])`, foyertest.Vars{"id": ann.ID})
		response := ann.MustExecute(`{ team(id: "acme") { name role } me { teams { name role } } }`, nil)
		assert.Equal(t, step.expected, response.Get("team").Raw)
		assert.Equal(t, "["+step.expected+"]", response.Get("me.teams").Raw)
	}
	response := f.admin.MustExecute(`{ team(id: "acme") { role members { nodes { relationship } } } admin { account(username: "ann") { teams { role } } } }`, nil)
	assert.JSONEq(t, `{"data": {"team": {"role": null, "members": {"nodes": [{"relationship": "NONE"}]}}, "admin": {"account": {"teams": [{"role": "编辑"}]}}}}`, response.Body)
}

func TestTeamWrites_RejectInvalidInputAndWriteNothing(t *testing.T) {
	f := startTeamFixture(t)
	ann, busy := f.signUpMember("ann", "acme"), f.signUpMember("busy")
	for i := range 200 {
		f.admin.AddTeamMembers(fmt.Sprint("team", i), busy.ID)
	}
	f.admin.PutTeamTerms("acme", foyertest.Vars{"id": "plan", "text": "Plan"})
	f.admin.MustMutate("", `putTerms(collection: "shared", terms: [{text: "word"}])`, nil)
	requireSuccess(t, recordInTeam(ann, "acme", "plan", "Plan"))
	const snapshotQuery = `{ popular(collection: "docs", teamIds: ["acme", "new"]) { text weight } team(id: "acme") { members { totalCount } }
		admin { collections { name visibility termCount } account(username: "ann") { teams { id } history { nodes { title } } } } }`
	expectedSnapshot, expectedKeys := f.admin.MustExecute(snapshotQuery, nil).Body, f.listTeamKeys()

	substituteIDs := strings.NewReplacer("ANN", `"`+ann.ID+`"`, "BUSY", `"`+busy.ID+`"`).Replace
	repeat := func(item string) string { return "[" + strings.Repeat(item+" ", 1001) + "]" }
	const valid = `{accountId: ANN, documentId: "x", operation: "view"}`
	for _, c := range []struct{ mutation, code, field, message string }{
		{`putTeam(input: {id: ""})`, "INVALID_INPUT", "id", "blank"},
		{`putTeam(input: {id: "` + strings.Repeat("团", 43) + `"})`, "INVALID_INPUT", "id", "128 bytes"},
		{`putTeam(input: {id: "a\tb"})`, "INVALID_INPUT", "id", "control"},
		{`putTeam(input: {id: "new "})`, "INVALID_INPUT", "id", "white space"},
		{`putTeam(input: {id: "new", name: "` + strings.Repeat("n", 257) + `"})`, "INVALID_INPUT", "name", "256"},
		{`putTeamMembers(teamId: "new", members: [{accountId: ANN}, {accountId: "nobody"}])`, "NOT_FOUND", "members[1].accountId", `"nobody"`},
		{`putTeamMembers(teamId: "new", members: [{accountId: "a}b"}])`, "NOT_FOUND", "members[0].accountId", `"a}b"`},
		{`putTeamMembers(teamId: "new", members: [{accountId: ANN}, {accountId: BUSY}])`, "LIMIT_REACHED", "members[1].accountId", busy.ID},
		{`putTeamMembers(teamId: "new", members: [{accountId: ANN, role: "` + strings.Repeat("r", 65) + `"}])`, "INVALID_INPUT", "members[0].role", "64"},
		{`putTeamMembers(teamId: "new", members: ` + repeat(`{accountId: ANN}`) + `)`, "INVALID_INPUT", "members", "1000"},
		{`removeTeamMembers(teamId: "acme", accountIds: [ANN, "nobody"])`, "NOT_FOUND", "accountIds[1]", `"nobody"`},
		{`removeTeamMembers(teamId: "new", accountIds: [ANN])`, "NOT_FOUND", "teamId", `"new"`},
		{`removeTeamMembers(teamId: "acme", accountIds: ` + repeat(`ANN`) + `)`, "INVALID_INPUT", "accountIds", "1000"},

		{`putTerms(collection: "docs", terms: [{text: "leak"}])`, "INVALID_INPUT", "teamId", "is required"},
		{`putTerms(collection: "docs", terms: [{id: "plan", weight: 9}])`, "INVALID_INPUT", "teamId", "is required"},
		{`putTerms(collection: "shared", teamId: "new", terms: [{text: "leak"}])`, "INVALID_INPUT", "teamId", `"shared"`},
		{`putTerms(teamId: "new", terms: [{text: "leak"}])`, "INVALID_INPUT", "teamId", `"default"`},
		{`putTerms(collection: "fresh", teamId: "", terms: [{text: "leak"}])`, "INVALID_INPUT", "teamId", "blank"},
		{`putTerms(collection: "fresh", teamId: "new", terms: [{text: "a"}, {id: "b"}])`, "INVALID_INPUT", "terms[1].text", "required"},
		{`putTerms(collection: "docs", teamId: "team0", terms: [{id: "plan", weight: 9}])`, "INVALID_INPUT", "terms[0].text", "required"},
		{`removeTerms(collection: "docs", ids: ["plan"])`, "INVALID_INPUT", "teamId", "is required"},
		{`removeTerms(collection: "shared", teamId: "acme", ids: ["word"])`, "INVALID_INPUT", "teamId", `"shared"`},
		{`removeTerms(collection: "docs", teamId: "new", ids: ["plan"])`, "NOT_FOUND", "teamId", `"new"`},
		{`configureCollection(input: {name: "docs", visibility: PUBLIC})`, "INVALID_INPUT", "visibility", "not empty"},
		{`configureCollection(input: {name: "docs", visibility: SIGNED_IN})`, "INVALID_INPUT", "visibility", "not empty"},
		{`configureCollection(input: {name: "shared", visibility: TEAM})`, "INVALID_INPUT", "visibility", "not empty"},
		{`configureCollection(input: {name: "default", visibility: TEAM})`, "INVALID_INPUT", "visibility", "PUBLIC"},

		{`updateDocuments(teamId: "new", documents: [{documentId: "plan", title: "x"}])`, "NOT_FOUND", "teamId", `"new"`},
		{`updateDocuments(teamId: "", documents: [{documentId: "plan", title: "x"}])`, "NOT_FOUND", "teamId", `""`},
		{`updateDocuments(accountIds: [ANN, "nobody"], documents: [{documentId: "plan", title: "x"}])`, "NOT_FOUND", "accountIds[1]", `"nobody"`},
		{`updateDocuments(documents: [{documentId: "plan", title: "x"}, {documentId: ""}])`, "INVALID_INPUT", "documents[1].documentId", "blank"},
		{`updateDocuments(documents: ` + repeat(`{documentId: "plan", title: "x"}`) + `)`, "INVALID_INPUT", "documents", "1000"},
		{`recordOperations(inputs: [` + valid + `, {documentId: "y", operation: "view"}])`, "INVALID_INPUT", "inputs[1].accountId", "required"},
		{`recordOperations(inputs: [` + valid + `, {accountId: ANN, documentId: "y", operation: ""}])`, "INVALID_INPUT", "inputs[1].operation", "blank"},
		{`recordOperations(inputs: [` + valid + `, {accountId: "nobody", documentId: "y", operation: "view"}])`, "NOT_FOUND", "inputs[1].accountId", `"nobody"`},
		{`recordOperations(inputs: [` + valid + `, {accountId: ANN, documentId: "y", operation: "view", teamId: "team0"}])`, "NOT_FOUND", "inputs[1].teamId", `"team0"`},
		{`recordOperations(inputs: ` + repeat(valid) + `)`, "INVALID_INPUT", "inputs", "1000"},
		{`recordOperation(input: {accountId: ANN, documentId: "y", operation: "view", teamId: ""})`, "INVALID_INPUT", "teamId", "blank"},
	} {
		response := f.admin.Mutate("", substituteIDs(c.mutation), nil)
		assertFieldError(t, response, c.code, c.field, "%.200s", c.mutation)
		assert.Contains(t, response.FirstError().Get("message").Str, c.message, "%.200s", c.mutation)
	}
	assertFieldError(t, pickTeamTerm(ann, nil, "plan"), "INVALID_INPUT", "teamId")
	assertFieldError(t, ann.Mutate("", `recordPick(collection: "shared", teamId: "acme", termId: "word")`, nil), "INVALID_INPUT", "teamId")
	assertFieldError(t, ann.Execute(`{ complete(prefix: "a", teamIds: ["acme"]) { text } }`, nil), "BAD_USER_INPUT", "teamIds")
	assertFieldError(t, ann.Execute(`{ popular(collection: "docs", teamIds: `+repeat(`"a"`)+`) { text } }`, nil), "BAD_USER_INPUT", "teamIds")

	assert.Equal(t, expectedSnapshot, f.admin.MustExecute(snapshotQuery, nil).Body)
	assert.ElementsMatch(t, expectedKeys, f.listTeamKeys())
	f.admin.AddTeamMembers("team0", busy.ID) // An existing membership does not count again.
}
