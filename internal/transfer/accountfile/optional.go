package accountfile

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"net/mail"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/transfer/tabular"
	"github.com/foyer/foyer/store"
)

// These methods set the optional fields of a vendor's user. The vendor's rules differ from Foyer's, and
// its export must import unchanged, so a value that Foyer refuses is dropped with a warning.

const (
	phoneField      = "phone"
	attributesField = "attributes"
)

// dropIfInvalid reports whether err is not nil, and if so adds it as a warning.
func (r *row) dropIfInvalid(err error) bool {
	if err != nil {
		r.addWarning("a value was left out: %v", err)
	}
	return err != nil
}

// omitFactor adds a warning about a second factor or an identity, which the summary of the import counts.
func (r *row) omitFactor(format string, args ...any) {
	r.addWarning(format, args...)
	r.record.OmittedFactorCount++
}

// setSecondFactor completes the record's TOTP from totpSecretColumn, and records each of errs that is not nil as the reason
// for which a second factor was left out. hasFactor means that the source requires one, whether or not the file describes it.
func (r *row) setSecondFactor(hasFactor bool, errs ...error) {
	r.record.HasSecondFactor = hasFactor
	r.record.SecondFactorErrs = slices.DeleteFunc(append(errs, r.setTOTPFromColumn()), func(err error) bool { return err == nil })
}

// setProfileField sets the profile field name, unless value is nil.
func (r *row) setProfileField(name string, value *string) {
	if value == nil || r.dropIfInvalid(account.ValidateProfile(account.ProfileValues{name: *value})) {
		return
	}
	if r.record.Profile == nil {
		r.record.Profile = account.ProfileValues{}
	}
	r.record.Profile[name] = *value
}

// setDisplayName sets the display name to fullName or else to the joined parts, unless all are nil.
// It ignores a value that is an email address, which is Auth0's default: a display name is public.
func (r *row) setDisplayName(fullName *string, parts ...*string) {
	if fullName == nil && cmp.Or(parts...) == nil {
		return
	}
	name := r.omitEmailAddress(getText(fullName))
	if name == "" {
		for _, part := range parts {
			name += " " + r.omitEmailAddress(getText(part))
		}
	}
	r.setProfileField(store.DisplayNameField, new(strings.Join(strings.Fields(name), " ")))
}

// omitEmailAddress returns name, or "" if it is any address or the record's email, which may be malformed.
func (r *row) omitEmailAddress(name string) string {
	if _, err := mail.ParseAddress(name); err == nil || strings.EqualFold(name, getText(r.record.Email)) {
		return ""
	}
	return name
}

// setAttributes sets the user-editable attributes from the JSON object in column, and returns its members.
func (r *row) setAttributes(column string) *row {
	object, err := tabular.ParseJSONObject(column, r.cells[column])
	if !r.has(column) || r.dropIfInvalid(err) {
		return &row{}
	}
	members, _ := decodeObject([]byte(object))
	if len(members) == 0 {
		object = ""
	}
	r.setProfileField(attributesField, &object)
	return &row{cells: members}
}

// setAppMetadata sets the app metadata from the JSON object in column, and the roles from its member
// "roles" or "role". Only the app's backend must be able to write column at the source.
func (r *row) setAppMetadata(column string) {
	if !r.has(column) {
		return
	}
	var claims struct {
		Roles jsontext.Value `json:"roles"`
		Role  jsontext.Value `json:"role"`
	}
	if r.decodeCell(column, &claims) {
		r.setRoles(slices.Concat(decodeStrings(claims.Roles), decodeStrings(claims.Role)))
	}
	if object, err := account.ParseAppMetadata(r.cells[column]); !r.dropIfInvalid(err) {
		r.record.AppMetadata = &object
	}
}

func (r *row) setRoles(roles []string) {
	var validRoles []string
	for _, role := range roles {
		if parsed, err := account.ParseRoles(append(validRoles, role)); !r.dropIfInvalid(err) {
			validRoles = parsed
		}
	}
	r.record.Roles = &validRoles
}

// decodeStrings returns the strings in value if it is a string or an array of strings, and otherwise nil.
func decodeStrings(value jsontext.Value) (values []string) {
	if value.Kind() == '"' {
		value = slices.Concat([]byte("["), value, []byte("]"))
	}
	if json.Unmarshal(value, &values) != nil {
		return nil
	}
	return values
}

// getText returns *text, or "" if text is nil.
func getText(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// hasItems reports whether cell is neither empty, false nor an empty JSON array.
func hasItems(cell string) bool {
	isSet, err := parseBool("", cell)
	return isSet || err != nil && strings.Trim(cell, "[] \n") != ""
}
