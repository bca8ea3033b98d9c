package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/foyer/foyer/internal/platform/apierror"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

var (
	errCrossOrigin = apierror.New(apierror.Forbidden, "The console accepts requests only from its own pages.")
	errAppOrigin   = apierror.New(apierror.Forbidden, "The console is disabled on this origin, because --allowed-origins or --app-url names it as the app's, "+
		"whose scripts could act as a signed-in operator. Serve /admin on a second host name that has none of the app's pages.")
)

// originProtection trusts no other origin, not even the public URL's, which may also serve the app.
var originProtection = http.NewCrossOriginProtection()

func setSecurityHeaders(header http.Header) {
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin") // With no-referrer, a form's Origin header would be "null".
}

// checkOrigin rejects every cross-origin request but a top-level GET. SameSite does not
// suffice, because the app's origin is often on the same site as the console's.
func (r *request) checkOrigin() error {
	if r.http.Method == http.MethodGet && r.http.Header.Get("Sec-Fetch-Dest") == "document" {
		return nil
	}
	unsafeRequest := *r.http
	unsafeRequest.Method = http.MethodPost // Check accepts any request with a safe method.
	if originProtection.Check(&unsafeRequest) != nil {
		return errCrossOrigin
	}
	return nil
}

// isOnAppOrigin reports whether a request that has passed checkOrigin was sent to an origin of the app.
// If a proxy rewrites the Host header, the Origin header of the sign-in form still identifies it.
func (r *request) isOnAppOrigin() bool {
	return r.deps.IsAppOrigin(r.deps.PublicURL.Scheme+"://"+r.http.Host) || r.deps.IsAppOrigin(r.http.Header.Get("Origin"))
}

// computeMAC returns the HMAC of message under sessionToken. purpose separates the uses of one token.
func computeMAC(sessionToken, purpose, message string) string {
	mac := hmac.New(sha256.New, []byte(sessionToken))
	mac.Write([]byte(purpose + ":" + message))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// signValue binds value, which contains no dot, to the request's session.
func (r *request) signValue(purpose, value string) string {
	return value + "." + computeMAC(r.sessionToken, purpose, value)
}

// verifyValue is the inverse of signValue.
func (r *request) verifyValue(purpose, signedValue string) (value string, ok bool) {
	value, _, _ = strings.Cut(signedValue, ".")
	return value, r.isSignedIn() && hmac.Equal([]byte(signedValue), []byte(r.signValue(purpose, value)))
}
