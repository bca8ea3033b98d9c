package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"

	"github.com/foyer/foyer/bench/harness"
)

// appOrigin is the origin of the requests that authenticate by cookie.
const appOrigin = "http://127.0.0.1:5173"

func (s *server) supportsOperation(op operation) bool {
	switch {
	case s.isFoyer():
		return true
	case s.Name == serverMeilisearch:
		return op.needsTerms && op.targets != nil
	case s.Name == serverNull && op.usesCookie:
		return false
	default:
		return !op.isPersisted && !op.hasConcurrentWrites
	}
}

func (s *server) buildHeader(op operation, c call) http.Header {
	switch {
	case c.userNumber == 0:
		return nil
	case op.usesCookie:
		return http.Header{"Cookie": {"foyer_session=" + s.tokens[c.userNumber-1]}, "Origin": {appOrigin}}
	default:
		return harness.NewBearerHeader(s.tokens[c.userNumber-1])
	}
}

func (s *server) buildBody(op operation, c call) []byte {
	switch {
	case s.Name == serverMeilisearch:
		return harness.EncodeMeilisearchQuery(c.variable)
	case op.isPersisted:
		return encodePersistedQuery(op.query, "", c.variable)
	}
	body := struct {
		OperationName string         `json:"operationName,omitempty"`
		Query         string         `json:"query"`
		Variables     map[string]any `json:"variables"`
	}{op.operationName, op.query, map[string]any{}}
	switch {
	case strings.Contains(op.query, "$input"):
		body.Variables["input"] = recordInput{c.variable, "edit", c.details}
	case strings.Contains(op.query, "$v"):
		body.Variables["v"] = c.variable
	}
	return harness.MustMarshalJSON(body)
}

func (s *server) getExpectation(op operation) expectation {
	switch s.Name {
	case serverNull:
		return expectation{"x", 400}
	case serverMeilisearch: // Its tokenizer differs from Foyer's, so a valid response may have no hits.
		return expectation{`"hits":`, 1}
	default:
		return op.expected
	}
}

// encodePersistedQuery returns a request body that identifies query by its hash.
// text is query itself in the request that registers the hash, and otherwise empty.
func encodePersistedQuery(query, text, v string) []byte {
	return fmt.Appendf(nil, `{"query":%s,"variables":{"v":%s},"extensions":{"persistedQuery":{"version":1,"sha256Hash":"%x"}}}`,
		harness.MustMarshalJSON(text), harness.MustMarshalJSON(v), sha256.Sum256([]byte(query)))
}
