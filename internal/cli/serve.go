package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/app"
	"github.com/foyer/foyer/internal/mail"
	"github.com/foyer/foyer/internal/platform/redisproc"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

type serveCommand struct {
	HTTP     httpFlags     `embed:"" group:"HTTP"`
	Data     dataFlags     `embed:"" group:"Data"`
	Secrets  secretFlags   `embed:"" group:"Data"`
	Accounts accountFlags  `embed:"" group:"Accounts"`
	Tokens   tokenFlags    `embed:"" group:"Accounts"`
	Passkeys passkeyFlags  `embed:"" group:"Accounts"`
	OIDC     providerFlags `embed:"" group:"Accounts"`
	Mail     mailFlags     `embed:"" group:"Mail"`
	Logs     logFlags      `embed:"" group:"Logs"`

	Terms           string             `group:"Data" placeholder:"FILE" help:"A terms file to import at startup if the default collection is empty."`
	HistoryLimit    *int               `group:"Data" placeholder:"N" help:"Maximum history entries per user, up to 10000. Stored in Redis until it is set again. Default: 100."`
	GeoDB           []string           `name:"geo-db" group:"Data" placeholder:"FILE" help:"An MMDB file for locate and Session.place, reloaded when it changes. Repeatable; the first file that contains an address is used."`
	TeamIndexMemory redisproc.ByteSize `group:"Data" default:"512MiB" placeholder:"SIZE" help:"Memory for the terms and member names of recently used teams. Default: 512MiB."`
	RedisTimeout    time.Duration      `group:"Data" default:"900ms" help:"Timeout of a call to Redis, after which the request fails as UNAVAILABLE."`

	config app.Config // set by Validate
}

// Validate builds c.config, so that an invalid flag is reported before anything is written.
func (c *serveCommand) Validate() (err error) {
	if c.config.HTTP, err = c.HTTP.parse(); err != nil {
		return err
	}
	if usesDataDir := c.Data.RedisURL == "" || c.config.HTTP.IsLocal; usesDataDir {
		if err := c.Mail.Sender.checkOutsideTemplates(c.Data.DataDir); err != nil {
			return fmt.Errorf("--data-dir %w", err)
		}
	}
	if c.config.Mail, err = c.Mail.parse(c.config.HTTP, c.Data.DataDir); err != nil {
		return err
	}
	if c.config.Accounts, err = c.Accounts.parse(); err != nil {
		return err
	}
	if c.config.AccessTokens, err = c.Tokens.parse(); err != nil {
		return err
	}
	if c.config.Passkeys, err = c.Passkeys.parse(c.config.HTTP); err != nil {
		return err
	}
	if c.config.OIDC, err = c.OIDC.parse(); err != nil {
		return err
	}
	if _, err = c.Secrets.parse(); err != nil {
		return err
	}
	if c.HistoryLimit != nil {
		if c.config.HistoryLimit = *c.HistoryLimit; *c.HistoryLimit < 1 || *c.HistoryLimit > store.MaxHistoryLimit {
			return fmt.Errorf("--history-limit must be from 1 to %d", store.MaxHistoryLimit)
		}
	}
	if c.TeamIndexMemory < 1<<20 {
		return errors.New("--team-index-memory must be at least 1MiB")
	}
	if c.RedisTimeout < time.Millisecond {
		return errors.New("--redis-timeout must be at least 1ms")
	}
	c.config.Accounts.RequireVerifiedEmail = c.Mail.RequireVerifiedEmail
	c.config.Accounts.EnableEmailLogin = c.Mail.EmailLogin
	c.config.TeamIndexMemory = int(c.TeamIndexMemory)
	c.config.GeoIPFiles = c.GeoDB
	c.config.Store = store.Config{
		Timeout:       c.RedisTimeout,
		SessionPolicy: c.Accounts.getSessionPolicy(),
		Persistence:   c.Data.getPersistencePolicy(!c.config.HTTP.IsLocal),
	}
	return nil
}

