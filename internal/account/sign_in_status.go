package account

import (
	"context"
	"slices"
	"time"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// SignInStatus is the state of an account's logins. A time is zero if there is none.
type SignInStatus struct {
	HasPassword   bool
	LastLoginAt   time.Time
	LastFailureAt time.Time
	LockedUntil   time.Time
}

// GetSignInStatus returns nil if no account has userID. Concurrent calls share their round trips.
func (s *Service) GetSignInStatus(ctx context.Context, userID string) (*SignInStatus, error) {
	record, err := s.deps.Users.GetSignInRecord(ctx, userID)
	if record.User == nil {
		return nil, err
	}
	passwordLockEnd, err := s.deps.Passwords.GetLockedUntil(ctx, record.User, listLockoutKeys(record.User))
	if err != nil {
		return nil, err
	}
	secondFactorLockEnd, err := s.deps.TOTP.GetLockedUntil(ctx, record.User)
	if err != nil {
		return nil, err
	}
	return &SignInStatus{
		HasPassword:   record.User.PasswordHash != "",
		LastLoginAt:   record.LastLoginAt,
		LastFailureAt: record.LastFailureAt,
		LockedUntil:   slices.MaxFunc([]time.Time{passwordLockEnd, secondFactorLockEnd}, time.Time.Compare),
	}, nil
}

// listLockoutKeys returns the lockout key of each identifier that finds user.
func listLockoutKeys(user *User) (keys []string) {
	for _, identifier := range []LoginIdentifier{{Email: user.Email}, {Username: user.Username}, {Email: user.LoginName}, {Username: user.LoginName}} {
		if key := identifier.getLockoutKey(); key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Unlock lifts an account's lockouts: it replaces the failure counters of its password and of its
// second factor, and exempts that account, and no other, from ratelimit.AddressFailure.
func (s *Service) Unlock(ctx context.Context, userID store.TrustedUser) error {
	user, err := s.deps.Users.GetExisting(ctx, userID)
	if err != nil {
		return err
	}
	if err := s.deps.Limiter.GrantExemption(ctx, ratelimit.AddressFailure, user.ID); err != nil {
		return err
	}
	return s.deps.Events.Commit(ctx, event.New(event.Unlocked, user), func(markers []store.CommitMarker) error {
		return s.deps.Users.Unlock(ctx, userID, markers...)
	})
}
