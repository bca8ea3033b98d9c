package password

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"fmt"
	"math/bits"
	"regexp"

	"golang.org/x/crypto/scrypt"
)

// scryptParams are the cost parameters of RFC 7914.
type scryptParams struct{ n, r, p int }

type scryptHash struct {
	scryptParams
	salt, key []byte
}

// djangoScryptPattern matches N, the salt, which is not encoded, r, p and a key of 64 bytes.
var djangoScryptPattern = regexp.MustCompile(`^scrypt\$(\d+)\$([^$]{1,128})\$(\d+)\$(\d+)\$([A-Za-z0-9+/]{86}==)$`)

func parseDjangoScrypt(hash string) (parsedHash, error) {
	groups := djangoScryptPattern.FindStringSubmatch(hash)
	if groups == nil {
		return nil, errors.New("malformed Django scrypt hash")
	}
	n, err := parseCostParameter("scrypt parameter N", groups[1], 2, 1<<maxScryptLogN)
	if err != nil {
		return nil, err
	}
	params, err := parseScryptParams(n, groups[3], groups[4])
	if err != nil {
		return nil, err
	}
	key, _ := decodeKey(groups[5]) // The pattern has validated it.
	return scryptHash{params, []byte(groups[2]), key}, nil
}

func parseScryptParams(n int, rDigits, pDigits string) (scryptParams, error) {
	r, rErr := parseCostParameter("scrypt parameter r", rDigits, 1, maxScryptR)
	p, pErr := parseCostParameter("scrypt parameter p", pDigits, 1, maxScryptP)
	switch memoryBytes := 128 * int64(n) * int64(r); {
	case rErr != nil || pErr != nil:
		return scryptParams{}, cmp.Or(rErr, pErr)
	case bits.OnesCount(uint(n)) != 1:
		return scryptParams{}, errors.New("scrypt parameter N must be a power of 2")
	case memoryBytes > maxHashMemoryBytes:
		return scryptParams{}, fmt.Errorf("scrypt memory (128 × N × r) must be at most %d MiB", maxHashMemoryBytes>>20)
	case memoryBytes*int64(p) > maxScryptWorkBytes:
		return scryptParams{}, fmt.Errorf("scrypt work (128 × N × r × p) must be at most %d MiB", maxScryptWorkBytes>>20)
	}
	return scryptParams{n, r, p}, nil
}

func (p scryptParams) getMemoryBytes() int { return 128 * p.n * p.r }

func (p scryptParams) deriveKey(password string, salt []byte, keyLen int) ([]byte, error) {
	return scrypt.Key([]byte(password), salt, p.n, p.r, p.p, keyLen)
}

func (h scryptHash) matches(password string) bool {
	key, err := h.deriveKey(password, h.salt, len(h.key))
	return err == nil && subtle.ConstantTimeCompare(key, h.key) == 1
}
