package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// minAdminKeyLength prevents brute-force guessing outside local mode.
const minAdminKeyLength = 16

func isShortAdminKey(key string) bool { return len(key) < minAdminKeyLength }

// parseAdminKeys returns the keys in the values of --admin-key. An empty value discards
// the earlier ones. A key may itself contain commas, so a value is also split at them only
// if every part is long enough to be a key.
func parseAdminKeys(values []string, isLocal bool) (keys []string, err error) {
	for _, value := range values {
		if value == "" {
			keys = nil
			continue
		}
		if !isLocal && isShortAdminKey(value) {
			return nil, fmt.Errorf("--admin-key must have at least %d characters outside local mode", minAdminKeyLength)
		}
		keys = append(keys, value)
		parts := strings.Split(value, ",")
		for i, part := range parts {
			parts[i] = strings.TrimSpace(part)
		}
		if len(parts) > 1 && !slices.ContainsFunc(parts, isShortAdminKey) {
			keys = append(keys, parts...)
		}
	}
	return keys, nil
}

func getAdminKeyPath(dataDir string) string { return filepath.Join(dataDir, "admin.key") }

// loadOrCreateAdminKey returns the admin key in dataDir, and generates it if there is none.
func loadOrCreateAdminKey(dataDir string) (string, error) {
	path := getAdminKeyPath(dataDir)
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("read the admin key: %w", err)
	}
	if key := strings.TrimSpace(string(text)); key != "" {
		return key, nil
	}
	key := "foyer-admin_" + rand.Text()
	if err := os.WriteFile(path, []byte(key+"\n"), 0o600); err != nil {
		return "", fmt.Errorf("write the admin key: %w", err)
	}
	return key, nil
}
