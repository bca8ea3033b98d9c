package operation

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/graph/generated"
)

var testSchema = gqlparser.MustLoadSchema(&ast.Source{Input: `
	scalar JSON
	enum Order { UP, DOWN }
	input Login { username: String, password: String! }
	input Term { text: String, weight: Float }
	type Query { node: Node, nodes(limit: Int! = 10, order: Order): [Node!]!, echo(value: JSON, text: String): String }
	type Node { id: ID!, name: String, next: Node, page(first: Int! = 20): Page, echo(value: JSON): String }
	type Page { nodes: [Node!]!, totalCount: Int! }
	type Mutation { login(input: Login!): Node, putTerms(terms: [Term!]!): Int }
`})

func skipWait() *gqlerror.Error { return nil }

// repeatPattern concatenates count copies of pattern, replacing # with the copy's index and § with the next index.
func repeatPattern(count int, pattern string) string {
	var b strings.Builder
	for i := range count {
		b.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "§", fmt.Sprint(i+1)).Replace(pattern))
	}
	return b.String()
}

const (
	tooComplexCode = "QUERY_TOO_COMPLEX"
	invalidCode    = errcode.ValidationFailed
)

// hostileDocuments are within the request size limit. Each targets a different check.
var hostileDocuments = []struct{ name, query, expectedCode, expectedMessage string }{
	{"tokens", "{" + repeatPattern(20_000, "a ") + "}", tooComplexCode, "tokens"},
	{"comments", strings.Repeat("#\n", 100_000) + "{a}", tooComplexCode, "tokens"},
	{"long name", "{" + strings.Repeat("a", 200_000) + "}", tooComplexCode, "name"},
	{"deep value", "{echo(value:" + strings.Repeat("[", 900) + strings.Repeat("]", 900) + ")}", tooComplexCode, "brackets"},
	{"deep variable type", "query($v:" + strings.Repeat("[", 900) + "Int" + strings.Repeat("]", 900) + "){a}", tooComplexCode, "brackets"},
	{"depth", "{node{" + repeatPattern(30, "next{") + "id" + strings.Repeat("}", 32), tooComplexCode, "deep"},
	{"depth by fragments", "{node{...F0}}" + repeatPattern(30, "fragment F# on Node{next{...F§}}"), tooComplexCode, "deep"},
	{"fragment bomb", "{node{...F0}}" + repeatPattern(30, "fragment F# on Node{...F§ ...F§}") + "fragment F30 on Node{id}", tooComplexCode, "expanded"},
	{"unused fragment bomb", "{echo}" + repeatPattern(30, "fragment F# on Node{...F§ ...F§}"), tooComplexCode, "expanded"},
	{"fragments that all spread each other", "{...F0}" + repeatPattern(40, "fragment F# on Query{"+repeatPattern(40, "...F# ")+"}"), tooComplexCode, "expanded"},
	{"fragment chain", "{...F0}" + repeatPattern(200, "fragment F# on Query{...F§}"), tooComplexCode, "nests fragments"},
	{"fragments", "{echo}" + repeatPattern(1000, "fragment F# on Node{id}"), tooComplexCode, "fragments"},
	{"operations sharing a fragment", repeatPattern(500, "query Q#{...F}") + "fragment F on Query{" + repeatPattern(2000, "echo ") + "}", tooComplexCode, "expanded"},
	{"value shared by a fragment", repeatPattern(500, "query Q#{...F}") + "fragment F on Query{echo(value:[" + repeatPattern(4000, "1 ") + "])}", tooComplexCode, "expanded"},
	{"variables", "query(" + repeatPattern(1000, "$v#:Int ") + "){echo}", tooComplexCode, "variables"},
	{"aliases", "{" + repeatPattern(101, "a#:echo ") + "}", tooComplexCode, "aliases"},
	{"many conflicting aliases", "{" + repeatPattern(150, "a:echo a:node ") + "}", tooComplexCode, "aliases"},
	{"logins", "mutation{" + repeatPattern(4, `a#:login(input:{password:"x"}){id}`) + "}", tooComplexCode, "credential"},
	{"logins by fragments", "mutation{" + repeatPattern(100, "...F# ") + "}" + repeatPattern(100, `fragment F# on Mutation{...{a#:login(input:{password:"x"}){id}}}`), tooComplexCode, "credential"},
	{"lists in lists", "{nodes(limit:50){page(first:50){nodes{page{nodes{id}}}}}}", tooComplexCode, "could return"},
	{"lists sized by variables", "query($n:Int!){nodes(limit:$n){page(first:$n){nodes{page(first:5){nodes{id}}}}}}", tooComplexCode, "could return"},
	{"negative size", "{a:nodes(limit:-99999){id} nodes(limit:50){page(first:50){nodes{page{nodes{id}}}}}}", tooComplexCode, "could return"},
	{"introspection", "{" + repeatPattern(50, "a#:__schema{types{fields{"+repeatPattern(20, "name ")+"}}}") + "}", tooComplexCode, "could return"},

	{"conflicting aliases", "{" + repeatPattern(50, "a:echo a:node{id} ") + "}", invalidCode, "conflict"},
	{"conflicting arguments", "{" + repeatPattern(1500, `echo(text:"#")`) + "}", invalidCode, "conflict"},
	{"conflict after many duplicates", "{" + repeatPattern(9000, "echo ") + `echo(text:"")}`, invalidCode, "conflict"},
	{"long arguments in fragments", "{" + repeatPattern(1000, "...A ...B ") + "echo}" + repeatPattern(1, `fragment A on Query{echo(text:"`+strings.Repeat("x", 100_000)+`")} fragment B on Query{echo(text:"`+strings.Repeat("x", 100_000)+`")}`), invalidCode, "conflict"},
	{"unknown fields", "{" + repeatPattern(9000, "nod# ") + "}", invalidCode, "Did you mean"},
	{"unknown arguments", "{echo(" + repeatPattern(3000, "a#:1 ") + ")}", invalidCode, "Unknown argument"},
	{"repeated directives", "{echo " + repeatPattern(4000, "@skip ") + "}", invalidCode, "skip"},
	{"long invalid enum value", `{nodes(order:"` + strings.Repeat("x", 200_000) + `"){id}}`, invalidCode, "Order"},
	{"cycle", "{...A} fragment A on Query{...B} fragment B on Query{...A}", invalidCode, "within itself"},
	{"out-of-range number", "{echo(value:{n:99999999999999999999})}", invalidCode, "64 bits"},
	{"no operation", "fragment F on Node{id}", invalidCode, "no operation"},
	{"no subscriptions", "subscription{echo}", invalidCode, "subscription"},
	{"unclosed selection set", "{echo", errcode.ParseFailed, "Expected"},
}

