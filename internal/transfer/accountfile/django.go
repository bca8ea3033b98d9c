package accountfile

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foyer/foyer/store"
)

// djangoFields are the fields of django.contrib.auth's user model, and common ones of custom models.
var djangoFields = newColumns("id", "username", "email", "password", "last_login", "date_joined", "created_at",
	"first_name", "last_name", "full_name", "display_name", "name", "phone", "phone_number", "locale", "avatar_url",
	"is_superuser", "is_staff", "groups")

// djangoObjectFields indexes the fields that are read from a dump's objects, of the user model or of another.
var djangoObjectFields = indexColumns(slices.Concat(djangoFields, stateColumns, newColumns("history_date", "user", "confirmed", totpSecretColumn)))

// djangoDump is the state that the objects of a dump share.
type djangoDump struct {
	userModel    string
	groupNames   map[string]string // by primary key
	warn         func(message string)
	sentWarnings map[string]bool
}

// maxDjangoGroups bounds the memory of djangoDump.groupNames.
const maxDjangoGroups = 100_000

// newDjangoLayout returns the layout of both dumpdata's output and the user table.
func newDjangoLayout(options Options) (layout, error) {
	dump := &djangoDump{sentWarnings: map[string]bool{}, groupNames: map[string]string{}, warn: options.Warn}
	return layout{
		columns:         slices.Concat(djangoFields, newColumns("model", "pk", "fields")),
		requiredColumns: [][]string{{"password", "fields"}, {"username", "email", "fields"}},
		parseRow:        dump.parseRow,
	}, nil
}

func (d *djangoDump) parseRow(r *row) (isUser bool) {
	if r.has("fields") && !d.unpackObject(r) {
		return false
	}
	r.setID(r.cells["id"])
	r.record.Username, r.record.Email = r.lookUp("username"), r.lookUp("email")
	r.setPasswordHash(r.lookUp("password"))
	r.dropIfInvalid(r.setRegistrationTime("date_joined", "created_at"))
	r.setDisplayName(r.lookUp("display_name", "full_name", "name"), r.lookUp("first_name"), r.lookUp("last_name"))
	r.setProfileField(phoneField, r.lookUp("phone", "phone_number"))
	r.setProfileField(store.LocaleField, r.lookUp("locale"))
	r.setProfileField(store.AvatarURLField, r.lookUp("avatar_url"))
	if r.lookUp("groups", "is_staff", "is_superuser") != nil {
		r.setRoles(d.listRoles(r))
	}
	r.setSecondFactor(false)
	return true
}

// unpackObject replaces the cells of a dumpdata object with its fields, and reports whether it is a user.
func (d *djangoDump) unpackObject(r *row) (isUser bool) {
	model, primaryKey := r.cells["model"], r.cells["pk"]
	if err := r.setObject([]byte(r.cells["fields"]), djangoObjectFields); err != nil {
		r.reject(fmt.Errorf("fields: %w", err))
		return true
	}
	// Every user model inherits these two fields. django-simple-history copies them to a model of its own.
	if !r.has("password") || !r.has("last_login") || r.has("history_date") {
		d.readOtherObject(r, model, primaryKey)
		return false
	}
	if d.userModel = cmp.Or(d.userModel, model); model != d.userModel {
		r.reject(fmt.Errorf("both %.64q and %.64q are user models: dump only AUTH_USER_MODEL", d.userModel, model))
	}
	if r.cells["id"] = primaryKey; primaryKey == "" {
		d.warnOnce("users have no pk, so they get new IDs: to keep their IDs, dump without --natural-primary")
	}
	return true
}

// readOtherObject records a group's name, or reports the data of django-otp and django-allauth that is left out.
func (d *djangoDump) readOtherObject(r *row, model, primaryKey string) {
	switch {
	case model == "auth.group" && len(d.groupNames) < maxDjangoGroups:
		d.groupNames[primaryKey] = fmt.Sprintf("%.128s", r.cells["name"])
	case model == "mfa.authenticator", strings.HasSuffix(model, "device") && hasItems(r.cells["confirmed"]):
		r.omitFactor("the second factor of user %.160s (%.64s) was not imported: the password alone signs in", strings.Join(strings.Fields(r.cells["user"]), ""), model)
	case model == "account.emailaddress":
		d.warnOnce("account.emailaddress is not read: to keep which emails are verified, export the table with an email_verified column")
	}
}

func (d *djangoDump) warnOnce(message string) {
	if !d.sentWarnings[message] {
		d.sentWarnings[message] = true
		d.warn(message)
	}
}

// listRoles returns the names of the user's groups, followed by "staff" and "superuser" if those flags are set.
func (d *djangoDump) listRoles(r *row) (roles []string) {
	var groups []jsontext.Value
	if !r.decodeCell("groups", &groups) {
		r.dropIfInvalid(errors.New("groups must be a JSON array"))
	}
	for _, group := range groups {
		if name, ok := d.groupNames[string(group)]; ok {
			roles = append(roles, name)
		} else if naturalKey := decodeStrings(group); len(naturalKey) == 1 {
			roles = append(roles, naturalKey[0])
		} else {
			r.dropIfInvalid(fmt.Errorf("group %.20s has no name in the file: dump with --natural-foreign", group))
		}
	}
	for _, role := range []string{"staff", "superuser"} {
		if isSet, err := parseBool("is_"+role, r.cells["is_"+role]); !r.dropIfInvalid(err) && isSet {
			roles = append(roles, role)
		}
	}
	return roles
}
