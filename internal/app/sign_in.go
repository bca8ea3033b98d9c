package app

import (
	"github.com/foyer/foyer/graph"
	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/emailtoken"
	"github.com/foyer/foyer/internal/auth/factor"
	"github.com/foyer/foyer/internal/auth/logincode"
	"github.com/foyer/foyer/internal/auth/passkey"
	"github.com/foyer/foyer/internal/auth/password"
	"github.com/foyer/foyer/internal/auth/reauth"
	"github.com/foyer/foyer/internal/auth/totp"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// wireSignIn constructs the account service and each sign-in method.
func (a *App) wireSignIn(services *graph.Services, mailQueue *store.JobQueue, updater account.Updater, emailTokens *emailtoken.Service, limiter *ratelimit.Limiter, auditLog *audit.Logger) {
	config, stores, events := a.config.Accounts, a.store, updater.Events
	if a.config.Mail.Transport == nil {
		mailQueue = nil
	}
	logins := auth.NewService(auth.Deps{
		Users: stores.Users, Sessions: stores.Sessions, Tickets: stores.Tickets, Now: stores.Now,
		Limiter: limiter, Audit: auditLog, Stats: a.stats, RequireVerifiedEmail: config.RequireVerifiedEmail,
	})
	passwords := password.NewService(password.NewHasher(config.PasswordHashing), stores.Users, limiter, auditLog)
	services.Factors = factor.NewService(factor.Deps{Users: stores.Users, Auth: logins, Events: events, Limiter: limiter, Policy: factor.Policy{
		IsMailEnabled:       mailQueue != nil,
		ArePasskeysEnabled:  a.config.Passkeys != nil,
		IsEmailLoginEnabled: config.EnableEmailLogin,
		Issuers:             a.config.OIDC.listIssuers(),
	}})
	services.Passkeys = passkey.NewService(passkey.Deps{
		Users: stores.Users, Tickets: stores.Tickets, Now: stores.Now, Auth: logins, Factors: services.Factors,
		Audit: auditLog, RelyingParty: a.config.Passkeys,
	})
	services.TOTP = totp.NewService(totp.Deps{
		Users: stores.Users, Secrets: stores.Secrets, Tickets: stores.Tickets, Now: stores.Now, Keyring: a.keyring,
		Auth: logins, Factors: services.Factors, Limiter: limiter, Audit: auditLog, Issuer: a.config.Mail.From.AppName,
	})
	services.Accounts = account.NewService(account.Deps{
		Users: stores.Users, Sessions: stores.Sessions, MailQueue: mailQueue, Auth: logins, Passwords: passwords, TOTP: services.TOTP, EmailTokens: emailTokens,
		Events: events, Updater: updater, Limiter: limiter, Audit: auditLog, RequireVerifiedEmail: config.RequireVerifiedEmail,
	})
	services.LoginCodes = logincode.NewService(logincode.Deps{
		Users: stores.Users, Tickets: stores.Tickets, Counters: stores.RateLimits, MailQueue: mailQueue, Accounts: services.Accounts, Auth: logins,
		Events: events, Limiter: limiter, Audit: auditLog, Keyring: a.keyring, IsEnabled: config.EnableEmailLogin,
	})
	services.Reauth = &reauth.Service{Users: stores.Users, Auth: logins, Passwords: passwords, TOTP: services.TOTP, Passkeys: services.Passkeys}
	services.Providers = a.newProviderService(services, logins, auditLog)
}
