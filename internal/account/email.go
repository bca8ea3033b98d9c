package account

import (
	"context"
	"crypto/rand"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/mail"
	"github.com/foyer/foyer/internal/mail/outbox"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// RequestEmailVerification sends a verification link to email, if it belongs to an account and is not verified.
func (s *Service) RequestEmailVerification(ctx context.Context, client auth.ClientInfo, email string) error {
	return s.requestLink(ctx, client, mail.VerifyEmail, email)
}

// ChangeEmail stores newEmail as pending and sends it a link. VerifyEmail completes the change.
func (s *Service) ChangeEmail(ctx context.Context, client auth.ClientInfo, currentSession session.Ref, password *string, newEmail string) error {
	user, err := s.reauthenticate(ctx, client, currentSession, "password", password)
	if err != nil {
		return err
	}
	email, emailKey, err := parseEmail("newEmail", newEmail)
	if err != nil {
		return err
	}
	if email == user.Email {
		return apierror.InvalidField("newEmail", "must differ from the current email")
	}
	if _, err := s.checkMailRateLimits(ctx, client, mail.ConfirmNewEmail, emailKey); err != nil {
		return err
	}
	owner, err := s.deps.Users.GetByEmail(ctx, emailKey)
	if err != nil {
		return err
	}

	// A new ID invalidates all earlier links. Repeating the request for the same address does not.
	pendingEmailID := user.PendingEmailID
	if email != user.PendingEmail {
		pendingEmailID = rand.Text()
	}
	job := outbox.NewJob(ctx, mail.ConfirmNewEmail, user)
	job.To, job.PendingEmailID = email, pendingEmailID
	if owner != nil && owner.ID != user.ID {
		if !s.deps.RequireVerifiedEmail {
			return &apierror.Error{Code: apierror.EmailTaken, Field: "newEmail", Message: store.ErrEmailTaken.Message}
		}
		job = outbox.NewJob(ctx, mail.AlreadyRegistered, owner)
	}

	err = s.deps.Events.Commit(ctx, event.New(event.EmailChangeRequested, user), func(markers []store.CommitMarker) error {
		precondition := store.CredentialPrecondition{User: user, SessionID: currentSession.SessionID}
		return s.deps.Users.SetPendingEmail(ctx, precondition, email, pendingEmailID, markers...)
	})
	if err != nil {
		return mapPasswordConflict("password", err)
	}
	return s.deps.MailQueue.Enqueue(ctx, job)
}

// VerifyEmail consumes a token that verifies or changes an account's email, and returns the account's ID.
func (s *Service) VerifyEmail(ctx context.Context, tokenText string) (userID string, err error) {
	token, err := s.ValidateEmailToken(ctx, tokenText, mail.VerifyEmail, mail.ConfirmNewEmail)
	if err != nil {
		return "", err
	}
	if token.Kind == mail.VerifyEmail {
		err = s.deps.Events.Commit(ctx, event.New(event.EmailVerified, token.User), func(markers []store.CommitMarker) error {
			return s.deps.Users.SetEmailVerified(ctx, token.Precondition(), markers...)
		})
		return token.User.ID, mapTokenConflict(err)
	}

	emailKey, err := parseEmailKey("email", token.Recipient)
	if err != nil {
		return "", err
	}
	err = s.deps.Events.Commit(ctx, event.New(event.EmailChanged, token.User), func(markers []store.CommitMarker) error {
		return s.deps.Users.SetEmail(ctx, token.Precondition(), emailKey, markers...)
	})
	return token.User.ID, mapTokenConflict(err)
}
