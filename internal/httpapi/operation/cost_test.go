package operation

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/internal/platform/quota"
)

// userSchema uses type names that have entries in maxTextBytes, unpagedListSizes and
// itemReadWork. Its implementations differ in their default page sizes and field types.
var userSchema = gqlparser.MustLoadSchema(&ast.Source{Input: `
	interface Node { id: ID! }
	interface Connection { nodes: [User!]! }
	interface User {
		avatarUrl: String, bio: String, manager: User, devices: [Node!]!
		friends(matching: String): Connection, peers(limit: Int = 2): [User!]!
	}
	union Result = Account | Profile
	type Account implements User {
		avatarUrl: String, bio: String, manager: Profile, devices: [Session!]!
		friends(matching: String, first: Int = 30): ProfileConnection, peers(limit: Int = 50): [Profile!]!
	}
	type Profile implements User {
		avatarUrl: String, bio: String, manager: User, devices: [Node!]!
		friends(matching: String): Connection, peers(limit: Int = 1): [User!]!
	}
	type Session implements Node { id: ID! }
	type Token implements Node { id: ID! }
	type ProfileConnection implements Connection { nodes: [User!]! }
	type Query { user: User, result: Result, account: Account, profile: Profile }
`})

func prepareUserQuery(t *testing.T, query string, variables map[string]any) Prepared {
	t.Helper()
	op, errs := NewPreparer(userSchema, nil).Prepare(&Request{Query: query, Variables: variables}, true, skipWait)
	require.Empty(t, errs, query)
	return op
}

// generateUserSelections returns a random selection set on User, with the page size $n.
func generateUserSelections(rng *rand.Rand, depth int) string {
	var parts []string
	for range 1 + rng.IntN(3) {
		if depth == 2 || rng.IntN(3) == 0 {
			parts = append(parts, pickRandom(rng, "avatarUrl", "bio", "__typename", "devices{id}"))
			continue
		}
		format := pickRandom(rng, "manager%s", "peers%s", "a:peers(limit:$n)%s", "friends{nodes%s}", `b:friends(matching:"x"){nodes%s}`,
			"...on Account%s", "...on Profile%s", "...on Account{c:peers(limit:3)%s}", "...on Profile{c:peers(limit:$n)%s}")
		parts = append(parts, fmt.Sprintf(format, "{...on User"+generateUserSelections(rng, depth+1)+"}"))
	}
	return "{" + strings.Join(parts, " ") + "}"
}

func TestCostModel_AbstractTypeCostsAtLeastEachObjectType(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	comparisonCount := 0
	for range 500 {
		selections := generateUserSelections(rng, 0)
		variables := map[string]any{"n": json.Number(pickRandom(rng, "1", "7", "100"))}
		computeCost := func(rootField string) (quota.Cost, bool) {
			// rootField is padded because the document's length adds to the work.
			query := fmt.Sprintf("query($n:Int){x:%-10s{...on User%s} profile{peers(limit:$n){bio}}}", rootField, selections)
			doc := analyzeDocument(userSchema, nil, source{text: query})
			if doc.errs != nil {
				require.Equal(t, tooComplexCode, doc.errs[0].Extensions["code"], "%s\n%v", query, doc.errs)
				return quota.Cost{}, false
			}
			return doc.operations[0].costModel.evaluate(variables), true
		}
		for _, abstractField := range []string{"user", "result"} {
			abstract, ok := computeCost(abstractField)
			if !ok {
				continue
			}
			for _, objectField := range []string{"account", "profile"} {
				object, ok := computeCost(objectField)
				require.True(t, ok, selections)
				require.GreaterOrEqual(t, abstract.ResponseBytes, object.ResponseBytes, selections)
				require.GreaterOrEqual(t, abstract.Work, object.Work, selections)
				comparisonCount++
			}
		}
	}
	assert.Greater(t, comparisonCount, 1000)
}

func TestCostModel_InterfaceFieldCostsAsMuchAsItsImplementation(t *testing.T) {
	for name, selections := range map[string]string{
		"text length":              "{avatarUrl}",
		"list size by item type":   "{devices{id}}",
		"default page size":        "{peers{bio}}",
		"additional size argument": "{friends{nodes{bio}}}",
		"filter":                   `{friends(matching:"x"){__typename}}`,
	} {
		abstract := prepareUserQuery(t, "{x:user"+selections+"}", nil).Cost
		object := prepareUserQuery(t, "{x:account"+selections+"}", nil).Cost
		assert.GreaterOrEqual(t, abstract.ResponseBytes, object.ResponseBytes, name)
		assert.GreaterOrEqual(t, abstract.Work, object.Work, name)
	}
}

