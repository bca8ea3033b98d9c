package main

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/99designs/gqlgen/codegen"
	"github.com/99designs/gqlgen/codegen/config"
	"github.com/99designs/gqlgen/codegen/templates"
	"github.com/vektah/gqlparser/v2/ast"
)

// decodeEmitter emits the code of package plan that decodes inputs and calls resolvers. Its methods
// return "" for a case that only gqlgen handles. The code has ctx, config and d, a plan.Decoder, in scope.
type decodeEmitter struct{ inputs codegen.Objects }

// emitResolve emits the body of plan.Resolver.Resolve for f.
func (e decodeEmitter) emitResolve(f *codegen.Field) string {
	if !f.IsResolver || f.IsBatch() || emitResult(f) == "" {
		return ""
	}
	var body strings.Builder
	parameters, conditions := []string{"ctx"}, []string{"d.HasFailed()"}
	if !f.Object.Root {
		fmt.Fprintf(&body, "obj := d.Assert[%s](parent)\n", formatType(f.Object.Reference()))
		parameters, conditions = append(parameters, "obj"), append(conditions, "obj == nil")
	}
	for i, arg := range f.Args {
		name := arg.VarName + "Arg"
		assignment := e.emitAssignment(name, arg.TypeReference, arg.ImplDirectives())
		if assignment == "" || arg.CallArgumentDirectivesWithNull {
			return ""
		}
		fmt.Fprintf(&body, "var %s %s\nif v, ok := d.GetArgument(%d); ok {\n%s\n}\n", name, formatType(arg.TypeReference.GO), i, assignment)
		parameters = append(parameters, name)
	}
	fmt.Fprintf(&body, "if %s {\nreturn nil, plan.ErrNotCalled\n}\n", strings.Join(conditions, " || "))

	call := fmt.Sprintf("return config.Resolvers.%s.%s(%s)", f.ResolverGetter(), f.GoFieldName, strings.Join(parameters, ", "))
	if !f.HasDirectives() {
		return body.String() + call
	}
	next := "next := func(ctx context.Context) (any, error) {\n" + call + "\n}\nreturn "
	return wrapStatements(body.String()+next, emitDirectiveCall(f.ImplDirectives(), "parent"), "")
}

// emitInput emits the statements that set each field of input from the map fields.
func (e decodeEmitter) emitInput(input *codegen.Object) string {
	if input.IsMap() || input.HasUnmarshal() || input.PointersInUnmarshalInput || len(input.Directives) > 0 {
		return ""
	}
	// An input type may be recursive, in which case only gqlgen decodes it.
	nested := decodeEmitter{slices.DeleteFunc(slices.Clone(e.inputs), func(other *codegen.Object) bool { return other == input })}
	var body strings.Builder
	for _, f := range input.Fields {
		assignment := nested.emitAssignment("input."+f.GoFieldName, f.TypeReference, f.ImplDirectives())
		if assignment == "" || f.IsResolver {
			return ""
		}
		if f.DefaultValue == nil {
			fmt.Fprintf(&body, "if v, ok := fields[%q]; ok {\n%s\n}\n", f.Name, assignment)
		} else {
			fmt.Fprintf(&body, "{\nv, ok := fields[%q]\nif !ok {\nv = %s\n}\n%s\n}\n", f.Name, templates.Dump(f.Default), assignment)
		}
	}
	return body.String()
}

// emitAssignment emits the statements that decode v, which may be nil, into target.
func (e decodeEmitter) emitAssignment(target string, t *config.TypeReference, directives []*codegen.Directive) string {
	variable, declaration, conversion := target, "", ""
	if t.IsOmittable {
		variable, declaration, conversion = "value", "var value "+formatType(t.GO)+"\n", "\n"+target+" = graphql.OmittableOf(value)"
	}
	statements := wrapStatements(variable+" = ", e.emitDecode(t), "")
	if !t.GQL.NonNull {
		statements = wrapStatements("if v != nil {\n", statements, "\n}")
	}
	if statements != "" && len(directives) > 0 {
		apply := fmt.Sprintf("\n%[1]s = d.ApplyDirective(%[1]s, func(next graphql.Resolver) (any, error) {\nreturn ", variable)
		statements = wrapStatements(statements+apply, emitDirectiveCall(directives, "nil"), "\n})")
	}
	return wrapStatements(declaration, statements, conversion)
}

// emitDecode emits an expression of type t.GO that decodes v, which is not nil.
func (e decodeEmitter) emitDecode(t *config.TypeReference) string {
	switch {
	case t.IsPtr():
		return wrapStatements("new(", e.emitDecode(t.Elem()), ")")
	case t.IsSlice():
		if !t.GQL.Elem.NonNull {
			return ""
		}
		return wrapStatements("d.DecodeList(v, func(v any) "+formatType(t.Elem().GO)+" {\nreturn ", e.emitDecode(t.Elem()), "\n})")
	case t.Definition.Kind == ast.InputObject:
		if input := e.inputs.ByName(t.Definition.Name); input == nil || e.emitInput(input) == "" {
			return ""
		}
		return "decode" + t.Definition.Name + "(ctx, config, d, v)"
	case t.HasEnumValues() || t.CastType != nil || t.IsTargetNilable():
		return ""
	case t.IsMarshaler && !t.IsContext:
		return "d.Unmarshal[" + formatType(t.GO) + "](v)"
	case t.Unmarshaler == nil:
		return ""
	case t.IsContext:
		return "d.Check(" + templates.Call(t.Unmarshaler) + "(ctx, v))"
	}
	return "d.Check(" + templates.Call(t.Unmarshaler) + "(v))"
}

// emitDirectiveCall emits the call of a field's only directive on object and next.
func emitDirectiveCall(directives []*codegen.Directive, object string) string {
	if len(directives) != 1 || directives[0].IsBuiltIn() {
		return ""
	}
	parameters := []string{"ctx", object, "next"}
	for _, arg := range directives[0].Args {
		value := arg.Value
		if value == nil {
			value = arg.Default
		}
		parameters = append(parameters, emitConstant(arg.TypeReference, value))
	}
	if slices.Contains(parameters, "") {
		return ""
	}
	return "config.Directives." + directives[0].CallName() + "(" + strings.Join(parameters, ", ") + ")"
}

// emitConstant emits value, if t is a built-in scalar or an enum.
func emitConstant(t *config.TypeReference, value any) string {
	_, isBasic := t.Target.Underlying().(*types.Basic)
	switch {
	case value == nil && t.IsNilable():
		return "nil"
	case value == nil || t.IsSlice() || !isBasic || t.HasEnumValues() || !t.Definition.BuiltIn && t.Definition.Kind != ast.Enum:
		return ""
	case t.IsPtr():
		return "new(" + formatType(t.Target) + "(" + templates.Dump(value) + "))"
	}
	return templates.Dump(value)
}

func formatType(t types.Type) string { return templates.CurrentImports.LookupType(t) }
