package account

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/auth/password"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

const (
	maxSourceLength   = 255
	maxSourceIDLength = 1024
)

// importRow is a Record in validated and canonical form.
type importRow struct {
	result    ImportResult // with the messages of the validation
	err       error        // the reason for refusing the row
	isDeleted bool

	id                    string // may be "" or invalid
	origin                store.Origin
	hasSourceID           bool   // false if origin.ID is derived from the username or the email
	username, usernameKey string // "" unless the record has a valid public username
	loginName             loginName
	emailKey              string
	values                map[importField]string // of the fields that are present
	memberships           []Membership
	totp                  TOTPRecord
	passkeys              []store.Passkey
	identities            []store.Identity
	hasSecondFactor       bool
	secondFactorErrs      []error
}

// Validate returns an error that names the invalid option.
func (o ImportOptions) Validate() error {
	return cmp.Or(ValidateProfile(ProfileValues{store.LocaleField: o.Locale}), validate.SingleLine("source", o.SourceName, maxSourceLength))
}

func parseImportRow(record Record, options ImportOptions) *importRow {
	row := &importRow{
		result: ImportResult{
			Line: record.Line, ID: record.ID, Username: valueOrZero(record.Username), Email: valueOrZero(record.Email),
			Messages: slices.Clip(record.Warnings), OmittedFactorCount: record.OmittedFactorCount,
		},
		isDeleted: record.IsDeleted, id: strings.TrimSpace(record.ID), values: map[importField]string{}, memberships: record.Memberships,
	}
	if row.err = record.Err; row.err != nil {
		return row
	}
	valuesErr := cmp.Or(row.parseNames(record), row.parseEmail(record), row.parseProfile(record), row.parseState(record, options), row.parseFactors(record))
	if row.isDeleted { // A source may have overwritten the values of a deleted account.
		valuesErr, row.result.Messages, row.result.OmittedFactorCount = nil, nil, 0
	}
	row.err = cmp.Or(valuesErr, row.parseOrigin(record, options))
	return row
}

func valueOrZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func (r *importRow) parseOrigin(record Record, options ImportOptions) error {
	r.origin = store.Origin{Source: record.Source, ID: cmp.Or(record.SourceID, r.id)}
	if options.SourceName != "" {
		r.origin.Source += "/" + options.SourceName
	}
	switch r.hasSourceID = r.origin.ID != ""; {
	case r.hasSourceID:
		return cmp.Or(validate.SingleLine("id", r.id, maxSourceIDLength), validate.SingleLine("sourceId", r.origin.ID, maxSourceIDLength),
			validate.SingleLine("source", record.Source, maxSourceLength))
	case r.getName() != "":
		r.origin.ID = deriveSourceID("username", r.getName())
	case r.emailKey != "":
		r.origin.ID = deriveSourceID("email", r.emailKey)
	case !r.isDeleted:
		return errors.New("the row has no id, username or email")
	}
	return nil
}

// deriveSourceID returns the ID at the source of a row that has none, and is identified by the value of field.
func deriveSourceID(field, value string) string {
	sum := sha256.Sum256([]byte(value))
	return field + ":" + base64.RawURLEncoding.EncodeToString(sum[:15])
}

// getName returns the name with which the row's user signs in at the source, or "".
func (r *importRow) getName() string { return cmp.Or(r.loginName.text, r.username) }

func (r *importRow) parseNames(record Record) (err error) {
	if text := strings.TrimSpace(valueOrZero(record.LoginName)); text != "" {
		if r.loginName, err = parseLoginName("loginName", text); err != nil {
			return err
		}
	}
	if text := strings.TrimSpace(valueOrZero(record.Username)); text != "" {
		if r.username, r.usernameKey, err = parseUsername("username", text); err != nil && r.loginName.text == "" {
			r.loginName, err = parseLoginName("username", text)
		}
	}
	if r.getName() != "" {
		r.values[fieldRowNames] = r.username + "\n" + r.loginName.text
	}
	return err
}

