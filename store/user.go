package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

var (
	createUserScript = loadScript("users/create", rdb.Keys("userKey", "leaseKey", "membershipsKey"), rdb.Idempotent, commitMarkerParams, rdb.StringLists("fields"))
	updateUserScript = loadScript("users/update", authParams, rdb.Idempotent, commitMarkerParams, rdb.StringLists("expectedFields", "fields"))
	// disableUserScript lets an operator disable an account at maxmemory.
	disableUserScript = updateUserScript.WithAllowOOM()
)

const updateReplyLength = 4

// ErrUserExists means that a user with this ID already exists.
var ErrUserExists = errors.New("an account with this id already exists")

// User is an account. A field with its zero value is not stored.
type User struct {
	ID           string
	Username     string
	UsernameKey  string // the canonical form of Username, which is unique
	Email        string // "" if the user has none
	EmailKey     string // the canonical form of Email, which is unique
	PasswordHash string
	RegisteredAt time.Time

	EmailVerified bool
	Disabled      bool
	// CredentialVersion is incremented when the password or the email changes, or a passkey or an
	// identity is removed, which invalidates every login and CredentialPrecondition that depends on the old ones.
	CredentialVersion int64
	// Revision is incremented by each CompareAndSet, and by each revocation of sessions other than a logout.
	Revision int64
	// WasRenamed is set by the first CompareAndSet that changes UsernameKey.
	WasRenamed bool
	// PendingEmail is the unconfirmed address of the user's latest email change.
	PendingEmail string
	// PendingEmailID is random, and changes with PendingEmail. A confirmation token must carry it.
	PendingEmailID string
	// KnownNetworkDigests lists the networks of recent logins, newest first and separated by spaces.
	KnownNetworkDigests string
	// UnlockNonce is replaced by each Users.Unlock. It is part of the keys of the user's failure counters.
	UnlockNonce string
	// PendingTeamIDs lists the teams to which the import that created the user has yet to add them.
	PendingTeamIDs []string

	TOTP       TOTP
	Passkeys   []Passkey  // oldest first
	Identities []Identity // oldest first

	// LoginName is a private name from an import, which only a login and the admin can look up.
	LoginName    string
	LoginNameKey string // the canonical form of LoginName, which is unique
	// Origin identifies the row that the user was imported from. It is unique, and never changes.
	Origin Origin
	// ImportBaseline is package account's encoding of the values that imports have written.
	ImportBaseline string
	// HasOwnPassword is set once a user with an Origin has changed or reset the password. A rehash does not set it.
	HasOwnPassword bool

	// Roles and AppMetadata are written by the app's backend, and never by the user.
	Roles       []string // none is empty or contains a control character
	AppMetadata string   // a JSON object in its compact encoding

	// Profile contains every field of the user's hash that is not the store's own.
	Profile ProfileValues

	// unsplitPasswordHash is the stored password hash, if it is long and release 0.1.0 wrote it; see splitPasswordHash.
	unsplitPasswordHash string
}

// UserUpdate is a partial update of a user.
type UserUpdate struct {
	Profile  ProfileValues // Absent fields are unchanged.
	Disabled *bool         // nil: unchanged
}

// Users stores accounts. Each of its writes sets the given commit markers atomically
// with its change, and only if it makes the change.
type Users struct {
	db            *rdb.Client
	now           func() time.Time
	auth          *authorizer
	uniqueIndex   *uniqueIndex
	index         *accountIndex
	sessions      *Sessions
	presence      *Presence
	relationships *Relationships
	teams         *Teams
}

// Create stores a new user, or returns ErrUsernameTaken, ErrEmailTaken or ErrUserExists.
// It sets user.RegisteredAt if that is zero.
func (u *Users) Create(ctx context.Context, user *User, markers ...CommitMarker) error {
	markerKeys, markerErr := getCommitMarkerKeys(user.ID, markers)
	if err := errors.Join(markerErr, user.Profile.validate()); err != nil {
		return err
	}
	if err := checkMemoryReserve(ctx, u.db, user.ID); err != nil {
		return err
	}
	if user.RegisteredAt.IsZero() {
		user.RegisteredAt = time.UnixMilli(u.now().UnixMilli())
	}
	return u.uniqueIndex.withReservation(ctx, user.ID, user.listIndexEntries(), func(leaseKey string) error {
		return u.index.withUpdate(ctx, nil, user, func() error { return u.commitCreation(ctx, user, leaseKey, markerKeys) })
	})
}

func (u *Users) commitCreation(ctx context.Context, user *User, leaseKey string, markerKeys []string) error {
	reply := u.db.Eval(ctx, createUserScript.NewCall().
		Key("userKey", userKey(user.ID)).
		Key("leaseKey", leaseKey).
		Key("membershipsKey", membershipsKey(user.ID)).
		KeyList("commitMarkerKeys", markerKeys).
		StringList("fields", omitEmptyFields(user.encodeFields())))
	switch reply.Enum(statusOK, statusExists, statusLeaseExpired) {
	case statusExists:
		return ErrUserExists
	case statusLeaseExpired:
		return errReservationConflict
	default:
		return reply.Err()
	}
}

// Get returns the user with this ID, or nil.
func (u *Users) Get(ctx context.Context, id string) (*User, error) {
	fields, err := u.db.GetHash(ctx, userKey(id))
	if err != nil {
		return nil, err
	}
	return decodeUserHash(id, fields), nil
}

