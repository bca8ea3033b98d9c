package password

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/crypto/bcrypt"
)

// The range of bcrypt costs, for both new and imported hashes.
const (
	MinBcryptCost = bcrypt.MinCost
	MaxBcryptCost = 16
)

type bcryptHash struct {
	cost    int
	encoded string
}

var bcryptPattern = regexp.MustCompile(`^\$2[aby]\$(\d\d)\$[./A-Za-z0-9]{53}$`)

// fitsBcrypt reports whether a bcrypt hash of password would match no other password. bcrypt
// reads at most 72 bytes of the NUL-terminated password, so it includes the terminator only if
// the password is shorter than that, and the terminator is unambiguous only if the password has
// no NUL. Hash uses bcrypt only for such passwords. bcryptHash.matches can therefore truncate, as
// imported hashes require, without accepting a longer password for a hash that Hash created.
func fitsBcrypt(password string) bool {
	return len(password) < 72 && !strings.ContainsRune(password, 0)
}

func hashWithBcrypt(password string, cost int) (string, error) {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), cost)
	if err != nil {
		return "", fmt.Errorf("hash with bcrypt: %w", err)
	}
	return string(hash), nil
}

func newDummyBcryptHash(cost int) bcryptHash {
	return bcryptHash{cost, fmt.Sprintf("$2b$%02d$%s", cost, strings.Repeat(".", 53))}
}

func parseBcrypt(hash string) (parsedHash, error) {
	groups := bcryptPattern.FindStringSubmatch(hash)
	if groups == nil {
		return nil, errors.New("malformed bcrypt hash: expected 60 characters that start with $2a$, $2b$ or $2y$")
	}
	cost, err := parseCostParameter("bcrypt cost", groups[1], MinBcryptCost, MaxBcryptCost)
	if err != nil {
		return nil, err
	}
	return bcryptHash{cost, hash}, nil
}

func (h bcryptHash) matches(password string) bool {
	err := bcrypt.CompareHashAndPassword([]byte(h.encoded), []byte(password))
	return err == nil && !strings.ContainsRune(password, 0)
}

func (bcryptHash) getMemoryBytes() int { return 0 }

// A bcryptSHA256Hash is Django's bcrypt of the password's hexadecimal SHA-256 digest. The digest
// has 64 bytes, so no part of a long password is ignored.
type bcryptSHA256Hash struct{ parsedHash }

func parseBcryptSHA256(hash string) (parsedHash, error) {
	inner, err := parseBcrypt(hash)
	if err != nil {
		return nil, err
	}
	return bcryptSHA256Hash{inner}, nil
}

func (h bcryptSHA256Hash) matches(password string) bool {
	digest := sha256.Sum256([]byte(password))
	return h.parsedHash.matches(hex.EncodeToString(digest[:]))
}
