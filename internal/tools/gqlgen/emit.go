package main

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/99designs/gqlgen/codegen"
	"github.com/99designs/gqlgen/codegen/config"
	"github.com/99designs/gqlgen/codegen/templates"
	"github.com/vektah/gqlparser/v2/ast"
)

// The emit functions return Go statements, or "" if gqlgen must always handle the value. The
// statements have w and sel in scope, and return false to fall back to gqlgen at run time.

// emitResult emits the code for v, the result of a field that has a resolver or a selection set.
func emitResult(f *codegen.Field) string {
	if !f.IsResolver && f.TypeReference.Definition.Kind != ast.Object {
		return ""
	}
	return emitValue(f.TypeReference, "v", "sel")
}

// listResultWriters returns one field for each distinct result of nameResultWriter.
func listResultWriters(objects codegen.Objects) map[string]*codegen.Field {
	fieldsByWriter := map[string]*codegen.Field{}
	for _, object := range objects {
		for _, f := range object.Fields {
			if emitResult(f) != "" {
				fieldsByWriter[nameResultWriter(f)] = f
			}
		}
	}
	return fieldsByWriter
}

// nameResultWriter names the fastjson.WriteFunc of f, which the fields of the same GraphQL and Go types share.
func nameResultWriter(f *codegen.Field) string {
	return "write" + strings.TrimPrefix(f.TypeReference.MarshalFunc(), "marshal")
}

// emitField emits the code for the field f of obj, if reading it can neither fail nor block.
//
// A field with a directive, on itself or on its type, is left to gqlgen, which runs the
// directive. Writing it here would bypass @auth.
func emitField(f *codegen.Field) string {
	if f.IsResolver || f.IsBatch() || f.HasDirectives() || f.HasHaser || len(f.Args) > 0 {
		return ""
	}
	const sel = "&fields[i].Selection"
	switch {
	case f.IsVariable():
		return emitValue(f.TypeReference, "obj."+f.GoFieldName, sel)
	case f.IsMethod() && f.NoErr && !f.MethodHasContext && !f.VOkFunc:
		return wrapStatements("v := obj."+f.GoFieldName+"()\n", emitValue(f.TypeReference, "v", sel), "")
	}
	return ""
}

// emitValue emits the code for the addressable expression v. Interfaces and unions are left to gqlgen.
func emitValue(t *config.TypeReference, v, sel string) string {
	var statements string
	switch {
	case t.IsPtrToPtr() || t.IsPtrToSlice() || t.IsPtrToIntf() || t.IsRoot:
		return ""
	case t.IsSlice():
		if t.Elem().IsSlice() {
			return ""
		}
		statements = wrapStatements(`w.AppendRaw("[")`+"\nfor n := range "+v+" {\nw.AppendSeparator(n)\n", emitValue(t.Elem(), v+"[n]", sel), "\n}\n"+`w.AppendRaw("]")`)
		if t.GQL.NonNull {
			return statements // A nil slice is an empty list.
		}
	case t.Definition.Kind == ast.Object && !t.Definition.BuiltIn:
		pointer := v
		if !t.IsNilable() {
			pointer = "&" + v
		}
		statements = emitFallbackCheck(fmt.Sprintf("write%s(w, %s, %s)", t.Definition.Name, sel, pointer))
	case t.Definition.IsLeafType():
		statements = emitLeaf(t, v)
	}
	switch {
	case !t.IsNilable():
		return statements
	case t.GQL.NonNull:
		return wrapStatements("if "+v+" == nil {\nreturn false\n}\n", statements, "")
	default:
		return wrapStatements("if "+v+" == nil {\n"+`w.AppendRaw("null")`+"\n} else {\n", statements, "\n}")
	}
}

const gqlgenScalars = "github.com/99designs/gqlgen/graphql."

// emitLeaf emits the code for the scalar or enum v, which is not nil.
func emitLeaf(t *config.TypeReference, v string) string {
	value := v
	if t.IsPtr() {
		value = "*" + v
	}
	switch {
	case t.HasEnumValues() || t.IsTargetNilable():
		return ""
	case t.IsMarshaler && t.Definition.Kind == ast.Enum && types.Identical(t.Target.Underlying(), types.Typ[types.String]):
		return "w.AppendString(string(" + value + "))" // This is faster than the generated marshaler, which uses fmt.
	case t.IsMarshaler && !t.IsContext:
		return v + ".MarshalGQL(w)"
	case t.Marshaler == nil:
		return ""
	case t.CastType != nil:
		value = formatType(t.CastType) + "(" + value + ")"
	}
	switch t.Marshaler.FullName() {
	case gqlgenScalars + "MarshalString", gqlgenScalars + "MarshalID":
		return "w.AppendString(" + value + ")"
	case gqlgenScalars + "MarshalInt":
		return "w.AppendInt(" + value + ")"
	case gqlgenScalars + "MarshalBoolean":
		return "w.AppendBool(" + value + ")"
	case gqlgenScalars + "MarshalFloatContext":
		return emitFallbackCheck("w.AppendFloat(" + value + ")")
	}
	if t.IsContext {
		return ""
	}
	// A scalar's MarshalX may have an AppendX beside it, which writes the same bytes without allocating.
	appendName := "Append" + strings.TrimPrefix(t.Marshaler.Name(), "Marshal")
	if appendFunc, ok := t.Marshaler.Pkg().Scope().Lookup(appendName).(*types.Func); ok {
		return "w.AppendWith(" + templates.Call(appendFunc) + ", " + value + ")"
	}
	return emitFallbackCheck("w.AppendScalar(" + templates.Call(t.Marshaler) + "(" + value + "))")
}

// emitFallbackCheck emits call, and a fallback if it returns false.
func emitFallbackCheck(call string) string { return "if !" + call + " {\nreturn false\n}" }

// wrapStatements surrounds statements with before and after, unless it is empty.
func wrapStatements(before, statements, after string) string {
	if statements == "" {
		return ""
	}
	return before + statements + after
}
