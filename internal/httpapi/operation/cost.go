package operation

import (
	"slices"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/internal/platform/quota"
)

// costWalker builds a costModel from a validated operation. Fields with one response key
// are counted once, because the executor merges them.
//
// A selection set on an interface or union costs as much as on its most expensive object
// type. The subfields of one response key are costed together for all of those types, which
// may overestimate, but visits each response path once. checkComplexity has bounded the walk.
type costWalker struct {
	schema     *ast.Schema
	signatures signatureCache
	// pathCounts has the number of response paths of each field with a selection set.
	pathCounts map[*ast.FieldDefinition]int
	// repeatedFields has the coordinates of the fields in pathCounts that have several paths.
	repeatedFields []string
	// fixedWork is the work that is done once per execution.
	fixedWork int64
}

// parentField describes the field whose selection set is being costed.
type parentField struct {
	objectTypes []*ast.Definition // the possible types of its value
	page        sizeBound
	isAbstract  bool // its type is an interface or union
	isOperation bool // there is no such field: the selection set is the operation's
}

// candidate is a field as it would be executed on one object type.
type candidate struct {
	field      *ast.Field
	objectType *ast.Definition
	definition *ast.FieldDefinition // objectType's definition of field
	sizes      fieldSizes
}

func (c candidate) coordinate() string { return c.objectType.Name + "." + c.field.Name }

// buildCostModel returns the cost of op, and the value of Operation.RepeatedFields.
// documentWork is the work of processing the document itself, in every execution.
func buildCostModel(schema *ast.Schema, op *ast.OperationDefinition, signatures signatureCache, documentWork int64) (costModel, []string) {
	w := costWalker{schema: schema, signatures: signatures, pathCounts: map[*ast.FieldDefinition]int{}, fixedWork: documentWork}
	root := parentField{objectTypes: []*ast.Definition{getRootType(schema, op.Operation)}, page: noPageSize, isOperation: true}
	model := w.computeSelectionCost(slices.Collect(iterateFields(op.SelectionSet)), root)
	model.addCost(quota.Cost{Work: w.fixedWork})
	return model, w.repeatedFields
}

// computeSelectionCost returns the cost of selecting fields on one value of parent.
func (w *costWalker) computeSelectionCost(fields []*ast.Field, parent parentField) (result costModel) {
	costByType := make([]costModel, len(parent.objectTypes))
	for _, group := range groupByResponseKey(fields, func(field *ast.Field) *ast.Field { return field }) {
		candidates := w.listCandidates(group, parent)
		valueCost := w.computeObjectCost(group, candidates)
		for i, objectType := range parent.objectTypes {
			var groupCost costModel
			for _, c := range candidates {
				if c.objectType == objectType {
					groupCost.raiseTo(w.computeFieldCost(c, valueCost, parent))
				}
			}
			if groupCost != nil {
				groupCost.addCost(quota.Cost{Work: int64(len(group)-1) * selectionWork})
				costByType[i].addProduct(groupCost, sizeBound{count: 1})
			}
		}
	}
	for _, cost := range costByType {
		result.raiseTo(cost)
	}
	return result
}

// listCandidates returns the distinct ways in which a field of group can be executed.
func (w *costWalker) listCandidates(group []*ast.Field, parent parentField) (candidates []candidate) {
	type variant struct {
		parentType *ast.Definition
		signature  signature
	}
	isListed := map[variant]bool{}
	for _, field := range group {
		if len(group) > 1 {
			current := variant{field.ObjectDefinition, w.signatures.getSignature(field)}
			if isListed[current] {
				continue
			}
			isListed[current] = true
		}
		for objectType := range iterateConcreteTypes(w.schema, field.ObjectDefinition) {
			if slices.Contains(parent.objectTypes, objectType) {
				sizes := getFieldSizes(w.schema, field, field.Definition, objectType, parent.page)
				candidates = append(candidates, candidate{field, objectType, getImplementation(objectType, field.Definition), sizes})
			}
		}
	}
	return candidates
}

// computeObjectCost returns the cost of one object that the fields of group return, or nil
// if they are leaf fields.
func (w *costWalker) computeObjectCost(group []*ast.Field, candidates []candidate) costModel {
	if len(group[0].SelectionSet) == 0 {
		return nil
	}
	var parent parentField
	isCounted := map[*ast.FieldDefinition]bool{}
	for _, c := range candidates {
		parent.page = parent.page.union(c.sizes.childPage)
		if isCounted[c.definition] {
			continue
		}
		isCounted[c.definition] = true
		w.countPath(c)
		valueType := w.schema.Types[c.definition.Type.Name()]
		parent.isAbstract = parent.isAbstract || valueType.IsAbstractType()
		for objectType := range iterateConcreteTypes(w.schema, valueType) {
			if !slices.Contains(parent.objectTypes, objectType) {
				parent.objectTypes = append(parent.objectTypes, objectType)
			}
		}
	}
	var subfields []*ast.Field
	for _, field := range group {
		subfields = slices.AppendSeq(subfields, iterateFields(field.SelectionSet))
	}
	cost := w.computeSelectionCost(subfields, parent)
	cost.addCost(quota.Cost{ResponseBytes: int64(len("null,"))})
	return cost
}

// countPath counts one more response path of c's field.
func (w *costWalker) countPath(c candidate) {
	if w.pathCounts[c.definition]++; w.pathCounts[c.definition] != 2 {
		return
	}
	w.repeatedFields = append(w.repeatedFields, c.coordinate())
	if isConnection := c.sizes.childPage.count > 0; isConnection {
		// The occurrences of a connection share one read, which may scan the whole list.
		w.fixedWork += filterWork
	}
}

// computeFieldCost returns the cost of executing c once. valueCost is the cost of each
// object that it returns, or nil for a leaf field.
func (w *costWalker) computeFieldCost(c candidate, valueCost costModel, parent parentField) (cost costModel) {
	work := int64(fieldWork)
	switch {
	case c.objectType.BuiltIn:
		work = gqlgenFieldWork
	case parent.isOperation || len(c.definition.Arguments) > 0:
		work = resolverWork
	case parent.isAbstract:
		work = gqlgenFieldWork
	}
	cost.addCost(quota.Cost{ResponseBytes: int64(len(c.field.Alias) + len(`"":null,`)), Work: work + extraWork[c.coordinate()]})

	for _, arg := range c.field.Arguments {
		switch {
		case c.sizes.page.count == 0, !slices.Contains(filterArguments, arg.Name), arg.Value.Kind == ast.NullValue:
		case arg.Value.Kind == ast.Variable:
			cost.addCost(quota.Cost{Work: filterWork}, costFactor{variable: arg.Value.Raw, isFilter: true})
		default:
			cost.addCost(quota.Cost{Work: filterWork})
		}
	}

	cost.addProduct(costModel{{Cost: quota.Cost{Work: getItemReadWork(w.schema, c.definition)}}}, c.sizes.page)
	if valueCost == nil {
		valueCost = costModel{{Cost: quota.Cost{ResponseBytes: getLeafBytes(c)}}}
	}
	cost.addProduct(valueCost, c.sizes.values)
	return cost
}
