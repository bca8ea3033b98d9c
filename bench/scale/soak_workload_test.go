//go:build linux

package scale

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/bench/corpus"
	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const (
	soakTermCount   = 200_000
	soakUserCount   = 500
	soakTeamSize    = 10
	soakTeamTerms   = 100
	soakWorkerCount = 8
)

// soakWorkload is a random mix of actions, none of which increases the steady-state amount of data, except for events.
type soakWorkload struct {
	*testing.B
	server         profiledServer
	signIn         signInServices
	admin, backend foyertest.Client
	users          []foyertest.Client
	terms          []corpus.Term

	stepCount, deliveryCount atomic.Int64
}

// soakStep has the random arguments of one action.
type soakStep struct {
	*soakWorkload
	number       int64
	user, peer   foyertest.Client
	teamID, term string // The user is a member of the team.
}

// soakActions has the relative frequency of each action.
var soakActions = []struct {
	weight int
	run    func(soakStep)
}{
	{280, soakStep.complete},
	{50, soakStep.sendNewDocument},
	{150, soakStep.readAccount},
	{200, soakStep.recordOperation},
	{30, soakStep.recordPick},
	{20, soakStep.putTerm},
	{30, soakStep.changeFriendship},
	{15, soakStep.subscribe},
	{80, soakStep.searchTeam},
	{20, soakStep.renameDocument},
	{60, soakStep.verifySession},
	{20, soakStep.createAccessToken},
	{20, soakStep.searchAccounts},
	{10, soakStep.renameAccount},
	{5, soakStep.readEvents},
	{5, soakStep.createAndDeleteAccount},
	{2, soakStep.createAndDeleteTeam},
	{2, soakStep.createAndRevokeAPIKey},
	{1, soakStep.useSignInMethods},
}

func newSoakWorkload(b *testing.B, node *redistest.Server) *soakWorkload {
	w := &soakWorkload{B: b, signIn: startSignInServices(b), terms: loadTerms(b, soakTermCount)[:soakTermCount]}
	storageFlag := "--redis-url=" + node.URL()
	endpoint := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { w.deliveryCount.Add(1) }))
	b.Cleanup(endpoint.Close)
	w.server = startProfiledServer(b, node.URL(), w.signIn.flags...)
	w.admin = w.server.Admin()
	w.admin.CreateWebhook(endpoint.URL)
	w.backend = w.admin.CreateAPIKey("ACCOUNTS_READ", "HISTORY_WRITE", "TERMS_WRITE", "TEAMS_WRITE", "EVENTS_READ")
	w.admin.MustMutate("", `configureCollection(input: {name: "`+foyertest.TeamCollection+`", visibility: TEAM})`, nil)
	runCommand(b, "terms", "import", storageFlag, writeTermsFile(b, w.terms))
	w.users = createUsers(b, w.server.Process, storageFlag, soakUserCount)
	for i, user := range w.users {
		inputs := make([]foyertest.Vars, 100)
		for j := range inputs {
			inputs[j] = foyertest.Vars{"accountId": user.ID, "documentId": fmt.Sprint("document-", j), "operation": "edit", "title": w.drawTerm()}
		}
		w.backend.MustMutate(`$inputs: [RecordOperationInput!]!`, `recordOperations(inputs: $inputs)`, foyertest.Vars{"inputs": inputs})
		if i%soakTeamSize == 0 {
			w.createTeam(formatSoakTeamID(i), w.users[i:i+soakTeamSize]...)
		}
	}
	w.server.WaitForIndexSync()
	return w
}

func formatSoakTeamID(userIndex int) string { return fmt.Sprint("team", userIndex/soakTeamSize) }

func (w *soakWorkload) drawTerm() string { return w.terms[rand.IntN(len(w.terms))].Text }

func (w *soakWorkload) createTeam(teamID string, members ...foyertest.Client) {
	w.backend.MustMutate(`$id: ID!`, `putTeam(input: {id: $id})`, foyertest.Vars{"id": teamID})
	for _, member := range members {
		w.backend.AddTeamMembers(teamID, member.ID)
	}
	terms := make([]foyertest.Vars, soakTeamTerms)
	for i := range terms {
		terms[i] = foyertest.Vars{"id": fmt.Sprint("page-", i), "text": w.drawTerm()}
	}
	w.backend.PutTeamTerms(teamID, terms...)
}

// runFor returns when the last step has ended.
func (w *soakWorkload) runFor(duration time.Duration) {
	var actions []func(soakStep)
	for _, action := range soakActions {
		for range action.weight {
			actions = append(actions, action.run)
		}
	}
	deadline := time.Now().Add(duration)
	var workers sync.WaitGroup
	for range soakWorkerCount {
		workers.Go(func() {
			for time.Now().Before(deadline) && !w.Failed() {
				i := rand.IntN(len(w.users))
				actions[rand.IntN(len(actions))](soakStep{
					soakWorkload: w, number: w.stepCount.Add(1),
					user: w.users[i], peer: w.users[i^(1+rand.IntN(3))], teamID: formatSoakTeamID(i), term: w.drawTerm(),
				})
			}
		})
	}
	workers.Wait()
	require.False(w, w.Failed(), "a step failed")
}

func (s soakStep) drawPrefix() string {
	runes := []rune(s.term)
	return string(runes[:1+rand.IntN(len(runes))])
}