func TestCostModel_ExclusiveFragmentsCostTheirMaximum(t *testing.T) {
	expected := prepareUserQuery(t, "{result{...on Account{avatarUrl}}}", nil).Cost.ResponseBytes
	actual := prepareUserQuery(t, "{result{...on Account{avatarUrl} ...on Profile{bio}}}", nil).Cost.ResponseBytes
	assert.Equal(t, expected, actual)
}

func TestCostModel_ExclusiveFieldsUseTheLargerPageSize(t *testing.T) {
	const query = "query($a:Int,$b:Int){result{...on Account{peers(limit:$a){bio}} ...on Profile{peers(limit:$b){bio}}}}"
	minimum := prepareUserQuery(t, "{result{...on Profile{peers(limit:40){bio}}}}", nil).Cost.ResponseBytes
	for _, variables := range []map[string]any{{"a": 1, "b": 40}, {"a": 40, "b": 1}} {
		assert.GreaterOrEqual(t, prepareUserQuery(t, query, variables).Cost.ResponseBytes, minimum)
	}
}

func TestCostModel_SaturatesInsteadOfOverflowing(t *testing.T) {
	// Each branch has one large page, at a different depth. The bound for their common
	// response path is the product of all of them, 100^12.
	const depth = 12
	var query strings.Builder
	for branch := range depth {
		query.WriteString("user{")
		for level := range depth {
			if level == branch {
				query.WriteString("...on Account{peers(limit:100){...on User{")
			} else {
				query.WriteString("...on Profile{peers(limit:1){...on User{")
			}
		}
		query.WriteString("bio" + strings.Repeat("}}}", depth) + "}")
	}
	_, errs := NewPreparer(userSchema, nil).Prepare(&Request{Query: "{" + query.String() + "}"}, true, skipWait)
	assert.ErrorContains(t, errs, fmt.Sprintf("could return %d bytes", saturatedCost))
}

func TestCheckComplexity_UsesLargestListOfAnyImplementation(t *testing.T) {
	// The interface's default page size is 2, and Account's is 50.
	errs := analyzeDocument(userSchema, nil, source{text: "{user{peers{peers{peers{bio}}}}}"}).errs
	assert.ErrorContains(t, errs, "could return more than")
}

func TestCheckComplexity_CountsDepthThroughAbstractTypes(t *testing.T) {
	query := "{user{" + strings.Repeat("...on Profile{manager{", maxFieldDepth) + "bio" + strings.Repeat("}}", maxFieldDepth+1)
	assert.ErrorContains(t, analyzeDocument(userSchema, nil, source{text: query}).errs, "fields deep")
}

func TestPrepare_ReportsRepeatedFieldsByObjectType(t *testing.T) {
	for query, expected := range map[string][]string{
		"{user{manager{bio} ...on Account{manager{bio}}}}":                      nil,
		"{result{...on Account{a:manager{bio}} ...on Profile{b:manager{bio}}}}": nil,
		"{user{manager{bio}} account{manager{bio}}}":                            {"Account.manager"},
		"{user{a:manager{bio} b:manager{bio}}}":                                 {"Account.manager", "Profile.manager"},
	} {
		assert.ElementsMatch(t, expected, prepareUserQuery(t, query, nil).RepeatedFields, query)
	}
}

func TestCostModel_ChargesSharedReadOnlyForRepeatedConnections(t *testing.T) {
	assert.Greater(t, prepareUserQuery(t, "{account{a:friends{__typename} b:friends{__typename}}}", nil).Cost.Work, int64(filterWork))
	assert.Less(t, prepareUserQuery(t, "{account{a:peers{__typename} b:peers{__typename}}}", nil).Cost.Work, int64(filterWork))
}

func TestCostModel_ChargesEventPagesUpToTheirOwnLimit(t *testing.T) {
	preparer := NewPreparer(gqlparser.MustLoadSchema(&ast.Source{Input: `
		type Event { id: ID! }
		type EventConnection { nodes: [Event!]! }
		type Query { events(first: Int! = 100): EventConnection! }
	`}), nil)
	for _, format := range []string{`{ events(first: %d) { nodes { id } } }`, `query ($n: Int! = %d) { events(first: $n) { nodes { id } } }`} {
		getCost := func(first int) quota.Cost {
			op, errs := preparer.Prepare(&Request{Query: fmt.Sprintf(format, first)}, true, skipWait)
			require.Empty(t, errs)
			return op.Cost
		}
		assert.Greater(t, getCost(1000).ResponseBytes, 9*getCost(100).ResponseBytes, format)
		assert.Greater(t, getCost(1000).Work, 5*getCost(100).Work, format)
		assert.Equal(t, getCost(1000), getCost(1001), format)
	}
}