func (c *serveCommand) Run(ctx context.Context, env Env) error {
	config := c.config
	config.Now, config.Log, config.HTTP.SchemaText = env.Now, c.Logs.newLogger(env.Stderr), env.Schema
	config.HTTP.RequestTimeout = env.RequestTimeout
	config.Listen = func() (net.Listener, error) {
		listener, err := net.Listen("tcp", c.HTTP.Listen)
		if err != nil {
			return nil, fmt.Errorf("--listen: %w", err)
		}
		return listener, nil
	}
	config.Store.Log = config.Log

	return c.Data.withRedis(ctx, redisproc.Start, config.HTTP.IsLocal, config.Store, func(storeConfig store.Config) error {
		config.Store = storeConfig
		var banner banner
		if err := c.loadAdminKey(&config.HTTP, &banner); err != nil {
			return err
		}
		c.describeFeatures(&banner)
		config.LoadKeyring = func(ctx context.Context, secrets *store.Secrets) (secret.Keyring, error) {
			return c.Secrets.loadKeyring(ctx, c.Data, secrets, config.Log)
		}
		config.SeedTerms = func(ctx context.Context, stores *store.Store) error {
			if err := c.seedTerms(ctx, env, stores, &banner); err != nil {
				return fmt.Errorf("--terms: %w", err)
			}
			return nil
		}
		config.OnReady = func(info app.ReadyInfo) { banner.print(env.Stdout, config.HTTP, info) }
		return runServer(ctx, config)
	})
}

func runServer(ctx context.Context, config app.Config) error {
	server, err := app.New(ctx, config)
	if errors.Is(err, context.Canceled) {
		return nil // A signal interrupted the startup.
	}
	if err != nil {
		return err
	}
	return errors.Join(server.Run(ctx), server.Close())
}

// loadAdminKey sets config.AdminKeys from the data directory, if --admin-key is not given and the built-in Redis is used.
func (c *serveCommand) loadAdminKey(config *app.HTTPConfig, banner *banner) error {
	switch {
	case len(config.AdminKeys) > 0:
		banner.adminKeySource = "the value of --admin-key"
	case c.Data.RedisURL != "":
		banner.addLine("Admin", "off; --admin-key turns it on")
	default:
		key, err := loadOrCreateAdminKey(c.Data.DataDir)
		if err != nil {
			return err
		}
		config.AdminKeys = []string{key}
		banner.adminKeySource = "the key in " + getAdminKeyPath(c.Data.DataDir)
		banner.addLine("Admin key", "in "+getAdminKeyPath(c.Data.DataDir))
	}
	return nil
}

func (c *serveCommand) describeFeatures(banner *banner) {
	if c.Secrets.usesKeyFile(c.Data) {
		banner.addLine("Secret key", "in "+getSecretKeyPath(c.Data.DataDir)+"; include it in backups")
	}
	switch transport := c.config.Mail.Transport.(type) {
	case nil:
		banner.addLine("Mail", "off")
	case mail.FileTransport:
		banner.addLine("Mail", "written to "+string(transport))
	}
	banner.addLine("Passkeys", describePasskeys(c.config.Passkeys))
	if len(c.GeoDB) > 0 {
		banner.addLine("GeoIP", strings.Join(c.GeoDB, ", "))
	}
}

// seedTerms imports --terms if the default collection is empty. The import is atomic: after an
// interrupted partial import the collection would not be empty, and would never be completed.
func (c *serveCommand) seedTerms(ctx context.Context, env Env, stores *store.Store, banner *banner) error {
	if c.Terms == "" {
		return nil
	}
	if termCount, err := stores.Terms.Count(ctx, store.DefaultCollection); err != nil || termCount > 0 {
		return err
	}
	file := inputFile{File: c.Terms}
	batch, err := readSeedTerms(file, env)
	if err != nil || batch.Len() == 0 {
		return err
	}
	counts, err := getTermStores(stores).ImportBatches(ctx, store.DefaultCollection, batch, true, nil)
	if errors.Is(err, store.ErrSuperseded) {
		return nil // Another server is importing concurrently.
	}
	banner.addLine("Terms", fmt.Sprintf("%d imported from %s", counts.Added, file))
	return file.wrapRowError(err)
}
