package accountfile

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth/password"
	"github.com/foyer/foyer/internal/transfer/tabular"
)

// A row is one user of a file, and the record that is being built from it. Errors and warnings must not
// quote a cell that could contain a password hash, as any cell of a misaligned CSV row can.
type row struct {
	// cells has the values that are present, by their column's primary name. A nested value is JSON text.
	cells  map[string]string
	isJSON bool
	record account.Record
}

// lookUp returns the first non-empty cell of columns, or else an empty one, or nil if all are absent.
func (r *row) lookUp(columns ...string) (found *string) {
	for _, column := range columns {
		if cell, ok := r.cells[column]; ok && getText(found) == "" {
			found = new(cell)
		}
	}
	return found
}

func (r *row) has(column string) bool {
	_, ok := r.cells[column]
	return ok
}

// reject rejects the row, unless err is nil. The first error is the one that is reported.
func (r *row) reject(err error) { r.record.Err = cmp.Or(r.record.Err, err) }

func (r *row) addWarning(format string, args ...any) {
	r.record.Warnings = append(r.record.Warnings, fmt.Sprintf(format, args...))
}

// decodeCell decodes the JSON in column into target, and reports whether it is empty or valid.
func (r *row) decodeCell(column string, target any) bool {
	return r.cells[column] == "" || json.Unmarshal([]byte(r.cells[column]), target) == nil
}

// setCells sets the cells from a row of a table that has the given columns.
func (r *row) setCells(tableRow tabular.Row, columns []tabular.Column) {
	r.cells = map[string]string{}
	for i, state := range tableRow.States {
		if state == tabular.Absent {
			continue
		}
		name, cell := columns[i].Names[0], tableRow.Cells[i]
		if name == usernameColumn && cell == nullUsername && !r.isJSON {
			cell = ""
		}
		r.cells[name] = strings.TrimSpace(cell)
	}
}

// setObject replaces the cells with the members of a JSON object. columnNames is from indexColumns.
func (r *row) setObject(object []byte, columnNames map[string]string) error {
	members, err := decodeObject(object)
	if err != nil {
		return err
	}
	r.cells, r.isJSON = map[string]string{}, true
	for key, value := range members {
		if name, ok := columnNames[tabular.NormalizeName(key)]; ok {
			r.cells[name] = value
		}
	}
	return nil
}

// decodeObject returns the members of a JSON object as cells: a string is unquoted, and null is empty.
func decodeObject(object []byte) (map[string]string, error) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(object, &members, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, errors.New("expected a JSON object with unique keys")
	}
	cells := make(map[string]string, len(members))
	for name, value := range members {
		switch value.Kind() {
		case '"':
			value, _ = jsontext.AppendUnquote(nil, value) // An unpaired surrogate becomes U+FFFD.
		case 'n':
			value = nil
		}
		cells[name] = strings.TrimSpace(string(value))
	}
	return cells, nil
}

var (
	// pandas writes an integer column that has a missing value as floats, which are exact up to 15 digits.
	floatIDPattern   = regexp.MustCompile(`^(\d{1,15})[.,]0+$`)
	roundedIDPattern = regexp.MustCompile(`^\d+[.,]0+$|^\d([.,]\d+)?[eE]\+\d+$`)
)

// setID sets the record's ID, undoing or rejecting its conversion to a floating-point number.
func (r *row) setID(id string) {
	if r.record.ID = id; !strings.ContainsAny(id, ".,+") {
		return
	}
	if groups := floatIDPattern.FindStringSubmatch(id); groups != nil {
		r.record.ID = groups[1]
	} else if roundedIDPattern.MatchString(id) {
		r.reject(errors.New("id was rounded to a floating-point number: export the column as text"))
	}
}

// noPassword is the hash prefix of an account that has no password until it is reset, as in Django.
const noPassword = "!"

// setPasswordHash sets the record's hash, unless hash is nil. An empty hash means no password.
func (r *row) setPasswordHash(hash *string) {
	if hash == nil {
		return
	}
	if *hash == "" || strings.HasPrefix(*hash, noPassword) {
		r.record.PasswordHash = new("")
	} else if err := password.ValidateHash(*hash); err != nil {
		r.reject(fmt.Errorf("passwordHash: %w (an empty value means no password)", err))
	} else {
		r.record.PasswordHash = hash
	}
}

// setRegistrationTime sets the record's RegisteredAt from the first non-empty cell of columns, or returns an error.
func (r *row) setRegistrationTime(columns ...string) (err error) {
	r.record.RegisteredAt, err = tabular.ParseTime(columns[0], getText(r.lookUp(columns...)))
	return err
}
