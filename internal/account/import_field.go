package account

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foyer/foyer/store"
)

// importField identifies a value that imports write. Its number is stored in baselines, and must not change.
type importField byte

const (
	fieldUsername      importField = 1 // the public one, which may be generated
	fieldEmail         importField = 2
	fieldPasswordHash  importField = 3
	fieldEmailVerified importField = 4
	fieldDisabled      importField = 5
	fieldRegisteredAt  importField = 6
	fieldRoles         importField = 7
	fieldAppMetadata   importField = 8
	// These two are values of the row, with no counterpart in a User.
	fieldRowNames    importField = 9
	fieldMemberships importField = 10

	fieldTOTPSeed   importField = 11 // unencrypted
	fieldPasskeys   importField = 12
	fieldIdentities importField = 13
	// fieldRevision is the user's Revision after the last of an unbroken sequence of writes by imports.
	fieldRevision importField = 14
	// firstProfileField plus an index into ProfileFields is that profile field.
	firstProfileField importField = 32
)

var fieldLocale = firstProfileField + importField(slices.IndexFunc(ProfileFields, func(field ProfileField) bool { return field.Name == store.LocaleField }))

// fieldAccessor reads and writes one field of a User as text, which is "" for its zero value.
type fieldAccessor struct {
	field importField
	name  string
	get   func(*User) string
	set   func(*User, string)
}

// simpleFields are the fields that need not be unique, and that depend on no other field.
var simpleFields = appendProfileAccessors([]fieldAccessor{
	{fieldPasswordHash, "passwordHash", func(u *User) string { return u.PasswordHash }, func(u *User, text string) { u.PasswordHash = text }},
	disabledAccessor,
	{fieldAppMetadata, "appMetadata", func(u *User) string { return u.AppMetadata }, func(u *User, text string) { u.AppMetadata = text }},
	{fieldRoles, "roles", func(u *User) string { return encodeRoles(u.Roles) }, func(u *User, text string) { u.Roles = decodeRoles(text) }},
	{fieldRegisteredAt, "registeredAt", func(u *User) string { return encodeTime(u.RegisteredAt) }, func(u *User, text string) { u.RegisteredAt = decodeTime(text) }},
})

var disabledAccessor = fieldAccessor{
	fieldDisabled, "disabled", func(u *User) string { return EncodeBool(u.Disabled) }, func(u *User, text string) { u.Disabled = text != "" },
}

var emailVerifiedAccessor = fieldAccessor{
	fieldEmailVerified, "emailVerified", func(u *User) string { return EncodeBool(u.EmailVerified) }, func(u *User, text string) { u.EmailVerified = text != "" },
}

func appendProfileAccessors(accessors []fieldAccessor) []fieldAccessor {
	for i, field := range ProfileFields {
		accessors = append(accessors, fieldAccessor{
			firstProfileField + importField(i), field.Name,
			func(u *User) string { return u.Profile[field.Name] }, func(u *User, text string) { u.Profile[field.Name] = text },
		})
	}
	return accessors
}

func encodeRoles(roles []string) string { return strings.Join(roles, ",") }
func decodeRoles(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func encodeTime(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }
func decodeTime(text string) time.Time {
	unixMillis, _ := strconv.ParseInt(text, 10, 64)
	return time.UnixMilli(unixMillis)
}

// baseline has a 32-bit digest of the value that each field last had both at the source and in Foyer, unless that was "".
// It is the common ancestor of a three-way merge: it tells a change at the source from a change in Foyer.
type baseline map[importField]uint32

// baselineEntrySize is the size of an importField and its digest in store.User.ImportBaseline.
const baselineEntrySize = 5

func decodeBaseline(text string) baseline {
	b := baseline{}
	for entries := []byte(text); len(entries) >= baselineEntrySize; entries = entries[baselineEntrySize:] {
		b[importField(entries[0])] = binary.BigEndian.Uint32(entries[1:])
	}
	return b
}

func (b baseline) encode() string {
	encoded := make([]byte, 0, len(b)*baselineEntrySize)
	for _, field := range slices.Sorted(maps.Keys(b)) {
		encoded = binary.BigEndian.AppendUint32(append(encoded, byte(field)), b[field])
	}
	return string(encoded)
}

func (b baseline) hasValue(field importField, value string) bool {
	return b[field] == digestValue(value)
}

func (b baseline) setValue(field importField, value string) {
	if b[field] = digestValue(value); value == "" {
		delete(b, field)
	}
}

// digestValue returns 0 if and only if value is "".
func digestValue(value string) uint32 {
	if value == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(value))
	return max(binary.BigEndian.Uint32(sum[:]), 1)
}
