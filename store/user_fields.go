package store

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/foyer/foyer/store/rdb"
)

// The store's own fields of a user's hash. An empty value is not stored.
const (
	usernameField          = "username"
	usernameKeyField       = "usernameKey"
	emailField             = "email"
	emailKeyField          = "emailKey"
	passwordHashField      = "passwordHash"
	passwordHashTailField  = "passwordTail"
	registeredAtField      = "registeredAt"
	emailVerifiedField     = "emailVerified"
	disabledField          = "disabled"
	credentialVersionField = "epoch"
	revisionField          = "revision"
	renamedField           = "renamed"
	knownNetworksField     = "networks"
	pendingEmailField      = "pendingEmail"
	pendingEmailIDField    = "pendingEmailId"
	pendingTeamsField      = "pendingTeams"
	rolesField             = "roles"
	appMetadataField       = "appMetadata"
	loginNameField         = "loginName"
	loginNameKeyField      = "loginNameKey"
	originField            = "origin"
	importBaselineField    = "baseline"
	ownPasswordField       = "ownPassword"
	historyPositionField   = "historyPosition"
	lastSeenAtField        = "lastSeenAt"
	lastLoginAtField       = "lastLoginAt"
	lastFailureAtField     = "lastFailureAt"
	unlockNonceField       = "unlockNonce"
	totpSeedField          = "totpSeed"
	totpStepField          = "totpStep"
	recoveryCodesField     = "recoveryCodes"
)

// The profile fields that Foyer itself reads.
const (
	DisplayNameField   = "displayName"
	AvatarURLField     = "avatarUrl"
	AppearOfflineField = "appearOffline"
	LocaleField        = "locale"
)

// ProfileValues maps the names of profile fields to their values. Package account declares the fields;
// each is stored in the user's hash under its name. An empty value means that the field is not set.
// Writing a name that is one of the store's own fields is an error.
type ProfileValues map[string]string

func (p ProfileValues) validate() error {
	for name := range p {
		if new(User).decodeOwnField(name, "") {
			return fmt.Errorf("profile field name %q is reserved by the store", name)
		}
	}
	return nil
}

// appendFields appends alternating names and values, for lua/lib/user_fields.lua.
func (p ProfileValues) appendFields(fields []string) []string {
	for name, value := range p {
		fields = append(fields, name, value)
	}
	return fields
}

// encodeFields returns alternating names and values, for lua/lib/user_fields.lua.
func (u *User) encodeFields() []string {
	hashHead, hashTail := splitPasswordHash(u.PasswordHash)
	if u.PasswordHash == u.unsplitPasswordHash { // A precondition must match what is stored.
		hashHead, hashTail = u.PasswordHash, ""
	}
	return u.Profile.appendFields(u.appendFactorFields([]string{
		usernameField, u.Username,
		usernameKeyField, u.UsernameKey,
		emailField, u.Email,
		emailKeyField, u.EmailKey,
		passwordHashField, hashHead,
		passwordHashTailField, hashTail,
		registeredAtField, formatMillis(u.RegisteredAt),
		emailVerifiedField, EncodeBool(u.EmailVerified),
		disabledField, EncodeBool(u.Disabled),
		credentialVersionField, encodeCounter(u.CredentialVersion),
		revisionField, encodeCounter(u.Revision),
		renamedField, EncodeBool(u.WasRenamed),
		knownNetworksField, u.KnownNetworkDigests,
		unlockNonceField, u.UnlockNonce,
		pendingEmailField, u.PendingEmail,
		pendingEmailIDField, u.PendingEmailID,
		pendingTeamsField, strings.Join(u.PendingTeamIDs, separator),
		rolesField, strings.Join(u.Roles, separator),
		appMetadataField, u.AppMetadata,
		loginNameField, u.LoginName,
		loginNameKeyField, u.LoginNameKey,
		originField, u.Origin.encode(),
		importBaselineField, u.ImportBaseline,
		ownPasswordField, EncodeBool(u.HasOwnPassword),
		totpSeedField, string(u.TOTP.Seed),
		totpStepField, encodeCounter(u.TOTP.LastStep),
		recoveryCodesField, strings.Join(u.TOTP.RecoveryCodeDigests, separator),
	}))
}

// maxListpackValueSize is the default of Redis's hash-max-listpack-value. One longer
// value converts its hash to a hash table, which takes about twice the memory.
const maxListpackValueSize = 64

