package cli

import (
	"fmt"
	"time"

	"github.com/foyer/foyer/internal/app"
	"github.com/foyer/foyer/internal/auth/password"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// accountFlags configure password hashing, sessions and rate limits.
type accountFlags struct {
	SessionIdle        time.Duration `default:"168h" help:"Idle timeout of a session."`
	SessionLifetime    time.Duration `default:"720h" help:"Absolute lifetime of a session, from login."`
	MaxSessions        int           `default:"1000000" help:"Maximum sessions in total, above which the least recently used are evicted. 0: no limit."`
	MaxSessionsPerUser int           `default:"20" help:"Maximum sessions per user, above which the least recently used is evicted. Up to 1000."`
	PresenceTimeout    time.Duration `default:"90s" help:"How long a user remains online after their last activity."`
	PasswordHash       string        `default:"argon2id" enum:"argon2id,bcrypt" help:"The algorithm of new password hashes: argon2id or bcrypt."`
	BcryptCost         int           `default:"12" help:"The cost of new bcrypt hashes."`
	RateLimit          []string      `placeholder:"RULE=COUNT/WINDOW" help:"Override a rate limit, such as register=20/1h, register=off or all=off."`
}

// maxSessionsPerUser bounds the work of the scripts that iterate over a user's sessions.
const maxSessionsPerUser = 1000

func (f accountFlags) parse() (app.AccountsConfig, error) {
	if err := f.validate(); err != nil {
		return app.AccountsConfig{}, err
	}
	rates, err := ratelimit.ParseRates(f.RateLimit)
	if err != nil {
		return app.AccountsConfig{}, fmt.Errorf("--rate-limit: %w", err)
	}
	hashing := password.Config{Scheme: f.PasswordHash, BcryptCost: f.BcryptCost}
	return app.AccountsConfig{PasswordHashing: hashing, RateLimits: rates, MaxSessions: f.MaxSessions}, nil
}

func (f accountFlags) validate() error {
	for _, duration := range []struct {
		flag  string
		value time.Duration
	}{{"--session-idle", f.SessionIdle}, {"--session-lifetime", f.SessionLifetime}, {"--presence-timeout", f.PresenceTimeout}} {
		if duration.value < 100*time.Millisecond {
			return fmt.Errorf("%s must be at least 100ms", duration.flag)
		}
	}
	switch {
	case f.MaxSessions < 0:
		return fmt.Errorf("--max-sessions must be 0 or more, not %d", f.MaxSessions)
	case f.MaxSessionsPerUser < 1 || f.MaxSessionsPerUser > maxSessionsPerUser:
		return fmt.Errorf("--max-sessions-per-user must be from 1 to %d", maxSessionsPerUser)
	case f.BcryptCost < password.MinBcryptCost || f.BcryptCost > password.MaxBcryptCost:
		return fmt.Errorf("--bcrypt-cost must be from %d to %d", password.MinBcryptCost, password.MaxBcryptCost)
	}
	return nil
}

func (f accountFlags) getSessionPolicy() store.SessionPolicy {
	return store.SessionPolicy{
		IdleTimeout:     f.SessionIdle,
		Lifetime:        f.SessionLifetime,
		PresenceTimeout: f.PresenceTimeout,
		MaxPerUser:      f.MaxSessionsPerUser,
	}
}
