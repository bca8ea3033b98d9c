package console

import (
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

const (
	sessionCookie   = "foyer_console"
	sessionLifetime = 12 * time.Hour
	// maxSessionCookies limits the Redis lookups of one request.
	maxSessionCookies = 4
)

var errAmbiguousSession = apierror.New(apierror.BadUserInput,
	"The browser sent several session cookies, which another host of this domain may have set. Delete the domain's cookies, and sign in again.")

// A session's record is a key reference: one of these prefixes, and then an API key's ID or the HMAC of an
// admin key under the session token. Redis has only the token's digest, so the HMAC cannot be used to test guesses.
const (
	apiKeyRefPrefix   = "api_key:"
	adminKeyRefPrefix = "admin_key:"
)

func newAdminKeyRef(sessionToken, key string) string {
	return adminKeyRefPrefix + computeMAC(sessionToken, "admin key", key)
}

// resolveKeyRef returns the current Principal of keyRef. It is anonymous if the key has been revoked or removed, or has expired.
func (r *request) resolveKeyRef(sessionToken, keyRef string) (auth.Principal, error) {
	if id, isAPIKey := strings.CutPrefix(keyRef, apiKeyRefPrefix); isAPIKey {
		return r.deps.APIKeys.GetPrincipal(r.ctx, id)
	}
	matchesRef := func(key string) bool { return hmac.Equal([]byte(keyRef), []byte(newAdminKeyRef(sessionToken, key))) }
	if slices.ContainsFunc(r.deps.AdminKeys, matchesRef) {
		return auth.NewAdminPrincipal(), nil
	}
	return auth.Principal{}, nil
}

// resolveSession returns an anonymous Principal unless token refers to a session whose key is still valid.
func (r *request) resolveSession(token string) (auth.Principal, error) {
	keyRef, err := r.deps.Store.GetSession(r.ctx, token)
	if errors.Is(err, store.ErrConsoleSessionNotFound) {
		return auth.Principal{}, nil
	} else if err != nil {
		return auth.Principal{}, err
	}
	return r.resolveKeyRef(token, keyRef)
}

// loadSession signs the request in if exactly one of its cookies refers to a valid session.
// Choosing between two would let another origin replace the operator's session with its own.
func (r *request) loadSession() error {
	tokens := r.listCookieValues(sessionCookie)
	if len(tokens) > maxSessionCookies {
		return errAmbiguousSession
	}
	var sessionToken string
	var sessionPrincipal auth.Principal
	for _, token := range tokens {
		switch principal, err := r.resolveSession(token); {
		case err != nil:
			return err
		case !principal.HasAPIKey():
		case sessionToken != "":
			return errAmbiguousSession
		default:
			sessionToken, sessionPrincipal = token, principal
		}
	}
	r.sessionToken, r.caller.Principal = sessionToken, sessionPrincipal
	return nil
}

// startSession signs the request in with key, unless that is neither an admin key nor a valid API key.
func (r *request) startSession(key string) error {
	token := rand.Text()
	keyRef := newAdminKeyRef(token, key)
	principal, err := r.resolveKeyRef(token, keyRef)
	if err == nil && !principal.HasAPIKey() {
		principal, err = r.deps.APIKeys.Authenticate(r.ctx, key)
		keyRef = apiKeyRefPrefix + principal.APIKeyID()
	}
	if err != nil || !principal.HasAPIKey() {
		return err
	}
	if err := r.deps.Store.CreateSession(r.ctx, token, keyRef, sessionLifetime); err != nil {
		return err
	}
	r.sessionToken, r.caller.Principal = token, principal
	r.setCookie(sessionCookie, token, sessionLifetime)
	return nil
}
