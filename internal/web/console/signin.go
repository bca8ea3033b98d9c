package console

import (
	"log/slog"
	"net/http"
	"net/url"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/ratelimit"
)

const (
	signInPath  = "/sign-in"
	signOutPath = "/sign-out"
	// expectsCookieParam marks the redirect after a successful sign-in, which checks that the browser stored the cookie.
	expectsCookieParam = "expectsCookie"
	// maxSignInBytes is small because any client may send this form.
	maxSignInBytes = 4 << 10
)

var (
	errIncorrectKey  = &apierror.Error{Code: apierror.InvalidCredentials, Field: "key", Message: "This is neither the admin key nor a valid API key."}
	errCookieMissing = apierror.New(apierror.BadUserInput, "The browser sent no valid session cookie. Allow cookies, and use HTTPS if --public-url does.")
)

func (r *request) redirectToSignIn() error {
	if r.path == "/" {
		return r.redirect(signInPath)
	}
	return r.redirect(buildLocation(signInPath, "next", r.getLocation()))
}

// getNextLocation returns the page to open after signing in. It is rebuilt from a known path, so it is never another site.
func (r *request) getNextLocation() string {
	next, err := url.Parse(r.getParam("next"))
	if err != nil || r.pages[next.Path].show == nil {
		return "/"
	}
	return joinLocation(next.Path, next.Query())
}

func (r *request) showSignIn() error {
	if err := r.loadSession(); err != nil {
		return err
	}
	if r.isSignedIn() {
		return r.redirect(r.getNextLocation())
	}
	if r.params.Has(expectsCookieParam) {
		r.formError = errCookieMissing
	}
	return r.writeSignInForm(http.StatusOK)
}

func (r *request) writeSignInForm(status int) error {
	return r.writeView(status, view{"sign_in", struct{ IsLocal bool }{r.deps.IsLocal}})
}

func (r *request) submitSignIn() error {
	if err := r.parseForm(maxSignInBytes); err != nil {
		return err
	}
	if err := r.signIn(r.getTrimmedField("key")); err != nil {
		r.formError = r.presentError(err)
		return r.writeSignInForm(getStatus(r.formError))
	}
	return r.redirect(buildLocation(signInPath, "next", r.getParam("next"), expectsCookieParam, "1"))
}

// signIn counts the attempt before it checks key, so that concurrent guesses cannot exceed the rate limit.
func (r *request) signIn(key string) error {
	attempts := ratelimit.ConsoleFailure.ForAddressPrefixes(r.caller.Client.Addr)
	if err := r.deps.Limiter.Reserve(r.ctx, attempts...); err != nil {
		return err
	}
	err := r.startSession(key)
	if err == nil && !r.isSignedIn() {
		r.deps.Limiter.Confirm(r.ctx, attempts...)
		r.deps.Audit.LogThrottled(r.ctx, "console_sign_in_failed", slog.Attr{})
		return errIncorrectKey
	}
	r.deps.Limiter.Refund(r.ctx, attempts...)
	return r.logSessionEvent("console_sign_in", err)
}

func (r *request) signOut() error {
	if r.isSignedIn() {
		if err := r.parseSignedForm(0); err != nil {
			return err
		}
		if err := r.logSessionEvent("console_sign_out", r.deps.Store.DeleteSession(r.ctx, r.sessionToken)); err != nil {
			return err
		}
	}
	r.deleteCookie(sessionCookie)
	return r.redirect(signInPath)
}

func (r *request) logSessionEvent(name string, writeErr error) error {
	return r.deps.Audit.LogWrite(r.ctx, name, "", writeErr, "actor", string(event.GetActor(r.ctx)))
}
