package password

import (
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"errors"
	"fmt"
	"hash"
	"regexp"
)

type pbkdf2Hash struct {
	newDigest  func() hash.Hash
	iterations int
	salt, key  []byte
}

var (
	pbkdf2Digests       = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}
	pbkdf2Pattern       = regexp.MustCompile(`^\$pbkdf2-(sha1|sha256|sha512)\$i=(\d+)\$([^$]{2,172})\$([^$]+)$`)
	djangoPBKDF2Pattern = regexp.MustCompile(`^pbkdf2_(sha1|sha256)\$(\d+)\$([^$]{1,128})\$([^$]+=)$`)
)

// FormatPBKDF2 returns the PHC string of a PBKDF2 hash. digestName is "sha1", "sha256" or "sha512".
// It validates nothing: see [ValidateHash].
func FormatPBKDF2(digestName string, iterations int, salt, key []byte) string {
	return fmt.Sprintf("$pbkdf2-%s$i=%d$%s$%s", digestName, iterations, encodeBase64(salt), encodeBase64(key))
}

func parsePBKDF2(hash string) (parsedHash, error) {
	if groups := pbkdf2Pattern.FindStringSubmatch(hash); groups != nil {
		salt, saltErr := decodeBase64(groups[3])
		if key, ok := decodeKey(groups[4]); ok && saltErr == nil {
			return newPBKDF2Hash(groups[1], groups[2], salt, key)
		}
	}
	return nil, fmt.Errorf("malformed PBKDF2 hash: expected $pbkdf2-DIGEST$i=N$SALT$KEY with sha1, sha256 or sha512 and a key of %d to %d bytes", minKeyLen, maxKeyLen)
}

// parseDjangoPBKDF2 parses Django's format, in which the salt is not encoded and the key is as long as the digest.
func parseDjangoPBKDF2(hash string) (parsedHash, error) {
	if groups := djangoPBKDF2Pattern.FindStringSubmatch(hash); groups != nil {
		if key, ok := decodeKey(groups[4]); ok && len(key) == pbkdf2Digests[groups[1]]().Size() {
			return newPBKDF2Hash(groups[1], groups[2], []byte(groups[3]), key)
		}
	}
	return nil, errors.New("malformed Django pbkdf2_sha256 or pbkdf2_sha1 hash")
}

func newPBKDF2Hash(digestName, iterationDigits string, salt, key []byte) (parsedHash, error) {
	newDigest := pbkdf2Digests[digestName]
	blockCount := 1 + (len(key)-1)/newDigest().Size()
	iterations, err := parseCostParameter("PBKDF2 iterations", iterationDigits, 1, min(maxPBKDF2Iterations, maxPBKDF2HMACCount/blockCount))
	if err != nil {
		return nil, err
	}
	return pbkdf2Hash{newDigest, iterations, salt, key}, nil
}

func (h pbkdf2Hash) matches(password string) bool {
	key, err := pbkdf2.Key(h.newDigest, password, h.salt, h.iterations, len(h.key))
	return err == nil && subtle.ConstantTimeCompare(key, h.key) == 1
}

func (pbkdf2Hash) getMemoryBytes() int { return 0 }
