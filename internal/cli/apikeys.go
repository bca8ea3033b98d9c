package cli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/foyer/foyer/internal/auth/apikey"
	"github.com/foyer/foyer/store"
)

type apiKeysCommand struct {
	Create apiKeysCreateCommand `cmd:"" help:"Create an API key, and print it once."`
	List   apiKeysListCommand   `cmd:"" help:"List the API keys, without their secrets."`
	Revoke apiKeysRevokeCommand `cmd:"" help:"Revoke an API key. Every server rejects it within 2 seconds."`
}

// withAPIKeys calls run with the Service of the existing data.
func (f dataFlags) withAPIKeys(ctx context.Context, env Env, run func(*apikey.Service) error) error {
	return f.withExistingStore(ctx, env, readWrite, func(stores *store.Store) error {
		return run(apikey.NewService(apikey.Deps{Keys: stores.APIKeys, Events: newEventPublisher(env, stores)}))
	})
}

type apiKeysCreateCommand struct {
	Name      string         `required:"" env:"-" help:"What the key is for."`
	Scopes    []string       `required:"" env:"-" aliases:"scope" placeholder:"SCOPE" help:"Comma-separated: ${scopes}."`
	ExpiresAt *time.Time     `env:"-" xor:"expiry" placeholder:"TIME" help:"When the key expires, such as 2030-01-01T00:00:00Z. Default: never."`
	ExpiresIn *time.Duration `env:"-" xor:"expiry" placeholder:"DURATION" help:"The key's lifetime, such as 720h."`
	Data      dataFlags      `embed:"" group:"Data"`
}

func (c *apiKeysCreateCommand) Run(ctx context.Context, env Env) error {
	if c.ExpiresIn != nil {
		c.ExpiresAt = new(time.Now().Add(*c.ExpiresIn))
	}
	return c.Data.withAPIKeys(ctx, env, func(service *apikey.Service) error {
		key, secret, err := service.Create(ctx, c.Name, c.Scopes, c.ExpiresAt)
		if err != nil {
			return err
		}
		fmt.Fprintf(env.Stderr, "Created API key %s. Its secret cannot be shown again.\n", key.ID)
		_, err = fmt.Fprintln(env.Stdout, secret)
		return err
	})
}

type apiKeysListCommand struct {
	Data dataFlags `embed:"" group:"Data"`
}

func (c *apiKeysListCommand) Run(ctx context.Context, env Env) error {
	return c.Data.withAPIKeys(ctx, env, func(service *apikey.Service) error {
		keys, err := service.List(ctx)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(env.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tSCOPES\tCREATED\tEXPIRES\tLAST USED\tNAME")
		for _, key := range keys {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", key.ID, strings.Join(key.Scopes, ","),
				formatOptionalTime(key.CreatedAt), formatOptionalTime(key.ExpiresAt), formatOptionalTime(key.LastUsedAt), key.Name)
		}
		return table.Flush()
	})
}

func formatOptionalTime(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.UTC().Format(time.RFC3339)
}

type apiKeysRevokeCommand struct {
	ID   string    `arg:"" help:"The ID that list shows."`
	Data dataFlags `embed:"" group:"Data"`
}

func (c *apiKeysRevokeCommand) Run(ctx context.Context, env Env) error {
	return c.Data.withAPIKeys(ctx, env, func(service *apikey.Service) error {
		if err := service.Revoke(ctx, c.ID); err != nil {
			return err
		}
		fmt.Fprintf(env.Stdout, "Revoked API key %s.\n", c.ID)
		return nil
	})
}
