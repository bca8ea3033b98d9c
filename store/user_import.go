package store

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

// An Origin leads to a user ID in one of two ways: it is the origin's own ID, or, if the
// user could not have that, it is in the origin's unique index entry. In that ID's slot is either the
// user, or the deletion marker that the script of the deletion has set: a digest of the origin.
// Neither the marker nor the entry is ever removed, so an import does not recreate a deleted user.

// Origin identifies an account in the system that it was imported from. The zero value means none.
type Origin struct {
	Source string // "" for a plain file
	ID     string
}

func (o Origin) encode() string {
	if o.ID == "" {
		return ""
	}
	return o.Source + separator + o.ID
}

func decodeOrigin(text string) Origin {
	source := cutPart(&text)
	return Origin{Source: source, ID: text}
}

// anySourceMarker is the deletion marker of a user whom release 0.1.0 imported. That release
// stored no origins, so the marker matches the user's ID from every source. It equals no digest.
const anySourceMarker = "*"

// getDeletionMarker returns "" unless u is known to be imported.
func (u *User) getDeletionMarker() string {
	switch {
	case u.Origin != Origin{}:
		return digest(u.Origin.encode())
	case isGeneratedUserID(u.ID):
		return ""
	}
	return anySourceMarker
}

// UniqueValue is an email, a username, a login name, an identity, an origin or an ID, which at most one user has. It is comparable.
type UniqueValue struct{ entry uniqueIndexEntry }

// NewEmailValue returns the UniqueValue of User.EmailKey.
func NewEmailValue(key string) UniqueValue { return UniqueValue{newEmailEntry(key)} }

// NewUsernameValue returns the UniqueValue of User.UsernameKey.
func NewUsernameValue(key string) UniqueValue { return UniqueValue{newUsernameEntry(key)} }

// NewLoginNameValue returns the UniqueValue of User.LoginNameKey.
func NewLoginNameValue(key string) UniqueValue { return UniqueValue{newLoginNameEntry(key)} }

// NewIdentityValue returns the UniqueValue of one of User.Identities.
func NewIdentityValue(identity Identity) UniqueValue { return UniqueValue{newIdentityEntry(identity)} }

// NewIDValue returns the UniqueValue of User.ID. It has no index entry.
func NewIDValue(id string) UniqueValue { return UniqueValue{uniqueIndexEntry{value: id}} }

// IsEmpty reports whether v was made from "", which no user owns.
func (v UniqueValue) IsEmpty() bool { return v.entry.value == "" }

// UserSnapshot has the results of Users.ReadSnapshot. The zero value is that of an empty store.
type UserSnapshot struct {
	ownerIDs        map[uniqueIndexEntry]string // of pending and stale entries too
	users           map[string]*User
	deletionMarkers map[string]string // by user ID
}

// ReadSnapshot reads the owners of origins and of values, in three pipelines. It is not atomic.
func (u *Users) ReadSnapshot(ctx context.Context, origins []Origin, values []UniqueValue) (snapshot UserSnapshot, err error) {
	var userIDs []string
	var entries []uniqueIndexEntry
	for _, origin := range origins {
		userIDs, entries = append(userIDs, origin.ID), append(entries, newOriginEntry(origin))
	}
	for _, value := range values {
		if value.entry.field == "" {
			userIDs = append(userIDs, value.entry.value)
		} else if !value.IsEmpty() {
			entries = append(entries, value.entry)
		}
	}
	if snapshot.ownerIDs, err = readStrings(ctx, u.db, entries, uniqueIndexKey); err != nil {
		return UserSnapshot{}, err
	}
	for entry, reservation := range snapshot.ownerIDs {
		snapshot.ownerIDs[entry] = parseOwnerID(reservation)
		userIDs = append(userIDs, snapshot.ownerIDs[entry])
	}
	userIDs = slices.DeleteFunc(userIDs, func(id string) bool { return !IsValidUserID(id) })
	slices.Sort(userIDs)
	userIDs = slices.Compact(userIDs)
	if snapshot.users, err = u.GetAll(ctx, userIDs); err != nil {
		return UserSnapshot{}, err
	}
	// The markers are read after the users, so a concurrent deletion cannot hide both.
	missingIDs := slices.DeleteFunc(userIDs, func(id string) bool { return snapshot.users[id] != nil })
	snapshot.deletionMarkers, err = readStrings(ctx, u.db, missingIDs, deletionMarkerKey)
	return snapshot, err
}

// readStrings returns the string at getKey(item) for each of items that has one.
func readStrings[T comparable](ctx context.Context, db *rdb.Client, items []T, getKey func(T) string) (map[T]string, error) {
	keys := make([]string, len(items))
	for i, item := range items {
		keys[i] = getKey(item)
	}
	values, err := getStrings(ctx, db, keys)
	valuesByItem := map[T]string{}
	for i, value := range values {
		if value != "" {
			valuesByItem[items[i]] = value
		}
	}
	return valuesByItem, err
}

// GetAll returns those users with ids that exist, by ID, in one pipeline.
func (u *Users) GetAll(ctx context.Context, ids []string) (map[string]*User, error) {
	pipe, cmds := u.db.Pipeline(), make([]*redis.MapStringStringCmd, len(ids))
	for i, id := range ids {
		cmds[i] = pipe.HGetAll(ctx, userKey(id))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	users := map[string]*User{}
	for i, id := range ids {
		if user := decodeUserHash(id, cmds[i].Val()); user != nil {
			users[id] = user
		}
	}
	return users, nil
}

// GetOwner returns the user who has value, or nil.
func (s UserSnapshot) GetOwner(value UniqueValue) *User {
	if value.entry.field == "" {
		return s.users[value.entry.value]
	}
	if user := s.users[s.ownerIDs[value.entry]]; user != nil && slices.Contains(user.listIndexEntries(), value.entry) {
		return user
	}
	return nil
}

// GetByOrigin returns the user with origin, or nil and whether such a user has been deleted.
func (s UserSnapshot) GetByOrigin(origin Origin) (user *User, isDeleted bool) {
	for _, id := range []string{origin.ID, s.ownerIDs[newOriginEntry(origin)]} {
		if user := s.users[id]; user != nil && user.Origin == origin {
			return user, false
		}
		if marker, ok := s.deletionMarkers[id]; ok && (marker == digest(origin.encode()) || marker == anySourceMarker && id == origin.ID) {
			isDeleted = true
		}
	}
	return nil, isDeleted
}

// IsIDRetired reports whether id belonged to an imported user who has been deleted.
func (s UserSnapshot) IsIDRetired(id string) bool { return s.deletionMarkers[id] != "" }
