package console

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
)

const requestTimeout = 20 * time.Second

// request is the state of one HTTP request.
type request struct {
	*handler
	ctx    context.Context // contains caller
	http   *http.Request
	writer http.ResponseWriter
	path   string     // relative to rootPath
	params url.Values // the query parameters

	caller       *auth.Request
	sessionToken string            // "" unless signed in
	formError    *apierror.Error   // why the submitted form is being displayed again
	conflicts    map[string]string // by field name, the stored value that checkConflicts found changed
}

func (h *handler) newRequest(w http.ResponseWriter, httpRequest *http.Request) (*request, context.CancelFunc) {
	// Only the console's cookie authenticates. Accept-Language is dropped too:
	// the operator's language must not become that of a user's account or mail.
	sender := auth.RequestFromContext(httpRequest.Context())
	caller := &auth.Request{ID: sender.ID, Client: auth.ClientInfo{Addr: sender.Client.Addr, UserAgent: sender.Client.UserAgent}}
	ctx, cancel := context.WithTimeout(auth.WithRequest(httpRequest.Context(), caller), requestTimeout)
	return &request{
		handler: h, ctx: ctx, http: httpRequest, writer: w, caller: caller,
		path: strings.TrimPrefix(httpRequest.URL.Path, rootPath), params: httpRequest.URL.Query(),
	}, cancel
}

func (r *request) isSignedIn() bool { return r.sessionToken != "" }

func (r *request) hasScope(scope auth.Scope) bool { return r.caller.Principal.HasScope(scope) }

// getParam returns the query parameter with name, or "".
func (r *request) getParam(name string) string { return r.params.Get(name) }

// buildLocation returns a path with a query of alternating names and values. Empty values are omitted.
func buildLocation(path string, namesAndValues ...string) string {
	params := url.Values{}
	for i := 0; i < len(namesAndValues); i += 2 {
		if value := namesAndValues[i+1]; value != "" {
			params.Set(namesAndValues[i], value)
		}
	}
	return joinLocation(path, params)
}

func joinLocation(path string, params url.Values) string {
	return (&url.URL{Path: path, RawQuery: params.Encode()}).String()
}

// getLocation returns the request's path and query, relative to rootPath.
func (r *request) getLocation() string { return joinLocation(r.path, r.params) }

// redirect responds with a redirect to location, which is relative to rootPath. Its result is always nil.
func (r *request) redirect(location string) error {
	r.writer.Header().Set("Location", r.basePath+location)
	r.writer.WriteHeader(http.StatusSeeOther)
	return nil
}
