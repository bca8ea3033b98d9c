// Package fastjson serializes a field's result directly, bypassing gqlgen's executor.
//
// gqlgen starts a goroutine for each list item and builds a context for each field. Neither
// is needed if every selected field is only read from a Go value. The generator in
// internal/tools/gqlgen emits a function for each object type that writes such fields to a
// Writer. The function returns false for anything else: a field with arguments, a directive or an
// abstract type, a resolver that has not been called, or a null in a non-null position. The
// output is then discarded, and gqlgen executes the selection set and reports any errors.
package fastjson

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
)

// WriteFunc writes the selected fields of a field's result. It returns false to fall back to gqlgen.
type WriteFunc func(w *Writer, sel *Selection, result any) bool

// Result is the result of a resolver that has been called before its parent is written.
type Result struct {
	Field *ast.Field
	Value any
	Write WriteFunc
}

// maxPooledBytes prevents the pool from retaining the buffer of a rare large response.
const maxPooledBytes = 64 << 10

var writerPool = sync.Pool{New: func() any { return new(Writer) }}

// Marshal returns result, the value of the field fc, as serialized JSON, which gqlgen accepts
// from a field middleware instead of the value. If write returns false, it returns result.
func Marshal(ctx context.Context, fc *graphql.FieldContext, result any, write WriteFunc) any {
	w := getWriter(graphql.GetOperationContext(ctx), nil)
	defer putWriter(w)
	if !write(w, getSelection(ctx, w.operation, fc), result) {
		return result
	}
	return rawJSON(bytes.Clone(w.buf))
}

// MarshalRoot appends to data the object with the only root field of an operation. results has
// that field's result, and those of the resolver fields below it. It returns false to fall back to gqlgen.
func MarshalRoot(data *bytes.Buffer, operation *graphql.OperationContext, root *Field, results []Result) bool {
	w := getWriter(operation, results)
	defer putWriter(w)
	w.AppendRaw("{")
	w.AppendKey(0, root.Alias)
	if !w.AppendResult(root) {
		return false
	}
	w.AppendRaw("}")
	data.Write(w.buf)
	return true
}

func getWriter(operation *graphql.OperationContext, results []Result) *Writer {
	w := writerPool.Get().(*Writer)
	w.operation, w.results = operation, results
	return w
}

func putWriter(w *Writer) {
	if cap(w.buf) <= maxPooledBytes {
		*w = Writer{buf: w.buf[:0]}
		writerPool.Put(w)
	}
}

type rawJSON []byte

func (r rawJSON) MarshalGQL(w io.Writer) { _, _ = w.Write(r) }
