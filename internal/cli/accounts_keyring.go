package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

// loadKeyring returns the keys of TOTP seeds. stores is nil in a dry run without data.
func (c *accountsImportCommand) loadKeyring(ctx context.Context, env Env, stores *store.Store) (secret.Keyring, error) {
	flags := c.Secrets
	switch usesKeyFile := flags.usesKeyFile(c.Data); {
	case usesKeyFile && c.DryRun:
		keys, err := c.readKeyFile()
		if err != nil {
			return secret.Keyring{}, err
		}
		if flags.SecretKey = keys; keys == nil { // The import would write the file with a new key.
			flags.SecretKey = []string{secret.GenerateKey()}
		}
	case !usesKeyFile && c.Data.RedisURL == "":
		if err := c.checkSealingKey(ctx, stores); err != nil {
			return secret.Keyring{}, err
		}
	}
	if stores == nil {
		return flags.parse()
	}
	return flags.loadKeyring(ctx, c.Data, stores.Secrets, logFlags{}.newLogger(env.Stderr))
}

// readKeyFile returns the keys in secret.key, or nil if there is no such file.
func (c *accountsImportCommand) readKeyFile() ([]string, error) {
	text, err := os.ReadFile(getSecretKeyPath(c.Data.DataDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the secret key: %w", err)
	}
	return splitSecretKeys(string(text)), nil
}

// checkSealingKey returns an error unless the server of the data directory is known to have the first --secret-key.
// A seed that another key has sealed would prevent the server's next start.
func (c *accountsImportCommand) checkSealingKey(ctx context.Context, stores *store.Store) error {
	keyring, err := c.Secrets.parse()
	if err != nil {
		return err
	}
	serverKeyring, err := c.loadServerKeyring(ctx, stores)
	if err != nil {
		return err
	}
	probe, _ := keyring.Seal(store.SecretID{}, nil) // keyring is not empty.
	if _, err := serverKeyring.Open(store.SecretID{}, probe); err != nil {
		return fmt.Errorf("the first --secret-key encrypts, and is not in %s: pass a key of that file first, and then the exporting server's; "+
			"if there is no such file, write the key with which the server will run to it", getSecretKeyPath(c.Data.DataDir))
	}
	return nil
}

// loadServerKeyring returns the keys of secret.key, and those of --secret-key that have sealed a stored secret.
func (c *accountsImportCommand) loadServerKeyring(ctx context.Context, stores *store.Store) (secret.Keyring, error) {
	keys, err := c.readKeyFile()
	if err != nil {
		return secret.Keyring{}, err
	}
	if stores != nil {
		sealedByID, err := stores.Secrets.List(ctx)
		if err != nil {
			return secret.Keyring{}, fmt.Errorf("read the stored secrets: %w", err)
		}
		for _, key := range splitSecretKeys(strings.Join(c.Secrets.SecretKey, ",")) {
			if hasSealedSecret(key, sealedByID) {
				keys = append(keys, key)
			}
		}
	}
	keyring, err := secret.NewKeyring(keys...)
	if err != nil {
		return keyring, fmt.Errorf("%s: %w", getSecretKeyPath(c.Data.DataDir), err)
	}
	return keyring, nil
}

// hasSealedSecret reports whether key has sealed one of sealedByID that a server requires in order to start.
func hasSealedSecret(key string, sealedByID map[store.SecretID]store.SealedValue) bool {
	keyring, _ := secret.NewKeyring(key) // An empty keyring opens nothing.
	for id, sealed := range sealedByID {
		if _, err := keyring.Open(id, sealed); err == nil && !id.IsDisposable() {
			return true
		}
	}
	return false
}
