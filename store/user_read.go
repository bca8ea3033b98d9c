package store

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// UserFields selects fields of a user's hash by name, and leaves the others of a User zero. If it is nil, it selects all.
type UserFields []string

// storedFieldsByAttribute lists the store's own fields by the attribute of an account that is derived from them.
var storedFieldsByAttribute = map[string]UserFields{
	"username":          {usernameField},
	"email":             {emailField},
	"emailVerified":     {emailVerifiedField},
	"registeredAt":      {registeredAtField},
	"disabled":          {disabledField},
	"roles":             {rolesField},
	"appMetadata":       {appMetadataField},
	"totpEnabled":       {totpSeedField},
	"recoveryCodeCount": {totpSeedField, recoveryCodesField},
}

// FindUserFields returns the fields from which an attribute is derived, or nil unless they are a fixed set of
// the store's own. The result must not be modified.
func FindUserFields(attribute string) UserFields { return storedFieldsByAttribute[attribute] }

// GetBySession checks the session and reads its user.
func (u *Users) GetBySession(ctx context.Context, ref SessionRef) (*User, error) {
	return u.GetFieldsBySession(ctx, ref, nil)
}

// GetFieldsBySession is GetBySession for some fields. Its cost does not depend on the size of the others.
func (u *Users) GetFieldsBySession(ctx context.Context, ref SessionRef, fields UserFields) (*User, error) {
	user := newUserRead(ctx, ref.UserID, fields)
	if _, err := u.auth.read(ctx, caller{SessionRef: ref}, user.cmd); err != nil {
		return nil, err
	}
	return user.decode(), nil
}

// userRead is a command for authorizer.read that reads fields of a user.
type userRead struct {
	userID string
	fields UserFields
	cmd    redis.Cmder
}

func newUserRead(ctx context.Context, userID string, fields UserFields) userRead {
	if len(fields) == 0 {
		return userRead{userID, nil, redis.NewMapStringStringCmd(ctx, "hgetall", userKey(userID))}
	}
	args := append(make([]any, 0, 2+len(fields)), "hmget", userKey(userID))
	for i := range fields {
		args = append(args, &fields[i])
	}
	return userRead{userID, fields, redis.NewStringSliceCmd(ctx, args...)}
}

func (r userRead) decode() *User {
	user := &User{ID: r.userID}
	switch cmd := r.cmd.(type) {
	case *redis.MapStringStringCmd:
		for name, value := range cmd.Val() {
			user.decodeField(name, value)
		}
	case *redis.StringSliceCmd:
		for i, value := range cmd.Val() {
			if value != "" {
				user.decodeField(r.fields[i], value)
			}
		}
	}
	return user
}
