package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const (
	teamID       = "00000000-0000-4000-8000-00000000000a"
	documentID   = "00000000-0000-4000-8000-00000000000d"
	teamPath     = "/api/teams/" + teamID
	otherPath    = "/api/teams/00000000-0000-4000-8000-00000000000b"
	documentPath = teamPath + "/documents/" + documentID
)

type user struct {
	foyertest.Client
	jwt string
}

// fixture has a team with an owner and an editor, and a document "Plan" in the editor's history.
type fixture struct {
	*testing.T
	foyer                       *foyertest.Server
	config                      config
	backend                     atomic.Pointer[server]
	owner, editor               user
	dropRequests, dropResponses atomic.Bool // faults between the backend and Foyer
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, foyer: foyertest.Start(t)}
	target, err := url.Parse(f.foyer.URL)
	require.NoError(t, err)
	forwarder := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.dropResponses.Load() {
			forwarder.ServeHTTP(httptest.NewRecorder(), r)
		} else if !f.dropRequests.Load() {
			forwarder.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f.backend.Load().ServeHTTP(w, r) }))
	t.Cleanup(listener.Close)
	_, secret := f.foyer.Admin().CreateWebhook(listener.URL+"/webhook", "account.deleted")
	apiKey := f.foyer.Admin().CreateAPIKey("TEAMS_WRITE", "TERMS_WRITE", "HISTORY_WRITE").Token
	f.config = config{foyerClient{proxy.URL, apiKey}, f.foyer.URL, secret, filepath.Join(t.TempDir(), "data.json")}
	f.restartBackend()

	f.owner, f.editor = f.signUp("ann"), f.signUp("bob")
	f.expectStatus(204, f.owner, "PUT", teamPath, `{"name": "Acme"}`)
	f.expectStatus(204, f.owner, "PUT", teamPath+"/members/"+f.editor.ID, "")
	f.expectStatus(200, f.editor, "PUT", documentPath, `{"title": "Plan", "text": "Draft"}`)
	f.editor.MustMutate("", `recordOperation(input: {documentId: "`+documentID+`", teamId: "`+teamID+`", operation: "view", title: "Plan"})`, nil)
	return f
}

func (f *fixture) restartBackend() {
	s, err := newServer(f.Context(), f.config)
	require.NoError(f, err)
	f.backend.Store(s)
}

func (f *fixture) signUp(username string) user {
	client := f.foyer.SignUp(username)
	return user{client, client.MustCreateAccessToken(nil)}
}

func (f *fixture) send(caller user, method, path, body string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+caller.jwt)
	f.backend.Load().ServeHTTP(response, request)
	return response
}

func (f *fixture) expectStatus(expected int, caller user, method, path, body string) string {
	f.Helper()
	response := f.send(caller, method, path, body)
	assert.Equal(f, expected, response.Code, "%s %s: %s", method, path, response.Body)
	return response.Body.String()
}

// expectTitles asserts the titles in the backend, and in the editor's search and history.
func (f *fixture) expectTitles(expected string) {
	f.Helper()
	assert.Equal(f, expected, gjson.Get(f.expectStatus(200, f.editor, "GET", teamPath+"/documents", ""), "#.title").Raw)
	foyertest.WaitUntil(f.T, "Foyer has the titles "+expected, func() bool {
		response := f.editor.MustExecute(`{ popular(collection: "documents") { text } me { history { nodes { title } } } }`, nil)
		return response.Get("popular.#.text").Raw == expected && response.Get("me.history.nodes.#.title").Raw == expected
	})
}

func (f *fixture) drainOutbox() {
	require.NoError(f, f.backend.Load().reconcileOutbox(f.Context(), time.Now().Add(maxCallDelay)))
	assert.Empty(f, f.backend.Load().db.snapshot.Load().Outbox)
}

func listRoles(u user) []string {
	return u.MustExecute(`{ me { teams { role } } }`, nil).Strings("me.teams.#.role")
}