// GetExisting is Get for any string, and returns ErrUserNotFound instead of nil.
func (u *Users) GetExisting(ctx context.Context, id TrustedUser) (*User, error) {
	record, err := u.GetSignInRecord(ctx, string(id))
	if record.User == nil {
		return nil, cmp.Or[error](err, ErrUserNotFound)
	}
	return record.User, nil
}

// GetByEmail returns the user with this canonical email, or nil.
func (u *Users) GetByEmail(ctx context.Context, emailKey string) (*User, error) {
	return u.getByIndexEntry(ctx, newEmailEntry(emailKey))
}

// GetByUsername returns the user with this canonical username, or nil.
func (u *Users) GetByUsername(ctx context.Context, usernameKey string) (*User, error) {
	return u.getByIndexEntry(ctx, newUsernameEntry(usernameKey))
}

// GetByLoginName returns the user with this canonical private login name, or nil.
func (u *Users) GetByLoginName(ctx context.Context, loginNameKey string) (*User, error) {
	return u.getByIndexEntry(ctx, newLoginNameEntry(loginNameKey))
}

func (u *Users) getByIndexEntry(ctx context.Context, entry uniqueIndexEntry) (*User, error) {
	ownerID, err := u.uniqueIndex.getOwnerID(ctx, entry)
	if err != nil {
		return nil, err
	}
	// The user is read even if ownerID is "", so that timing does not reveal whether the value is registered.
	user, err := u.Get(ctx, ownerID)
	if user == nil || !slices.Contains(user.listIndexEntries(), entry) {
		return nil, err
	}
	return user, nil
}

// Update applies update to the user and returns the result. Disabling a user ends every session.
func (u *Users) Update(ctx context.Context, ref UserRef, update UserUpdate, markers ...CommitMarker) (*User, error) {
	c := newCaller(ref)
	if err := c.validate(); err != nil {
		return nil, err
	}
	markerKeys, markerErr := getCommitMarkerKeys(c.UserID, markers)
	if err := errors.Join(markerErr, update.Profile.validate()); err != nil {
		return nil, err
	}
	displayName, setsDisplayName := update.Profile[DisplayNameField]
	if !setsDisplayName {
		return u.commitUpdate(ctx, c, update, nil, markerKeys)
	}
	for {
		before, err := u.Get(ctx, c.UserID)
		if before == nil {
			return nil, cmp.Or(err, c.getRejectionError())
		}
		var user *User
		after := before.Clone()
		after.Profile[DisplayNameField] = displayName
		err = u.withChange(ctx, before, after, func() (err error) {
			user, err = u.commitUpdate(ctx, c, update, []string{DisplayNameField, before.Profile[DisplayNameField]}, markerKeys)
			return err
		})
		if !errors.Is(err, ErrUserChanged) {
			return user, err
		}
	}
}

// commitUpdate returns ErrUserChanged unless the user has expectedFields, which alternate names and values.
func (u *Users) commitUpdate(ctx context.Context, c caller, update UserUpdate, expectedFields, markerKeys []string) (*User, error) {
	var call *rdb.Call
	var fields []string
	if update.Disabled == nil {
		call = updateUserScript.NewCall()
	} else {
		call, fields = disableUserScript.NewCall().WaitForReplica(), []string{disabledField, EncodeBool(*update.Disabled)}
	}
	call.KeyList("commitMarkerKeys", markerKeys).StringList("expectedFields", expectedFields).StringList("fields", update.Profile.appendFields(fields))

	reply := u.auth.eval(ctx, c, call, updateReplyLength)
	status := reply.At(1).Enum(statusOK, statusPreconditionFailed)
	user, endedIDs, err := decodeUser(c.UserID, reply.At(2)), reply.At(3).Texts(), reply.Err()
	if isApplied(err) {
		u.sessions.cleanUpEnded(ctx, c.UserID, endedIDs)
	}
	switch {
	case status == statusPreconditionFailed:
		return nil, ErrUserChanged
	case err != nil:
		return nil, err
	}
	u.propagateProfileChanges(ctx, c.UserID, func(name string) bool {
		_, isGiven := update.Profile[name]
		return isGiven
	})
	return user, nil
}

// SetPendingTeamIDs replaces a user's PendingTeamIDs.
func (u *Users) SetPendingTeamIDs(ctx context.Context, userID string, teamIDs []string) error {
	call := updateUserScript.NewCall().
		KeyList("commitMarkerKeys", nil).
		StringList("expectedFields", nil).
		StringList("fields", []string{pendingTeamsField, strings.Join(teamIDs, separator)})
	return u.auth.eval(ctx, newCaller(TrustedUser(userID)), call, updateReplyLength).Err()
}

// Scan passes every user to visit, sequentially and in no particular order. It may visit a user twice.
func (u *Users) Scan(ctx context.Context, visit func(*User)) error {
	var mu sync.Mutex
	return u.db.ScanKeys(ctx, userKeyPattern, func(ctx context.Context, key string) error {
		user, err := u.Get(ctx, extractUserID(key))
		if user != nil {
			mu.Lock()
			defer mu.Unlock()
			visit(user)
		}
		return err
	})
}
