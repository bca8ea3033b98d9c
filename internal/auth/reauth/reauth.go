// Package reauth verifies a signed-in user's credentials again, which makes the session's authentication recent.
// It requires what a login does: a passkey, or the password and any second factor.
package reauth

import (
	"context"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/passkey"
	"github.com/foyer/foyer/internal/auth/password"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/auth/totp"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

const passkeyField = "passkeyCredentialJson"

var (
	errNoCredential = apierror.New(apierror.ReauthenticationRequired, "this account has neither a password nor a passkey: sign in again")
	errCodeRequired = &apierror.Error{Code: apierror.SecondFactorRequired, Field: "code",
		Message: "this account has TOTP: pass a TOTP code or a recovery code as code, together with the password"}
)

// Credentials are what a user presents. A field is empty if it is not given.
type Credentials struct {
	Password    string
	Code        string // a TOTP code or a recovery code, which is ignored if the user has no TOTP
	PasskeyJSON string
}

// Service reauthenticates sessions.
type Service struct {
	Users     *store.Users
	Auth      *auth.Service
	Passwords *password.Service
	TOTP      *totp.Service
	Passkeys  *passkey.Service
}

// Reauthenticate verifies credentials for the user of currentSession, and records them as that session's last authentication.
func (s *Service) Reauthenticate(ctx context.Context, client auth.ClientInfo, currentSession session.Ref, credentials Credentials) error {
	user, err := s.Users.GetBySession(ctx, currentSession)
	if err != nil {
		return err
	}
	methods, err := s.verifyCredentials(ctx, client, user, credentials)
	if err != nil {
		return err
	}
	return s.Auth.RecordReauthentication(ctx, currentSession, user, methods)
}

func (s *Service) verifyCredentials(ctx context.Context, client auth.ClientInfo, user *store.User, credentials Credentials) (auth.Methods, error) {
	switch {
	case user.PasswordHash == "" && len(user.Passkeys) == 0:
		return 0, errNoCredential
	case credentials.PasskeyJSON != "" && (credentials.Password != "" || credentials.Code != ""):
		return 0, apierror.InvalidField(passkeyField, "cannot be combined with password or code")
	case credentials.PasskeyJSON != "":
		return auth.MethodPasskey, s.Passkeys.VerifyForUser(ctx, client, user, passkeyField, credentials.PasskeyJSON)
	case user.PasswordHash == "":
		return 0, apierror.InvalidField(passkeyField, "is required, because this account has no password")
	case credentials.Password == "":
		return 0, apierror.InvalidField("password", "is required, unless %s is given", passkeyField)
	default:
		return s.verifyPasswordAndCode(ctx, client, user, credentials)
	}
}

// verifyPasswordAndCode checks the password first, so that a session alone can neither test nor consume a code.
func (s *Service) verifyPasswordAndCode(ctx context.Context, client auth.ClientInfo, user *store.User, credentials Credentials) (auth.Methods, error) {
	if err := s.Auth.AdmitClient(ctx, client); err != nil {
		return 0, err
	}
	err := s.Passwords.Reauthenticate(ctx, client, user, "password", credentials.Password)
	switch {
	case err != nil || !user.TOTP.IsEnabled():
		return auth.MethodPassword, err
	case credentials.Code == "":
		return 0, errCodeRequired
	}
	secondFactor, err := s.TOTP.Verify(ctx, user, credentials.Code)
	return auth.MethodPassword | secondFactor, err
}
