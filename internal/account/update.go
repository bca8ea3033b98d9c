package account

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// Update is a partial update of an account. A nil field is unchanged.
type Update struct {
	Username      *string
	Email         store.OptionalUpdate // A nil Value removes the email.
	EmailVerified *bool                // If it is nil, a change of Email clears it.
	Roles         *[]string
	AppMetadata   *string
	Profile       ProfileValues // Absent fields are unchanged.
}

// Update applies update to an account atomically, and returns the result. If a field is invalid or taken, it writes nothing.
func (s *Service) Update(ctx context.Context, userID store.TrustedUser, update Update) (*User, error) {
	for {
		before, err := s.deps.Users.GetExisting(ctx, userID)
		if err != nil {
			return nil, err
		}
		after := before.Clone()
		if err := cmp.Or(update.applyUsername(after), update.applyEmail(after), update.applyProfile(after), update.applyBackendFields(after)); err != nil {
			return nil, err
		}
		if user, err := s.deps.Updater.Commit(ctx, event.AccountUpdated, before, after); !errors.Is(err, store.ErrUserChanged) {
			return user, err
		}
	}
}

func (u Update) applyUsername(user *User) (err error) {
	if u.Username != nil && *u.Username != user.Username {
		user.Username, user.UsernameKey, err = parseUsername("username", *u.Username)
	}
	return err
}

func (u Update) applyEmail(user *User) (err error) {
	oldEmail := user.Email
	switch email := u.Email.Value; {
	case !u.Email.IsSet:
	case email == nil:
		user.Email, user.EmailKey = "", ""
	case *email != oldEmail: // The current value is valid even if it is "", so a backend can write back what it has read.
		if user.Email, user.EmailKey, err = parseEmail("email", *email); err != nil {
			return err
		}
	}
	switch {
	case u.EmailVerified == nil:
		user.EmailVerified = user.EmailVerified && user.Email == oldEmail
	case *u.EmailVerified && user.Email == "":
		return apierror.InvalidField("emailVerified", "must not be true for an account without an email")
	default:
		user.EmailVerified = *u.EmailVerified
	}
	return nil
}

func (u Update) applyProfile(user *User) error {
	values, err := normalizeProfile(u.Profile)
	maps.Copy(user.Profile, values)
	return err
}

func (u Update) applyBackendFields(user *User) error {
	var rolesErr, metadataErr error
	if u.Roles != nil {
		user.Roles, rolesErr = ParseRoles(*u.Roles)
	}
	if u.AppMetadata != nil {
		user.AppMetadata, metadataErr = ParseAppMetadata(*u.AppMetadata)
	}
	return cmp.Or(rolesErr, metadataErr)
}
