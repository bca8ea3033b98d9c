package totp

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

const (
	enrollmentTTL = 10 * time.Minute
	// pendingSeedSecret differs from store.TOTPSeedSecret, so that a pending seed never opens as a confirmed one.
	pendingSeedSecret store.SecretPurpose = "pending-totp"
)

var errNoEnrollment = apierror.New(apierror.InvalidToken, "this session has no TOTP enrollment from the last 10 minutes: call beginTotpEnrollment")

// Enrollment is a new seed, in each form that an authenticator app accepts.
type Enrollment struct {
	Secret string // in Base32
	URI    string
	QRCode string // a data URL
}

// BeginEnrollment generates a seed for ConfirmEnrollment, which replaces any pending seed of currentSession.
func (s *Service) BeginEnrollment(ctx context.Context, client auth.ClientInfo, currentSession session.Ref) (Enrollment, error) {
	user, err := s.authorizeEnrollment(ctx, client, currentSession)
	if err != nil {
		return Enrollment{}, err
	}
	seed, pendingID := make([]byte, seedSize), getPendingSeedID(currentSession)
	rand.Read(seed)
	sealed, err := s.deps.Keyring.Seal(pendingID, seed)
	if err != nil {
		return Enrollment{}, err
	}
	if err := s.enrollments.Put(ctx, pendingID.Owner, []byte(sealed)); err != nil {
		return Enrollment{}, err
	}
	uri := formatURI(s.deps.Issuer, cmp.Or(user.Email, user.Username), encodeSeed(seed))
	qrCode, err := renderQRCode(uri)
	return Enrollment{Secret: encodeSeed(seed), URI: uri, QRCode: qrCode}, err
}

// ConfirmEnrollment makes the pending seed of currentSession its user's second factor, and returns new recovery codes.
// An incorrect code is not counted as a failure: the session has been given the seed, so there is nothing to guess.
func (s *Service) ConfirmEnrollment(ctx context.Context, client auth.ClientInfo, currentSession session.Ref, codeText string) ([]string, error) {
	if _, err := s.authorizeEnrollment(ctx, client, currentSession); err != nil {
		return nil, err
	}
	seed, step, err := s.takePendingSeed(ctx, currentSession, codeText)
	if err != nil {
		return nil, err
	}
	sealed, err := s.deps.Keyring.SealSeed(ctx, s.deps.Secrets, currentSession.UserID, seed)
	if err != nil {
		return nil, err
	}
	recoveryCodes, digests := generateRecoveryCodes()
	user, err := s.deps.Factors.Add(ctx, currentSession, event.TOTPEnabled, func(user *store.User) error {
		user.TOTP = store.TOTP{Seed: sealed, LastStep: step, RecoveryCodeDigests: digests}
		return nil
	})
	if !isCommitted(err) {
		return nil, err
	}
	// After a failure the session only has to reauthenticate, which is no reason to withhold the recovery codes.
	_ = s.deps.Auth.RecordEnrolledFactor(ctx, currentSession, user, auth.MethodTOTP)
	return recoveryCodes, nil
}

// Disable removes the seed and the recovery codes of the user of currentSession. It is idempotent.
func (s *Service) Disable(ctx context.Context, currentSession session.Ref) error {
	_, err := s.deps.Factors.Modify(ctx, currentSession, event.TOTPDisabled, func(user *store.User) error {
		user.TOTP = store.TOTP{}
		return nil
	})
	return err
}

func (s *Service) authorizeEnrollment(ctx context.Context, client auth.ClientInfo, currentSession session.Ref) (*store.User, error) {
	if err := s.deps.Auth.AdmitClient(ctx, client); err != nil {
		return nil, err
	}
	return s.deps.Factors.AuthorizeEnrollment(ctx, currentSession)
}

// takePendingSeed consumes the enrollment of currentSession if codeText is one of its codes, and returns its seed and that code's step.
func (s *Service) takePendingSeed(ctx context.Context, currentSession session.Ref, codeText string) (seed []byte, step int64, err error) {
	code, err := normalizeCode(codeText)
	if err != nil {
		return nil, 0, err
	}
	pendingID := getPendingSeedID(currentSession)
	sealed, err := s.enrollments.Get(ctx, pendingID.Owner)
	if err != nil {
		return nil, 0, err
	}
	if seed, err = s.deps.Keyring.Open(pendingID, store.SealedValue(sealed)); err != nil {
		return nil, 0, errNoEnrollment // Its key has been removed since.
	}
	step, isMatch := matchStep(seed, code, s.deps.Now(), 0)
	if !isMatch {
		s.deps.Audit.Log(ctx, "wrong_enrollment_code", currentSession.UserID)
		return nil, 0, errInvalidCode
	}
	return seed, step, s.enrollments.Consume(ctx, pendingID.Owner)
}

// getPendingSeedID binds a pending seed to currentSession. Its Owner also identifies the ticket.
func getPendingSeedID(currentSession session.Ref) store.SecretID {
	return store.SecretID{Purpose: pendingSeedSecret, Owner: currentSession.UserID + " " + string(currentSession.SessionID)}
}
