package account

import (
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
)

// ParseRoles validates roles, and returns them in order, trimmed and without duplicates. A role is
// printable ASCII without commas or double quotes, so it is one item of a list in an HTTP header.
func ParseRoles(roles []string) (parsed []string, err error) {
	const field = "roles"
	for _, role := range roles {
		role = strings.TrimSpace(role)
		switch {
		case role == "":
			return nil, apierror.InvalidField(field, "must not contain a blank role")
		case len(role) > validate.MaxRoleBytes:
			return nil, apierror.InvalidField(field, "must each be at most %d bytes", validate.MaxRoleBytes)
		case strings.ContainsFunc(role, func(r rune) bool { return r < ' ' || r > '~' || r == ',' || r == '"' }):
			return nil, apierror.InvalidField(field, "must be printable ASCII without commas or double quotes, which %q is not", role)
		case !slices.Contains(parsed, role):
			parsed = append(parsed, role)
		}
		if err := validate.Count(field, len(parsed), validate.MaxRoleCount); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

// ParseAppMetadata validates a JSON object and returns its compact encoding. Blank text yields "", which means no metadata.
func ParseAppMetadata(text string) (string, error) {
	const field = "appMetadata"
	if strings.TrimSpace(text) == "" {
		return "", nil
	}
	object := jsontext.Value(text)
	if err := object.Format(jsontext.PreserveRawStrings(true)); err != nil || object.Kind() != '{' {
		return "", apierror.InvalidField(field, "must be a JSON object")
	}
	if err := validate.JSONSize(field, string(object)); err != nil {
		return "", err
	}
	return string(object), nil
}
