package graphtest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// syntax is the notation of an input value.
type syntax int

const (
	literalSyntax  syntax = iota
	constantSyntax        // a literal without variables
	jsonSyntax
)

// formatName returns a key or an enum value in s.
func (s syntax) formatName(name string) string {
	if s == jsonSyntax {
		return strconv.Quote(name)
	}
	return name
}

func (g *operationGenerator) generateArguments(field *ast.FieldDefinition) string {
	var arguments []string
	for _, arg := range field.Arguments {
		if isRequired := arg.Type.NonNull && arg.DefaultValue == nil; isRequired || g.IntN(2) == 0 {
			arguments = append(arguments, arg.Name+": "+g.generateInput(arg.Type, isRequired, literalSyntax))
		}
	}
	return formatParenthesized(arguments)
}

// generateInput returns a value of type t. Unless isRequired, it may be a variable that has no value.
func (g *operationGenerator) generateInput(t *ast.Type, isRequired bool, s syntax) string {
	switch def := g.schema.Types[t.Name()]; {
	case s == literalSyntax && g.IntN(3) == 0:
		return g.generateVariable(t, isRequired)
	case !t.NonNull && g.IntN(5) == 0:
		return "null"
	case t.Elem != nil:
		if g.IntN(10) == 0 {
			return g.generateInput(t.Elem, true, max(s, constantSyntax)) // A single item is coerced to a list.
		}
		items := make([]string, g.IntN(3))
		for i := range items {
			items[i] = g.generateInput(t.Elem, true, s)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case def.Kind == ast.InputObject:
		var members []string
		for _, field := range def.Fields {
			if isRequired := field.Type.NonNull && field.DefaultValue == nil; isRequired || g.IntN(2) == 0 {
				members = append(members, s.formatName(field.Name)+": "+g.generateInput(field.Type, isRequired, s))
			}
		}
		return "{" + strings.Join(members, ", ") + "}"
	case def.Kind == ast.Enum:
		return s.formatName(pickRandom(g.Rand, def.EnumValues...).Name)
	default:
		return g.generateScalar(def.Name, s)
	}
}

func (g *operationGenerator) generateScalar(typeName string, s syntax) string {
	if !g.hasOnlyValidScalars && !g.schema.Types[typeName].BuiltIn && g.IntN(4) == 0 {
		return `"invalid"`
	}
	switch typeName {
	case "Boolean":
		return pickRandom(g.Rand, "true", "false")
	case "Int":
		return pickRandom(g.Rand, "0", "1", "7", "-2")
	case "Float":
		return pickRandom(g.Rand, "0", "3", "-0.25", "1e21")
	case "ID":
		return pickRandom(g.Rand, `""`, `"id"`, "42")
	case "DateTime":
		return pickRandom(g.Rand, `"2026-01-02T03:04:05.678Z"`, `"2026-01-02T11:04:05+08:00"`)
	case "JSONObject":
		return pickRandom(g.Rand, "{}", "{"+s.formatName("list")+`: [1, 2.50, "<b>", null, []]}`, "{"+s.formatName("key")+": {}}")
	default:
		return pickRandom(g.Rand, `""`, `"text"`, `"\"文档\"\n"`)
	}
}

// generateVariable declares a variable for a position of type t, and returns its name.
func (g *operationGenerator) generateVariable(t *ast.Type, isRequired bool) string {
	name := fmt.Sprint("v", len(g.variableDefinitions))
	definition, hasValue := "$"+name+": "+t.String(), true
	switch choice := g.IntN(6); {
	case choice == 0:
		definition += " = " + g.generateInput(t, true, constantSyntax)
		hasValue = g.IntN(2) == 0
	case choice == 1 && !isRequired:
		definition, hasValue = strings.TrimSuffix(definition, "!"), false
	}
	g.variableDefinitions = append(g.variableDefinitions, definition)
	if hasValue {
		g.variableValues = append(g.variableValues, strconv.Quote(name)+": "+g.generateInput(t, true, jsonSyntax))
	}
	return "$" + name
}
