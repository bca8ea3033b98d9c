package password

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/subtle"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// FirebaseConfig is the password hash parameters of a Firebase project. The keys are in base64.
type FirebaseConfig struct {
	SignerKey, SaltSeparator string
	Rounds, MemoryCost       int
}

// FormatHash returns a self-contained hash for a user's base64 salt and key, in the format that
// Supabase Auth also uses. It validates nothing: see [ValidateHash].
func (c FirebaseConfig) FormatHash(salt, key string) string {
	return fmt.Sprintf("$fbscrypt$v=1,n=%d,r=%d,p=1,ss=%s,sk=%s$%s$%s", c.MemoryCost, c.Rounds, c.SaltSeparator, c.SignerKey, salt, key)
}

// Validate returns an error unless the hashes of a project with these parameters can be verified.
func (c FirebaseConfig) Validate() error { return ValidateHash(c.FormatHash("salt", c.SignerKey)) }

// A firebaseScryptHash has as its key the project's signer key, encrypted with AES-256-CTR under
// the scrypt of the password.
type firebaseScryptHash struct {
	scryptHash
	signerKey []byte
}

var firebaseScryptPattern = regexp.MustCompile(`^\$fbscrypt\$v=1,n=(\d+),r=(\d+),p=(\d+),ss=([^$,]{0,172}),sk=([^$,]+)\$([^$]{2,172})\$([^$]+)$`)

func parseFirebaseScrypt(hash string) (parsedHash, error) {
	errMalformed := errors.New("malformed Firebase scrypt hash: expected base64 values, and a hash as long as the signer key")
	groups := firebaseScryptPattern.FindStringSubmatch(hash)
	if groups == nil {
		return nil, errMalformed
	}
	separator, separatorErr := decodeBase64(groups[4])
	signerKey, hasSignerKey := decodeKey(groups[5])
	salt, saltErr := decodeBase64(groups[6])
	key, hasKey := decodeKey(groups[7])
	if separatorErr != nil || saltErr != nil || !hasSignerKey || !hasKey || len(key) != len(signerKey) {
		return nil, errMalformed
	}
	logN, err := parseCostParameter("Firebase scrypt mem_cost", groups[1], 1, maxScryptLogN)
	if err != nil {
		return nil, err
	}
	params, err := parseScryptParams(1<<logN, groups[2], groups[3])
	if err != nil {
		return nil, err
	}
	return firebaseScryptHash{scryptHash{params, slices.Concat(salt, separator), key}, signerKey}, nil
}

func (h firebaseScryptHash) matches(password string) bool {
	const aes256KeyLen = 32
	aesKey, err := h.deriveKey(password, h.salt, aes256KeyLen)
	if err != nil {
		return false
	}
	block, _ := aes.NewCipher(aesKey) // It fails only for an invalid key length.
	key := make([]byte, len(h.signerKey))
	cipher.NewCTR(block, make([]byte, aes.BlockSize)).XORKeyStream(key, h.signerKey)
	return subtle.ConstantTimeCompare(key, h.key) == 1
}
