package accountfile

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"slices"
	"strconv"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/transfer/tabular"
)

// An exportColumn encodes one field of a record.
type exportColumn struct {
	name string
	// isJSON means that the cell is a JSON value, and not a string.
	isJSON bool
	// unsetCell, if not nil, is the cell of an unset field, which a JSON object omits.
	unsetCell *string
	encode    func(account.Record) string
}

var exportColumns = slices.Concat(
	[]exportColumn{
		{idColumn, false, nil, func(r account.Record) string { return r.ID }},
		{usernameColumn, false, nil, func(r account.Record) string { return *r.Username }},
		{emailColumn, false, nil, func(r account.Record) string { return *r.Email }},
		{hashColumn, false, nil, func(r account.Record) string { return cmp.Or(*r.PasswordHash, noPassword) }},
		{"emailVerified", true, nil, func(r account.Record) string { return strconv.FormatBool(*r.EmailVerified) }},
		{"disabled", true, nil, func(r account.Record) string { return strconv.FormatBool(*r.Disabled) }},
		{registeredColumn, false, nil, func(r account.Record) string { return tabular.FormatTime(r.RegisteredAt) }},
	},
	listProfileColumns(),
	[]exportColumn{
		{membershipsColumn, true, new(""), func(r account.Record) string { return encodeList(r.Memberships) }},
		{rolesColumn, true, new(""), func(r account.Record) string { return encodeList(*r.Roles) }},
		{appMetadataColumn, true, new(""), func(r account.Record) string { return *r.AppMetadata }},
		{loginNameColumn, false, new(""), func(r account.Record) string { return *r.LoginName }},
		{sourceColumn, false, new(""), func(r account.Record) string { return r.Source }},
		{sourceIDColumn, false, new(""), func(r account.Record) string { return r.SourceID }},
		{sealedTOTPColumn, true, new(""), encodeSealedTOTP},
		{passkeysColumn, true, new(""), encodePasskeys},
		{identitiesColumn, true, new(""), encodeIdentities},
	},
)

func listProfileColumns() (columns []exportColumn) {
	for _, field := range account.ProfileFields {
		column := exportColumn{field.Name, field.Type != account.TextField, new(""), func(r account.Record) string { return r.Profile[field.Name] }}
		if field.Type == account.BoolField {
			column.unsetCell = new("false")
			column.encode = func(r account.Record) string { return strconv.FormatBool(r.Profile[field.Name] != "") }
		}
		columns = append(columns, column)
	}
	return columns
}

// Write streams the records of an export to w. The output round-trips through [Read].
func Write(w io.Writer, format tabular.Format, records account.Records) error {
	if format == tabular.JSONL {
		return tabular.WriteJSONL(w, records, encodeObject)
	}
	var columns []tabular.Column
	for _, column := range exportColumns {
		columns = append(columns, tabular.Column{Names: []string{column.name}})
	}
	return tabular.Write(w, format, columns, records, encodeCells)
}

func encodeCells(record account.Record) []string {
	cells := make([]string, len(exportColumns))
	for i, column := range exportColumns {
		if cells[i] = column.encode(record); column.name == usernameColumn && cells[i] == nullUsername {
			cells[i] = " " + nullUsername
		}
	}
	return cells
}

func encodeObject(record account.Record) jsontext.Value {
	object := []byte{'{'}
	for _, column := range exportColumns {
		cell := column.encode(record)
		if column.unsetCell != nil && cell == *column.unsetCell {
			continue
		}
		object, _ = jsontext.AppendQuote(object, column.name)
		if object = append(object, ':'); column.isJSON {
			object = append(object, cell...)
		} else {
			object, _ = jsontext.AppendQuote(object, cell) // Invalid UTF-8 is replaced.
		}
		object = append(object, ',')
	}
	object[len(object)-1] = '}'
	return object
}

// encodeList returns items as a JSON array, or "" if there are none.
func encodeList[T any](items []T) string {
	if len(items) == 0 {
		return ""
	}
	array, _ := json.Marshal(items, jsontext.AllowInvalidUTF8(true)) // It cannot fail for strings.
	return string(array)
}