func TestAPI_RejectsInvalidRequests(t *testing.T) {
	f := newFixture(t)
	outsider := f.signUp("cid")
	f.expectStatus(204, outsider, "PUT", otherPath, `{"name": "Other"}`)
	for _, row := range []struct {
		status             int
		caller             user
		method, path, body string
	}{
		{401, user{}, "GET", documentPath, ""},
		{401, user{jwt: f.owner.Token}, "GET", documentPath, ""},
		{401, user{jwt: f.owner.jwt[:len(f.owner.jwt)-8] + "AAAAAAAA"}, "GET", documentPath, ""},
		{404, outsider, "GET", documentPath, ""},
		{404, outsider, "GET", teamPath + "/documents", ""},
		{404, outsider, "DELETE", documentPath, ""},
		{404, outsider, "PUT", teamPath, `{"name": "Other"}`},
		{404, outsider, "GET", otherPath + "/documents/" + documentID, ""},
		{404, outsider, "PUT", otherPath + "/documents/" + documentID, `{"title": "Other"}`},
		{204, outsider, "DELETE", otherPath + "/documents/" + documentID, ""},
		{403, f.editor, "PUT", teamPath, `{"name": "Other"}`},
		{403, f.editor, "PUT", teamPath + "/members/" + outsider.ID, ""},
		{403, f.editor, "DELETE", teamPath + "/members/" + outsider.ID, ""},
		{403, f.owner, "DELETE", teamPath + "/members/" + f.owner.ID, ""},
		{404, f.owner, "PUT", teamPath + "/members/unknown", ""},
		{400, f.owner, "PUT", teamPath + "/members/%ff", ""},
		{400, f.owner, "PUT", "/api/teams/acme", `{"name": "Acme"}`},
		{400, f.owner, "PUT", teamPath, `{"name": "` + strings.Repeat("x", 257) + `"}`},
		{400, f.owner, "PUT", documentPath, `{"title": " "}`},
		{400, f.owner, "PUT", documentPath, `{"title": "` + strings.Repeat("x", 257) + `"}`},
		{400, f.owner, "PUT", documentPath, `{"title": "Large", "text": "` + strings.Repeat("x", maxBodyBytes) + `"}`},
		{400, f.owner, "POST", "/webhook", `{"type": "account.deleted", "data": {"accountId": "` + f.editor.ID + `"}}`},
	} {
		f.expectStatus(row.status, row.caller, row.method, row.path, row.body)
	}
	f.expectTitles(`["Plan"]`)
	f.drainOutbox()
	f.restartBackend()
	assert.JSONEq(t, `{"id": "`+documentID+`", "teamId": "`+teamID+`", "title": "Plan", "text": "Draft"}`, f.expectStatus(200, f.owner, "GET", documentPath, ""))

	require.NoError(t, os.WriteFile(f.config.databasePath, []byte("{"), 0o600))
	_, err := newServer(t.Context(), f.config)
	assert.ErrorContains(t, err, "BACKEND_DATABASE")
}

func TestMirroring_ConvergesAfterConcurrencyAndFaults(t *testing.T) {
	f := newFixture(t)
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() { f.expectStatus(200, f.owner, "PUT", documentPath, fmt.Sprintf(`{"title": "Plan %d"}`, i)) })
	}
	group.Wait()
	titles := "[" + gjson.Get(f.expectStatus(200, f.owner, "GET", documentPath, ""), "title").Raw + "]"
	f.expectTitles(titles)

	f.dropResponses.Store(true)
	f.expectStatus(503, f.owner, "PUT", documentPath, `{"title": "Unconfirmed"}`)
	f.dropResponses.Store(false)
	f.drainOutbox()
	f.expectTitles(titles)

	removeDuringOutage := func(path string) {
		f.dropRequests.Store(true)
		f.expectStatus(503, f.owner, "DELETE", path, "")
		require.Error(t, f.backend.Load().reconcileOutbox(t.Context(), time.Now().Add(maxCallDelay)))
		f.dropRequests.Store(false)
		f.restartBackend()
		f.drainOutbox()
	}
	removeDuringOutage(documentPath)
	f.expectTitles(`[]`)
	removeDuringOutage(teamPath + "/members/" + f.editor.ID)
	assert.Empty(t, listRoles(f.editor))

	f.restartBackend() // discards the cached JWKS
	f.dropRequests.Store(true)
	f.expectStatus(503, f.owner, "GET", documentPath, "")
}

func TestWebhook_RemovesDeletedAccount(t *testing.T) {
	f := newFixture(t)
	purgeAccount := func(u user) {
		f.foyer.Admin().MustMutate("", `purgeAccount(id: "`+u.ID+`")`, nil)
		foyertest.WaitUntil(t, "the account is not a member", func() bool { return f.send(u, "GET", documentPath, "").Code == 404 })
		f.drainOutbox()
	}
	assert.Equal(t, []string{"editor"}, listRoles(f.editor))
	purgeAccount(f.owner)
	assert.Equal(t, []string{"owner"}, listRoles(f.editor))
	purgeAccount(f.editor)
	assert.Empty(t, f.backend.Load().db.snapshot.Load().Documents)
	assert.Empty(t, f.foyer.Admin().MustExecute(`{ admin { teams { nodes { id } } } }`, nil).Strings("admin.teams.nodes.#.id"))
}
