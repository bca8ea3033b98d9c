package httpapi

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
	"github.com/foyer/foyer/internal/platform/apierror"
)

// newAuthRequest identifies the sender of r. It verifies the admin key and API keys,
// but not a session, which is checked only by the fields that require one.
func (h *handler) newAuthRequest(w http.ResponseWriter, r *http.Request) *auth.Request {
	token, isCookie := h.readToken(r)
	authRequest := &auth.Request{ID: getRequestID(w), UsesCookie: isCookie, Client: auth.ClientInfo{
		Addr:           getClientAddr(r, h.TrustedProxies),
		UserAgent:      gqlhttp.GetHeader(r, "User-Agent"),
		AcceptLanguage: gqlhttp.GetHeader(r, "Accept-Language"),
	}}
	if !isCookie {
		authRequest.Principal, authRequest.APIKeyErr = h.authenticateKey(r.Context(), token)
	}
	if !authRequest.Principal.HasAPIKey() {
		authRequest.Principal = auth.Principal{}.WithSessionToken(token)
	}
	return authRequest
}

func (h *handler) authenticateKey(ctx context.Context, token string) (auth.Principal, error) {
	if h.isAdminKey(token) {
		return auth.NewAdminPrincipal(), nil
	}
	return h.AuthenticateAPIKey(ctx, token)
}

// readToken returns the bearer token of r, even an invalid one, or else the value of its session cookie.
// It ignores the cookie if the origin of a cross-site request is unknown.
func (h *handler) readToken(r *http.Request) (token string, isCookie bool) {
	if token := getBearerToken(r); token != "" || isCrossSiteWithoutOrigin(r) {
		return token, false
	}
	token = h.readSessionCookie(r)
	return token, token != ""
}

func getBearerToken(r *http.Request) string {
	token, _ := gqlhttp.ParseBearerToken(gqlhttp.GetHeader(r, "Authorization"))
	return token
}

// withAuthRequest is a middleware that adds the auth.Request to the request context.
func (h *handler) withAuthRequest(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(auth.WithRequest(r.Context(), h.newAuthRequest(w, r))))
	})
}

// requireScope is a middleware that rejects a request unless its API key grants scope.
// While Redis is unavailable, it accepts the keys that were valid before.
func (h *handler) requireScope(scope auth.Scope, next http.Handler) http.Handler {
	message := "Send the admin key, or an API key with scope " + string(scope) + ", as a bearer token."
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch principal := h.newAuthRequest(w, r).Principal; {
		case principal.HasScope(scope):
			next.ServeHTTP(w, r)
		case principal.HasAPIKey():
			h.errorWriter.WriteError(w, r, http.StatusForbidden, apierror.Forbidden, message)
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			h.errorWriter.WriteError(w, r, http.StatusUnauthorized, apierror.Unauthenticated, message)
		}
	})
}

func hashAdminKeys(keys []string) (digests [][sha256.Size]byte) {
	for _, key := range keys {
		digests = append(digests, sha256.Sum256([]byte(key)))
	}
	return digests
}

// isAdminKey compares digests in constant time, so that its timing reveals neither a key's content nor its length.
func (h *handler) isAdminKey(token string) bool {
	if token == "" {
		return false
	}
	digest := sha256.Sum256([]byte(token))
	return slices.ContainsFunc(h.adminKeyDigests, func(keyDigest [sha256.Size]byte) bool {
		return subtle.ConstantTimeCompare(digest[:], keyDigest[:]) == 1
	})
}
