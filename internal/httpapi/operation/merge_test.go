package operation

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator/core"
	"github.com/vektah/gqlparser/v2/validator/rules"
)

const petSchemaText = `
	interface Named { name: String }
	interface Pet { name: String, nickname: String, friend: Pet, echo(value: Int): String }
	union Animal = Dog | Cat
	type Dog implements Named & Pet {
		name: String, nickname: String, friend: Pet, echo(value: Int): String
		id: String!, size: Int, tags: [String], partner: Dog, pack: [Dog]
	}
	type Cat implements Named & Pet {
		name: String, nickname: String, friend: Pet, echo(value: Int): String
		id: String!, size: Float, tags: [String!], partner: Animal, pack: [Pet]
	}
	type Query { pet: Pet, animal: Animal }
`

var petSchema = gqlparser.MustLoadSchema(&ast.Source{Input: petSchemaText})

func TestCheckFieldMerging_AbstractTypes(t *testing.T) {
	const signatureConflict, shapeConflict = "differ in name or arguments", "return the types"
	for _, c := range []struct{ name, selections, expectedError string }{
		{"different fields of exclusive types", "...on Dog{x:name} ...on Cat{x:nickname}", ""},
		{"different arguments on exclusive types", "...on Dog{echo(value:1)} ...on Cat{echo(value:2)}", ""},
		{"exclusive ancestors", "...on Dog{friend{x:name}} ...on Cat{friend{x:nickname}}", ""},
		{"different composite types", "...on Dog{partner{name}} ...on Cat{partner{__typename}}", ""},
		{"__typename and a non-null string", "...on Dog{x:__typename} ...on Cat{x:id}", ""},
		{"interface and object", "x:name ...on Dog{x:nickname}", signatureConflict},
		{"interface and second object", "...on Dog{x:name} ...on Cat{x:nickname} x:name", signatureConflict},
		{"two interfaces", "...on Named{x:name} x:nickname", signatureConflict},
		{"interface inside exclusive fragments", "...on Dog{...on Pet{x:name}} ...on Cat{x:nickname}", signatureConflict},
		{"interface ancestor", "friend{x:name} ...on Cat{friend{x:nickname}}", signatureConflict},
		{"different scalars", "...on Dog{size} ...on Cat{size}", shapeConflict},
		{"different nullability", "...on Dog{x:name} ...on Cat{x:id}", shapeConflict},
		{"different item nullability", "...on Dog{tags} ...on Cat{tags}", shapeConflict},
		{"list and object", "...on Dog{x:pack{name}} ...on Cat{x:friend{name}}", shapeConflict},
		{"leaf and object", "...on Dog{x:name} ...on Cat{x:friend{name}}", shapeConflict},
		{"__typename and a nullable string", "...on Dog{x:__typename} ...on Cat{x:name}", shapeConflict},
		{"shape below exclusive ancestors", "...on Dog{partner{x:size}} ...on Cat{partner{...on Cat{x:size}}}", shapeConflict},
	} {
		t.Run(c.name, func(t *testing.T) {
			errs := analyzeDocument(petSchema, nil, source{text: "{pet{" + c.selections + "}}"}).errs
			if c.expectedError == "" {
				assert.Empty(t, errs)
			} else {
				assert.ErrorContains(t, errs, c.expectedError)
			}
		})
	}
}

// newExclusiveTree returns a valid document with 2^depth mutually exclusive fields at one
// response path. In leaf, # is replaced by the field's index.
func newExclusiveTree(depth int, leaf string) string {
	leafCount := 0
	var buildSelections func(depth int) string
	buildSelections = func(depth int) string {
		if depth == 0 {
			leafCount++
			return strings.ReplaceAll(leaf, "#", fmt.Sprint(leafCount))
		}
		return "...on Dog{friend{" + buildSelections(depth-1) + "}} ...on Cat{friend{" + buildSelections(depth-1) + "}}"
	}
	return "{pet{" + buildSelections(depth) + "}}"
}

func TestCheckFieldMerging_BoundsComparisons(t *testing.T) {
	// The admin's token limit admits the larger trees.
	analyzeQuery := func(query string) *analysis {
		return analyzeDocument(petSchema, nil, source{text: query, isBackend: true})
	}
	assert.Empty(t, analyzeQuery(newExclusiveTree(8, "echo(value:#)")).errs)
	assert.Empty(t, analyzeQuery(newExclusiveTree(12, "echo(value:1)")).errs, "equal signatures need no comparisons")
	assert.Empty(t, analyzeQuery("{pet{"+strings.Repeat("...on Dog{echo(value:1)} ...on Cat{echo(value:2)}", 5000)+"}}").errs, "duplicates need no comparisons")

	errs := analyzeQuery(newExclusiveTree(12, "echo(value:#)")).errs
	require.ErrorContains(t, errs, "comparisons")
	assert.Equal(t, tooComplexCode, errs[0].Extensions["code"])
}

func TestPrepare_LetsExecutorMergeFieldsOfDifferentAbstractTypes(t *testing.T) {
	const query = "{animal{__typename ...on Dog{__typename} ...on Named{name} ...on Pet{name}}}"
	op, errs := NewPreparer(petSchema, nil).Prepare(&Request{Query: query}, false, skipWait)
	require.Empty(t, errs)
	selections := op.Definition.SelectionSet[0].(*ast.Field).SelectionSet
	var keys []string
	for _, field := range graphql.CollectFields(&graphql.OperationContext{Doc: op.Document}, selections, []string{"Dog", "Named", "Pet", "Animal"}) {
		keys = append(keys, field.Alias)
	}
	assert.Equal(t, []string{"__typename", "name"}, keys)
}

