package app

import (
	"github.com/foyer/foyer/graph"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/oidc"
	"github.com/foyer/foyer/internal/httpapi"
	"github.com/foyer/foyer/internal/platform/audit"
)

// OIDCConfig configures sign-in with OpenID Connect providers.
type OIDCConfig struct {
	Providers []oidc.ProviderConfig
	// RedirectURLs may receive a code, besides the URLs whose origin may call the API.
	RedirectURLs []string
}

func (c OIDCConfig) listIssuers() (issuers []string) {
	for _, provider := range c.Providers {
		issuers = append(issuers, provider.Issuer)
	}
	return issuers
}

func (a *App) newProviderService(services *graph.Services, logins *auth.Service, auditLog *audit.Logger) *oidc.Service {
	config := a.config.HTTP
	// An invalid origin makes the check reject every URL, and makes httpapi.New fail.
	hasAllowedOrigin, _ := httpapi.NewOriginCheck(httpapi.Config{PublicURL: config.PublicURL, IsLocal: config.IsLocal, AllowedOrigins: config.AllowedOrigins})
	return oidc.NewService(oidc.Deps{
		Users: a.store.Users, Tickets: a.store.Tickets, Now: a.store.Now, Accounts: services.Accounts, Auth: logins, Factors: services.Factors,
		Audit: auditLog, Log: a.config.Log, Providers: a.config.OIDC.Providers, PublicURL: config.PublicURL,
		Redirects: oidc.RedirectPolicy{URLs: a.config.OIDC.RedirectURLs, HasAllowedOrigin: hasAllowedOrigin},
	})
}
