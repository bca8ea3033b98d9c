package auth

import (
	"context"
	"errors"
	"time"

	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/auth/ticket"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/internal/stats"
	"github.com/foyer/foyer/store"
)

// ErrInvalidCredentials is the result of a failed login. It does not reveal whether the account exists.
var ErrInvalidCredentials = apierror.New(apierror.InvalidCredentials, "incorrect email, username or password")

var (
	errAccountDisabled      = apierror.New(apierror.AccountDisabled, "this account is disabled")
	errEmailNotVerified     = apierror.New(apierror.EmailNotVerified, "email is not verified: open the link in the verification email")
	errSecondFactorRequired = apierror.New(apierror.SecondFactorRequired, "a second factor is required: pass the challenge and a TOTP or recovery code to completeLogin")
)

// ErrInvalidChallenge is returned for a challenge that is unknown, consumed or expired, or whose credential has changed.
var ErrInvalidChallenge = &apierror.Error{Code: apierror.InvalidToken, Field: "challenge", Message: "this challenge is invalid, already used or expired; sign in again"}

const challengeTTL = 5 * time.Minute

// Verification is the result of a sign-in method that has verified a user's credential.
type Verification struct {
	UserID string
	// CredentialVersion is the user's credential version at the time that the credential was read.
	// The login fails if the stored version differs.
	CredentialVersion int64
	Methods           Methods
	// NewPasswordHash, if set, replaces an outdated hash of the same password.
	NewPasswordHash string
}

// LoginResult is a new session, or a challenge.
type LoginResult struct {
	User  *store.User
	Token string
	// Challenge is set, together with an error, if the user must also present a second factor.
	Challenge string
}

// Deps are the dependencies and settings of a Service.
type Deps struct {
	Users    *store.Users
	Sessions *store.Sessions
	Tickets  *store.Tickets
	Now      func() time.Time
	Limiter  *ratelimit.Limiter
	Audit    *audit.Logger
	Stats    *stats.Recorder
	// RequireVerifiedEmail rejects the logins of users who have an email that is not verified.
	RequireVerifiedEmail bool
}

// Service turns verified credentials into sessions.
type Service struct {
	deps Deps
	// Challenges holds each verified first factor until its second factor is presented.
	Challenges ticket.Issuer[Verification]
}

// NewService returns a Service that uses deps.
func NewService(deps Deps) *Service {
	return &Service{deps, ticket.Issuer[Verification]{Store: deps.Tickets, Kind: "challenge", TTL: challengeTTL, ErrInvalid: ErrInvalidChallenge}}
}

// AdmitClient counts one step of a sign-in or an enrollment against the rate limit of client's address.
func (s *Service) AdmitClient(ctx context.Context, client ClientInfo) error {
	return s.deps.Limiter.Consume(ctx, ratelimit.SignIn.ForAddressPrefixes(client.Addr)...)
}

func needsSecondFactor(user *store.User, methods Methods) bool {
	return user.TOTP.IsEnabled() && !methods.IsMultiFactor()
}

// CompleteLogin is the only function that creates sessions. Every sign-in method
// ends here, so that none can omit a check that applies to all.
func (s *Service) CompleteLogin(ctx context.Context, client ClientInfo, verification Verification) (LoginResult, error) {
	user, err := s.deps.Users.Get(ctx, verification.UserID)
	switch {
	case err != nil:
		return LoginResult{}, err
	case user == nil || user.CredentialVersion != verification.CredentialVersion:
		return LoginResult{}, ErrInvalidCredentials
	}
	if err := s.CheckEligibility(ctx, user); err != nil {
		return LoginResult{}, err
	}
	if needsSecondFactor(user, verification.Methods) {
		challenge, err := s.Challenges.Issue(ctx, verification)
		if err != nil {
			return LoginResult{}, err
		}
		s.deps.Audit.Log(ctx, "second_factor_required", user.ID)
		return LoginResult{Challenge: challenge}, errSecondFactorRequired
	}

	token, id := session.GenerateToken(user.ID)
	// Create checks the credential version, the disabled flag and TOTP again, atomically with its write.
	err = s.deps.Sessions.Create(ctx, user, store.NewSession{
		ID:            id,
		Addr:          client.Addr,
		Device:        session.FormatDevice(client.UserAgent),
		Methods:       verification.Methods,
		NetworkDigest: HashNetwork(user, client.Addr),
		PasswordHash:  verification.NewPasswordHash,
	})
	if errors.Is(err, store.ErrCredentialsChanged) {
		err = ErrInvalidCredentials
	}
	if err != nil {
		return LoginResult{}, err
	}
	s.deps.Audit.Log(ctx, "login", user.ID)
	s.deps.Stats.Increment(stats.Logins)
	return LoginResult{User: user, Token: token}, nil
}

// CheckEligibility returns the reason why CompleteLogin refuses user whatever the credential, or nil.
// A method calls it only to avoid consuming a credential that the user cannot replace.
func (s *Service) CheckEligibility(ctx context.Context, user *store.User) error {
	switch {
	case user.Disabled:
		s.deps.Audit.Log(ctx, "login_refused_disabled", user.ID)
		return errAccountDisabled
	case s.deps.RequireVerifiedEmail && user.Email != "" && !user.EmailVerified:
		return errEmailNotVerified
	default:
		return nil
	}
}
