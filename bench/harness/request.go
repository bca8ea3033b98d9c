package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
)

// NewBearerHeader returns an Authorization header with token.
func NewBearerHeader(token string) http.Header {
	return http.Header{"Authorization": {"Bearer " + token}}
}

// Post sends body to s.Path with a bearer token, and returns the response body.
func (s *Server) Post(ctx context.Context, token string, body []byte) (string, error) {
	return s.SendRequest(ctx, http.MethodPost, s.Path, NewBearerHeader(token), body)
}

// SendRequest returns the response body. An error status or a GraphQL error is an error.
func (s *Server) SendRequest(ctx context.Context, method, path string, header http.Header, body []byte) (string, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.URL+path, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	maps.Copy(req.Header, header)
	req.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	responseBody, err := io.ReadAll(response.Body)
	// Top-level and payload errors both have a message field, and no successful response does.
	if err == nil && (response.StatusCode >= 300 || bytes.Contains(responseBody, []byte(`"message":`))) {
		err = fmt.Errorf("%s: %s", response.Status, responseBody)
	}
	return string(responseBody), err
}

// EncodeQuery returns a request body with v as the variable $v. A nil v is omitted.
func EncodeQuery(query string, v any) []byte {
	type variables struct {
		V any `json:"v,omitempty"`
	}
	return MustMarshalJSON(struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{query, variables{v}})
}

// MustMarshalJSON returns the JSON encoding of v, which must have one.
func MustMarshalJSON(v any) []byte {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err) // Unreachable: callers pass only strings and finite numbers.
	}
	return encoded
}
