package store

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

var (
	recordFailureScript = loadScript("signin/record_failure", rdb.Keys("userKey"), rdb.Numbers("now"))
	unlockUserScript    = loadScript("signin/unlock", rdb.Keys("userKey"), commitMarkerParams, rdb.Strings("nonce"))
)

// SignInRecord is a user with the times of their password checks. A time is zero if none is recorded.
// The times are not part of User, so that a login is no change to the account.
type SignInRecord struct {
	User          *User
	LastLoginAt   time.Time
	LastFailureAt time.Time
}

// GetSignInRecord returns the record of the user with this ID. Its User is nil if there is none.
func (u *Users) GetSignInRecord(ctx context.Context, id string) (SignInRecord, error) {
	if !IsValidUserID(id) {
		return SignInRecord{}, nil
	}
	fields, err := u.db.GetHash(ctx, userKey(id))
	return SignInRecord{
		User: decodeUserHash(id, fields), LastLoginAt: parseOptionalMillis(fields[lastLoginAtField]), LastFailureAt: parseOptionalMillis(fields[lastFailureAtField]),
	}, err
}

// RecordFailure sets a user's LastFailureAt. For an unknown or empty ID it takes as long, and stores nothing.
func (u *Users) RecordFailure(ctx context.Context, id string) error {
	return checkOK(u.db.Eval(ctx, recordFailureScript.NewCall().Key("userKey", userKey(id)).Arg("now", u.now())))
}

// Unlock replaces a user's UnlockNonce, or returns ErrUserNotFound.
func (u *Users) Unlock(ctx context.Context, id TrustedUser, markers ...CommitMarker) error {
	const nonceLength = 12
	markerKeys, err := getCommitMarkerKeys(string(id), markers)
	if err != nil {
		return err
	}
	return checkOK(u.db.Eval(ctx, unlockUserScript.NewCall().
		Key("userKey", userKey(string(id))).
		KeyList("commitMarkerKeys", markerKeys).
		Arg("nonce", rand.Text()[:nonceLength])).MapNil(ErrUserNotFound))
}
