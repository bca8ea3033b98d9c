package apikey

import (
	"crypto/rand"
	"crypto/sha256"
	"strings"
)

// A secret is secretPrefix, the key's ID, an underscore and 128 or more random bits.
const (
	secretPrefix = "foyer-key_"
	idLength     = 16
)

func newSecret() (id, secret string) {
	id = strings.ToLower(rand.Text()[:idLength])
	return id, secretPrefix + id + "_" + rand.Text()
}

// parseKeyID returns the ID in a secret. ok is false if token is not in the format of one.
func parseKeyID(token string) (id string, ok bool) {
	rest, ok := strings.CutPrefix(token, secretPrefix)
	id, _, hasSeparator := strings.Cut(rest, "_")
	return id, ok && hasSeparator && len(id) == idLength
}

// hashSecret needs no salt or key stretching, because a secret is random.
func hashSecret(secret string) []byte {
	digest := sha256.Sum256([]byte(secret))
	return digest[:]
}
