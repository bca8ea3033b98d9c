package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
)

const (
	keySize   = 32
	keyIDSize = 8
	// minDistinctBytes is far below the 30 distinct values that keySize random bytes have on average.
	minDistinctBytes = 16
)

var errWeakKey = errors.New("must be at least 32 random bytes in base64, such as the output of: openssl rand -base64 32")

// key is one element of a Keyring.
type key struct {
	id   string // starts each value that the key has sealed, and reveals nothing about the key
	aead cipher.AEAD
}

// GenerateKey returns a random key in the encoding that NewKeyring accepts.
func GenerateKey() string {
	material := make([]byte, keySize)
	rand.Read(material)
	return base64.StdEncoding.EncodeToString(material)
}

// parseKey never includes text in its error.
func parseKey(text string) (key, error) {
	material, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil || isWeak(material) {
		return key{}, errWeakKey
	}
	derived, err := hkdf.Key(sha256.New, material, nil, "foyer secret key", keySize+keyIDSize)
	if err != nil {
		return key{}, err
	}
	block, err := aes.NewCipher(derived[:keySize])
	if err != nil {
		return key{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return key{id: string(derived[keySize:]), aead: aead}, err
}

// isWeak reports whether material is short, repetitive or ASCII text. Random bytes are ASCII text with a probability of 2^-45.
func isWeak(material []byte) bool {
	distinctBytes := slices.Compact(slices.Sorted(slices.Values(material)))
	isText := !slices.ContainsFunc(material, func(b byte) bool { return b > '~' || b < ' ' && b != '\n' })
	return len(material) < keySize || len(distinctBytes) < minDistinctBytes || isText
}
