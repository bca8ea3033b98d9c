package accountfile

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"strconv"
	"strings"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/store"
)

// newAuth0Layout returns the layout of both the password hash export and the bulk user export.
// A field that one of them lacks is absent from its records, so an update merges the two.
func newAuth0Layout(Options) (layout, error) {
	return layout{
		// Underscores are ignored, so "id" is both the hash export's _id and a bulk export's Id.
		columns: newColumns("user_id", "id", "alt_id", "identifiers", "username", "email", "passwordHash", "created_at",
			"name", "given_name", "family_name", "picture", "phone_number", "locale", "app_metadata", "user_metadata",
			"multifactor", "mfa_factors", "identities"),
		requiredColumns: [][]string{{"user_id", "id"}},
		banColumn:       "blocked",
		parseRow:        parseAuth0Row,
	}, nil
}

func parseAuth0Row(r *row) (isUser bool) {
	if !r.isJSON {
		for column, cell := range r.cells {
			r.cells[column] = strings.TrimPrefix(cell, "'") // Auth0 escapes every string of a CSV file.
		}
	}
	copyAuth0Identifiers(r)
	var objectID struct {
		Hex string `json:"$oid"`
	}
	r.decodeCell("id", &objectID)
	// The ID of another provider's user keeps its prefix, since it is unique only within that provider.
	r.setID(strings.TrimPrefix(cmp.Or(r.cells["user_id"], r.cells["alt_id"], objectID.Hex, r.cells["id"]), "auth0|"))
	r.record.Username, r.record.Email = r.lookUp("username"), r.lookUp("email")
	r.setPasswordHash(r.lookUp("passwordHash"))
	r.dropIfInvalid(r.setRegistrationTime("created_at"))
	r.setDisplayName(r.lookUp("name"), r.lookUp("given_name"), r.lookUp("family_name"))
	r.setProfileField(store.AvatarURLField, r.lookUp("picture"))
	r.setProfileField(phoneField, r.lookUp("phone_number"))
	r.setProfileField(store.LocaleField, r.lookUp("locale"))
	r.setAttributes("user_metadata")
	r.setAppMetadata("app_metadata")
	setAuth0SecondFactor(r)
	setAuth0Identities(r)
	return true
}

func setAuth0SecondFactor(r *row) {
	var factors []struct {
		TOTP *struct {
			Secret string `json:"secret"`
		} `json:"totp"`
	}
	var errs []error
	if !r.decodeCell("mfa_factors", &factors) {
		factors, errs = nil, append(errs, errors.New("mfa_factors must be an array of objects"))
	}
	for _, factor := range factors {
		if factor.TOTP == nil {
			errs = append(errs, account.ErrUnsupportedFactor)
		} else {
			errs = append(errs, r.setTOTPSeed(decodeBase32Seed(factor.TOTP.Secret)))
		}
	}
	r.setSecondFactor(hasItems(r.cells["multifactor"]), errs...)
}

// setAuth0Identities adds the Google identities: the primary one, which is in the user's ID, and the linked ones.
func setAuth0Identities(r *row) {
	const googleProvider = "google-oauth2"
	if subject, isGoogle := strings.CutPrefix(r.record.ID, googleProvider+"|"); isGoogle {
		r.addGoogleIdentity(subject, r.cells["email"])
	}
	var identities []struct {
		Provider string         `json:"provider"`
		UserID   jsontext.Value `json:"user_id"` // a number for some providers
	}
	if !r.decodeCell("identities", &identities) {
		r.dropIfInvalid(errors.New("identities must be an array of objects"))
	}
	for _, identity := range identities {
		if identity.Provider == googleProvider {
			r.addGoogleIdentity(strings.Trim(string(identity.UserID), `"`), "")
		}
	}
}

// copyAuth0Identifiers fills the absent cells that a hash export may have only in its list of identifiers.
func copyAuth0Identifiers(r *row) {
	var identifiers []struct {
		Type     string `json:"type"`
		Value    string `json:"value"`
		Verified *bool  `json:"verified"`
	}
	if !r.decodeCell("identifiers", &identifiers) {
		r.reject(errors.New("identifiers must be an array of objects with a type and a value"))
	}
	for _, identifier := range identifiers {
		switch identifier.Type {
		case "email", "username", "phone_number":
			r.cells[identifier.Type] = cmp.Or(r.cells[identifier.Type], identifier.Value)
		}
		if identifier.Type == "email" && identifier.Value == r.cells["email"] && identifier.Verified != nil {
			r.cells["emailVerified"] = cmp.Or(r.cells["emailVerified"], strconv.FormatBool(*identifier.Verified))
		}
	}
}
