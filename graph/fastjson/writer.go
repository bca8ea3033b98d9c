package fastjson

import (
	"math"
	"strconv"

	"github.com/99designs/gqlgen/graphql"
)

// Writer builds JSON. It formats scalars byte for byte as gqlgen does.
type Writer struct {
	buf       []byte
	operation *graphql.OperationContext
	results   []Result
}

// CollectFields returns the fields that sel selects on a value of the object type types[0].
func (w *Writer) CollectFields(sel *Selection, types []string) []Field {
	return sel.collect(w.operation, types)
}

// Write implements io.Writer, for the marshalers of scalars.
func (w *Writer) Write(p []byte) (int, error) {
	w.buf = append(w.buf, p...)
	return len(p), nil
}

// WriteString implements io.StringWriter. It does not quote s.
func (w *Writer) WriteString(s string) (int, error) {
	w.AppendRaw(s)
	return len(s), nil
}

// AppendRaw appends s unchanged.
func (w *Writer) AppendRaw(s string) { w.buf = append(w.buf, s...) }

// AppendSeparator appends the comma that precedes the list item at index, unless it is the first.
func (w *Writer) AppendSeparator(index int) {
	if index > 0 {
		w.buf = append(w.buf, ',')
	}
}

// AppendKey begins the object member at index. name is a GraphQL name, which needs no escaping.
func (w *Writer) AppendKey(index int, name string) {
	w.AppendSeparator(index)
	w.buf = append(append(append(w.buf, '"'), name...), '"', ':')
}

// AppendString appends s as a JSON string.
func (w *Writer) AppendString(s string) {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c == '"' || c == '\\' {
			graphql.MarshalString(s).MarshalGQL(w)
			return
		}
	}
	w.buf = append(append(append(w.buf, '"'), s...), '"')
}

// AppendInt appends n.
func (w *Writer) AppendInt(n int) { w.buf = strconv.AppendInt(w.buf, int64(n), 10) }

// AppendBool appends b.
func (w *Writer) AppendBool(b bool) { w.buf = strconv.AppendBool(w.buf, b) }

// AppendFloat appends f. It returns false for NaN and infinities, which JSON cannot represent.
func (w *Writer) AppendFloat(f float64) bool {
	w.buf = strconv.AppendFloat(w.buf, f, 'g', -1, 64)
	return !math.IsNaN(f) && !math.IsInf(f, 0)
}

// AppendWith appends value with a scalar's own append function.
func (w *Writer) AppendWith[T any](appendValue func([]byte, T) []byte, value T) {
	w.buf = appendValue(w.buf, value)
}

// AppendResult appends the result of field's resolver. It returns false if there is none.
func (w *Writer) AppendResult(field *Field) bool {
	for i := range w.results {
		if result := &w.results[i]; result.Field == field.Field {
			return result.Write(w, &field.Selection, result.Value)
		}
	}
	return false
}

// AppendScalar appends the result of a scalar's marshal function. It returns false for
// null, because the position may be non-null.
func (w *Writer) AppendScalar(m graphql.Marshaler) bool {
	m.MarshalGQL(w)
	return m != graphql.Null
}
