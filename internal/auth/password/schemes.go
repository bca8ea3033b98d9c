package password

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Limits on the cost parameters of imported hashes, which bound the CPU time and memory of one login.
const (
	maxHashMemoryBytes  = 256 << 20
	maxArgon2Passes     = 16
	maxArgon2Threads    = 16
	maxPBKDF2Iterations = 5_000_000
	maxPBKDF2HMACCount  = 2 * maxPBKDF2Iterations // iterations × blocks of the key
	maxScryptLogN       = 20
	maxScryptR          = 32
	maxScryptP          = 16
	maxScryptWorkBytes  = 4 * maxHashMemoryBytes // memory × p
)

// The length limits of a PBKDF2 or scrypt key, in bytes. A wrong password could match a shorter key.
const minKeyLen, maxKeyLen = 16, 64

// A parsedHash is a stored hash of any supported scheme.
type parsedHash interface {
	matches(password string) bool
	// getMemoryBytes returns the memory that matches allocates, or 0 if that is a few KiB.
	getMemoryBytes() int
}

// schemes lists the parser of each format. A hash that starts with wrapper + prefix is parsed without wrapper.
var schemes = []struct {
	wrapper, prefix string
	parse           func(hash string) (parsedHash, error)
}{
	{"", "$argon2", parseArgon2},
	{"", "$2", parseBcrypt},
	{"", "$pbkdf2-", parsePBKDF2},
	{"", "$fbscrypt$", parseFirebaseScrypt},
	// Spring Security
	{"{bcrypt}", "", parseBcrypt},
	// Django
	{"argon2", "$", parseArgon2},
	{"bcrypt$", "", parseBcrypt},
	{"bcrypt_sha256$", "", parseBcryptSHA256},
	{"", "pbkdf2_", parseDjangoPBKDF2},
	{"", "scrypt$", parseDjangoScrypt},
}

// ValidateHash returns an error unless hash has a supported format and its cost parameters are
// within the limits. The error never includes the hash.
func ValidateHash(hash string) error {
	_, err := parseHash(hash)
	return err
}

func parseHash(hash string) (parsedHash, error) {
	for _, scheme := range schemes {
		if unwrapped, ok := strings.CutPrefix(hash, scheme.wrapper); ok && strings.HasPrefix(unwrapped, scheme.prefix) {
			return scheme.parse(unwrapped)
		}
	}
	return nil, errors.New("unsupported hash format: expected bcrypt ($2a$, $2b$, $2y$), Argon2, PBKDF2 or scrypt")
}

// parseCostParameter parses digits as an integer from minValue to maxValue inclusive. name is
// used in the error message.
func parseCostParameter(name, digits string, minValue, maxValue int) (int, error) {
	value, err := strconv.Atoi(digits)
	if err != nil || value < minValue || value > maxValue {
		return 0, fmt.Errorf("%s must be from %d to %d", name, minValue, maxValue)
	}
	return value, nil
}

// encodeBase64 encodes data without padding, as in the PHC string format.
func encodeBase64(data []byte) string { return base64.RawStdEncoding.EncodeToString(data) }

// decodeBase64 decodes standard base64, with or without padding.
func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
}

// decodeKey decodes a base64 key of minKeyLen to maxKeyLen bytes.
func decodeKey(text string) (key []byte, ok bool) {
	key, err := decodeBase64(text)
	return key, err == nil && minKeyLen <= len(key) && len(key) <= maxKeyLen
}
