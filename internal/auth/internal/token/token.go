// Package token implements the format of session tokens and email tokens: a prefix, the user ID,
// a dot and 256 random bits. The user ID locates the token's record in Redis, which stores only its digest.
package token

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"github.com/foyer/foyer/store"
)

const secretBytes = 32

var encoding = base64.RawURLEncoding

// Generate returns a new random token of the user with userID.
func Generate(prefix, userID string) string {
	secret := make([]byte, secretBytes)
	_, _ = rand.Read(secret) // never fails
	return prefix + userID + "." + encoding.EncodeToString(secret)
}

// ParseUserID returns the user ID in token, or "" if token is malformed or has another prefix.
func ParseUserID(prefix, token string) string {
	rest, hasPrefix := strings.CutPrefix(token, prefix)
	userID, secret, _ := strings.Cut(rest, ".")
	if !hasPrefix || !store.IsValidUserID(userID) || len(secret) != encoding.EncodedLen(secretBytes) {
		return ""
	}
	return userID
}

// Hash returns the digest under which token is stored.
func Hash(token string) string {
	digest := sha256.Sum256([]byte(token))
	return string(digest[:store.SessionIDSize])
}
