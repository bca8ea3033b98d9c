package accountfile

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/team"
	"github.com/foyer/foyer/internal/transfer/tabular"
)

// The primary names of the columns of a plain file, besides those of account.ProfileFields and stateColumns, and the factors.
const (
	idColumn          = "id"
	usernameColumn    = "username"
	emailColumn       = "email"
	hashColumn        = "passwordHash"
	registeredColumn  = "registeredAt"
	membershipsColumn = "teamMemberships"
	rolesColumn       = "roles"
	appMetadataColumn = "appMetadata"
	loginNameColumn   = "loginName"
	sourceColumn      = "importSource"
	sourceIDColumn    = "importSourceId"
)

var hashColumnNames = []string{hashColumn, "password", "hash", "encryptedPassword", "passwordDigest"}

// newPlainLayout returns the layout that Write produces. The user controls such a file, so any invalid value rejects its row.
func newPlainLayout(Options) (layout, error) {
	columns := []tabular.Column{
		{Names: []string{idColumn, "userId"}},
		{Names: []string{usernameColumn}},
		{Names: []string{emailColumn, "emailAddress"}},
		{Names: hashColumnNames},
		{Names: []string{registeredColumn, "createdAt", "dateJoined"}},
		{Names: []string{loginNameColumn}}, {Names: []string{sourceColumn}}, {Names: []string{sourceIDColumn}},
	}
	for _, field := range account.ProfileFields {
		columns = append(columns, tabular.Column{Names: []string{field.Name}, AllowNested: field.Type == account.JSONField})
	}
	return layout{
		columns:         append(columns, newColumns(membershipsColumn, rolesColumn, appMetadataColumn, sealedTOTPColumn, passkeysColumn, identitiesColumn)...),
		requiredColumns: [][]string{{hashColumn}, {usernameColumn, emailColumn}},
		parseRow:        parsePlainRow,
	}, nil
}

func parsePlainRow(r *row) (isUser bool) {
	r.setID(r.cells[idColumn])
	r.record.Source, r.record.SourceID = cmp.Or(r.cells[sourceColumn], r.record.Source), r.cells[sourceIDColumn]
	r.record.Username, r.record.LoginName, r.record.Email = r.lookUp(usernameColumn), r.lookUp(loginNameColumn), r.lookUp(emailColumn)
	r.setPasswordHash(r.lookUp(hashColumn))
	r.reject(r.setRegistrationTime(registeredColumn))

	var err error
	r.record.Profile = account.ProfileValues{}
	for _, field := range account.ProfileFields {
		if cell, ok := r.cells[field.Name]; ok {
			r.record.Profile[field.Name], err = parseProfileCell(field, cell)
			r.reject(err)
		}
	}
	if cell, ok := r.cells[rolesColumn]; ok {
		roles, err := parseRoles(cell)
		r.reject(err)
		r.record.Roles = &roles
	}
	if cell, ok := r.cells[appMetadataColumn]; ok {
		object, err := account.ParseAppMetadata(cell)
		r.reject(err)
		r.record.AppMetadata = &object
	}
	r.record.Memberships, err = parseMemberships(r.cells[membershipsColumn])
	r.reject(err)
	r.setFactors()
	return true
}

func parseProfileCell(field account.ProfileField, cell string) (string, error) {
	switch field.Type {
	case account.BoolField:
		isSet, err := parseBool(field.Name, cell)
		return account.EncodeBool(isSet), err
	case account.JSONField:
		return tabular.ParseJSONObject(field.Name, cell)
	default:
		return cell, nil
	}
}

// parseRoles parses a JSON array, or a comma-separated list such as PostgreSQL's {a,b}.
func parseRoles(cell string) (roles []string, err error) {
	if !strings.HasPrefix(cell, "[") {
		roles = strings.FieldsFunc(strings.Trim(cell, "{}"), func(r rune) bool { return r == ',' })
	} else if json.Unmarshal([]byte(cell), &roles) != nil {
		return nil, fmt.Errorf(`%s must be a JSON array such as ["editor"]`, rolesColumn)
	}
	return account.ParseRoles(roles)
}

func parseMemberships(cell string) (memberships []account.Membership, err error) {
	if cell != "" {
		err = json.Unmarshal([]byte(cell), &memberships, json.RejectUnknownMembers(true))
	}
	if semanticErr, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		return nil, fmt.Errorf("%s has the unknown key %.64q; the keys are teamId, teamName and role", membershipsColumn, semanticErr.JSONPointer.LastToken())
	} else if err != nil {
		return nil, fmt.Errorf(`%s must be a JSON array such as [{"teamId": "acme", "role": "owner"}]`, membershipsColumn)
	}
	return memberships, team.ValidateMemberships(membershipsColumn, memberships)
}