// splitPasswordHash returns the values of passwordHashField and passwordHashTailField, which are always
// written together. They keep a user's hash a listpack, although an Argon2id hash has 97 bytes.
func splitPasswordHash(hash string) (head, tail string) {
	headSize := min(len(hash), maxListpackValueSize)
	return hash[:headSize], hash[headSize:]
}

// encodePasswordHash returns the alternating names and values that replace a user's password hash.
func encodePasswordHash(hash string) []string {
	head, tail := splitPasswordHash(hash)
	return []string{passwordHashField, head, passwordHashTailField, tail}
}

func encodeCounter(value int64) string {
	if value == 0 {
		return ""
	}
	return strconv.FormatInt(value, 10)
}

// omitEmptyFields removes the fields that have no value from alternating names and values, in place.
func omitEmptyFields(fields []string) []string {
	remaining := fields[:0]
	for i := 0; i < len(fields); i += 2 {
		if fields[i+1] != "" {
			remaining = append(remaining, fields[i], fields[i+1])
		}
	}
	return remaining
}

// EncodeBool returns the stored form of a boolean field of a user's hash.
func EncodeBool(value bool) string {
	if value {
		return "1"
	}
	return ""
}

// decodeUser decodes the reply to a script's HGETALL.
func decodeUser(id string, hash rdb.Reply) *User {
	user := &User{ID: id}
	for name, value := range hash.Pairs {
		user.decodeField(name, value)
	}
	return user
}

// decodeUserHash returns nil for an empty hash, which is that of a missing key.
func decodeUserHash(id string, hash map[string]string) *User {
	if len(hash) == 0 {
		return nil
	}
	user := &User{ID: id}
	for name, value := range hash {
		user.decodeField(name, value)
	}
	return user
}

func (u *User) decodeField(name, value string) {
	if u.decodeOwnField(name, value) {
		return
	}
	if u.Profile == nil {
		u.Profile = ProfileValues{}
	}
	u.Profile[name] = value
}

// decodeOwnField reports whether name is one of the store's own fields, and if so decodes value into u.
func (u *User) decodeOwnField(name, value string) bool {
	switch name {
	case usernameField:
		u.Username = value
	case usernameKeyField:
		u.UsernameKey = value
	case emailField:
		u.Email = value
	case emailKeyField:
		u.EmailKey = value
	case passwordHashField:
		u.PasswordHash = value + u.PasswordHash // The tail may have been decoded already.
		if len(value) > maxListpackValueSize {
			u.unsplitPasswordHash = value
		}
	case passwordHashTailField:
		u.PasswordHash += value
	case registeredAtField:
		u.RegisteredAt = parseMillis(value)
	case emailVerifiedField:
		u.EmailVerified = value != ""
	case disabledField:
		u.Disabled = value != ""
	case credentialVersionField:
		u.CredentialVersion, _ = strconv.ParseInt(value, 10, 64)
	case revisionField:
		u.Revision, _ = strconv.ParseInt(value, 10, 64)
	case renamedField:
		u.WasRenamed = value != ""
	case knownNetworksField:
		u.KnownNetworkDigests = value
	case unlockNonceField:
		u.UnlockNonce = value
	case pendingEmailField:
		u.PendingEmail = value
	case pendingEmailIDField:
		u.PendingEmailID = value
	case pendingTeamsField:
		u.PendingTeamIDs = strings.Split(value, separator)
	case rolesField:
		u.Roles = strings.Split(value, separator)
	case appMetadataField:
		u.AppMetadata = value
	case loginNameField:
		u.LoginName = value
	case loginNameKeyField:
		u.LoginNameKey = value
	case originField:
		u.Origin = decodeOrigin(value)
	case importBaselineField:
		u.ImportBaseline = value
	case ownPasswordField:
		u.HasOwnPassword = value != ""
	case totpSeedField:
		u.TOTP.Seed = SealedValue(value)
	case totpStepField:
		u.TOTP.LastStep, _ = strconv.ParseInt(value, 10, 64)
	case recoveryCodesField:
		u.TOTP.RecoveryCodeDigests = strings.Split(value, separator)
	case historyPositionField, lastSeenAtField, lastLoginAtField, lastFailureAtField: // Scripts maintain these, and User omits them.
	default:
		return u.decodeFactorField(name, value)
	}
	return true
}
