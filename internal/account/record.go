package account

import (
	"iter"
	"time"

	"github.com/foyer/foyer/store"
)

// Record is an account in a file: the input of an import, and the output of an export.
// An import validates and normalizes its values, so a reader passes them on as they are.
//
// A nil field is absent from the file, and an update leaves it unchanged.
// An empty value is present, and an update clears the field.
type Record struct {
	// Line is the 1-based line on which the row starts. It is 0 in an export.
	Line int
	// Err is the reason for which the reader rejected the row. It must not quote a password
	// hash. ID, Username and Email identify the row in the report if they are set.
	Err error
	// Warnings describe the values of the row that the reader left out, such as an invalid locale. An import reports them.
	Warnings []string
	// OmittedFactorCount is the number of Warnings that are about a second factor or an identity.
	OmittedFactorCount int

	// Source names the system that the account comes from, such as "django". It is "" for a plain file.
	Source string
	// ID is the account's ID in the file, or "". It need not be a valid user ID.
	ID string
	// SourceID is the account's ID at Source if that differs from ID, which only Foyer's exports state.
	SourceID string

	Username *string
	// LoginName is a private login name. Only Foyer's exports state one: an import derives it from a Username that it cannot use.
	LoginName *string
	Email     *string
	// PasswordHash is in a form that password.ValidateHash accepts, or "" for an account with no password.
	PasswordHash *string

	EmailVerified *bool
	Disabled      *bool
	// IsDeleted means that the source has deleted the account.
	IsDeleted    bool
	RegisteredAt time.Time // zero if absent

	// Profile has a key for each of ProfileFields that is present, with a value in the encoding of its ProfileFieldType.
	Profile     ProfileValues
	Roles       *[]string
	AppMetadata *string // a JSON object in its compact encoding, or ""
	Memberships []Membership

	// A reader validates the factors.
	TOTP       *TOTPRecord
	Passkeys   []store.Passkey
	Identities []store.Identity
	// HasSecondFactor means that the source requires a second factor, whether or not the file describes it.
	HasSecondFactor bool
	// SecondFactorErrs has the reason for each second factor that the reader left out. The report of it depends on the account's TOTP.
	SecondFactorErrs []error
}

// TOTPRecord is the TOTP state in a Record. It has at most one seed, and none if TOTP is disabled.
type TOTPRecord struct {
	// TOTP is from an export. Its Seed is sealed for the record's ID.
	store.TOTP
	// PlainSeed is the HMAC key from another system.
	PlainSeed []byte
}

// Membership is a team membership in a Record. A reader validates it with team.ValidateMemberships.
type Membership struct {
	TeamID   string  `json:"teamId"`
	TeamName *string `json:"teamName,omitzero"`
	Role     *string `json:"role,omitzero"`
}

// Records is a stream of accounts. An error ends the stream: it is a failure of the whole file,
// such as a syntax error or a failed read. The error of a single row is Record.Err.
//
// In an export, no pointer field of a Record is nil.
type Records = iter.Seq2[Record, error]
