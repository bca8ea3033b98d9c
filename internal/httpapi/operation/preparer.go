// Package operation converts a GraphQL request into an operation that is safe to execute:
// parsed, within the limits, validated, and with its variables coerced. It is independent
// of the transport, and caches the analysis of each distinct document.
package operation

import (
	"github.com/maypok86/otter/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/graph/fastjson"
	"github.com/foyer/foyer/graph/plan"
	"github.com/foyer/foyer/internal/platform/quota"
)

const analysisCacheBytes = 32 << 20

// Operation is a validated operation. It is shared between requests and must not be modified.
type Operation struct {
	Text string
	// Document has no @defer directives, and its fields' ObjectDefinition is nil.
	Document   *ast.QueryDocument
	Definition *ast.OperationDefinition
	// RootFields has the distinct schema names of the selected root fields.
	RootFields []string
	// Selection is the argument for fastjson.WithSelectionCache. It is nil if the selected
	// fields may depend on variables.
	Selection *fastjson.Selection
	// Plan is nil if only gqlgen can execute the operation.
	Plan *plan.Plan
	// RepeatedFields has the coordinate, such as Account.history, of each field with a
	// selection set that may be selected under more than one response path. A coordinate
	// names an object type, even if the field is selected through an interface.
	RepeatedFields []string
	// RetainedBytes is the memory that a reference to the operation retains.
	RetainedBytes int

	costModel        costModel
	rootFieldByKey   map[string]string // schema names by response key
	nonNullVariables []string          // nullable variables that are used in a non-null position
}

// RootField returns the schema name of the root field of a response path, or "" if it has none.
func (op *Operation) RootField(path ast.Path) string {
	if len(path) == 0 {
		return ""
	}
	key, _ := path[0].(ast.PathName)
	return op.rootFieldByKey[string(key)]
}

// Prepared is an operation with the variables of one request.
type Prepared struct {
	*Operation
	Variables map[string]any
	// Cost is the cost of one execution or, for a subscription, of one event.
	Cost quota.Cost
}

// Preparer prepares requests for one schema. It is safe for concurrent use.
type Preparer struct {
	schema           *ast.Schema
	resolvers        plan.Resolvers
	analyses         *otter.Cache[source, *analysis]
	persistedQueries *otter.Cache[string, string] // by lowercase SHA-256
}

// NewPreparer returns a Preparer for schema, whose plans call resolvers.
func NewPreparer(schema *ast.Schema, resolvers plan.Resolvers) *Preparer {
	return &Preparer{
		schema:    schema,
		resolvers: resolvers,
		analyses: otter.Must(&otter.Options[source, *analysis]{
			MaximumWeight: analysisCacheBytes,
			Weigher:       func(src source, doc *analysis) uint32 { return uint32(doc.estimateBytes(src.text)) },
		}),
		persistedQueries: newPersistedQueryCache(),
	}
}

// Prepare returns the operation that req selects, or errors. Each error has a code and is safe
// to return to the client. The errors may be shared between requests and must not be
// modified. isBackend raises the size limits.
//
// Analyzing a document can take milliseconds, so on a cache miss Prepare first calls
// waitForCapacity, and returns its error if it fails.
func (p *Preparer) Prepare(req *Request, isBackend bool, waitForCapacity func() *gqlerror.Error) (Prepared, gqlerror.List) {
	text, err := p.resolveDocumentText(req)
	if err != nil {
		return Prepared{}, gqlerror.List{err}
	}
	src := source{text, isBackend}
	doc, ok := p.analyses.GetIfPresent(src)
	if !ok {
		if err := waitForCapacity(); err != nil {
			return Prepared{}, gqlerror.List{err}
		}
		// Another request may have analyzed the document during the wait.
		if doc, ok = p.analyses.GetIfPresent(src); !ok {
			doc = analyzeDocument(p.schema, p.resolvers, src)
			p.analyses.Set(src, doc)
		}
	}
	if doc.errs != nil {
		return Prepared{}, doc.errs
	}
	p.storePersistedQuery(req)

	op, err := doc.selectOperation(req.OperationName)
	if err != nil {
		return Prepared{}, gqlerror.List{err}
	}
	variables, err := p.coerceVariables(op, req.Variables)
	if err != nil {
		return Prepared{}, gqlerror.List{err}
	}
	cost := op.costModel.evaluate(variables)
	if err := checkCost(op.Definition.Operation, doc, cost, isBackend); err != nil {
		return Prepared{}, gqlerror.List{err}
	}
	return Prepared{op, variables, cost}, nil
}
