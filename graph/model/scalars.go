// Package model defines the Go types of the schema.
package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"
)

// MarshalDateTime writes t as AppendDateTime does.
func MarshalDateTime(t time.Time) graphql.Marshaler {
	return graphql.WriterFunc(func(w io.Writer) { _, _ = w.Write(AppendDateTime(nil, t)) })
}

// AppendDateTime appends t as a JSON string: RFC 3339 in UTC, to the millisecond.
func AppendDateTime(b []byte, t time.Time) []byte {
	// Go formats unmodified RFC 3339 several times faster than any other layout.
	b = t.UTC().AppendFormat(append(b, '"'), time.RFC3339)
	ms := t.Nanosecond() / 1e6
	return append(b[:len(b)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z', '"')
}

// UnmarshalDateTime reads an RFC 3339 time.
func UnmarshalDateTime(v any) (time.Time, error) {
	return graphql.UnmarshalTime(v)
}

// JSONObject is a JSON object in its compact encoding.
type JSONObject string

// MarshalGQL writes the object as it was stored.
func (o JSONObject) MarshalGQL(w io.Writer) {
	_, _ = io.WriteString(w, string(o))
}

// UnmarshalGQL encodes an object given as a variable or a literal.
func (o *JSONObject) UnmarshalGQL(v any) error {
	if _, ok := v.(map[string]any); !ok {
		return errors.New("must be a JSON object")
	}
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(replaceNilSlices(v)); err != nil {
		return fmt.Errorf("must be a JSON object: %w", err)
	}
	*o = JSONObject(strings.TrimSuffix(b.String(), "\n"))
	return nil
}

// replaceNilSlices returns a deep copy of v with empty slices for nil ones. gqlparser
// parses the literal [] as a nil slice, which would be encoded as null.
func replaceNilSlices(v any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = replaceNilSlices(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for name, item := range v {
			object[name] = replaceNilSlices(item)
		}
		return object
	}
	return v
}
