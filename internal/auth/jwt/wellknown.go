package jwt

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
)

const jwksPath = "/.well-known/jwks.json"

// BuildRoutes returns the handlers of the JWKS and of the discovery document, by http.ServeMux pattern.
func (s *Service) BuildRoutes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET " + jwksPath:                       http.HandlerFunc(s.serveJWKS),
		"GET /.well-known/openid-configuration": http.HandlerFunc(s.serveDiscovery),
	}
}

func (s *Service) serveJWKS(w http.ResponseWriter, r *http.Request) {
	jwks, isStale, err := s.keys.getJWKS(r.Context())
	if apiErr, ok := errors.AsType[*apierror.Error](err); ok {
		http.Error(w, apiErr.Message, http.StatusServiceUnavailable)
		return
	}
	if err != nil {
		http.Error(w, "the stored signing keys are invalid", http.StatusInternalServerError)
		return
	}
	maxAge := JWKSMaxAge
	if isStale { // It may lack a key that is about to activate.
		maxAge = maxSnapshotAge
	}
	writePublicJSON(w, maxAge, jwks)
}

// serveDiscovery serves what verifiers need to find the JWKS from the issuer. Foyer is not an OpenID provider.
func (s *Service) serveDiscovery(w http.ResponseWriter, _ *http.Request) {
	document, _ := json.Marshal(map[string]any{
		"issuer":                                s.publicURL.String(),
		"jwks_uri":                              s.publicURL.String() + jwksPath,
		"response_types_supported":              []string{"id_token"},
		"subject_types_supported":               []string{"public"},
		"id_token_signing_alg_values_supported": []string{string(algorithm)},
	}, json.Deterministic(true))
	writePublicJSON(w, JWKSMaxAge, document)
}

func writePublicJSON(w http.ResponseWriter, maxAge time.Duration, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", fmt.Sprintf("public, max-age=%.0f", maxAge.Seconds()))
	w.Header().Set("Access-Control-Allow-Origin", "*")
	_, _ = w.Write(body)
}