func TestPrepare_RejectsHostileDocumentsWithSmallErrors(t *testing.T) {
	for _, c := range hostileDocuments {
		t.Run(c.name, func(t *testing.T) {
			_, errs := NewPreparer(testSchema, nil).Prepare(&Request{Query: c.query}, false, skipWait)
			require.NotEmpty(t, errs)
			assert.Equal(t, c.expectedCode, errs[0].Extensions["code"])
			assert.Contains(t, errs.Error(), c.expectedMessage)
			encoded, err := json.Marshal(errs)
			require.NoError(t, err)
			assert.Less(t, len(encoded), 5000)
		})
	}
}

func BenchmarkHostileDocuments(b *testing.B) {
	for _, c := range hostileDocuments {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				analyzeDocument(testSchema, nil, source{text: c.query})
			}
		})
	}
}

func TestPrepare_AcceptsLargeRealisticDocuments(t *testing.T) {
	require.GreaterOrEqual(t, strings.Count(introspection.Query, "ofType"), 9, "the nesting of the introspection queries of graphql-js and GraphiQL")
	entry := "{__typename id documentId operation operatedAt title metadata}"
	p := NewPreparer(generated.NewExecutableSchema(generated.Config{}).Schema(), nil)
	for _, query := range []string{
		introspection.Query,
		"query($n:Int!=5){me{" + repeatPattern(10, "h#:history(first:$n){nodes"+entry+"edges{cursor node"+entry+"}}") + "}}",
		"mutation{" + repeatPattern(100, `r#:recordOperation(input:{documentId:"#",operation:"view"}){entry`+entry+"errors{code message}}") + "}",
	} {
		_, errs := p.Prepare(&Request{Query: query}, false, skipWait)
		assert.Empty(t, errs)
	}
}

func TestExpensiveFields_IncludesEveryUserMutationWithPasswordOrEmail(t *testing.T) {
	schema := generated.NewExecutableSchema(generated.Config{}).Schema()
	for _, field := range schema.Mutation.Fields {
		if rule := field.Directives.ForName("auth").Arguments; rule.ForName("anonymous") == nil && rule.ForName("session") == nil {
			continue // Only a backend can call it.
		}
		var names []string
		for _, arg := range field.Arguments {
			names = append(names, arg.Name)
			for _, inputField := range schema.Types[arg.Type.Name()].Fields {
				names = append(names, inputField.Name)
			}
		}
		if joined := strings.ToLower(strings.Join(names, " ")); strings.Contains(joined, "password") || strings.Contains(joined, "email") {
			assert.True(t, expensiveFields[field.Name], field.Name)
		}
	}
}

func TestPrepare_AllowsMaximumLiteralPutTermsOnlyForAdmin(t *testing.T) {
	p := NewPreparer(testSchema, nil)
	req := &Request{Query: "mutation{putTerms(terms:[" + repeatPattern(10_000, `{text:"t#",weight:#}`) + "])}"}
	_, errs := p.Prepare(req, true, skipWait)
	assert.Empty(t, errs)
	_, errs = p.Prepare(req, false, skipWait)
	assert.ErrorContains(t, errs, "tokens")
}

