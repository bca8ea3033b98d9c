package account

import (
	"cmp"
	"context"
	"slices"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
)

// Login verifies a password and creates a session.
func (s *Service) Login(ctx context.Context, client auth.ClientInfo, identifier LoginIdentifier, password string) (auth.LoginResult, error) {
	if (identifier.Email == "") == (identifier.Username == "") {
		return auth.LoginResult{}, apierror.InvalidField("email", "or username is required, but not both")
	}
	users, err := s.findUsers(ctx, identifier)
	if err != nil {
		return auth.LoginResult{}, err
	}
	verification, err := s.deps.Passwords.VerifyLogin(ctx, client, users, identifier.getLockoutKey(), password)
	if err != nil {
		return auth.LoginResult{}, err
	}
	return s.deps.Auth.CompleteLogin(ctx, client, verification)
}

// GetByIdentifier returns the user with an email, a username or a private login name, or nil.
func (s *Service) GetByIdentifier(ctx context.Context, identifier LoginIdentifier) (*User, error) {
	users, err := s.findUsers(ctx, identifier)
	return cmp.Or(users...), err
}

// findUsers returns the users whom identifier names, best match first. There are several only if one
// user's private login name is another's email or username. The number of reads depends on identifier alone.
func (s *Service) findUsers(ctx context.Context, identifier LoginIdentifier) (users []*User, err error) {
	find := func(get func(context.Context, string) (*User, error), key string) {
		if err != nil || key == "" {
			return
		}
		var user *User
		if user, err = get(ctx, key); user != nil && !slices.ContainsFunc(users, func(other *User) bool { return other.ID == user.ID }) {
			users = append(users, user)
		}
	}
	name, emailKey := identifier.parseKeys()
	username, usernameKey, _ := parseUsername("username", identifier.Username)
	find(s.deps.Users.GetByEmail, emailKey)
	if foldedKey := foldEmailWidth(emailKey); foldedKey != emailKey {
		find(s.deps.Users.GetByEmail, foldedKey)
	}
	find(s.deps.Users.GetByLoginName, name.exactKey)
	find(s.deps.Users.GetByUsername, usernameKey)
	find(s.deps.Users.GetByLoginName, name.foldedKey)
	// An exact login name precedes only the other spellings of a public username.
	if i := slices.IndexFunc(users, func(user *User) bool { return user.Username == username }); i > 0 {
		users[0], users[i] = users[i], users[0]
	}
	return users, err
}
