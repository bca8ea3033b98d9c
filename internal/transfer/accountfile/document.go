package accountfile

import (
	"errors"
	"io"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

// readDocument calls visit with each element of the array "users" of a JSON object, which may itself be in an array.
func readDocument(text io.Reader, columns []tabular.Column, visit func(*row) error) error {
	decoder := tabular.NewJSONDecoder(text)
	for hasUsers := false; ; {
		token, err := decoder.ReadToken()
		switch {
		case errors.Is(err, io.EOF) && hasUsers:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New(`the JSON document has no array "users"`)
		case err != nil:
			return decoder.WrapError(err)
		case !isAtOutermostKey(decoder) || token.String() != "users":
			continue
		case hasUsers:
			return errors.New(`the JSON document has a second array "users": export each realm or project to its own file`)
		}
		hasUsers = true
		if err := readArray(decoder, columns, visit); err != nil {
			return err
		}
	}
}

// isAtOutermostKey reports whether the last token is a key of an object that no other object contains.
func isAtOutermostKey(decoder *tabular.JSONDecoder) bool {
	depth := decoder.StackDepth()
	kind, tokenCount := decoder.StackIndex(depth)
	outerKind, _ := decoder.StackIndex(min(depth, 1))
	return kind == '{' && tokenCount%2 == 1 && (depth == 1 || depth == 2 && outerKind == '[')
}

func readArray(decoder *tabular.JSONDecoder, columns []tabular.Column, visit func(*row) error) error {
	if token, err := decoder.ReadToken(); err != nil {
		return decoder.WrapError(err)
	} else if token.Kind() != '[' {
		return errors.New(`"users" must be an array`)
	}
	namesByKey := indexColumns(columns)
	for decoder.PeekKind() != ']' {
		object, line, err := decoder.ReadRow()
		if err != nil {
			return err
		}
		r := &row{}
		r.record.Line = line
		r.reject(r.setObject(object, namesByKey))
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}
