package responsecache

import (
	"context"
	"sync"

	"github.com/99designs/gqlgen/graphql"

	"github.com/foyer/foyer/internal/platform/cachehint"
)

// Collector collects one validator for each root field of a query. The zero value is ready to use.
type Collector struct {
	mu         sync.Mutex // The root fields of a query are resolved concurrently.
	validators []*cachehint.Validator
}

// InterceptRootField is a graphql.RootFieldMiddleware. It adds a validator that stays
// invalid unless the field's resolver calls cachehint.MarkCacheable.
func (c *Collector) InterceptRootField(ctx context.Context, next graphql.RootResolver) graphql.Marshaler {
	validator := new(cachehint.Validator)
	c.mu.Lock()
	c.validators = append(c.validators, validator)
	c.mu.Unlock()
	return next(validator.Attach(ctx))
}
