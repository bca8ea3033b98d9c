package operation

import (
	"maps"
	"slices"

	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/validator/core"
	"github.com/vektah/gqlparser/v2/validator/rules"
)

// validationRules are the specification's rules, with two changes that make them linear in
// the document's size: checkFieldMerging replaces OverlappingFieldsCanBeMerged, and
// ValuesOfCorrectType computes no suggestions.
var validationRules = func() []core.Rule {
	byName := rules.NewDefaultRules().GetInner()
	delete(byName, rules.OverlappingFieldsCanBeMergedRule.Name)
	byName[rules.ValuesOfCorrectTypeRule.Name] = rules.ValuesOfCorrectTypeRuleWithoutSuggestions.RuleFunc
	byName["NumbersInRange"] = checkNumberRanges

	var list []core.Rule
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		list = append(list, core.Rule{Name: name, RuleFunc: byName[name]})
	}
	return list
}()

// checkNumberRanges rejects out-of-range literals inside custom scalars. gqlparser does not
// validate them, and panics on them during execution.
func checkNumberRanges(events *core.Events, addError core.AddErrFunc) {
	events.OnValue(func(_ *core.Walker, v *ast.Value) {
		if v.Kind != ast.IntValue && v.Kind != ast.FloatValue {
			return
		}
		if _, err := v.Value(nil); err != nil {
			addError(core.Message("The number does not fit in 64 bits. Pass it in a variable."), core.At(v.Position))
		}
	})
}

// errorLimitReached is the panic value that aborts core.Walk, which cannot be cancelled otherwise.
type errorLimitReached struct{}

// validateDocument runs the rules, along with any observers already in events, and returns
// at most maxErrors errors.
func validateDocument(schema *ast.Schema, doc *ast.QueryDocument, events *core.Events) (errs gqlerror.List) {
	defer func() {
		if r := recover(); r != nil && r != (errorLimitReached{}) {
			panic(r)
		}
	}()
	for _, rule := range validationRules {
		rule.RuleFunc(events, func(options ...core.ErrorOption) {
			err := &gqlerror.Error{Rule: rule.Name}
			for _, apply := range options {
				apply(err)
			}
			if rule.Name == rules.ValuesOfCorrectTypeRule.Name {
				err.Message = redactLiteral(err.Message)
			}
			if errs = append(errs, toClientError(errcode.ValidationFailed, err)); len(errs) == maxErrors {
				panic(errorLimitReached{})
			}
		})
	}
	core.Walk(schema, doc, events)
	return errs
}
