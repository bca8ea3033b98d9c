package graphtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// maxFieldDepth bounds the operations on a recursive schema.
const maxFieldDepth = 7

// Operation is a request that passes validation.
type Operation struct {
	Query         string
	VariablesJSON string
}

type operationGenerator struct {
	*rand.Rand
	schema              *ast.Schema
	directives          []string // the candidates for each selection
	hasOnlyValidScalars bool

	fragments                           []string
	variableDefinitions, variableValues []string
	// argumentsByField gives all occurrences of a field the same arguments, so that they can be merged.
	argumentsByField map[*ast.FieldDefinition]string
}

func newOperationGenerator(schema *ast.Schema, seed uint64) *operationGenerator {
	return &operationGenerator{Rand: rand.New(rand.NewPCG(seed, 0)), schema: schema, directives: []string{""}, argumentsByField: map[*ast.FieldDefinition]string{}}
}

// GenerateOperation returns a query or a mutation with several root fields, @skip and @include.
func GenerateOperation(schema *ast.Schema, seed uint64) Operation {
	g := newOperationGenerator(schema, seed)
	g.directives = []string{"", "", "", "", "", "@skip(if: $yes)", "@skip(if: $no)", "@include(if: $yes)", "@include(if: false)"}
	g.hasOnlyValidScalars = true
	g.variableDefinitions = []string{"$yes: Boolean! = true", "$no: Boolean! = false"}
	root := schema.Query
	if schema.Mutation != nil && g.IntN(3) == 0 {
		root = schema.Mutation
	}
	return g.formatOperation(root, "__typename @skip(if: $yes) @include(if: $no) "+g.generateSelections(root, 0, 0))
}

// GenerateFieldOperation returns an operation without directives, whose only root field is field of root.
// The value of a custom scalar in it may be invalid.
func GenerateFieldOperation(schema *ast.Schema, root *ast.Definition, field *ast.FieldDefinition, seed uint64) Operation {
	g := newOperationGenerator(schema, seed)
	return g.formatOperation(root, g.generateField(field, "", 0, 0))
}

func (g *operationGenerator) formatOperation(root *ast.Definition, selections string) Operation {
	return Operation{
		Query:         fmt.Sprintf("%s%s { %s }\n%s", strings.ToLower(root.Name), formatParenthesized(g.variableDefinitions), selections, strings.Join(g.fragments, "\n")),
		VariablesJSON: "{" + strings.Join(g.variableValues, ", ") + "}",
	}
}

func formatParenthesized(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "(" + strings.Join(items, ", ") + ")"
}

func (g *operationGenerator) generateSelections(parent *ast.Definition, fieldDepth, fragmentDepth int) string {
	var text strings.Builder
	for range 1 + g.IntN(4) {
		directive := pickRandom(g.Rand, g.directives...)
		var field *ast.FieldDefinition
		if parent.Kind != ast.Union && fieldDepth < maxFieldDepth {
			field = pickRandom(g.Rand, parent.Fields...)
		}
		condition := g.pickTypeCondition(parent)
		switch choice := g.IntN(10); {
		case (choice == 0 || choice > 5 && parent.IsAbstractType()) && fragmentDepth < 2:
			conditionText := "on " + condition.Name
			if condition == parent && g.IntN(2) == 0 {
				conditionText = ""
			}
			fmt.Fprintf(&text, "... %s %s { %s } ", conditionText, directive, g.generateSelections(condition, fieldDepth, fragmentDepth+1))
		case choice == 1 && fragmentDepth < 2:
			body := g.generateSelections(condition, fieldDepth, fragmentDepth+1)
			name := fmt.Sprint("F", len(g.fragments))
			g.fragments = append(g.fragments, fmt.Sprintf("fragment %s on %s { %s }", name, condition.Name, body))
			fmt.Fprintf(&text, "...%s %s ", name, directive)
		case choice == 2 || field == nil || strings.HasPrefix(field.Name, "__"):
			fmt.Fprintf(&text, "%s__typename %s ", pickRandom(g.Rand, "", "kind: "), directive)
		default:
			text.WriteString(g.generateField(field, directive, fieldDepth, fragmentDepth))
		}
	}
	return text.String()
}

func (g *operationGenerator) generateField(field *ast.FieldDefinition, directive string, fieldDepth, fragmentDepth int) string {
	arguments, ok := g.argumentsByField[field]
	if !ok {
		arguments = g.generateArguments(field)
		g.argumentsByField[field] = arguments
	}
	text := fmt.Sprintf("%s%s%s %s ", pickRandom(g.Rand, "", "", field.Name+"2: "), field.Name, arguments, directive)
	if child := g.schema.Types[field.Type.Name()]; child.IsCompositeType() {
		text += "{ " + g.generateSelections(child, fieldDepth+1, fragmentDepth) + " } "
	}
	return text
}

// pickTypeCondition returns parent, or a type that has an object type in common with it.
func (g *operationGenerator) pickTypeCondition(parent *ast.Definition) *ast.Definition {
	objectType := pickRandom(g.Rand, g.schema.GetPossibleTypes(parent)...)
	return pickRandom(g.Rand, append(slices.Clone(g.schema.GetImplements(objectType)), parent, objectType)...)
}
