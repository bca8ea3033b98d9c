package password

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/crypto/argon2"
)

type argon2Params struct {
	variant                    string // "id" or "i"
	memoryKiB, passes, threads int
}

type argon2Hash struct {
	argon2Params
	salt, key []byte
}

const argon2SaltLen, argon2KeyLen = 16, 32

var (
	defaultArgon2Params = argon2Params{variant: "id", memoryKiB: 19 << 10, passes: 2, threads: 1}
	argon2Pattern       = regexp.MustCompile(`^\$argon2(id|i)\$v=19\$([mtp=,\d]+)\$([^$=]{11,128})={0,2}\$([^$=]{22,172})={0,2}$`)
)

func hashWithArgon2(password string) string {
	p, salt := defaultArgon2Params, make([]byte, argon2SaltLen)
	rand.Read(salt)
	return FormatArgon2(p.variant, p.memoryKiB, p.passes, p.threads, salt, p.deriveKey(password, salt, argon2KeyLen))
}

// FormatArgon2 returns the PHC string of an Argon2 version 19 hash. variant is "id" or "i".
// It validates nothing: see [ValidateHash].
func FormatArgon2(variant string, memoryKiB, passes, threads int, salt, key []byte) string {
	return fmt.Sprintf("$argon2%s$v=19$m=%d,t=%d,p=%d$%s$%s", variant, memoryKiB, passes, threads, encodeBase64(salt), encodeBase64(key))
}

func newDummyArgon2Hash() argon2Hash {
	return argon2Hash{defaultArgon2Params, make([]byte, argon2SaltLen), make([]byte, argon2KeyLen)}
}

func parseArgon2(hash string) (parsedHash, error) {
	errMalformed := errors.New("malformed Argon2 hash: expected Argon2id or Argon2i in the PHC string format with version 19")
	groups := argon2Pattern.FindStringSubmatch(hash)
	if groups == nil {
		return nil, errMalformed
	}
	salt, saltErr := decodeBase64(groups[3])
	key, keyErr := decodeBase64(groups[4])
	if saltErr != nil || keyErr != nil {
		return nil, errMalformed
	}
	// The order of the parameters varies between libraries.
	params := map[string]string{}
	for param := range strings.SplitSeq(groups[2], ",") {
		name, value, _ := strings.Cut(param, "=")
		params[name] = value
	}
	h := argon2Hash{argon2Params{variant: groups[1]}, salt, key}
	var err error
	if h.threads, err = parseCostParameter("Argon2 parameter p", params["p"], 1, maxArgon2Threads); err != nil {
		return nil, err
	}
	if h.passes, err = parseCostParameter("Argon2 parameter t", params["t"], 1, maxArgon2Passes); err != nil {
		return nil, err
	}
	if h.memoryKiB, err = parseCostParameter("Argon2 parameter m", params["m"], 8*h.threads, maxHashMemoryBytes>>10); err != nil {
		return nil, err
	}
	return h, nil
}

func (p argon2Params) deriveKey(password string, salt []byte, keyLen int) []byte {
	derive := argon2.IDKey
	if p.variant == "i" {
		derive = argon2.Key
	}
	return derive([]byte(password), salt, uint32(p.passes), uint32(p.memoryKiB), uint8(p.threads), uint32(keyLen))
}

func (p argon2Params) getMemoryBytes() int { return p.memoryKiB << 10 }

func (h argon2Hash) matches(password string) bool {
	return subtle.ConstantTimeCompare(h.deriveKey(password, h.salt, len(h.key)), h.key) == 1
}
