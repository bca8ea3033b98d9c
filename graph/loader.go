package graph

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql"
)

// loader is a dataloader that batches the loads of sibling fields, aliases included. It has no
// batching delay: it counts the siblings in the operation, and dispatches when all have added their key.
type loader[K, V any] struct {
	mu      sync.Mutex
	pending map[*graphql.FieldContext]*batch[K, V] // by the parent of the fields
}

type batch[K, V any] struct {
	keys       []K
	results    []V
	err        error
	full, done chan struct{}
}

// siblingTimeout bounds the wait for a sibling that never adds a key because its arguments are invalid.
const siblingTimeout = 20 * time.Millisecond

// Load returns the result for the current field's key. fetch is called once
// for the keys of all siblings whose name is in fieldNames.
func (l *loader[K, V]) Load(ctx context.Context, fieldNames []string, key K, fetch func([]K) ([]V, error)) (result V, err error) {
	field := graphql.GetFieldContext(ctx)
	b, index := l.addKey(field.Parent, key, countSiblings(ctx, field, fieldNames))
	if index == 0 {
		l.dispatchBatch(field.Parent, b, fetch)
	}
	<-b.done
	if b.err != nil {
		return result, b.err
	}
	return b.results[index], nil
}

func (l *loader[K, V]) addKey(parent *graphql.FieldContext, key K, expectedCount int) (b *batch[K, V], index int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if b = l.pending[parent]; b == nil {
		if l.pending == nil {
			l.pending = map[*graphql.FieldContext]*batch[K, V]{}
		}
		b = &batch[K, V]{full: make(chan struct{}), done: make(chan struct{})}
		l.pending[parent] = b
	}
	b.keys = append(b.keys, key)
	if len(b.keys) == expectedCount {
		close(b.full)
	}
	return b, len(b.keys) - 1
}

func (l *loader[K, V]) dispatchBatch(parent *graphql.FieldContext, b *batch[K, V], fetch func([]K) ([]V, error)) {
	defer close(b.done)
	select {
	case <-b.full:
	case <-time.After(siblingTimeout):
	}
	l.mu.Lock()
	delete(l.pending, parent)
	l.mu.Unlock()
	b.results, b.err = fetch(b.keys)
}

// countSiblings returns the number of fields in field's selection set, itself included, whose name is in fieldNames.
func countSiblings(ctx context.Context, field *graphql.FieldContext, fieldNames []string) (count int) {
	operation := graphql.GetOperationContext(ctx)
	selections := operation.Operation.SelectionSet
	if field.Parent.Field.Field != nil {
		selections = field.Parent.Field.Selections
	}
	for _, sibling := range graphql.CollectFields(operation, selections, []string{field.Object}) {
		if slices.Contains(fieldNames, sibling.Name) {
			count++
		}
	}
	return count
}
