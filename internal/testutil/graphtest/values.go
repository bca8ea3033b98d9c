// Package graphtest generates random operations and resolver results, for the tests that compare
// packages fastjson and plan with stock gqlgen.
package graphtest

import (
	"context"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/99designs/gqlgen/graphql"
)

// NewFieldRand returns a source that is determined by seed and the response path of the field in ctx.
func NewFieldRand(ctx context.Context, seed uint64) *rand.Rand {
	path := fnv.New64()
	path.Write([]byte(graphql.GetFieldContext(ctx).Path().String()))
	return rand.New(rand.NewPCG(seed, path.Sum64()))
}

// GenerateValue returns a random value of valueType. concreteTypes are the candidates for an interface.
func GenerateValue(rng *rand.Rand, valueType reflect.Type, concreteTypes ...reflect.Type) reflect.Value {
	value := reflect.New(valueType).Elem()
	valueGenerator{rng, concreteTypes}.fillValue(value, 0)
	return value
}

type valueGenerator struct {
	*rand.Rand
	concreteTypes []reflect.Type
}

func pickRandom[T any](rng *rand.Rand, options ...T) T { return options[rng.IntN(len(options))] }

func (g valueGenerator) fillValue(v reflect.Value, depth int) {
	if !v.CanSet() || depth > 12 {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if g.IntN(8) > 0 {
			v.Set(reflect.New(v.Type().Elem()))
			g.fillValue(v.Elem(), depth+1)
		}
	case reflect.Interface:
		if len(g.concreteTypes) == 0 || v.NumMethod() == 0 {
			break
		}
		if concreteType := pickRandom(g.Rand, g.concreteTypes...); concreteType.Implements(v.Type()) {
			value := reflect.New(concreteType.Elem())
			g.fillValue(value.Elem(), depth+4) // These types are recursive.
			v.Set(value)
		}
	case reflect.Slice:
		if n := g.IntN(5) - 1; n >= 0 {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
			for i := range n {
				g.fillValue(v.Index(i), depth+1)
			}
		}
	case reflect.Struct:
		if t, ok := v.Addr().Interface().(*time.Time); ok {
			*t = time.UnixMilli(g.Int64N(4e12))
		}
		for _, field := range v.Fields() {
			g.fillValue(field, depth+1)
		}
	case reflect.String:
		if _, isEnum := v.Interface().(interface{ IsValid() bool }); isEnum {
			v.SetString(pickRandom(g.Rand, "ONE", "OTHER"))
		} else {
			v.SetString(pickRandom(g.Rand, "", "ascii", `"quoted\"`, "line\nfeed\x00\x1f\x7f", "文档 🍕\u2028", "<b>&"))
		}
	case reflect.Bool:
		v.SetBool(g.IntN(2) == 0)
	case reflect.Int, reflect.Int32, reflect.Int64:
		v.SetInt(pickRandom[int64](g.Rand, 0, 1, -7, math.MaxInt32))
	case reflect.Float64:
		v.SetFloat(pickRandom(g.Rand, 0, 1, -0.25, 123456, 1234567, 1e21, 1e-7, math.MaxFloat64, math.NaN(), math.Inf(1)))
	}
}
