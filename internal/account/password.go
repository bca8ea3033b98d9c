package account

import (
	"context"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/mail"
	"github.com/foyer/foyer/internal/mail/outbox"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// PasswordTokenKinds are the kinds of token that ResetPassword accepts.
var PasswordTokenKinds = []mail.Kind{mail.ResetPassword, mail.Invitation}

var (
	errRecipientHasNoEmail = apierror.InvalidField("id", "must be of an account that has an email; set one with updateAccount")
	errRecipientIsDisabled = apierror.New(apierror.AccountDisabled, "this account is disabled; enable it first")
)

// RequestPasswordReset sends a reset link to email, if it belongs to an account.
func (s *Service) RequestPasswordReset(ctx context.Context, client auth.ClientInfo, email string) error {
	return s.requestLink(ctx, client, mail.ResetPassword, email)
}

// SendPasswordReset sends an account a reset link, or an invitation if it is from Create and has never been used.
func (s *Service) SendPasswordReset(ctx context.Context, userID store.TrustedUser) error {
	record, err := s.deps.Users.GetSignInRecord(ctx, string(userID))
	user := record.User
	switch {
	case err != nil:
		return err
	case user == nil:
		return store.ErrUserNotFound
	case s.deps.MailQueue == nil:
		return errMailDisabled
	case user.Email == "":
		return errRecipientHasNoEmail
	case user.Disabled:
		return errRecipientIsDisabled
	}
	// Not the key of RequestPasswordReset, which anyone can exhaust.
	if err := s.deps.Limiter.Consume(ctx, ratelimit.MailPerRecipient.ForKey("backend "+user.EmailKey)); err != nil {
		return err
	}
	kind := mail.ResetPassword
	if user.PasswordHash == "" && user.Origin == (store.Origin{}) && record.LastLoginAt.IsZero() {
		kind = mail.Invitation
	}
	err = s.deps.MailQueue.Enqueue(ctx, outbox.NewJob(ctx, kind, user))
	return s.deps.Audit.LogWrite(ctx, "password_reset_sent", user.ID, err, "actor", event.GetActor(ctx))
}

// ResetPassword consumes a token of one of PasswordTokenKinds, sets newPassword, revokes all sessions and clears the login lockouts.
func (s *Service) ResetPassword(ctx context.Context, client auth.ClientInfo, tokenText, newPassword string) error {
	token, err := s.ValidateEmailToken(ctx, tokenText, PasswordTokenKinds...)
	if err != nil {
		return err
	}
	user := token.User
	hash, err := s.deps.Passwords.HashNew(ctx, client, user, "newPassword", newPassword, nil)
	if err != nil {
		return err
	}
	// The exemption comes first, so that no failure leaves the password reset and its owner rate-limited.
	if err := s.deps.Limiter.GrantExemption(ctx, ratelimit.AddressFailure, user.ID); err != nil {
		return err
	}
	user.KnownNetworkDigests = "" // They may belong to an attacker who had the old password.
	eventType := event.PasswordReset
	if token.Kind == mail.Invitation {
		eventType = event.InvitationAccepted
	}
	return mapTokenConflict(s.setPassword(ctx, client, eventType, token.Precondition(), hash))
}

// ChangePassword sets newPassword after reauthenticating the user, and revokes all sessions except currentSession.
func (s *Service) ChangePassword(ctx context.Context, client auth.ClientInfo, currentSession session.Ref, currentPassword *string, newPassword string) error {
	user, err := s.reauthenticate(ctx, client, currentSession, "currentPassword", currentPassword)
	if err != nil {
		return err
	}
	hash, err := s.deps.Passwords.HashNew(ctx, client, user, "newPassword", newPassword, func() error {
		// Not the key of profile updates, which a stolen session could exhaust.
		return s.deps.Limiter.Consume(ctx, ratelimit.AccountChange.ForKey("password "+user.ID))
	})
	if err != nil {
		return err
	}
	precondition := store.CredentialPrecondition{User: user, SessionID: currentSession.SessionID}
	return mapPasswordConflict("currentPassword", s.setPassword(ctx, client, event.PasswordChanged, precondition, hash))
}

func (s *Service) setPassword(ctx context.Context, client auth.ClientInfo, eventType event.Type, precondition store.CredentialPrecondition, hash string) error {
	user := precondition.User
	return s.deps.Events.Commit(ctx, event.New(eventType, user), func(markers []store.CommitMarker) error {
		return s.deps.Users.SetPassword(ctx, precondition, hash, auth.PrependKnownNetwork(user, client.Addr), markers...)
	})
}