func (s soakStep) complete() {
	s.user.MustExecute(`query ($p: String!) { complete(prefix: $p) { text highlights { start } } }`, foyertest.Vars{"p": s.drawPrefix()})
}

// sendNewDocument sends a GraphQL document that the server has never seen. Half of them search for a missing term.
func (s soakStep) sendNewDocument() {
	format := []string{`{ complete(prefix: "no such term %d") { text } }`, `{ me { alias%d: username history { nodes { title } } } }`}[s.number%2]
	s.user.MustExecute(fmt.Sprintf(format, s.number), nil)
}

func (s soakStep) readAccount() {
	s.user.MustExecute(`{ me { history { nodes { title } } friends(online: true) { nodes { id } } } }`, nil)
}

func (s soakStep) recordOperation() {
	s.user.MustExecute(recordMutation, foyertest.Vars{"id": fmt.Sprint(s.number)})
}

func (s soakStep) recordPick() {
	s.user.MustMutate(`$id: ID!`, `recordPick(termId: $id)`, foyertest.Vars{"id": fold.DeriveTermID(s.terms[rand.IntN(20)].Text)})
}

func (s soakStep) putTerm() {
	s.backend.MustMutate(`$text: String, $n: Float`, `putTerms(terms: [{text: $text, weight: $n}])`, foyertest.Vars{"text": s.term, "n": s.number})
}

func (s soakStep) changeFriendship() {
	s.user.MutateRelationship([]string{"requestFriend", "removeFriend"}[s.number%2], s.peer)
}

func (s soakStep) subscribe() {
	socket := s.user.Connect(foyertest.TransportWS)
	socket.StartSubscription("1", historySubscription)
	socket.StartSubscription("2", presenceSubscription)
	socket.StartSubscription("3", fmt.Sprintf(`subscription { presenceChanged(teamId: %q) { id } }`, s.teamID))
	s.recordOperation()
	_ = socket.CloseNow()
}

func (s soakStep) searchTeam() {
	s.user.CompleteInTeams(s.drawPrefix())
	s.user.MustExecute(`query ($id: ID!, $p: String) { team(id: $id) { members(matching: $p) { nodes { id } } } }`, foyertest.Vars{"id": s.teamID, "p": s.drawPrefix()})
}

func (s soakStep) renameDocument() {
	documentID := fmt.Sprint("page-", rand.IntN(soakTeamTerms))
	s.user.MustMutate(`$id: ID!, $team: ID`, `recordOperation(input: {documentId: $id, operation: "edit", teamId: $team})`, foyertest.Vars{"id": documentID, "team": s.teamID})
	s.backend.PutTeamTerms(s.teamID, foyertest.Vars{"id": documentID, "text": s.term})
	s.backend.UpdateDocuments(s.teamID, foyertest.Vars{"documentId": documentID, "title": s.term})
}

func (s soakStep) verifySession() {
	require.Less(s, s.user.Send(http.MethodGet, "/auth/verify", "").Status, http.StatusMultipleChoices)
}

func (s soakStep) createAccessToken() {
	s.user.MustCreateAccessToken(foyertest.Vars{"teamId": s.teamID})
}

func (s soakStep) searchAccounts() {
	s.backend.MustExecute(`query ($p: String) { admin { accounts(matching: $p) { nodes { id username } } } }`, foyertest.Vars{"p": fmt.Sprint("user", rand.IntN(100))})
}

func (s soakStep) renameAccount() {
	s.user.MustMutate(`$name: String!`, `changeUsername(username: $name)`, foyertest.Vars{"name": fmt.Sprint("user", s.number, "x")})
	s.user.MustMutate(`$name: String`, `updateProfile(input: {displayName: $name})`, foyertest.Vars{"name": generateAccount(int(s.number), 30).displayName})
}

func (s soakStep) readEvents() {
	s.backend.MustExecute(`query ($id: ID) { admin { events(accountId: $id, newestFirst: true) { nodes { id type } } } }`, foyertest.Vars{"id": s.user.ID})
}

func (s soakStep) createAndDeleteAccount() {
	user := s.user.WithToken("").SignUp(fmt.Sprint("temporary", s.number))
	fillHistory(user, 2)
	user.AddFriend(s.user)
	s.backend.AddTeamMembers(s.teamID, user.ID)
	deleteAccount(user)
}

func deleteAccount(user foyertest.Client) {
	user.MustMutate(`$password: String`, `deleteAccount(password: $password)`, foyertest.Vars{"password": foyertest.Password})
}

func (s soakStep) createAndDeleteTeam() {
	teamID := fmt.Sprint("temporary", s.number)
	s.createTeam(teamID, s.user, s.peer)
	s.teamID = teamID
	s.searchTeam()
	s.renameDocument()
	s.backend.DeleteTeam(teamID)
}

func (s soakStep) createAndRevokeAPIKey() {
	key := s.admin.CreateAPIKey("ACCOUNTS_READ")
	key.MustExecute(`{ admin { accountCount } }`, nil)
	s.admin.MustMutate(`$id: ID!`, `revokeApiKey(id: $id)`, foyertest.Vars{"id": key.ID})
}

func (s soakStep) useSignInMethods() {
	user := signInTimer{}.useEveryMethod(s.B, s.signIn, s.user.WithToken(""), fmt.Sprint("federated", s.number), 1)
	deleteAccount(user)
}
