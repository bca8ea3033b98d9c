package graph

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/platform/apierror"
)

// authorizeCaller implements the schema's @auth directive.
//
// For allowSession it requires only a well-formed token. The resolver passes the session to
// the store, which checks it atomically with the operation and at no extra round trip.
// For allowOwner, the field that returned parent has checked the session.
func authorizeCaller(ctx context.Context, parent any, next graphql.Resolver, allowAnonymous, allowSession, allowOwner, allowAPIKey bool, scope *model.Scope) (any, error) {
	principal := auth.PrincipalFromContext(ctx)
	var err error
	switch {
	case allowAnonymous,
		allowSession && principal.HasSession(),
		allowOwner && principal.Session().UserID == parent.(*model.Account).ID,
		allowAPIKey && principal.HasAPIKey(),
		scope != nil && principal.HasScope(auth.Scope(*scope)):
		return next(ctx)
	case scope != nil && (principal.HasAPIKey() || !allowSession):
		err = apierror.New(apierror.Forbidden, "the admin key, or an API key with scope %s, is required", *scope)
	case allowSession:
		err = session.ErrUnauthenticated
	default:
		err = apierror.New(apierror.Forbidden, "the admin key or an API key is required")
	}
	if isInput := graphql.GetPathContext(ctx) != nil; !isInput {
		return nil, err
	}
	// A null argument or input field is equivalent to an omitted one, which needs no authorization.
	if value, decodeErr := next(ctx); decodeErr == nil && isNull(value) {
		return value, nil
	}
	field := graphql.GetFieldContext(ctx)
	gqlErr := gqlerror.WrapPath(field.Path(), err)
	gqlErr.Locations = []gqlerror.Location{{Line: field.Field.Position.Line, Column: field.Field.Position.Column}}
	return nil, gqlErr
}

// isNull reports whether value is gqlgen's representation of a null input. false, 0 and "" are not.
func isNull(value any) bool {
	switch reflected := reflect.ValueOf(value); reflected.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return reflected.IsNil()
	default:
		return value == nil
	}
}

// validateAuthorizationRules returns an error for each field that has no @auth directive, of a root
// type or of Admin. Other fields need none: they are reachable only through one of those.
func validateAuthorizationRules(schema *ast.Schema) error {
	var errs []error
	for _, object := range []*ast.Definition{schema.Query, schema.Mutation, schema.Subscription, schema.Types["Admin"]} {
		for _, field := range object.Fields {
			if isIntrospection := strings.HasPrefix(field.Name, "__"); !isIntrospection && field.Directives.ForName("auth") == nil {
				errs = append(errs, fmt.Errorf("field %s.%s has no @auth directive", object.Name, field.Name))
			}
		}
	}
	return errors.Join(errs...)
}

// getSession returns the caller's unchecked session, or the zero Ref, which the store rejects.
func getSession(ctx context.Context) session.Ref { return auth.PrincipalFromContext(ctx).Session() }

// checkSession checks the caller's session in Redis, for an operation whose store call does not.
func (r *resolver) checkSession(ctx context.Context) error {
	currentSession := getSession(ctx)
	_, err := loadOnce(ctx, "session", currentSession.UserID, func() (struct{}, error) {
		return struct{}{}, r.services.Sessions.Check(ctx, currentSession)
	})
	return err
}
