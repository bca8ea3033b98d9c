package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/foyer/foyer/internal/auth/emailtoken"
	"github.com/foyer/foyer/internal/job"
	"github.com/foyer/foyer/internal/mail"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

var errDeliveryFailing = apierror.New(apierror.Unavailable, "mail delivery is failing; messages remain in the outbox")

// Deps are the dependencies and settings of a Sender.
type Deps struct {
	Users       *store.Users
	EmailTokens *emailtoken.Service
	// GetLoginCode returns the code for the job of a mail.LoginCode, or "" if it is no longer valid.
	GetLoginCode func(context.Context, store.MailJob) (string, error)
	Transport    mail.Transport
	From         mail.SenderIdentity
	// ResetURL and VerifyURL are the pages that links open, with the token as a query parameter.
	ResetURL, VerifyURL *url.URL
}

// Sender is the job.Handler of the mail queue.
type Sender struct {
	// SentCount and FailedCount count delivery attempts.
	SentCount, FailedCount atomic.Int64

	deps        Deps
	lastFailure atomic.Pointer[retryableFailure] // nil after a success
}

type retryableFailure struct {
	failedAt time.Time
	payload  store.MailJob
}

// NewSender returns a Sender that uses deps.
func NewSender(deps Deps) *Sender { return &Sender{deps: deps} }

// HandleJob sends the message of payload, unless its code has expired or a later change to the account has made it obsolete.
func (s *Sender) HandleJob(ctx context.Context, payload store.MailJob) error {
	user, err := s.deps.Users.Get(ctx, payload.UserID)
	if err != nil {
		return err
	}
	message := mail.Message{Kind: mail.Kind(payload.Kind), To: payload.To, Factor: mail.Factor(payload.Factor)}
	switch {
	case user != nil:
		message.Username, message.Locale = user.Username, user.Profile[store.LocaleField]
	case message.Kind.ReportsChange():
		// An attacker must not be able to suppress these by deleting the account. Jobs of 0.1.0 have no Username.
		message.Username, message.Locale = cmp.Or(payload.Username, payload.To), payload.Locale
	default:
		return nil
	}
	message.Locale = cmp.Or(message.Locale, payload.RequestLanguages)

	switch pageURL := s.getPageURL(message.Kind); {
	case message.Kind != mail.LoginCode && pageURL == nil: // a notification
	case !emailtoken.IsCurrent(payload, user):
		return nil
	case message.Kind == mail.LoginCode:
		if message.Code, err = s.deps.GetLoginCode(ctx, payload); message.Code == "" {
			return err
		}
	default:
		token, err := s.deps.EmailTokens.Issue(ctx, payload)
		if err != nil {
			return err
		}
		message.Link = formatLink(*pageURL, token)
	}
	err = s.deps.Transport.Send(ctx, s.deps.From, message)
	s.recordAttempt(payload, err)
	if errors.Is(err, mail.ErrRejected) {
		return fmt.Errorf("%w: %w", job.ErrPermanent, err)
	}
	return err
}

// DescribeJob implements job.Handler.
func (*Sender) DescribeJob(payload store.MailJob) []any {
	return []any{"kind", payload.Kind, "user", payload.UserID}
}

// CheckHealth returns an error if the last attempt failed recently and will be retried.
func (s *Sender) CheckHealth(context.Context) error {
	if failure := s.lastFailure.Load(); failure != nil && time.Since(failure.failedAt) < 2*job.DefaultPolicy.MaxRetryDelay {
		return errDeliveryFailing
	}
	return nil
}

// getPageURL returns nil for a kind of message that has no link.
func (s *Sender) getPageURL(kind mail.Kind) *url.URL {
	switch kind {
	case mail.ResetPassword, mail.Invitation:
		return s.deps.ResetURL
	case mail.VerifyEmail, mail.ConfirmNewEmail:
		return s.deps.VerifyURL
	}
	return nil
}

func (s *Sender) recordAttempt(payload store.MailJob, err error) {
	if err == nil {
		s.SentCount.Add(1)
		s.lastFailure.Store(nil)
		return
	}
	s.FailedCount.Add(1)
	if !errors.Is(err, mail.ErrRejected) {
		s.lastFailure.Store(&retryableFailure{time.Now(), payload})
	} else if failure := s.lastFailure.Load(); failure != nil && failure.payload == payload {
		s.lastFailure.CompareAndSwap(failure, nil) // This job is no longer retried.
	}
}

func formatLink(pageURL url.URL, token string) string {
	query := pageURL.Query()
	query.Set("token", token)
	pageURL.RawQuery = query.Encode()
	return pageURL.String()
}
