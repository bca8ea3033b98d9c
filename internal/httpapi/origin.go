package httpapi

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rs/cors"

	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
)

// originPolicy determines the origins from which a browser may call the API with the user's cookie.
// Rejecting the others is one of two CSRF defenses. The second is that a POST must have the
// content type application/json, which an HTML form cannot send.
type originPolicy struct {
	allowed        map[string]bool
	allowsLoopback bool
}

func newOriginPolicy(config Config) (originPolicy, error) {
	policy := originPolicy{allowed: map[string]bool{formatOrigin(config.PublicURL): true}, allowsLoopback: config.IsLocal}
	for _, text := range config.AllowedOrigins {
		origin, err := ParseOrigin(text)
		if err != nil {
			return originPolicy{}, err
		}
		policy.allowed[origin] = true
	}
	return policy, nil
}

// ParseOrigin validates an element of Config.AllowedOrigins, and returns it in the form of a browser's Origin header.
func ParseOrigin(origin string) (string, error) {
	u, err := url.Parse(origin)
	if err != nil || u.Scheme == "" || u.Host == "" || strings.Contains(origin, "*") ||
		!strings.EqualFold(strings.TrimSuffix(origin, "/"), u.Scheme+"://"+u.Host) {
		return "", fmt.Errorf("--allowed-origins: %q is not an origin such as https://app.example.com, with no path or wildcard", origin)
	}
	return formatOrigin(u), nil
}

// formatOrigin serializes the origin of u as a browser does: in lowercase, and without a default port.
func formatOrigin(u *url.URL) string {
	host := strings.ToLower(u.Host)
	switch u.Scheme {
	case "http":
		host = strings.TrimSuffix(host, ":80")
	case "https":
		host = strings.TrimSuffix(host, ":443")
	}
	return u.Scheme + "://" + host
}

func (p originPolicy) isAllowed(origin string) bool {
	if p.allowed[origin] {
		return true
	}
	if !p.allowsLoopback {
		return false
	}
	u, err := url.Parse(origin)
	return err == nil && IsLoopback(u.Hostname())
}

func (p originPolicy) withCORS(next http.Handler) http.Handler {
	return cors.New(cors.Options{
		AllowOriginFunc:  p.isAllowed,
		AllowCredentials: true,
		AllowedMethods:   []string{http.MethodGet, http.MethodPost},
		AllowedHeaders:   []string{"*"}, // Client and tracing libraries add their own headers.
		ExposedHeaders:   []string{requestIDHeader},
		MaxAge:           7200, // Chrome's maximum, in seconds
	}).Handler(next)
}

// isNativeClient reports whether origin is the server's own address, which the WebSocket libraries
// of native apps send as their Origin. A page on another origin cannot make a browser send such a value.
func (h *handler) isNativeClient(r *http.Request, origin string) bool {
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" {
		return false
	}
	isRequestHost := strings.EqualFold(u.Host, r.Host)
	switch u.Scheme {
	case "ws", "wss":
		return isRequestHost || strings.EqualFold(u.Hostname(), h.PublicURL.Hostname())
	case "http": // such as 10.0.2.2, the Android emulator's address for its host
		return h.IsLocal && isRequestHost && !allowsDNSRebinding(r.Host)
	default:
		return false
	}
}

// isCrossSiteWithoutOrigin reports whether a browser sent r for a page on another
// origin and omitted the Origin header, as it does for links, images and scripts.
func isCrossSiteWithoutOrigin(r *http.Request) bool {
	site := gqlhttp.GetHeader(r, "Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && gqlhttp.GetHeader(r, "Origin") == ""
}

// crossSiteFields are the root fields that a cross-site GET without an Origin header may select. Any
// page can make a visitor's browser send such a request, so none of them may count against a rate limit.
var crossSiteFields = []string{"me", "complete", "popular", "locate", "__schema", "__type", "__typename"}

func isAllowedCrossSite(rootFields []string) bool {
	return !slices.ContainsFunc(rootFields, func(name string) bool { return !slices.Contains(crossSiteFields, name) })
}

// NewOriginCheck returns a function that reports whether a page at a URL may call the API.
// It uses only config's PublicURL, IsLocal and AllowedOrigins.
func NewOriginCheck(config Config) (func(*url.URL) bool, error) {
	policy, err := newOriginPolicy(config)
	return func(u *url.URL) bool { return policy.isAllowed(formatOrigin(u)) }, err
}
