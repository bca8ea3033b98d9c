package account

import (
	"cmp"
	"context"
	"strings"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
)

var errCannotInvite = apierror.New(apierror.Unavailable, "%s, or pass sendInvitation: false", errMailDisabled.Message)

// Creation is the input of Create.
type Creation struct {
	Email           string
	Username        string // generated if blank
	Roles           []string
	Profile         ProfileValues
	SendsInvitation bool
}

// Create creates an account that has no password. The invitation is sent if and only if the account is created.
func (s *Service) Create(ctx context.Context, creation Creation) (*User, error) {
	user, err := NewUser(cmp.Or(strings.TrimSpace(creation.Username), generateUsername()), creation.Email, creation.Profile)
	if err != nil {
		return nil, err
	}
	if user.Roles, err = ParseRoles(creation.Roles); err != nil {
		return nil, err
	}
	eventType := event.Created
	if creation.SendsInvitation {
		if s.deps.MailQueue == nil {
			return nil, errCannotInvite
		}
		eventType = event.Invited
	}
	if err := s.createUser(ctx, eventType, user); err != nil {
		return nil, err
	}
	return user, nil
}
