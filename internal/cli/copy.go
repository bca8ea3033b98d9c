package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/foyer/foyer/internal/platform/redisproc"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

type copyCommand struct {
	To   string    `required:"" env:"-" placeholder:"URL" help:"The Redis to copy to, as for --redis-url. It must contain no Foyer data, except for an incomplete copy."`
	Data dataFlags `embed:"" group:"Data"`
}

func (c *copyCommand) Run(ctx context.Context, env Env) error {
	sourceConfig := newCommandConfig(env)
	sourceConfig.ExcludesCopy = false
	targetConfig := sourceConfig
	targetConfig.URL, targetConfig.IsCopyTarget, targetConfig.Persistence = c.To, true, c.Data.getPersistencePolicy(false)
	target, err := store.Open(ctx, targetConfig)
	if err != nil {
		return fmt.Errorf("--to: %w", err)
	}
	defer target.Close()
	// Unlike Attach, Start acquires the server's lock on the data directory.
	err = c.Data.openExistingStore(ctx, redisproc.Start, sourceConfig, func(source *store.Store) error {
		copiedKeyCount, err := source.CopyTo(ctx, target)
		if err != nil {
			return fmt.Errorf("copy to the new Redis: %w", err)
		}
		fmt.Fprintf(env.Stdout, "%d keys copied\n", copiedKeyCount)
		return c.printSecretKeyReminder(ctx, env, source.Secrets)
	})
	if errors.Is(err, redisproc.ErrInUse) {
		return fmt.Errorf("--data-dir %s: %w", c.Data.DataDir, store.ErrServerRunning)
	}
	return err
}

// printSecretKeyReminder names the key without which no server starts on the copy, if there is one.
func (c *copyCommand) printSecretKeyReminder(ctx context.Context, env Env, secrets *store.Secrets) error {
	secretCount, err := secret.Keyring{}.CountUnreadable(ctx, secrets)
	if err != nil || secretCount == 0 {
		return err
	}
	key := "the same --secret-key"
	if c.Data.RedisURL == "" {
		key += ", which by default is in " + getSecretKeyPath(c.Data.DataDir)
	}
	_, err = fmt.Fprintf(env.Stdout, "The data contains encrypted secrets. Start the servers with %s\n", key)
	return err
}
