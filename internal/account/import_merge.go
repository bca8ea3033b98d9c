package account

import (
	"cmp"
	"fmt"

	"github.com/foyer/foyer/store"
)

// merger applies the row of plan to user, and keeps baseline current. A creation is a merge into an empty account.
type merger struct {
	planner  *importPlanner
	plan     *importPlan
	user     *User
	baseline baseline
}

// assignNames gives the user the row's username and login name. If it fails, it changes nothing.
func (m merger) assignNames() error {
	row, user := m.plan.row, m.user
	username, usernameKey, name := row.username, row.usernameKey, row.loginName
	if owner := m.findOtherOwner(store.NewUsernameValue, usernameKey, user.UsernameKey); owner != nil {
		if name.text != "" || !owner.isCaseVariant(row.origin.Source, username) {
			return newConflictError(owner, "username", store.ErrUsernameTaken)
		}
		username, usernameKey, name = "", "", row.getFallbackLoginName()
	}
	nameKey, err := m.selectLoginNameKey(name)
	if err != nil {
		return err
	}
	if username != row.username || name.foldedKey != "" && nameKey == name.exactKey {
		m.plan.addMessage("another account's username differs only by case; this one is a private login name, and must be typed in its exact case")
	}
	if usernameKey != "" {
		user.Username, user.UsernameKey = username, usernameKey
	} else if user.UsernameKey == "" {
		user.Username = generateUsername()
		user.UsernameKey = user.Username
	}
	user.LoginName, user.LoginNameKey = name.text, nameKey
	m.recordNames()
	return nil
}

// recordNames records in the baseline that the user's names are those of the row.
func (m merger) recordNames() {
	m.baseline.setValue(fieldUsername, m.user.Username)
	m.baseline.setValue(fieldRowNames, m.plan.row.values[fieldRowNames])
}

// selectLoginNameKey returns the key under which name is stored, which is "" for an empty name.
func (m merger) selectLoginNameKey(name loginName) (string, error) {
	if name.text == m.user.LoginName {
		return m.user.LoginNameKey, nil
	}
	if owner := m.findOtherOwner(store.NewLoginNameValue, name.exactKey, m.user.LoginNameKey); owner != nil {
		return "", newConflictError(owner, "username", store.ErrUsernameTaken)
	}
	switch owner := m.findOtherOwner(store.NewLoginNameValue, name.foldedKey, m.user.LoginNameKey); {
	case owner == nil:
		return cmp.Or(name.foldedKey, name.exactKey), nil
	case owner.isCaseVariant(m.plan.row.origin.Source, name.text):
		return name.exactKey, nil
	default:
		return "", newConflictError(owner, "username", store.ErrUsernameTaken)
	}
}

// assignEmail gives the user the row's email, which may be "". Another address starts as unverified.
func (m merger) assignEmail(email string) error {
	emailKey, user := m.plan.row.emailKey, m.user
	if owner := m.findOtherOwner(store.NewEmailValue, emailKey, user.EmailKey); owner != nil {
		return newConflictError(owner, "email", store.ErrEmailTaken)
	}
	if emailKey != user.EmailKey {
		user.EmailVerified = false
		m.baseline.setValue(fieldEmailVerified, "")
	}
	user.Email, user.EmailKey = email, emailKey
	m.baseline.setValue(fieldEmail, email)
	return nil
}

// findOtherOwner returns the account that has newValue(key), or nil if key is "" or the user's currentKey.
func (m merger) findOtherOwner(newValue func(key string) store.UniqueValue, key, currentKey string) *valueOwner {
	if key == "" || key == currentKey {
		return nil
	}
	return m.planner.findOwner(m.plan, newValue(key))
}

// newConflictError returns an error that names the line of owner if it has one, and otherwise takenErr.
func newConflictError(owner *valueOwner, field string, takenErr error) error {
	if owner.line == 0 {
		return takenErr
	}
	return fmt.Errorf("line %d has the same %s", owner.line, field)
}

// mergeSimpleFields merges simpleFields and emailVerified. The email must have been merged.
func (m merger) mergeSimpleFields() error {
	for _, accessor := range simpleFields {
		value, isPresent, err := m.getRowValue(accessor.field)
		if err != nil {
			return err
		}
		if isPresent {
			m.mergeField(accessor, value)
		}
	}
	// The row's flag describes the row's address, which the account may not have.
	row := m.plan.row
	_, hasEmail := row.values[fieldEmail]
	isRowAddress := row.emailKey == m.user.EmailKey || !hasEmail && m.baseline.hasValue(fieldEmail, m.user.Email)
	if value, isPresent := row.values[fieldEmailVerified]; isPresent && isRowAddress && m.user.Email != "" {
		m.mergeField(emailVerifiedAccessor, value)
	}
	return nil
}

// getRowValue returns the row's value of field, with the additions that depend on the account or the options.
func (m merger) getRowValue(field importField) (value string, isPresent bool, err error) {
	row, defaultLocale := m.plan.row, m.planner.Options.Locale
	value, isPresent = row.values[field]
	switch {
	case field == fieldAppMetadata && row.id != "" && row.id != m.user.ID && (isPresent || m.plan.before == nil):
		value, err = addImportedID(value, row.id)
		return value, true, err
	case field == fieldLocale && value == "" && defaultLocale != "" && (isPresent || m.user.Profile[store.LocaleField] == ""):
		value, err = parseLocale(store.LocaleField, defaultLocale)
		return value, true, err
	}
	return value, isPresent, nil
}

// mergeField sets a field to value if it has changed at the source, and not in Foyer.
func (m merger) mergeField(accessor fieldAccessor, value string) {
	currentValue := accessor.get(m.user)
	isChangedInFoyer := !m.baseline.hasValue(accessor.field, currentValue)
	switch accessor.field {
	case fieldPasswordHash: // A rehash changes the hash, but not the password.
		isChangedInFoyer = m.user.HasOwnPassword
	case fieldRegisteredAt: // Only imports write it, and its default is not in the baseline.
		isChangedInFoyer = false
	}
	switch {
	case m.baseline.hasValue(accessor.field, value):
	case value == currentValue: // With a stale baseline, a return to the previous value would read as no change.
		m.baseline.setValue(accessor.field, value)
	case isChangedInFoyer:
		m.reportConflict(accessor.name)
	default:
		accessor.set(m.user, value)
		m.baseline.setValue(accessor.field, value)
	}
}

func (m merger) reportConflict(fieldName string) {
	m.plan.addMessage("%s has changed both at the source and in Foyer, and keeps Foyer's value", fieldName)
}
