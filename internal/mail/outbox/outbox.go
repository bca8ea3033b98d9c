// Package outbox builds the jobs of the mail queue and sends their messages.
package outbox

import (
	"cmp"
	"context"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/mail"
	"github.com/foyer/foyer/store"
)

// NewJob returns the payload of a job that sends user a message of kind at user's current email.
// It records the languages of the request in ctx, unless that has an API key: those are an operator's.
func NewJob(ctx context.Context, kind mail.Kind, user *store.User) store.MailJob {
	job := store.MailJob{Kind: string(kind), UserID: user.ID, To: user.Email, CredentialVersion: user.CredentialVersion}
	if request := auth.RequestFromContext(ctx); !request.Principal.HasAPIKey() {
		job.RequestLanguages = mail.NormalizeAcceptLanguage(request.Client.AcceptLanguage)
	}
	return job
}

// NewSubscription returns the subscription that sends invitations, and notifies users of changes to their
// password, factors, email or username, at the email that they had before the change, if they had one.
func NewSubscription(queue *store.JobQueue) event.Subscription {
	return event.Subscription{Queue: queue, NewPayload: func(ctx context.Context, e event.Event) any {
		notice := getNotification(e)
		if notice.kind == "" || e.User.Email == "" {
			return nil
		}
		job, user := NewJob(ctx, notice.kind, e.User), cmp.Or(e.UpdatedUser, e.User)
		job.Factor, job.Username, job.Locale = string(notice.factor), user.Username, user.Profile[store.LocaleField]
		return job
	}}
}

// notification selects the wording of a message about an event.
type notification struct {
	kind   mail.Kind
	factor mail.Factor
}

// notificationsByType contains the notifications that depend only on the type of an event.
var notificationsByType = map[event.Type]notification{
	event.Invited:                  {kind: mail.Invitation},
	event.PasswordChanged:          {kind: mail.PasswordChanged},
	event.PasswordReset:            {kind: mail.PasswordChanged},
	event.TOTPEnabled:              {mail.FactorAdded, mail.TOTP},
	event.TOTPDisabled:             {mail.FactorRemoved, mail.TOTP},
	event.PasskeyAdded:             {mail.FactorAdded, mail.Passkey},
	event.PasskeyRemoved:           {mail.FactorRemoved, mail.Passkey},
	event.IdentityLinked:           {mail.FactorAdded, mail.Provider},
	event.IdentityUnlinked:         {mail.FactorRemoved, mail.Provider},
	event.RecoveryCodesRegenerated: {kind: mail.RecoveryCodesReplaced},
	event.SecondFactorsReset:       {kind: mail.SecondFactorsReset},
}

// getNotification returns the zero value for an event of which the user is not notified.
func getNotification(e event.Event) notification {
	changesEmail := e.Type == event.EmailChanged || e.Type == event.AccountUpdated && e.UpdatedUser.Email != e.User.Email
	changesUsername := e.Type == event.AccountUpdated && e.UpdatedUser.Username != e.User.Username
	switch {
	case changesEmail && changesUsername:
		return notification{kind: mail.EmailAndUsernameChanged}
	case changesEmail:
		return notification{kind: mail.EmailChanged}
	case changesUsername:
		return notification{kind: mail.UsernameChanged}
	case e.Type == event.EmailClaimed && e.User.PasswordHash != "",
		(e.Type == event.EmailClaimed || e.Type == event.PasswordReset) && e.User.HasUnverifiedFactors():
		return notification{kind: mail.CredentialsRemoved}
	}
	return notificationsByType[e.Type]
}
