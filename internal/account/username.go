package account

import (
	"context"
	"errors"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// ChangeUsername renames the user of currentSession, and returns the updated user. An attempt
// reveals whether username is taken, so it also counts against the limit of IsUsernameAvailable.
func (s *Service) ChangeUsername(ctx context.Context, client auth.ClientInfo, currentSession session.Ref, username string) (*User, error) {
	for isRetry := false; ; isRetry = true {
		before, err := s.GetBySession(ctx, currentSession)
		if err != nil {
			return nil, err
		}
		after := before.Clone()
		if err := (Update{Username: &username}).applyUsername(after); err != nil {
			return nil, err
		}
		if !isRetry && after.Username != before.Username {
			attempts := append(ratelimit.NameCheck.ForAddressPrefixes(client.Addr), ratelimit.UsernameChange.ForKey(before.ID))
			if err := s.deps.Limiter.Consume(ctx, attempts...); err != nil {
				return nil, err
			}
		}
		// A revocation of currentSession since it was checked is a conflict too.
		if user, err := s.deps.Updater.Commit(ctx, event.AccountUpdated, before, after); !errors.Is(err, store.ErrUserChanged) {
			return user, err
		}
	}
}
