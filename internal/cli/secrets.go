package cli

import (
	"context"
	"fmt"

	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

type secretsCommand struct {
	Reencrypt secretsReencryptCommand `cmd:"" help:"Encrypt every stored secret with the first --secret-key, so that the other keys can be removed. Every running server must have that key first."`
}

type secretsReencryptCommand struct {
	Flags keyringFlags `embed:""`
}

func (c *secretsReencryptCommand) Run(ctx context.Context, env Env) error {
	return c.Flags.withKeyring(ctx, env, func(stores *store.Store, keyring secret.Keyring) error {
		result, err := keyring.Reencrypt(ctx, stores.Secrets, stores.Users)
		if err != nil {
			return fmt.Errorf("re-encryption is incomplete after %d secrets, and can be run again: %w", result.ReencryptedCount, err)
		}
		if result.LostSeedCount > 0 {
			fmt.Fprintf(env.Stdout, "%d TOTP secrets are encrypted with a lost key: their users need a recovery code, or resetSecondFactors\n", result.LostSeedCount)
		}
		_, err = fmt.Fprintf(env.Stdout, "%d secrets re-encrypted; only the first key is in use\n", result.ReencryptedCount)
		return err
	})
}
