package graph

import (
	"github.com/99designs/gqlgen/graphql"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/history"
)

// nilIfZero returns a pointer to value, or nil if it is the zero value.
func nilIfZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return new(value) // &value would allocate on both paths.
}

// valueOrZero dereferences pointer, or returns the zero value if it is nil.
func valueOrZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// nilIfOmitted returns a pointer to the value of an input field, which is the zero value for null, or nil if it is omitted.
func nilIfOmitted[T any](field graphql.Omittable[*T]) *T {
	if !field.IsSet() {
		return nil
	}
	return new(valueOrZero(field.Value()))
}

// mapSlice returns the result of convert for each of items.
func mapSlice[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// toOptionalUpdate distinguishes an omitted input field from a null one.
func toOptionalUpdate[T ~string](field graphql.Omittable[*T]) history.OptionalUpdate {
	update := history.OptionalUpdate{IsSet: field.IsSet()}
	if value := field.Value(); value != nil {
		update.Value = new(string(*value))
	}
	return update
}

func newPageInfo(startCursor, endCursor string, hasNextPage bool, after *string) *model.PageInfo {
	return &model.PageInfo{
		HasNextPage: hasNextPage, HasPreviousPage: valueOrZero(after) != "",
		StartCursor: nilIfZero(startCursor), EndCursor: nilIfZero(endCursor),
	}
}
