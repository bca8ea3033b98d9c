package account

import (
	"fmt"
	"strings"

	"github.com/foyer/foyer/store"
)

// getIdentifyingField returns the name of the field from which the row's origin is derived.
func (r *importRow) getIdentifyingField() string {
	if r.hasSourceID {
		return "id"
	}
	field, _, _ := strings.Cut(r.origin.ID, ":")
	return field
}

// isOriginCollision reports whether row and user, which have the same origin, are evidently from two
// sources that use the same IDs. An update expects changes, so it requires stronger evidence.
func isOriginCollision(row *importRow, user *User, isUpdate bool) bool {
	imported := decodeBaseline(user.ImportBaseline)
	// compareField returns 1 for the imported value, -1 for another, and 0 if either is missing.
	compareField := func(field importField) int {
		switch value := row.values[field]; {
		case value == "" || imported.hasValue(field, ""):
			return 0
		case imported.hasValue(field, value):
			return 1
		}
		return -1
	}
	name, email, registration := compareField(fieldRowNames), compareField(fieldEmail), compareField(fieldRegisteredAt)
	if row.usernameKey == user.UsernameKey {
		name = 1
	}
	if row.emailKey != "" && row.emailKey == user.EmailKey {
		email = 1
	}
	switch row.getIdentifyingField() { // That field is equal by construction, and so is no evidence.
	case "username":
		name = 0
	case "email":
		email = 0
	}
	switch {
	case email < 0 && registration < 0: // Two systems may both have a name such as "admin".
		return true
	case name > 0 || email > 0:
		return false
	case isUpdate && name < 0 && email < 0:
		return registration <= 0
	case isUpdate:
		return name < 0 && registration < 0
	}
	return name+email+registration < 0
}

func newOtherPersonError(row *importRow, user *User) error {
	const format = "an account with this %s was imported with other values: if this file is from another system, name that with --source; "
	if !isOriginCollision(row, user, true) {
		return fmt.Errorf(format+"if it is a later export, use --update", row.getIdentifyingField())
	}
	field := "email"
	if row.emailKey == "" {
		field = "username"
	}
	return fmt.Errorf(format+"if it is the same person, first give the account the row's %s with updateAccount", row.getIdentifyingField(), field)
}

// findAccountWithoutOrigin returns the account of row if that was registered in Foyer or imported by release 0.1.0, or nil.
func (p *importPlanner) findAccountWithoutOrigin(row *importRow) *User {
	value := store.NewIDValue(row.id)
	if !row.hasSourceID {
		value = store.NewUsernameValue(row.usernameKey)
	}
	user := p.overlay.snapshot.GetOwner(value)
	if user == nil || user.Origin != (store.Origin{}) {
		return nil
	}
	hasEmail := row.emailKey != "" && row.emailKey == user.EmailKey
	hasNameOrTime := row.usernameKey == user.UsernameKey || row.values[fieldRegisteredAt] == encodeTime(user.RegisteredAt)
	if hasEmail || row.hasSourceID && hasNameOrTime {
		return user
	}
	return nil
}

// mayBeRenamedAccount reports whether release 0.1.0 may have imported row, which has no ID, as an account that has since been renamed.
func (p *importPlanner) mayBeRenamedAccount(row *importRow) bool {
	user := p.overlay.snapshot.GetOwner(store.NewEmailValue(row.emailKey))
	return !row.hasSourceID && row.username != "" && user != nil && user.Origin == store.Origin{} && user.WasRenamed
}
