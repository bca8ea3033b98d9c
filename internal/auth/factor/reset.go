package factor

import (
	"context"
	"errors"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/store"
)

// Reset removes a user's TOTP, recovery codes and passkeys, and ends every session.
// It may leave the user without a way to sign in, which a password reset then restores.
func (s *Service) Reset(ctx context.Context, userID store.TrustedUser) error {
	for {
		before, err := s.deps.Users.GetExisting(ctx, userID)
		if err != nil {
			return err
		}
		after := before.Clone()
		after.TOTP, after.Passkeys = store.TOTP{}, nil
		err = s.deps.Events.Commit(ctx, event.New(event.SecondFactorsReset, before), func(markers []store.CommitMarker) error {
			_, err := s.deps.Users.CompareAndRevoke(ctx, before, after, markers...)
			return err
		})
		if !errors.Is(err, store.ErrUserChanged) {
			return err
		}
	}
}
