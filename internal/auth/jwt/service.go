// Package jwt issues the access tokens that other servers verify without a call to Foyer, and
// publishes and rotates their signing keys. Foyer itself never accepts one as a credential.
package jwt

import (
	"context"
	"encoding/json/v2"
	"net/url"
	"slices"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// MaxAudienceBytes bounds each of Config.Audiences, and thus the size of a token.
const MaxAudienceBytes = 256

var errUnknownAudience = apierror.InvalidField("audience", "must be the public URL or one of --access-token-audiences")

// Config configures access tokens.
type Config struct {
	Lifetime  time.Duration // in whole seconds
	Audiences []string      // in addition to the public URL
}

// Service issues access tokens.
type Service struct {
	config    Config
	publicURL *url.URL
	sessions  *store.Sessions
	keys      *keyCache
	now       func() time.Time
}

// NewService returns a Service whose issuer is publicURL. The caller must call RefreshKeys every second.
func NewService(config Config, publicURL *url.URL, sessions *store.Sessions, keyStore KeyStore) *Service {
	return &Service{config: config, publicURL: publicURL, sessions: sessions, keys: newKeyCache(keyStore, config.Lifetime), now: keyStore.Keys.Now}
}

// RefreshKeys applies the rotations of other processes, and deletes the expired keys.
func (s *Service) RefreshKeys(ctx context.Context) error { return s.keys.refresh(ctx) }

// AccessToken is a signed JWT in the compact serialization.
type AccessToken struct {
	Text      string
	ExpiresAt time.Time
}

// claims must never include a value that users can write.
type claims struct {
	Issuer    string   `json:"iss"`
	Audience  string   `json:"aud"`
	UserID    string   `json:"sub"`
	IssuedAt  int64    `json:"iat"`
	ExpiresAt int64    `json:"exp"`
	SessionID string   `json:"sid"`
	Roles     []string `json:"roles"`
	Methods   []string `json:"amr"`
	TeamID    *string  `json:"team_id,omitzero"`
	TeamRole  *string  `json:"team_role,omitzero"`
}

// CreateAccessToken checks currentSession and returns a token for its user. A nil audience
// is the public URL. Unless teamID is nil, the user must be a member of that team.
func (s *Service) CreateAccessToken(ctx context.Context, currentSession session.Ref, audience, teamID *string) (_ AccessToken, err error) {
	// The time is read before the check, so that no token expires later than one lifetime after a logout.
	now, issuer := s.now(), s.publicURL.String()
	expiresAt := now.Truncate(time.Second).Add(s.config.Lifetime)
	c := claims{
		Issuer: issuer, Audience: issuer, UserID: currentSession.UserID, IssuedAt: now.Unix(), ExpiresAt: expiresAt.Unix(),
		SessionID: session.FormatID(currentSession.SessionID), TeamID: teamID,
	}
	var stored session.Claims
	if teamID == nil {
		stored, err = s.sessions.ReadClaims(ctx, currentSession)
	} else {
		stored, err = s.sessions.ReadTeamClaims(ctx, currentSession, *teamID)
	}
	if err != nil {
		return AccessToken{}, apierror.WithField(err, "teamId")
	}
	c.Roles, c.Methods, c.TeamRole = stored.Roles, auth.ListAMRValues(stored.LoginMethods), stored.TeamRole
	if audience != nil {
		if c.Audience = *audience; c.Audience != issuer && !slices.Contains(s.config.Audiences, c.Audience) {
			return AccessToken{}, errUnknownAudience
		}
	}
	text, err := s.sign(ctx, c, now)
	return AccessToken{text, expiresAt}, err
}

func (s *Service) sign(ctx context.Context, c claims, now time.Time) (string, error) {
	signer, err := s.keys.getSigner(ctx, now)
	if err != nil {
		return "", err
	}
	payload, err := json.Marshal(c)
	if err != nil {
		return "", err
	}
	signature, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signature.CompactSerialize()
}
