package resilience

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const (
	recordMutation  = `mutation ($id: ID!) { recordOperation(input: {documentId: $id, operation: "view"}) { errors { code } } }`
	logoutMutation  = `mutation { logout { errors { code } } }`
	putTermMutation = `mutation { putTerms(terms: [{text: "redis"}]) { errors { code } } }`
	completeQuery   = `{ complete(prefix: "re") { text } }`

	diskErrorMessage = "cannot write to its disk"
)

// withFastHashFlags appends flags that select the cheapest password hash and disable rate limits.
func withFastHashFlags(flags ...string) []string {
	return append(flags, "--password-hash=bcrypt", "--bcrypt-cost=4", "--rate-limit=all=off")
}

// listDocumentIDs returns the document IDs of the client's whole history, newest first.
func listDocumentIDs(client foyertest.Client) (ids []string) {
	const pageQuery = `query ($after: String) { me { history(first: 100, after: $after) { nodes { documentId } pageInfo { hasNextPage endCursor } } } }`
	for vars := (foyertest.Vars{}); ; {
		page := client.MustExecute(pageQuery, vars)
		ids = append(ids, page.Strings("me.history.nodes.#.documentId")...)
		if !page.Get("me.history.pageInfo.hasNextPage").Bool() {
			return ids
		}
		vars["after"] = page.Get("me.history.pageInfo.endCursor").Str
	}
}

// tryRecordOperation reports whether the server acknowledged a recordOperation for documentID.
func tryRecordOperation(client foyertest.Client, documentID string) bool {
	response, err := client.TryExecute(recordMutation, foyertest.Vars{"id": documentID})
	return err == nil && response.ErrorCode() == ""
}

// executeWithRetry retries an operation while it fails with UNAVAILABLE, and requires it to succeed. That code
// occurs during a failover, and when a short --redis-timeout expires on a loaded machine.
func executeWithRetry(t *testing.T, client foyertest.Client, operation string) (response foyertest.Response) {
	t.Helper()
	foyertest.WaitUntil(t, "the server recovers", func() bool {
		response = client.Execute(operation, nil)
		return response.ErrorCode() != "UNAVAILABLE"
	})
	require.Empty(t, response.ErrorCode(), response.Body)
	return response
}

// waitForReadyzText blocks until the body of /readyz contains text.
func waitForReadyzText(t *testing.T, server *foyertest.Server, text string) {
	t.Helper()
	foyertest.WaitUntil(t, "/readyz contains "+text, func() bool {
		return strings.Contains(server.Anonymous().Send(http.MethodGet, "/readyz", "").Body, text)
	})
}

// tryGet sends a GET request to a server that may not be listening yet. status is 0 if the request fails.
func tryGet(url string) (status int, body string) {
	response, err := http.Get(url)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

// waitForStatusOK blocks until a GET request for url returns status 200.
func waitForStatusOK(t *testing.T, url string) {
	t.Helper()
	foyertest.WaitUntil(t, url+" returns 200", func() bool {
		status, _ := tryGet(url)
		return status == http.StatusOK
	})
}
