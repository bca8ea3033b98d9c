package password

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/platform/semaphore"
)

const (
	testPassword = "tulip-harbour-9"
	// Hashes of testPassword from other implementations: bcryptjs, hash-wasm and Node's PBKDF2.
	testBcryptHash = "$2b$04$tXi6G71effCHfes.CQ9tz.TET43TFltZm2QG3Ndmp7vbI6pt72coq"
	testArgon2Hash = "$argon2id$v=19$m=64,t=1,p=2$dT6i5RbqBWZ5fk2CuPaC5A$STSpELY4xDiV7sTfUjcsEJiHmOUI12tjT+EL0OMVXus"
	testDjangoHash = "pbkdf2_sha256$1000$Vo0VlMnkR4Bk$8JdxVSslZEbH3uo1oMERmFYme46bMkewqj3QnjJnOEU="
)

var minCostBcryptConfig = Config{Scheme: Bcrypt, BcryptCost: MinBcryptCost}

func TestHash_MatchesOnlyOriginalPassword(t *testing.T) {
	for _, config := range []Config{{Scheme: Argon2id}, minCostBcryptConfig} {
		h := NewHasher(config)
		for _, password := range []string{strings.Repeat("a", 71), strings.Repeat("a", 72), strings.Repeat("密", 64), "caf\u00e9-au-lait"} {
			hash, err := h.Hash(t.Context(), password)
			require.NoError(t, err)
			assert.Equal(t, config.Scheme == Bcrypt && len(password) < 72, strings.HasPrefix(hash, "$2"), hash)

			ok, needsRehash, err := h.Verify(t.Context(), norm.NFD.String(password), hash)
			require.NoError(t, err)
			assert.True(t, ok)
			assert.False(t, needsRehash)

			for _, wrongPassword := range []string{password + "a", password + "\x00" + password} {
				ok, _, err = h.Verify(t.Context(), wrongPassword, hash)
				require.NoError(t, err)
				assert.False(t, ok, "%s accepted %q", hash, wrongPassword)
			}
		}
	}
}

func TestVerify_AcceptsImportedHashesAndRequestsRehash(t *testing.T) {
	h := NewHasher(Config{Scheme: Argon2id})
	for hash, password := range map[string]string{
		testBcryptHash:              testPassword,
		"$2a$" + testBcryptHash[4:]: testPassword,
		"$2y$" + testBcryptHash[4:]: testPassword,
		"argon2" + testArgon2Hash:   testPassword, // Django's prefix
		testArgon2Hash:              testPassword,
		testDjangoHash:              testPassword,
		strings.Replace(testArgon2Hash, "t=1,p=2", "p=2,t=1", 1):                       testPassword,
		"$2b$04$rLIY9x7rSVcDq8znr.bLNOUdAJgV.KzibQGHo7bxGIhH6hPo703q6":                 "cafe\u0301-au-lait",
		"pbkdf2_sha256$1000$Vo0VlMnkR4Bk$1A67ibtLO0pVQrNTdLkH4X74t+bWnHeYM+IGS38k1dg=": "cafe\u0301-au-lait",
	} {
		ok, needsRehash, err := h.Verify(t.Context(), password, hash)
		require.NoError(t, err)
		assert.True(t, ok && needsRehash, hash)

		ok, _, err = h.Verify(t.Context(), "x"+password, hash)
		require.NoError(t, err)
		assert.False(t, ok, hash)
	}
}

func TestVerify_TruncatedBcryptMatchNeverRequestsRehash(t *testing.T) {
	const hash = "$2b$04$jeS583x5Wg.0HTKBIZ/X1OyXiO7UuJjjjKMYh9ffD9TYX613xNk2m" // of 密 × 30, truncated to 24 characters by the hashing library
	first72Bytes := strings.Repeat("密", 24)
	for _, config := range []Config{{Scheme: Argon2id}, {Scheme: Bcrypt, BcryptCost: 5}} {
		for _, password := range []string{strings.Repeat("密", 30), first72Bytes + "typo", first72Bytes, "x" + first72Bytes} {
			ok, needsRehash, err := NewHasher(config).Verify(t.Context(), password, hash)
			require.NoError(t, err)
			assert.Equal(t, strings.HasPrefix(password, first72Bytes), ok, password)
			assert.False(t, needsRehash, password)
		}
	}
}

func TestVerify_RequestsRehashWhenBcryptCostDiffers(t *testing.T) {
	for cost, expected := range map[int]bool{4: false, 5: true} {
		_, needsRehash, err := NewHasher(Config{Scheme: Bcrypt, BcryptCost: cost}).Verify(t.Context(), testPassword, testBcryptHash)
		require.NoError(t, err)
		assert.Equal(t, expected, needsRehash)
	}
}

func TestVerify_UsesDummyHashForUnknownUser(t *testing.T) {
	for _, config := range []Config{{Scheme: Argon2id}, minCostBcryptConfig} {
		h := NewHasher(config)
		assert.True(t, h.hasCurrentParams(h.dummyHash, testPassword))
		ok, _, err := h.Verify(t.Context(), "", "")
		require.NoError(t, err)
		assert.False(t, ok)
	}
	assert.NoError(t, ValidateHash(newDummyBcryptHash(12).encoded))
}

func TestValidateHash_RejectsMalformedOrCostlyHashes(t *testing.T) {
	for hash, expectedError := range map[string]string{
		"":                                 "unsupported hash format",
		"5f4dcc3b5aa765d61d8327deb882cf99": "unsupported hash format",
		testBcryptHash[:59]:                "60 characters",
		"$2x$" + testBcryptHash[4:]:        "$2y$",
		"$2b$31$" + testBcryptHash[7:]:     "cost must be from 4 to 16",
		strings.Replace(testArgon2Hash, "m=64", "m=4194304", 1): "m must be",
		strings.Replace(testArgon2Hash, "t=1", "t=0", 1):        "t must be",
		strings.Replace(testArgon2Hash, ",p=2", "", 1):          "p must be",
		strings.Replace(testArgon2Hash, "v=19", "v=16", 1):      "version 19",
		strings.Replace(testDjangoHash, "1000", "900000000", 1): "iterations must be",
		testDjangoHash[:50]: "malformed Django",
	} {
		assert.ErrorContains(t, ValidateHash(hash), expectedError, hash)
	}
}

func TestParseHash_CorruptedHashNeverMatchesWrongPassword(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hash := rapid.SampledFrom([]string{testBcryptHash, testArgon2Hash, testDjangoHash}).Draw(t, "hash")
		start := rapid.IntRange(0, len(hash)).Draw(t, "start")
		end := rapid.IntRange(start, len(hash)).Draw(t, "end")
		if parsed, err := parseHash(hash[:start] + rapid.StringMatching(`[$=,0A\n]{0,2}`).Draw(t, "replacement") + hash[end:]); err == nil {
			assert.False(t, parsed.matches("another password"))
		}
	})
}

func TestHasher_FailsWhenSemaphoreIsUnavailable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHasher(minCostBcryptConfig)
		h.semaphore = semaphore.New(0)
		_, err := h.Hash(t.Context(), testPassword)
		assert.ErrorIs(t, err, semaphore.ErrQueueTimeout)
		_, _, err = h.Verify(t.Context(), testPassword, "")
		assert.ErrorIs(t, err, semaphore.ErrQueueTimeout)
	})
}
