package fastjson_test

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/99designs/gqlgen/graphql"

	"github.com/foyer/foyer/graph/fastjson/internal/testschema"
	"github.com/foyer/foyer/internal/testutil/graphtest"
)

// newRandomResolvers returns a middleware that replaces every resolver of resolverRoot, and its
// directives. Each result is determined by seed and the response path.
func newRandomResolvers(resolverRoot reflect.Type, seed uint64) graphql.FieldMiddleware {
	return func(ctx context.Context, next graphql.Resolver) (any, error) {
		fc := graphql.GetFieldContext(ctx)
		if !fc.IsResolver {
			return next(ctx)
		}
		rng := graphtest.NewFieldRand(ctx, seed)
		if rng.IntN(20) == 0 {
			return nil, errors.New("the resolver failed")
		}
		object, _ := resolverRoot.MethodByName(fc.Object)
		for method := range object.Type.Out(0).Methods() {
			if strings.EqualFold(method.Name, fc.Field.Name) {
				return graphtest.GenerateValue(rng, method.Type.Out(0), concreteTypes...).Interface(), nil
			}
		}
		panic("no resolver for " + fc.Field.Name)
	}
}

// concreteTypes are the candidates for a value of a Go interface type.
var concreteTypes = []reflect.Type{reflect.TypeFor[*testschema.Dog](), reflect.TypeFor[*testschema.Cat](), reflect.TypeFor[*testschema.Person]()}
