package app

import (
	"cmp"
	"net/url"
	"sync/atomic"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth/emailtoken"
	"github.com/foyer/foyer/internal/auth/logincode"
	"github.com/foyer/foyer/internal/job"
	"github.com/foyer/foyer/internal/mail/outbox"
	"github.com/foyer/foyer/internal/web/pages"
	"github.com/foyer/foyer/store"
)

// newMailWorker returns the worker of the mail queue, and registers its health check and metrics.
func (a *App) newMailWorker(queue *store.JobQueue, emailTokens *emailtoken.Service, loginCodes *logincode.Service) *job.Worker[store.MailJob] {
	config, publicURL := a.config.Mail, a.config.HTTP.PublicURL
	sender := outbox.NewSender(outbox.Deps{
		Users:        a.store.Users,
		EmailTokens:  emailTokens,
		GetLoginCode: loginCodes.GetCode,
		Transport:    config.Transport,
		From:         config.From,
		ResetURL:     cmp.Or(config.ResetURL, publicURL.JoinPath(pages.ResetPath)),
		VerifyURL:    cmp.Or(config.VerifyURL, publicURL.JoinPath(pages.VerifyPath)),
	})
	if names := config.From.Templates.ListMissingFiles(); len(names) > 0 {
		a.config.Log.Warn("some mail templates are not translated, so their mail is sent in another language", "missing_files", names)
	}
	a.health.AddCheck("mail", sender.CheckHealth)
	a.metrics.RegisterCounters("foyer_mail_attempts_total", "Mail delivery attempts by this server.",
		"outcome", map[string]*atomic.Int64{"sent": &sender.SentCount, "failed": &sender.FailedCount})
	return job.NewWorker(queue, sender, a.config.Log)
}

func (a *App) newMailPages(accounts *account.Service) pages.Handler {
	appURL := cmp.Or(a.config.Mail.AppURL, getDefaultAppURL(a.config.HTTP))
	return pages.Handler{Accounts: accounts, AppName: a.config.Mail.From.AppName, AppURL: appURL, Log: a.config.Log}
}

// getDefaultAppURL returns the first allowed web origin. If there is none, the app must share Foyer's origin.
func getDefaultAppURL(config HTTPConfig) string {
	appURL := config.PublicURL
	for _, origin := range config.AllowedOrigins {
		if parsed, err := url.Parse(origin); err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") {
			appURL = parsed
			break
		}
	}
	return appURL.Scheme + "://" + appURL.Host + "/"
}
