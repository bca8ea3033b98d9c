package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/auth/jwt"
)

// maxAccessTokenLifetime bounds the time by which a token can outlive its session.
const maxAccessTokenLifetime = 24 * time.Hour

// tokenFlags configure the JWTs of createAccessToken.
type tokenFlags struct {
	AccessTokenLifetime  time.Duration `default:"5m" help:"Lifetime of a JWT, up to 24h. A JWT remains valid after a logout until it expires."`
	AccessTokenAudiences []string      `placeholder:"AUDIENCE" help:"The audiences that createAccessToken accepts, besides the public URL."`
}

func (f tokenFlags) parse() (jwt.Config, error) {
	config := jwt.Config{Lifetime: f.AccessTokenLifetime}
	if config.Lifetime < time.Second || config.Lifetime > maxAccessTokenLifetime || config.Lifetime%time.Second != 0 {
		return config, fmt.Errorf("--access-token-lifetime must be whole seconds from 1s to 24h, not %s", config.Lifetime)
	}
	for _, audience := range f.AccessTokenAudiences {
		if audience = strings.TrimSpace(audience); audience == "" || len(audience) > jwt.MaxAudienceBytes {
			return config, fmt.Errorf("--access-token-audiences must each have 1 to %d bytes", jwt.MaxAudienceBytes)
		}
		config.Audiences = append(config.Audiences, audience)
	}
	return config, nil
}
