package account

import (
	"context"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/store"
)

// SetDisabled disables an account and revokes its sessions, or enables it.
func (s *Service) SetDisabled(ctx context.Context, userID store.TrustedUser, isDisabled bool) (*User, error) {
	eventType := event.Enabled
	if isDisabled {
		eventType = event.Disabled
	}
	return s.updateUser(ctx, eventType, userID, store.UserUpdate{Disabled: &isDisabled})
}
