// Package emailtoken issues and validates the single-use tokens in password reset, invitation and verification links.
// A token is consumed by the store write that it authorizes.
package emailtoken

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/foyer/foyer/internal/auth/internal/token"
	"github.com/foyer/foyer/internal/mail"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/store"
)

const (
	prefix = "foyer-mail_"

	defaultTTL = time.Hour
	// invitationTTL is longer, because the recipient is not waiting for the mail.
	invitationTTL = 7 * 24 * time.Hour
)

// ErrInvalid is returned for a token that is unknown, consumed, expired or of another kind.
var ErrInvalid = &apierror.Error{Code: apierror.InvalidToken, Field: "token", Message: "this link is invalid, already used or expired; request a new one"}

// Token is the record of a token, with its user.
type Token struct {
	Kind      mail.Kind
	Recipient string
	User      *store.User
	// RequestLanguages is that of the store.MailJob that sent the token.
	RequestLanguages string
	digest           string
}

// Precondition returns the precondition with which a store write consumes t.
func (t *Token) Precondition() store.CredentialPrecondition {
	return store.CredentialPrecondition{User: t.User, TokenDigest: t.digest}
}

// Service issues and validates tokens.
type Service struct {
	tokens *store.EmailTokens
	users  *store.Users
	audit  *audit.Logger
}

// NewService returns a Service that logs invalid tokens to auditLog.
func NewService(tokens *store.EmailTokens, users *store.Users, auditLog *audit.Logger) *Service {
	return &Service{tokens: tokens, users: users, audit: auditLog}
}

// Issue returns a new token for the mail that job describes.
func (s *Service) Issue(ctx context.Context, job store.MailJob) (string, error) {
	text := token.Generate(prefix, job.UserID)
	ttl := defaultTTL
	if mail.Kind(job.Kind) == mail.Invitation {
		ttl = invitationTTL
	}
	return text, s.tokens.Create(ctx, token.Hash(text), job, ttl)
}

// Validate returns the token with this text without consuming it, or ErrInvalid unless it has one of kinds.
//
// Invalid tokens count against no rate limit. A 128-bit digest cannot be guessed, and any web
// page can make its visitor send invalid tokens, so a limit would only lock that visitor out.
func (s *Service) Validate(ctx context.Context, text string, kinds ...mail.Kind) (*Token, error) {
	job, user, err := s.loadRecord(ctx, text, kinds, s.tokens.Get)
	if err != nil {
		return nil, err
	}
	if user == nil || !IsCurrent(*job, user) {
		s.audit.LogThrottled(ctx, "wrong_token", slog.String("user", ""))
		return nil, ErrInvalid
	}
	return &Token{Kind: mail.Kind(job.Kind), Recipient: job.To, User: user, RequestLanguages: job.RequestLanguages, digest: token.Hash(text)}, nil
}

// FindConsumed returns a recently consumed token of one of kinds whose change is still in effect, or nil.
// The result authorizes no write.
func (s *Service) FindConsumed(ctx context.Context, text string, kinds ...mail.Kind) (*Token, error) {
	job, user, err := s.loadRecord(ctx, text, kinds, s.tokens.GetConsumed)
	if user == nil || user.Disabled {
		return nil, err
	}
	return &Token{Kind: mail.Kind(job.Kind), Recipient: job.To, User: user, RequestLanguages: job.RequestLanguages}, nil
}

// loadRecord returns the record that getRecord finds for text, and its user.
// The user is nil if either does not exist, or if the record has none of kinds.
func (s *Service) loadRecord(ctx context.Context, text string, kinds []mail.Kind,
	getRecord func(ctx context.Context, userID, digest string) (*store.MailJob, error),
) (*store.MailJob, *store.User, error) {
	// A malformed token is looked up under the empty user ID, so that an outage fails all tokens alike.
	userID := token.ParseUserID(prefix, text)
	job, err := getRecord(ctx, userID, token.Hash(text))
	if err != nil || job == nil || !slices.Contains(kinds, mail.Kind(job.Kind)) {
		return nil, nil, err
	}
	user, err := s.users.Get(ctx, userID)
	return job, user, err
}

// IsCurrent reports whether a token for job would be valid: user is enabled, and has changed
// neither a credential nor the recipient address since job was enqueued.
func IsCurrent(job store.MailJob, user *store.User) bool {
	if user.Disabled || job.CredentialVersion != user.CredentialVersion {
		return false
	}
	if mail.Kind(job.Kind) == mail.ConfirmNewEmail {
		return job.To == user.PendingEmail && job.PendingEmailID == user.PendingEmailID
	}
	return job.To == user.Email
}
