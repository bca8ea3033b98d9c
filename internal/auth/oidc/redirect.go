package oidc

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/platform/apierror"
)

const maxRedirectURLBytes = 2048

// RedirectPolicy determines the URLs that may receive a code.
type RedirectPolicy struct {
	// URLs are matched as whole strings. They may have an app's own scheme.
	URLs []string
	// HasAllowedOrigin reports whether the origin of an http or https URL may call the API.
	HasAllowedOrigin func(*url.URL) bool
}

func (p RedirectPolicy) validate(redirectURL string) error {
	u, err := ParseRedirectURL(redirectURL)
	switch {
	case err != nil:
		return apierror.InvalidField("redirectUrl", "%s", err)
	case slices.Contains(p.URLs, redirectURL), isWebURL(u) && p.HasAllowedOrigin(u):
		return nil
	default:
		return apierror.InvalidField("redirectUrl", "must be in --redirect-urls, or be an http or https URL whose origin is in --allowed-origins")
	}
}

// ParseRedirectURL rejects a URL that cannot safely receive a code, whatever its origin. It accepts
// no character that browsers strip or reinterpret, so that they find the same host as package url.
func ParseRedirectURL(text string) (*url.URL, error) {
	if len(text) > maxRedirectURLBytes {
		return nil, fmt.Errorf("must be at most %d bytes", maxRedirectURLBytes)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }) {
		return nil, errors.New("must be percent-encoded ASCII, without spaces or backslashes")
	}
	u, err := url.Parse(text)
	switch {
	case err != nil, !u.IsAbs(), u.Opaque != "", isWebURL(u) && u.Hostname() == "", slices.Contains([]string{"javascript", "vbscript", "data", "file"}, u.Scheme):
		return nil, errors.New("must be an absolute URL such as https://app.example.com/signed-in or com.example.app:/signed-in")
	case u.User != nil, strings.Contains(text, "#"):
		return nil, errors.New("must not have a user name or a fragment")
	case u.Query().Has("code"), u.Query().Has("error"):
		return nil, errors.New("must not have a code or error parameter")
	case strings.Contains(path.Clean(u.Path), routePrefix) && strings.HasSuffix(path.Clean(u.Path), callbackPath):
		// A callback would send the code to its provider.
		return nil, errors.New("must be a URL of the app, not a provider's callback")
	}
	return u, nil
}

func isWebURL(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

// appendParameter adds a query parameter to a URL that ParseRedirectURL has accepted, and changes no other byte.
func appendParameter(redirectURL, name, value string) string {
	separator := "?"
	if strings.Contains(redirectURL, "?") {
		separator = "&"
	}
	return redirectURL + separator + name + "=" + url.QueryEscape(value)
}
