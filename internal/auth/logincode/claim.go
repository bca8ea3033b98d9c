package logincode

import (
	"cmp"
	"context"
	"errors"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/store"
)

// claimEmail marks user's email as verified, unless it is, and returns the stored user. Whoever registered
// the account may not own the address, so the same write removes the first factors, the sessions and the known networks.
func (s *Service) claimEmail(ctx context.Context, user *store.User) (*store.User, error) {
	credentialVersion := user.CredentialVersion
	for !user.EmailVerified && !user.Disabled {
		claimed := user.Clone()
		claimed.EmailVerified, claimed.PasswordHash, claimed.KnownNetworkDigests = true, "", ""
		claimed.Passkeys, claimed.Identities = nil, nil
		claimed.HasOwnPassword = user.Origin != store.Origin{} // A later import must not restore the password.
		err := s.deps.Events.Commit(ctx, event.New(event.EmailClaimed, user), func(markers []store.CommitMarker) (err error) {
			claimed, err = s.deps.Users.CompareAndRevoke(ctx, user, claimed, markers...)
			return err
		})
		if !errors.Is(err, store.ErrUserChanged) {
			return claimed, err
		}
		if user, err = s.deps.Users.Get(ctx, user.ID); user == nil || user.CredentialVersion != credentialVersion {
			return nil, cmp.Or[error](err, errIncorrectCode)
		}
	}
	return user, nil
}
