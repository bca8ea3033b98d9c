package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/emailtoken"
	"github.com/foyer/foyer/internal/mail"
	"github.com/foyer/foyer/internal/mail/outbox"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

var errMailDisabled = apierror.New(apierror.Unavailable, "mail is disabled on this server: start it with --smtp-url")

// ValidateEmailToken returns the token with this text without consuming it, or emailtoken.ErrInvalid unless it has one of kinds.
func (s *Service) ValidateEmailToken(ctx context.Context, text string, kinds ...mail.Kind) (*emailtoken.Token, error) {
	return s.deps.EmailTokens.Validate(ctx, text, kinds...)
}

// mapTokenConflict reports a token that became invalid between its validation and a write.
func mapTokenConflict(writeErr error) error {
	if errors.Is(writeErr, store.ErrCredentialsChanged) {
		return emailtoken.ErrInvalid
	}
	return writeErr
}

// requestLink enqueues a message of kind for the account with email.
func (s *Service) requestLink(ctx context.Context, client auth.ClientInfo, kind mail.Kind, email string) error {
	job, _, err := s.PrepareMail(ctx, client, kind, email)
	if err != nil {
		return err
	}
	return s.deps.MailQueue.Enqueue(ctx, job)
}

// PrepareMail counts client's request for a message of kind to email, and returns the job to enqueue and
// the canonical form of email. Neither its errors nor its latency reveal whether an account has that email.
func (s *Service) PrepareMail(ctx context.Context, client auth.ClientInfo, kind mail.Kind, email string) (job store.MailJob, emailKey string, err error) {
	if emailKey, err = parseEmailKey("email", email); err != nil {
		return job, "", err
	}
	recipient, err := s.checkMailRateLimits(ctx, client, kind, emailKey)
	if err != nil {
		return job, "", err
	}
	return s.newMailJob(ctx, kind, recipient), emailKey, nil
}

// checkMailRateLimits returns the user who has emailKey, or nil.
func (s *Service) checkMailRateLimits(ctx context.Context, client auth.ClientInfo, kind mail.Kind, emailKey string) (*User, error) {
	if s.deps.MailQueue == nil {
		return nil, errMailDisabled
	}
	recipient, err := s.deps.Users.GetByEmail(ctx, emailKey)
	if err != nil {
		return nil, err
	}
	subject := emailKey
	if kind == mail.LoginCode { // Unlike a link, a code that someone else has requested is of no use to its recipient.
		subject = FormatLoginCodeSubject(emailKey, recipient, client.Addr)
	}
	attempts := append(auth.ListAddressAttempts(ratelimit.MailPerIP, recipient, client.Addr), newRecipientAttempt(kind, subject))
	return recipient, s.deps.Limiter.Consume(ctx, attempts...)
}

// FormatLoginCodeSubject returns the rate-limit subject of the login codes for the email that emailID identifies.
// owner is nil if it has no account. The owner's known networks share a second subject, which no other client
// can exhaust, and Unlock replaces both. A change of password does not: the owner may not have proven the email.
func FormatLoginCodeSubject(emailID string, owner *User, addr netip.Addr) string {
	owner = cmp.Or(owner, &User{})
	return fmt.Sprintf("%s %s %t", emailID, owner.UnlockNonce, auth.IsKnownNetwork(owner, addr))
}

// newRecipientAttempt returns a rate-limit attempt whose key is kind and emailKey, so that requests for other kinds
// cannot block reset links. Exhausting the reset key is harmless: the recipient can use the links that were sent.
func newRecipientAttempt(kind mail.Kind, emailKey string) ratelimit.Attempt {
	return ratelimit.MailPerRecipient.ForKey(string(kind) + " " + emailKey)
}

// enqueueMail enqueues the result of newMailJob for the account with emailKey.
func (s *Service) enqueueMail(ctx context.Context, kind mail.Kind, emailKey string) error {
	user, err := s.deps.Users.GetByEmail(ctx, emailKey)
	if err != nil {
		return err
	}
	return s.deps.MailQueue.Enqueue(ctx, s.newMailJob(ctx, kind, user))
}

// newMailJob returns the job that sends a message of kind to user, who may be nil. If there is nothing
// to send it returns a job with no recipient, so that neither latency nor errors distinguish the cases.
func (s *Service) newMailJob(ctx context.Context, kind mail.Kind, user *User) store.MailJob {
	if user == nil || kind == mail.VerifyEmail && user.EmailVerified || kind == mail.LoginCode && user.Disabled {
		user = &User{}
	}
	s.deps.Audit.Log(ctx, "mail_requested", user.ID)
	return outbox.NewJob(ctx, kind, user)
}
