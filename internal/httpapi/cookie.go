package httpapi

import (
	"net/http"
	"net/url"

	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
)

// getCookieName returns the name of the session cookie. On HTTPS it has
// the __Host- prefix, so that no other subdomain can set the cookie.
func getCookieName(publicURL *url.URL) string {
	if publicURL.Scheme == "https" {
		return "__Host-foyer_session"
	}
	return "foyer_session"
}

// readSessionCookie returns "" if r has no session cookie.
func (h *handler) readSessionCookie(r *http.Request) string {
	if cookie, err := r.Cookie(h.cookieName); err == nil {
		return cookie.Value
	}
	return ""
}

// setSessionCookie sets the session cookie to token, or deletes it if token is empty. It replaces
// the result of an earlier call. It needs no lock: only mutations call it, and they run serially.
func (h *handler) setSessionCookie(w http.ResponseWriter, r *http.Request, token string) {
	cookie := http.Cookie{
		Name:     h.cookieName,
		Value:    token,
		Path:     "/",
		HttpOnly: true,
		Secure:   h.PublicURL.Scheme == "https",
		SameSite: http.SameSiteLaxMode,
		// The server enforces the idle timeout, so the cookie is never renewed.
		MaxAge: int(h.SessionLifetime.Seconds()) + 1,
	}
	if token == "" {
		cookie.MaxAge = -1
	}
	// Browsers reject a Lax cookie for an allowed origin on another site, such as localhost
	// calling 127.0.0.1. A partitioned cookie is sent only from the site that received it.
	if gqlhttp.GetHeader(r, "Sec-Fetch-Site") == "cross-site" {
		cookie.SameSite, cookie.Secure, cookie.Partitioned = http.SameSiteNoneMode, true, true
	}
	w.Header().Set("Set-Cookie", cookie.String())
}