func (r *importRow) parseEmail(record Record) (err error) {
	if record.Email == nil {
		return nil
	}
	var email string
	if strings.TrimSpace(*record.Email) != "" {
		email, r.emailKey, err = parseEmail("email", *record.Email)
	}
	switch {
	case err == nil:
		r.values[fieldEmail] = email
	case record.Source != "": // The address was valid at the source. In a plain file it may indicate a misaligned row.
		r.result.Messages, err = append(r.result.Messages, err.Error()+"; the value is left out"), nil
	}
	return err
}

func (r *importRow) parseProfile(record Record) error {
	profile, err := normalizeProfile(record.Profile)
	for i, field := range ProfileFields {
		if value, isPresent := profile[field.Name]; isPresent {
			r.values[firstProfileField+importField(i)] = value
		}
	}
	return err
}

func (r *importRow) parseState(record Record, options ImportOptions) (err error) {
	if !record.RegisteredAt.IsZero() {
		r.values[fieldRegisteredAt] = encodeTime(record.RegisteredAt)
	}
	if record.EmailVerified != nil || options.AssumeVerified {
		r.values[fieldEmailVerified] = EncodeBool(record.EmailVerified == nil || *record.EmailVerified)
	}
	if record.Disabled != nil {
		r.values[fieldDisabled] = EncodeBool(*record.Disabled)
	}
	if record.Memberships != nil {
		r.values[fieldMemberships] = encodeMemberships(record.Memberships)
	}
	if hash := record.PasswordHash; hash != nil {
		if r.values[fieldPasswordHash] = *hash; *hash != "" {
			if err := password.ValidateHash(*hash); err != nil {
				return fmt.Errorf("passwordHash: %w", err)
			}
		}
	}
	if record.Roles != nil {
		roles, err := ParseRoles(*record.Roles)
		if err != nil {
			return err
		}
		r.values[fieldRoles] = encodeRoles(roles)
	}
	if record.AppMetadata != nil {
		r.values[fieldAppMetadata], err = ParseAppMetadata(*record.AppMetadata)
	}
	return err
}

// encodeMemberships returns text that depends only on the teams and the roles of memberships.
func encodeMemberships(memberships []Membership) string {
	return encodeSet(memberships, func(m Membership) string { return m.TeamID + "\t" + valueOrZero(m.Role) })
}

// importedIDKey is the member of appMetadata that has the ID of a row whose account has another.
const importedIDKey = "importedId"

// addImportedID returns appMetadata with id as its importedIDKey, unless it has that member.
func addImportedID(appMetadata, id string) (string, error) {
	var members map[string]jsontext.Value
	if json.Unmarshal([]byte(appMetadata), &members) == nil && members[importedIDKey] != nil {
		return appMetadata, nil
	}
	object, err := json.Marshal(map[string]string{importedIDKey: id})
	if err != nil {
		return "", err
	}
	if len(appMetadata) > len("{}") {
		object = append(append(object[:len(object)-1], ','), appMetadata[1:]...)
	}
	return ParseAppMetadata(string(object))
}

// listUniqueValues returns every value that the row's account may ask for.
func (r *importRow) listUniqueValues() []store.UniqueValue {
	values := []store.UniqueValue{
		store.NewIDValue(r.id), store.NewEmailValue(r.emailKey), store.NewUsernameValue(r.usernameKey),
		store.NewLoginNameValue(r.loginName.foldedKey), store.NewLoginNameValue(r.getFallbackLoginName().exactKey),
	}
	for _, identity := range r.identities {
		values = append(values, store.NewIdentityValue(identity))
	}
	return values
}

// getFallbackLoginName returns the private login name of the row's account, if that needs one.
func (r *importRow) getFallbackLoginName() loginName {
	if r.loginName.text != "" || r.username == "" {
		return r.loginName
	}
	return loginName{text: r.username, exactKey: exactKeyPrefix + r.username}
}
