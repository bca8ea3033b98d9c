// Package graph resolves the fields of schema.graphqls. Resolvers only translate between the
// schema's types and the feature packages. Authorization is declared in the schema; see authorization.go.
package graph

import (
	"github.com/99designs/gqlgen/graphql"

	"github.com/foyer/foyer/graph/generated"
	"github.com/foyer/foyer/graph/plan"
	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth/apikey"
	"github.com/foyer/foyer/internal/auth/factor"
	"github.com/foyer/foyer/internal/auth/jwt"
	"github.com/foyer/foyer/internal/auth/logincode"
	"github.com/foyer/foyer/internal/auth/oidc"
	"github.com/foyer/foyer/internal/auth/passkey"
	"github.com/foyer/foyer/internal/auth/reauth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/auth/totp"
	"github.com/foyer/foyer/internal/autocomplete"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/friends"
	"github.com/foyer/foyer/internal/geoip"
	"github.com/foyer/foyer/internal/history"
	"github.com/foyer/foyer/internal/stats"
	"github.com/foyer/foyer/internal/team"
	"github.com/foyer/foyer/internal/webhook"
)

// Services are the features that resolvers call.
type Services struct {
	Accounts     *account.Service
	Factors      *factor.Service
	Passkeys     *passkey.Service
	LoginCodes   *logincode.Service
	TOTP         *totp.Service
	Reauth       *reauth.Service
	Providers    *oidc.Service
	Sessions     *session.Service
	AccessTokens *jwt.Service
	History      *history.Service
	Autocomplete *autocomplete.Service
	Friends      *friends.Service
	Teams        *team.Service
	APIKeys      *apikey.Service
	Events       *event.Feed
	Webhooks     *webhook.Service
	Stats        *stats.Recorder
	GeoIP        *geoip.DB // nil without --geo-db
}

// Schema is the schema with its resolvers, for gqlgen and for plans.
type Schema struct {
	graphql.ExecutableSchema
	PlanResolvers plan.Resolvers
}

// NewSchema returns the executable schema. It returns an error if a root field has no authorization rule.
func NewSchema(services Services) (Schema, error) {
	config := generated.Config{
		Resolvers:  &resolver{services: services},
		Directives: generated.DirectiveRoot{Auth: authorizeCaller},
	}
	schema := Schema{generated.NewExecutableSchema(config), generated.NewPlanResolvers(&config)}
	return schema, validateAuthorizationRules(schema.Schema())
}

type resolver struct {
	services Services

	listLoader    loader[friends.Query, friends.Page]
	profileLoader loader[friends.Lookup, []*friends.Profile]
}

// There is one resolver type per object type. Their methods are grouped into files by feature.
type (
	queryResolver        struct{ *resolver }
	mutationResolver     struct{ *resolver }
	subscriptionResolver struct{ *resolver }
	accountResolver      struct{ *resolver }
	sessionResolver      struct{ *resolver }
	collectionResolver   struct{ *resolver }
	teamResolver         struct{ *resolver }
	adminResolver        struct{ *resolver }
)

func (r *resolver) Query() generated.QueryResolver               { return queryResolver{r} }
func (r *resolver) Mutation() generated.MutationResolver         { return mutationResolver{r} }
func (r *resolver) Subscription() generated.SubscriptionResolver { return subscriptionResolver{r} }
func (r *resolver) Account() generated.AccountResolver           { return accountResolver{r} }
func (r *resolver) Session() generated.SessionResolver           { return sessionResolver{r} }
func (r *resolver) Collection() generated.CollectionResolver     { return collectionResolver{r} }
func (r *resolver) Team() generated.TeamResolver                 { return teamResolver{r} }
func (r *resolver) Admin() generated.AdminResolver               { return adminResolver{r} }
