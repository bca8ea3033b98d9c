package operation

import (
	"math/bits"
	"slices"

	"github.com/99designs/gqlgen/graphql"

	"github.com/foyer/foyer/internal/platform/quota"
)

// costModel is a cost as a function of the variables: a sum of terms with distinct factors.
// It is built once per operation and evaluated for each request.
type costModel []costTerm

// costTerm is a cost that is multiplied by each of its factors.
type costTerm struct {
	quota.Cost
	factors []costFactor
}

// costFactor is a variable that gives a page size or, if isFilter, enables a filter.
type costFactor struct {
	variable string
	isFilter bool
	maxSize  int // of the page
}

// saturatedCost is the value at which cost arithmetic saturates, far above every limit.
// The bound for fields of different types with one response key could otherwise overflow.
const saturatedCost = 1 << 60

func addCosts(a, b quota.Cost) quota.Cost {
	return quota.Cost{ResponseBytes: min(a.ResponseBytes+b.ResponseBytes, saturatedCost), Work: min(a.Work+b.Work, saturatedCost)}
}

func getMaxCost(a, b quota.Cost) quota.Cost {
	return quota.Cost{ResponseBytes: max(a.ResponseBytes, b.ResponseBytes), Work: max(a.Work, b.Work)}
}

func scaleCost(cost quota.Cost, count int) quota.Cost {
	scale := func(value int64) int64 {
		if high, low := bits.Mul64(uint64(value), uint64(count)); high == 0 && low < saturatedCost {
			return int64(low)
		}
		return saturatedCost
	}
	return quota.Cost{ResponseBytes: scale(cost.ResponseBytes), Work: scale(cost.Work)}
}

// combineTerm merges term into the term of m that has the same factors, or appends it.
func (m *costModel) combineTerm(term costTerm, combine func(a, b quota.Cost) quota.Cost) {
	for i := range *m {
		if existing := &(*m)[i]; slices.Equal(existing.factors, term.factors) {
			existing.Cost = combine(existing.Cost, term.Cost)
			return
		}
	}
	*m = append(*m, term)
}

// addCost adds the product of cost and factors to m.
func (m *costModel) addCost(cost quota.Cost, factors ...costFactor) {
	m.combineTerm(costTerm{cost, factors}, addCosts)
}

// addProduct adds the product of other and size to m.
func (m *costModel) addProduct(other costModel, size sizeBound) {
	for _, term := range other {
		if size.variable == "" {
			m.addCost(scaleCost(term.Cost, size.count), term.factors...)
		} else {
			m.addCost(term.Cost, slices.Concat([]costFactor{{variable: size.variable, maxSize: size.count}}, term.factors)...)
		}
	}
}

// raiseTo makes m an upper bound of both m and other, for any variables.
func (m *costModel) raiseTo(other costModel) {
	if len(*m) == 0 {
		*m = slices.Clone(other)
		return
	}
	for _, term := range other {
		m.combineTerm(term, getMaxCost)
	}
}

func (m costModel) evaluate(variables map[string]any) (total quota.Cost) {
	for _, term := range m {
		cost := term.Cost
		for _, factor := range term.factors {
			cost = scaleCost(cost, factor.evaluate(variables[factor.variable]))
		}
		total = addCosts(total, cost)
	}
	return total
}

func (f costFactor) evaluate(value any) int {
	switch list, isList := value.([]any); {
	case f.isFilter && value == nil:
		return 0
	case f.isFilter:
		return 1
	case isList:
		return clampPageSize(len(list), f.maxSize)
	case value == nil:
		return f.maxSize
	}
	size, _ := graphql.UnmarshalInt(value) // Coercion has validated it as an Int.
	return clampPageSize(size, f.maxSize)
}
