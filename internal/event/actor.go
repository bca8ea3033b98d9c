package event

import (
	"context"

	"github.com/foyer/foyer/internal/auth"
)

// Actor names the author of a change: "user:ID", "api_key:ID", "admin_key" or "cli".
type Actor string

// CLI is the Actor of the foyer command.
const CLI Actor = "cli"

type actorKey struct{}

// WithActor returns a copy of ctx whose changes are made by actor, for code that runs outside a request.
func WithActor(ctx context.Context, actor Actor) context.Context {
	return context.WithValue(ctx, actorKey{}, actor)
}

// GetActor returns the Actor that WithActor has set, or else the API key of the request in ctx, or else "".
func GetActor(ctx context.Context) Actor {
	if actor, ok := ctx.Value(actorKey{}).(Actor); ok {
		return actor
	}
	switch principal := auth.PrincipalFromContext(ctx); {
	case principal.APIKeyID() != "":
		return Actor("api_key:" + principal.APIKeyID())
	case principal.HasAPIKey():
		return "admin_key"
	}
	return ""
}