func TestPrepare_RedactsPasswordsInErrors(t *testing.T) {
	p := NewPreparer(testSchema, nil)
	for _, req := range []Request{
		{Query: `mutation{login(input:{password:987654321}){id}}`},
		{Query: `mutation{login(input:[{password:"987654321"}]){id}}`},
		{Query: `mutation{login(input:{password:["987654321"]}){id}}`},
		{Query: `mutation{login(input:"987654321"){id}}`},
		{Query: `mutation{login(input:{password "987654321"}){id}}`},
		{Query: `"""987654321""" 1`},
		{Query: `mutation($i:Login!){login(input:$i){id}}`, Variables: map[string]any{"i": "987654321"}},
		{Query: `mutation($i:Login!){login(input:$i){id}}`, Variables: map[string]any{"i": map[string]any{"password": []any{"987654321"}}}},
	} {
		_, errs := p.Prepare(&req, false, skipWait)
		require.NotEmpty(t, errs, req.Query)
		assert.NotContains(t, errs.Error(), "987654321")
	}
}

func TestPrepare_SelectsOperationAndCoercesVariables(t *testing.T) {
	p := NewPreparer(testSchema, nil)
	const query = `query A($n:Int=3){x:nodes(limit:$n){id} ...@defer{echo nodes{id}}} query B($n:String){echo(text:$n)}`
	prepareOperation := func(name string, variables map[string]any) (Prepared, gqlerror.List) {
		return p.Prepare(&Request{Query: query, OperationName: name, Variables: variables}, false, skipWait)
	}

	op, errs := prepareOperation("A", nil)
	require.Empty(t, errs)
	assert.Equal(t, map[string]any{"n": int64(3)}, op.Variables)
	assert.Equal(t, []string{"nodes", "echo"}, op.RootFields)
	assert.Equal(t, "nodes", op.RootField(ast.Path{ast.PathName("x"), ast.PathIndex(0)}))
	assert.Empty(t, op.Definition.SelectionSet[1].(*ast.InlineFragment).Directives, "@defer should be removed")

	cached, _ := prepareOperation("A", nil)
	assert.Same(t, op.Operation, cached.Operation, "the document should be analyzed once")

	_, errs = prepareOperation("", nil)
	assert.ErrorContains(t, errs, "operationName")
	_, errs = prepareOperation("C", nil)
	assert.ErrorContains(t, errs, `no operation named "C"`)
	_, errs = prepareOperation("A", map[string]any{"n": true})
	assert.ErrorContains(t, errs, "Variable $n: cannot use bool as Int")
	_, errs = prepareOperation("A", map[string]any{"n": nil})
	assert.ErrorContains(t, errs, "Variable $n: cannot be null")
	_, errs = prepareOperation("B", map[string]any{"n": nil})
	assert.Empty(t, errs)
}

func TestPrepare_ResolvesPersistedQueries(t *testing.T) {
	p := NewPreparer(testSchema, nil)
	prepareWithHash := func(query, hashedText string) (Prepared, gqlerror.List) {
		sum := sha256.Sum256([]byte(hashedText))
		return p.Prepare(&Request{Query: query, Extensions: Extensions{&PersistedQuery{1, hex.EncodeToString(sum[:])}}}, false, skipWait)
	}
	_, errs := prepareWithHash("{node{id}}", "{echo}")
	assert.ErrorContains(t, errs, "is not the SHA-256")
	_, errs = prepareWithHash("", "{echo}")
	require.Len(t, errs, 1)
	assert.Equal(t, "PersistedQueryNotFound", errs[0].Message)

	_, errs = prepareWithHash("{echo}", "{echo}")
	require.Empty(t, errs)
	op, errs := prepareWithHash("", "{echo}")
	require.Empty(t, errs)
	assert.Equal(t, "{echo}", op.Text)
}

func TestPrepare_BoundsCacheSizeInBytes(t *testing.T) {
	p := NewPreparer(testSchema, nil)
	padding := strings.Repeat(" ", 200_000)
	for i := range 200 {
		_, errs := p.Prepare(&Request{Query: fmt.Sprintf("{a%d:echo}%s", i, padding)}, false, skipWait)
		require.Empty(t, errs)
	}
	p.analyses.CleanUp()
	assert.Less(t, p.analyses.EstimatedSize()*len(padding), analysisCacheBytes)
}

func TestPrepare_RejectsAuthDirectiveInDocument(t *testing.T) {
	p := NewPreparer(generated.NewExecutableSchema(generated.Config{}).Schema(), nil)
	const auth = "@auth(anonymous: true)"
	for _, query := range []string{
		"query " + auth + "{me{id}}",
		"mutation " + auth + "{__typename}",
		"subscription " + auth + "{__typename}",
		"query($b: Boolean! " + auth + "){me @skip(if: $b){id}}",
		"{me " + auth + "{id}}",
		"{me{id " + auth + "}}",
		"{... " + auth + "{me{id}}}",
		"{...F " + auth + "} fragment F on Query{me{id}}",
		"{...F} fragment F on Query " + auth + "{me{id}}",
	} {
		_, errs := p.Prepare(&Request{Query: query}, false, skipWait)
		assert.ErrorContains(t, errs, `Directive "@auth" may not be used on`, query)
	}
}
