// Package cachehint lets a resolver mark its result as cacheable, so that the HTTP response
// cache can serve it to any caller without running the resolver.
package cachehint

import (
	"context"
	"sync/atomic"
)

// MarkCacheable declares that the result of the current root field is the same for every
// caller, and is valid while version equals expectedVersion. Load expectedVersion before
// computing the result, so that a concurrent change invalidates it.
//
// If onHit is not nil, it is called on each cache hit, to update the resolver's own statistics.
// It runs concurrently on the request path, and the cache entry retains what it captures.
func MarkCacheable(ctx context.Context, version *atomic.Uint64, expectedVersion uint64, onHit func()) {
	if v, ok := ctx.Value(validatorKey{}).(*Validator); ok {
		*v = Validator{version: version, expectedVersion: expectedVersion, onHit: onHit}
	}
}

// Validator determines whether the cached result of one root field is still valid.
// The zero Validator is never valid.
type Validator struct {
	version         *atomic.Uint64
	expectedVersion uint64
	onHit           func()
}

type validatorKey struct{}

// Attach returns a context for resolving one root field, in which MarkCacheable sets v.
func (v *Validator) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, validatorKey{}, v)
}

// IsValid reports whether the result was marked cacheable and its version is unchanged.
func (v *Validator) IsValid() bool {
	return v.version != nil && v.version.Load() == v.expectedVersion
}

// RecordHit calls the onHit function that was passed to MarkCacheable, if any.
func (v *Validator) RecordHit() {
	if v.onHit != nil {
		v.onHit()
	}
}
