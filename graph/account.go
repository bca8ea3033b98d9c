package graph

import (
	"context"
	"fmt"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth"
)

func (r queryResolver) UsernameAvailable(ctx context.Context, username string) (bool, error) {
	return r.services.Accounts.IsUsernameAvailable(ctx, auth.ClientInfoFromContext(ctx), username)
}

func (r mutationResolver) Register(ctx context.Context, input model.RegisterInput) (*model.AuthPayload, error) {
	result, err := r.services.Accounts.Register(ctx, auth.ClientInfoFromContext(ctx), account.Registration{
		Username: input.Username,
		Email:    input.Email,
		Password: input.Password,
		Profile: account.ProfileValues{
			"displayName": valueOrZero(input.DisplayName),
			"phone":       valueOrZero(input.Phone),
			"locale":      valueOrZero(input.Locale),
			"attributes":  string(valueOrZero(input.Attributes)),
		},
	})
	return r.newAuthPayload(ctx, result, valueOrZero(input.UseCookie), err)
}

func (r mutationResolver) Login(ctx context.Context, input model.LoginInput) (*model.AuthPayload, error) {
	identifier := account.LoginIdentifier{Email: valueOrZero(input.Email), Username: valueOrZero(input.Username)}
	result, err := r.services.Accounts.Login(ctx, auth.ClientInfoFromContext(ctx), identifier, input.Password)
	return r.newAuthPayload(ctx, result, valueOrZero(input.UseCookie), err)
}

// UpdateProfile receives only the input fields that were given. A null one is a nil pointer.
func (r mutationResolver) UpdateProfile(ctx context.Context, input map[string]any) (*model.AccountPayload, error) {
	values := account.ProfileValues{}
	for name, value := range input {
		switch value := value.(type) {
		case *string:
			values[name] = valueOrZero(value)
		case *bool:
			values[name] = account.EncodeBool(valueOrZero(value))
		case *model.JSONObject:
			values[name] = string(valueOrZero(value))
		default:
			return nil, fmt.Errorf("profile field %s has unsupported type %T", name, value)
		}
	}
	return newAccountPayload(r.services.Accounts.UpdateProfile(ctx, getSession(ctx), values))
}

func (r mutationResolver) ChangeUsername(ctx context.Context, username string) (*model.AccountPayload, error) {
	return newAccountPayload(r.services.Accounts.ChangeUsername(ctx, auth.ClientInfoFromContext(ctx), getSession(ctx), username))
}

func (r mutationResolver) UpdateAccount(ctx context.Context, id string, input model.UpdateAccountInput) (*model.AccountPayload, error) {
	update := account.Update{
		Username:      nilIfOmitted(input.Username),
		Email:         toOptionalUpdate(input.Email),
		EmailVerified: nilIfOmitted(input.EmailVerified),
		AppMetadata:   (*string)(nilIfOmitted(input.AppMetadata)),
		Profile:       account.ProfileValues{},
	}
	if roles, isSet := input.Roles.ValueOK(); isSet {
		update.Roles = &roles
	}
	for name, value := range map[string]*string{"displayName": nilIfOmitted(input.DisplayName), "locale": nilIfOmitted(input.Locale)} {
		if value != nil {
			update.Profile[name] = *value
		}
	}
	return newAccountPayload(r.services.Accounts.Update(ctx, auth.TrustedUser(id), update))
}

func (r mutationResolver) DeleteAccount(ctx context.Context, password *string) (*model.ResultPayload, error) {
	err := r.services.Accounts.Delete(ctx, auth.ClientInfoFromContext(ctx), getSession(ctx), password)
	if err == nil {
		clearSessionCookie(ctx)
	}
	return newResultPayload(err)
}

func newAccountPayload(user *account.User, err error) (*model.AccountPayload, error) {
	userErrors, err := splitUserErrors(err)
	return &model.AccountPayload{Account: toAccount(user), Errors: userErrors}, err
}

func toAccount(user *account.User) *model.Account {
	if user == nil {
		return nil
	}
	return &model.Account{
		ID:            user.ID,
		Username:      user.Username,
		Email:         user.Email,
		EmailVerified: user.EmailVerified,
		RegisteredAt:  user.RegisteredAt,
		Disabled:      user.Disabled,
		DisplayName:   nilIfZero(user.Profile["displayName"]),
		AvatarURL:     nilIfZero(user.Profile["avatarUrl"]),
		Phone:         nilIfZero(user.Profile["phone"]),
		Locale:        nilIfZero(user.Profile["locale"]),
		Attributes:    nilIfZero(model.JSONObject(user.Profile["attributes"])),
		Roles:         user.Roles,
		AppMetadata:   nilIfZero(model.JSONObject(user.AppMetadata)),
		TotpEnabled:   user.TOTP.IsEnabled(),
		User:          user,
		AppearOffline: user.Profile["appearOffline"] != "",
	}
}
