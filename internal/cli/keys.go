package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/foyer/foyer/internal/auth/jwt"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

type keysCommand struct {
	Rotate keysRotateCommand `cmd:"" help:"Publish a new signing key, which replaces the current one after a delay. No token becomes invalid."`
}

type keysRotateCommand struct {
	Delay  *time.Duration `env:"-" xor:"timing" placeholder:"TIME" help:"How long the new key is published before it signs. It must exceed the time for which verifiers cache the JWKS. Default: 6m."`
	Revoke bool           `env:"-" xor:"timing" help:"For a leaked key: sign with the new key at once, and delete all others, which invalidates every issued token."`
	Flags  keyringFlags   `embed:""`
}

func (c *keysRotateCommand) Validate() error {
	if c.Delay != nil && *c.Delay < 0 {
		return errors.New("--delay must not be negative")
	}
	return nil
}

func (c *keysRotateCommand) Run(ctx context.Context, env Env) error {
	rotation := jwt.Rotation{Delay: *cmp.Or(c.Delay, new(jwt.DefaultActivationDelay)), RevokesOldKeys: c.Revoke}
	return c.Flags.withKeyring(ctx, env, func(stores *store.Store, keyring secret.Keyring) error {
		key, err := jwt.KeyStore{Keys: stores.SigningKeys, Secrets: stores.Secrets, Keyring: keyring}.Rotate(ctx, newEventPublisher(env, stores), rotation)
		if err != nil {
			return fmt.Errorf("rotate the signing key: %w", err)
		}
		_, err = fmt.Fprintf(env.Stdout, "key %s is published, and signs from %s\n", key.ID, key.ActivatesAt.UTC().Format(time.RFC3339))
		return err
	})
}
