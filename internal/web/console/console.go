// Package console serves the admin console under /admin. Its pages are html/template files, and its
// handlers run GraphQL operations in process as the signed-in key, so the API alone authorizes them.
//
// # Adding a page
//
// apikeys.go is an example of each step.
//
//  1. Declare a [page] in the feature's file, and add that file's list to [listPages]. Its path is
//     exact, and starts with the path of its entry in [sections]. IDs are query parameters.
//  2. Write show, which serves GET. It calls [request.query] and returns a [view]: the name of a file
//     in templates/ and its data. A destructive action returns [newConfirmation] instead.
//  3. Write submit, which serves POST. It calls [request.mutate] and returns an [outcome]. The form token
//     has been checked and consumed by then. If submit rejects the input, show renders the form again, with
//     the submitted values and the error. An edit calls [request.checkConflicts] first.
//  4. Write the template, which defines "title" and "content". templates/partials.html documents
//     the shared components, and [request.buildFuncs] the functions. Print user-supplied text with
//     text, and build every link with url. Every POST form contains {{template "token"}}.
//
// Write each operation as one raw string literal that starts with "query" or "mutation": a test finds
// those and validates them against the schema. Every stylesheet in static/ is linked from every page.
// The Content-Security-Policy forbids inline scripts and styles; static/console.js lists the data
// attributes that add behavior.
package console

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"golang.org/x/sync/semaphore"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/apikey"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/platform/health"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

const rootPath = "/admin"

// Deps are the dependencies and settings of the console.
type Deps struct {
	// Execute runs a JSON GraphQL request as the Principal in ctx.
	Execute func(ctx context.Context, rawRequest []byte) *graphql.Response
	// EncodePayload returns a term's payload, which is a JSON object, as putTerms would receive it.
	EncodePayload func(payload []byte) (string, error)
	Store         *store.Console
	APIKeys       *apikey.Service
	AdminKeys     []string
	Limiter       *ratelimit.Limiter
	Health        *health.Checker

	PublicURL            *url.URL
	IsAppOrigin          func(origin string) bool // reports whether origin is known to serve the app's pages
	IsLocal              bool
	HasMail              bool
	RequireVerifiedEmail bool

	Now   func() time.Time
	Audit *audit.Logger
	Log   *slog.Logger
}

// page is one path of the console.
type page struct {
	path string // relative to rootPath, such as "/keys/new"
	// scopes are those that the page's operations need. A key without one of them is told which is missing.
	scopes []auth.Scope
	// show serves GET. If it is nil, an error of submit is displayed at the location of its outcome.
	show func(*request) (view, error)
	// submit serves POST, and may be nil.
	submit func(*request) (outcome, error)
	// maxUploadBytes, if not 0, makes submit accept a multipart form with a file of up to this size.
	maxUploadBytes int64
}

func listPages() []page {
	return slices.Concat(
		overviewPages,
		accountPages,
		teamPages,
		apiKeyPages,
		webhookPages,
		eventPages,
		completionPages,
	)
}

type handler struct {
	deps     Deps
	basePath string // rootPath as a browser sees it: a proxy strips the path of the public URL
	pages    map[string]page
	// uploadSemaphore admits one upload at a time, because each is received and parsed in memory.
	uploadSemaphore *semaphore.Weighted
}

// NewHandler returns the handler of /admin and every path below it. A request's context must contain an auth.Request.
func NewHandler(deps Deps) http.Handler {
	h := &handler{deps: deps, basePath: deps.PublicURL.EscapedPath() + rootPath, pages: map[string]page{}, uploadSemaphore: semaphore.NewWeighted(1)}
	for _, p := range listPages() {
		h.pages[p.path] = p
	}
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, httpRequest *http.Request) {
	setSecurityHeaders(w.Header())
	r, cancel := h.newRequest(w, httpRequest)
	defer cancel()
	if err := r.route(); err != nil {
		r.writeError(err)
	}
}

func (r *request) route() error {
	if err := r.checkOrigin(); err != nil {
		return err
	}
	if name, isStatic := strings.CutPrefix(r.path, staticPath); isStatic {
		return r.serveStaticFile(name)
	}
	if r.isOnAppOrigin() {
		return errAppOrigin
	}
	switch r.path {
	case "":
		return r.redirect("/")
	case signInPath:
		return r.dispatchMethod(r.showSignIn, r.submitSignIn)
	}
	if err := r.loadSession(); err != nil {
		return err
	}
	if r.path == signOutPath {
		return r.dispatchMethod(nil, r.signOut)
	}
	p, exists := r.pages[r.path]
	switch {
	case !exists:
		return errPageNotFound
	case !r.isSignedIn():
		return r.redirectToSignIn()
	}
	for _, scope := range p.scopes {
		if !r.hasScope(scope) {
			return apierror.New(apierror.Forbidden, "This page needs scope %s, which your key does not have. Sign in with a key that has it.", scope)
		}
	}
	var get, post func() error
	if p.show != nil {
		get = func() error { return r.showPage(p, http.StatusOK) }
	}
	if p.submit != nil {
		post = func() error { return r.submitPage(p) }
	}
	return r.dispatchMethod(get, post)
}

// dispatchMethod calls the handler of the request's method. A nil handler means that the method is not allowed.
func (r *request) dispatchMethod(get, post func() error) error {
	var allowedMethods []string
	if get != nil {
		if r.http.Method == http.MethodGet || r.http.Method == http.MethodHead {
			return get()
		}
		allowedMethods = append(allowedMethods, http.MethodGet, http.MethodHead)
	}
	if post != nil {
		if r.http.Method == http.MethodPost {
			return post()
		}
		allowedMethods = append(allowedMethods, http.MethodPost)
	}
	allowHeader := strings.Join(allowedMethods, ", ")
	r.writer.Header().Set("Allow", allowHeader)
	return apierror.New(methodNotAllowed, "This address accepts only %s.", allowHeader)
}

func (r *request) showPage(p page, status int) error {
	v, err := p.show(r)
	if err != nil {
		return err
	}
	return r.writeView(status, v)
}
