package gqlhttp

import (
	"net/http"
	"strings"
)

const (
	graphQLResponseMediaType = "application/graphql-response+json"
	eventStreamMediaType     = "text/event-stream"
)

// GetHeader is a faster r.Header.Get for a name that is already in canonical form.
func GetHeader(r *http.Request, name string) string {
	if values := r.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// ParseBearerToken returns the token in an Authorization value, and whether its scheme is Bearer.
func ParseBearerToken(authorization string) (token string, isBearer bool) {
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", false
	}
	return strings.TrimSpace(token), true
}

// AcceptsGraphQLResponse reports whether r accepts application/graphql-response+json,
// the media type with which an invalid document has a 4xx status.
func AcceptsGraphQLResponse(r *http.Request) bool {
	for _, accept := range r.Header["Accept"] {
		if strings.Contains(accept, graphQLResponseMediaType) {
			return true
		}
	}
	return false
}

// AcceptsEventStream reports whether r accepts server-sent events.
func AcceptsEventStream(r *http.Request) bool {
	return strings.Contains(GetHeader(r, "Accept"), eventStreamMediaType)
}

// acceptsOnlyEventStream reports whether even a single result must be sent as an event stream.
func acceptsOnlyEventStream(r *http.Request) bool {
	return AcceptsEventStream(r) && !strings.Contains(GetHeader(r, "Accept"), "json")
}
