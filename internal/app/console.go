package app

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/foyer/foyer/graph"
	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth/apikey"
	"github.com/foyer/foyer/internal/httpapi"
	"github.com/foyer/foyer/internal/httpapi/execution"
	"github.com/foyer/foyer/internal/httpapi/operation"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/internal/web/console"
)

// newConsole returns the handler of /admin, or nil if the console is disabled.
func (a *App) newConsole(schema graph.Schema, apiKeys *apikey.Service, limiter *ratelimit.Limiter, auditLog *audit.Logger) http.Handler {
	config := a.config
	if !config.HTTP.EnableConsole {
		return nil
	}
	return console.NewHandler(console.Deps{
		Execute:              execution.NewEngine(schema, a.metrics, config.Log).ExecuteInProcess,
		EncodePayload:        encodeTermPayload,
		Store:                a.store.Console,
		APIKeys:              apiKeys,
		AdminKeys:            config.HTTP.AdminKeys,
		Limiter:              limiter,
		Health:               a.health,
		PublicURL:            config.HTTP.PublicURL,
		IsAppOrigin:          newAppOriginMatcher(config),
		IsLocal:              config.HTTP.IsLocal,
		HasMail:              config.Mail.Transport != nil,
		RequireVerifiedEmail: config.Accounts.RequireVerifiedEmail,
		Now:                  a.store.APIKeys.Now,
		Audit:                auditLog,
		Log:                  config.Log,
	})
}

// newAppOriginMatcher returns a function that reports whether an origin is one of --allowed-origins, or that of --app-url.
func newAppOriginMatcher(config Config) func(origin string) bool {
	var appOrigins []string
	for _, text := range append([]string{config.Mail.AppURL}, config.HTTP.AllowedOrigins...) {
		if parsed, err := url.Parse(text); err == nil && parsed.Host != "" {
			origin, _ := httpapi.ParseOrigin(parsed.Scheme + "://" + parsed.Host) // An invalid origin is "", which matches no valid one.
			appOrigins = append(appOrigins, origin)
		}
	}
	return func(text string) bool {
		origin, err := httpapi.ParseOrigin(text)
		return err == nil && slices.Contains(appOrigins, origin)
	}
}

// encodeTermPayload passes payload, a valid JSON object, through the API's decoder at the depth that it has in a putTerms request.
func encodeTermPayload(payload []byte) (string, error) {
	const isBackend = true
	request, decodeErr := operation.DecodeJSON(fmt.Appendf(nil, `{"query": "-", "variables": {"terms": [{"payload": %s}]}}`, payload), isBackend)
	if decodeErr != nil {
		return "", errors.New("payload is nested too deeply for the API")
	}
	var encoded model.JSONObject
	err := encoded.UnmarshalGQL(request.Variables["terms"].([]any)[0].(map[string]any)["payload"])
	return string(encoded), err
}
