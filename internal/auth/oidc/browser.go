package oidc

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"golang.org/x/oauth2"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
)

// The path of each route is routePrefix, a provider's name, and startPath or callbackPath.
const (
	routePrefix    = "/auth/providers/"
	startPath      = "/start"
	callbackPath   = "/callback"
	startParameter = "state"
)

const maxFormBytes = 32 << 10

var errNotNavigation = apierror.New(apierror.Forbidden, "this URL must be opened in a browser window, not in a frame or by a script")

// browserRequest is the app's request, as it is stored until the callback.
type browserRequest struct {
	Intent        intent
	RedirectURL   string
	CodeChallenge string
}

// stepFunc is a step of the browser flow. It returns the URL of the next step, or an error if it knows no URL of the app.
type stepFunc func(w http.ResponseWriter, r *http.Request, p *provider) (location string, err error)

// BuildRoutes returns the handlers of the browser flow by http.ServeMux pattern. Their request context must contain an auth.Request.
func (s *Service) BuildRoutes() map[string]http.Handler {
	routes := map[string]http.Handler{}
	for _, p := range s.providers {
		routes["GET "+routePrefix+p.Name+startPath] = s.newStepHandler(p, s.handleStart)
		routes["GET "+routePrefix+p.Name+callbackPath] = s.newStepHandler(p, s.handleCallback)
		routes["POST "+routePrefix+p.Name+callbackPath] = s.newStepHandler(p, handleFormPost)
	}
	return routes
}

func (s *Service) newStepHandler(p *provider, step stepFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Referrer-Policy", "no-referrer")
		// Any page can make its visitors load an image or a frame, which must not count against their rate limit.
		if destination := r.Header.Get("Sec-Fetch-Dest"); destination != "" && destination != "document" {
			s.writeErrorPage(w, r, errNotNavigation)
			return
		}
		location, err := step(w, r, p)
		if err != nil {
			s.writeErrorPage(w, r, err)
			return
		}
		w.Header().Set("Location", location)
		w.WriteHeader(http.StatusSeeOther)
	})
}

// handleStart binds the flow to the browser. The cookie holds Foyer's PKCE verifier, which is stored nowhere else.
func (s *Service) handleStart(w http.ResponseWriter, r *http.Request, p *provider) (string, error) {
	ctx := r.Context()
	if err := s.deps.Auth.AdmitClient(ctx, auth.ClientInfoFromContext(ctx)); err != nil {
		return "", err
	}
	request, err := s.starts.Take(ctx, bindSecret(r.URL.Query().Get(startParameter), p.Name))
	if err != nil {
		return "", err
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	discovered, err := p.discover(ctx)
	if err == nil {
		err = s.states.Put(ctx, bindSecret(verifier, p.Name, state), request)
	}
	if err != nil {
		return s.buildErrorURL(ctx, request, err), nil
	}
	s.cookies.set(w, r, state, verifier)
	return p.buildAuthorizationURL(discovered, state, verifier), nil
}

// handleFormPost repeats a form_post response as a GET request, because a cross-site POST has no SameSite=Lax cookie.
func handleFormPost(w http.ResponseWriter, r *http.Request, p *provider) (string, error) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if r.ParseForm() != nil {
		return "", apierror.New(apierror.InvalidInput, "the provider's response must be a form of at most %d bytes", maxFormBytes)
	}
	query := url.Values{}
	for _, name := range []string{"code", "error", "iss", "state"} {
		if r.PostForm.Has(name) {
			query.Set(name, r.PostForm.Get(name))
		}
	}
	return p.callbackURL + "?" + query.Encode(), nil
}

func (s *Service) handleCallback(w http.ResponseWriter, r *http.Request, p *provider) (string, error) {
	ctx, response := r.Context(), r.URL.Query()
	if err := s.deps.Auth.AdmitClient(ctx, auth.ClientInfoFromContext(ctx)); err != nil {
		return "", err
	}
	state := response.Get("state")
	verifier := s.cookies.get(r, state)
	request, err := s.states.Take(ctx, bindSecret(verifier, p.Name, state))
	if err != nil {
		return "", err
	}
	s.cookies.delete(w, state)

	code := rand.Text()
	verified, err := p.redeemResponse(ctx, response, verifier)
	if err == nil {
		err = s.codes.Put(ctx, bindSecret(code, request.CodeChallenge), grant{request.Intent, p.newIdentity(verified)})
	}
	if err != nil {
		return s.buildErrorURL(ctx, request, err), nil
	}
	return appendParameter(request.RedirectURL, "code", code), nil
}

// buildErrorURL logs err, and returns the app's URL with an OAuth error code. No text of the provider reaches the app.
func (s *Service) buildErrorURL(ctx context.Context, request browserRequest, err error) string {
	s.logFailure(ctx, err)
	errorCode := "server_error"
	switch {
	case errors.Is(err, errAccessDenied):
		errorCode = "access_denied"
	case apierror.HasCode(err, apierror.Unavailable):
		errorCode = "temporarily_unavailable"
	}
	return appendParameter(request.RedirectURL, "error", errorCode)
}

func (s *Service) writeErrorPage(w http.ResponseWriter, r *http.Request, err error) {
	apiErr, isAPIError := errors.AsType[*apierror.Error](err)
	if !isAPIError {
		apiErr = apierror.New(apierror.Internal, "internal error")
		if r.Context().Err() == nil {
			s.deps.Log.ErrorContext(r.Context(), "internal error", "error", err)
		}
	}
	status := http.StatusBadRequest
	switch apiErr.Code {
	case apierror.InvalidToken:
		s.logFailure(r.Context(), err)
	case apierror.Forbidden:
		status = http.StatusForbidden
	case apierror.RateLimited:
		status = http.StatusTooManyRequests
		w.Header().Set("Retry-After", strconv.Itoa(apiErr.GetRetryAfterSeconds()))
	case apierror.Unavailable:
		status = http.StatusServiceUnavailable
	case apierror.Internal:
		status = http.StatusInternalServerError
	}
	http.Error(w, "Sign-in failed: "+apiErr.Message+".\nReturn to the app and start again.", status)
}
