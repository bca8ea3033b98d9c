package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/foyer/foyer/internal/app"
	"github.com/foyer/foyer/internal/auth/oidc"
	"github.com/foyer/foyer/internal/httpapi"
)

// providerFlags configure sign-in with OpenID Connect providers.
type providerFlags struct {
	OIDCProviders string   `name:"oidc-providers" placeholder:"FILE" help:"A JSON array of OpenID Connect providers, each with name, displayName, issuer, clientId, clientSecret and audiences."`
	RedirectURLs  []string `name:"redirect-urls" placeholder:"URL" help:"Exact URLs to which a provider sign-in may return, besides those of --allowed-origins, such as com.example.app:/signed-in."`
}

func (f providerFlags) parse() (config app.OIDCConfig, err error) {
	for _, redirectURL := range f.RedirectURLs {
		redirectURL = strings.TrimSpace(redirectURL)
		u, err := oidc.ParseRedirectURL(redirectURL)
		switch {
		case err != nil:
			return config, fmt.Errorf("--redirect-urls: %q %w", redirectURL, err)
		case strings.Contains(redirectURL, "*"):
			return config, fmt.Errorf("--redirect-urls: %q must not have a wildcard", redirectURL)
		case u.Scheme == "http" && !httpapi.IsLoopback(u.Hostname()):
			return config, fmt.Errorf("--redirect-urls: %q must use https, because its host is not loopback", redirectURL)
		}
		config.RedirectURLs = append(config.RedirectURLs, redirectURL)
	}
	if f.OIDCProviders == "" {
		return config, nil
	}
	data, err := os.ReadFile(f.OIDCProviders)
	if err != nil {
		return config, fmt.Errorf("--oidc-providers: %w", err)
	}
	if config.Providers, err = oidc.ParseProviders(data, httpapi.IsLoopback); err != nil {
		return config, fmt.Errorf("--oidc-providers %s: %w", f.OIDCProviders, err)
	}
	return config, nil
}
