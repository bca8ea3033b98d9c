package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/foyer/foyer/internal/platform/durable"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

// secretFlags select the keys that encrypt stored secrets. The server and every command that seals one have them.
type secretFlags struct {
	SecretKey []string `sep:"none" placeholder:"KEY" help:"The key that encrypts signing keys, webhook secrets and TOTP secrets: the output of \"openssl rand -base64 32\". Repeatable; the first encrypts. Default: secret.key in the data directory with the built-in Redis."`
}

func getSecretKeyPath(dataDir string) string { return filepath.Join(dataDir, "secret.key") }

// splitSecretKeys splits the value of --secret-key, or the contents of secret.key.
func splitSecretKeys(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// parse returns the keys of --secret-key. An empty value discards the earlier ones.
func (f secretFlags) parse() (secret.Keyring, error) {
	var keys []string
	for _, value := range f.SecretKey {
		if keys = append(keys, splitSecretKeys(value)...); value == "" {
			keys = nil
		}
	}
	keyring, err := secret.NewKeyring(keys...)
	if err != nil {
		return keyring, fmt.Errorf("--secret-key: %w", err)
	}
	return keyring, nil
}

// usesKeyFile reports whether the keys come from secret.key.
func (f secretFlags) usesKeyFile(data dataFlags) bool {
	keyring, err := f.parse()
	return err == nil && keyring.IsEmpty() && data.RedisURL == ""
}

// loadKeyring returns the keys of --secret-key or of secret.key, or an error unless they include the key of every stored secret.
func (f secretFlags) loadKeyring(ctx context.Context, data dataFlags, secrets *store.Secrets, log *slog.Logger) (secret.Keyring, error) {
	source := "--secret-key"
	keyring, err := f.parse()
	if f.usesKeyFile(data) {
		source = getSecretKeyPath(data.DataDir)
		keyring, err = loadOrCreateKeyFile(ctx, source, secrets, log)
	}
	if err != nil {
		return keyring, err
	}
	unreadableCount, err := keyring.CountUnreadable(ctx, secrets)
	switch {
	case err != nil:
		return keyring, fmt.Errorf("read the stored secrets: %w", err)
	case unreadableCount == 0:
		return keyring, nil
	case !keyring.IsEmpty():
		return keyring, fmt.Errorf("%s does not include the key that encrypted %d of the stored secrets: pass that key as --secret-key", source, unreadableCount)
	case f.usesKeyFile(data):
		return keyring, fmt.Errorf("the data contains encrypted secrets, but %s is missing: restore that file from the backup, or pass its key as --secret-key", source)
	default:
		return keyring, errors.New("the data contains encrypted secrets, but --secret-key is not set: pass the key that encrypted them, which is in secret.key if the data came from a built-in Redis")
	}
}

// loadOrCreateKeyFile returns the keys in the file at path. If there is no file it
// generates one. The result is empty if secrets are stored already, or if the file cannot be written.
func loadOrCreateKeyFile(ctx context.Context, path string, secrets *store.Secrets, log *slog.Logger) (secret.Keyring, error) {
	// The secrets are counted first: another process may create the file and seal one at any time.
	storedCount, err := secret.Keyring{}.CountUnreadable(ctx, secrets)
	if err != nil {
		return secret.Keyring{}, fmt.Errorf("read the stored secrets: %w", err)
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if storedCount > 0 {
			return secret.Keyring{}, nil
		}
		if err := durable.CreateFile(path, []byte(secret.GenerateKey()+"\n")); err != nil && !errors.Is(err, fs.ErrExist) {
			log.WarnContext(ctx, "cannot write the secret key, so JWTs, webhooks and TOTP are unavailable: correct the cause, or set --secret-key", "error", err)
			return secret.Keyring{}, nil
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return secret.Keyring{}, fmt.Errorf("read the secret key: %w", err)
	}
	keyring, err := secret.NewKeyring(splitSecretKeys(string(text))...)
	if err == nil && keyring.IsEmpty() {
		err = errors.New("the file is empty: restore it from the backup, or delete it")
	}
	if err != nil {
		return keyring, fmt.Errorf("%s: %w", path, err)
	}
	return keyring, nil
}

// keyringFlags are the flags of a command that seals secrets.
type keyringFlags struct {
	Data    dataFlags   `embed:"" group:"Data"`
	Secrets secretFlags `embed:"" group:"Data"`
}

// withKeyring calls run with the existing store and its keys. A server may be using the same data.
func (f keyringFlags) withKeyring(ctx context.Context, env Env, run func(*store.Store, secret.Keyring) error) error {
	return f.Data.withExistingStore(ctx, env, readWrite, func(stores *store.Store) error {
		keyring, err := f.Secrets.loadKeyring(ctx, f.Data, stores.Secrets, logFlags{}.newLogger(env.Stderr))
		if err != nil {
			return err
		}
		return run(stores, keyring)
	})
}