// assertAgreesWithGqlparser requires that gqlparser and analyzeDocument accept the same generated
// documents, and that merging is the only rule that they violate.
func assertAgreesWithGqlparser(t *testing.T, schema *ast.Schema, documentCount int, generateDocument func() string) {
	t.Helper()
	oracle := rules.NewDefaultRules()
	// The specification declares __typename as String!, and gqlparser as String.
	oracle.AddRule("NonNullTypename", func(events *core.Events, _ core.AddErrFunc) {
		events.OnField(func(_ *core.Walker, field *ast.Field) {
			if field.Name == "__typename" {
				field.Definition.Type.NonNull = true
			}
		})
	})
	countByValidity := map[bool]int{}
	for range documentCount {
		query := generateDocument()
		_, expected := gqlparser.LoadQueryWithRules(schema, query, oracle)
		for _, err := range expected {
			require.Equal(t, rules.OverlappingFieldsCanBeMergedRule.Name, err.Rule, "%s\n%v", query, err)
		}
		actual := analyzeDocument(schema, nil, source{text: query}).errs
		require.Equal(t, expected == nil, actual == nil, "%s\nexpected %v\nactual %v", query, expected, actual)
		countByValidity[actual == nil]++
	}
	assert.Greater(t, min(countByValidity[true], countByValidity[false]), documentCount/20, "valid and invalid documents should both be common")
}

func pickRandom[T any](rng *rand.Rand, options ...T) T { return options[rng.IntN(len(options))] }

func TestCheckFieldMerging_AgreesWithGqlparserOnObjectTypes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	leaves := []string{
		"id", "name", "a:id", "a:name", "echo", "b:echo(value:1)", `b:echo(value:"1")`,
		"c:echo(value:{x:1,y:[1,2]})", "c:echo(value:{y:[1,2],x:1})", "c:echo(value:{x:1,y:[2,1]})",
	}
	var generateSelections func(depth int, spread string) string
	generateSelections = func(depth int, spread string) string {
		var parts []string
		for range 1 + rng.IntN(3) {
			switch n := rng.IntN(6); {
			case n < 3 && depth < 3:
				parts = append(parts, []string{"next", "next", "..."}[n]+generateSelections(depth+1, spread))
			case n == 3 && spread != "":
				parts = append(parts, spread)
			default:
				parts = append(parts, pickRandom(rng, leaves...))
			}
		}
		return "{" + strings.Join(parts, " ") + "}"
	}
	assertAgreesWithGqlparser(t, testSchema, 1000, func() string {
		return "{node" + generateSelections(0, "...F") + "node{...F}} fragment F on Node" + generateSelections(1, "")
	})
}

// generatePetSelections returns a random selection set on a type of petSchema. It uses
// few response keys, so that fields often overlap. spread, if not empty, is a fragment spread on Pet.
func generatePetSelections(rng *rand.Rand, typeName string, depth int, spread string) string {
	def := petSchema.Types[typeName]
	var parts []string
	for range 1 + rng.IntN(2) {
		switch n := rng.IntN(10); {
		case n < 6 && depth < 5 && def.IsAbstractType():
			condition := pickRandom(rng, "Dog", "Cat", "Dog", "Cat", "Dog", "Cat", "Pet", "Named", "Animal")
			parts = append(parts, "...on "+condition+generatePetSelections(rng, condition, depth+1, spread))
		case n == 6 && spread != "":
			parts = append(parts, spread)
		case def.Kind == ast.Union || rng.IntN(20) == 0:
			parts = append(parts, pickRandom(rng, "__typename", "__typename", "x:__typename"))
		default:
			field := pickRandom(rng, def.Fields...)
			if friend := def.Fields.ForName("friend"); friend != nil && rng.IntN(3) == 0 {
				field = friend
			}
			switch {
			case field.Name == "echo":
				parts = append(parts, fmt.Sprintf("%secho(value:%d)", pickRandom(rng, "", "x:"), rng.IntN(2)))
			case petSchema.Types[field.Type.Name()].IsLeafType():
				parts = append(parts, pickRandom(rng, "", "x:")+field.Name)
			case depth >= 5:
				parts = append(parts, "x:name")
			default:
				parts = append(parts, pickRandom(rng, "", "", "friend:")+field.Name+generatePetSelections(rng, field.Type.Name(), depth+1, spread))
			}
		}
	}
	return "{" + strings.Join(parts, " ") + "}"
}

func generatePetDocument(rng *rand.Rand) string {
	return "{pet" + generatePetSelections(rng, "Pet", 0, "...F") + "pet" + generatePetSelections(rng, "Pet", 0, "...F") +
		"animal{...F}} fragment F on Pet" + generatePetSelections(rng, "Pet", 3, "")
}

func TestCheckFieldMerging_AgreesWithGqlparserOnAbstractTypes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	assertAgreesWithGqlparser(t, petSchema, 5000, func() string { return generatePetDocument(rng) })
}
