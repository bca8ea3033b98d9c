package password

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/semaphore"
)

const (
	testScryptHash = "scrypt$64$Vo0VlMnkR4Bk$8$5$3eALWM6s2i6da2Eu+jYGd0xWV/Dtg857fW8pKvqbfvbfT9fcJ4lsf4Kz1Yv/5qoMboReETBcmQi9An0EuieADQ=="
	testPBKDF2Hash = "$pbkdf2-sha1$i=1000$MDEyMzQ1Njc4OWFiY2RlZg$D0OlxwNLIEUBsmPPeG3J8D6w3Z3ATW1gU2ATDAiSitatQC8cCnZefpAQAZ0AySPC9kfDi2+WdgF/xh4gv3AEMA"
)

// testFirebaseHash is the example in the README of github.com/firebase/scrypt.
var testFirebaseHash = FirebaseConfig{
	SignerKey:     "jxspr8Ki0RYycVU8zykbdLGjFQ3McFUH0uiiTvC8pVMXAn210wjLNmdZJzxUECKbm0QsEmYUSDzZvpjeJ9WmXA==",
	SaltSeparator: "Bw==", Rounds: 8, MemoryCost: 14,
}.FormatHash("42xEC+ixf3L2lw==", "lSrfV15cpx95/sZS2W9c9Kp6i/LVgQNDNC/qzrCnh1SAyZvqmZqAjTdn3aoItz+VHjoZilo78198JAdRuid5lQ==")

var vendorVectors = []struct{ hash, password string }{
	// Published by Firebase, in Django's test suite, and in Spring Security's manual.
	{testFirebaseHash, "user1password"},
	{"scrypt$16384$seasalt$8$1$Qj3+9PPyRjSJIebHnG81TMjsqtaIGxNQG/aEB/NYafTJ7tibgfYz71m0ldQESkXFRkdVCBhhY8mx7rQwite/Pw==", "lètmein"},
	{"{bcrypt}$2a$10$dXJ3SW6G7P50lGmMkkmwe.20cQQubK3.HZWzG3YB1tlRy.fqvM/BG", "password"},
	// Written by Django 3.2.
	{"pbkdf2_sha1$1000$Vo0VlMnkR4Bk$VSpiV3lNX+5QBwTA85RBxJ8HRTo=", testPassword},
	{"bcrypt$$2b$04$Dw.gExtWIy4PoAt.yQ5Tv.yNWJM1WmczvSbhHzBDzarLob2XmKH.i", testPassword},
	{"bcrypt_sha256$$2b$04$fi8/o.rFpt43nEI3SKgayOXZWUeR0tMh/AKjYrI58uIXRjpU5/s3O", testPassword},
	{"bcrypt_sha256$$2b$04$w/4PmgjMMdmrbwCsT7Ktye9TwXHkkxST10Ov0fQuaRb5VbuSN1RsC", strings.Repeat("密", 30)},
	// Written by argon2-cffi and Python's hashlib. The second has the cost of a new hash, but another variant.
	{"argon2$argon2i$v=19$m=512,t=2,p=2$MDEyMzQ1Njc4OWFiY2RlZg$kuecXZm565IFt6KGX+lppQ", testPassword},
	{"$argon2i$v=19$m=19456,t=2,p=1$MDEyMzQ1Njc4OWFiY2RlZg$6Zi1MUCuBEX1HHMW7gE3TVvOexwk/+ie+C4zGOg/bb4", testPassword},
	{testScryptHash, testPassword},
	{testPBKDF2Hash, testPassword},
	{"$pbkdf2-sha256$i=1000$MDEyMzQ1Njc4OWFiY2RlZg$Vdc+b6r0IZRzY9NEe5PpTwhffYgZQjZBcFwqWLXMnCcgadE/1jCbUvbGGTrZXYxF2FkyxxSlb7xX9dFbG4uWbA", testPassword},
	{"$pbkdf2-sha512$i=1000$MDEyMzQ1Njc4OWFiY2RlZg$bLWbUDjAYXZza3+nOmqVp9GFn8t2HhBe0OuqeUVrk+aTDspse7ng3kG28e+Iu+DaQpfFdm903E1nx8NOjzbVOQ", testPassword},
}

func TestVerify_AcceptsVendorVectorsAndRequestsRehash(t *testing.T) {
	h := NewHasher(Config{Scheme: Argon2id})
	for _, vector := range vendorVectors {
		ok, needsRehash, err := h.Verify(t.Context(), vector.password, vector.hash)
		require.NoError(t, err, vector.hash)
		assert.True(t, ok && needsRehash, vector.hash)

		ok, _, err = h.Verify(t.Context(), vector.password+"x", vector.hash)
		require.NoError(t, err)
		assert.False(t, ok, vector.hash)
	}
}

func TestVerify_TruncatedMatchOfWrappedBcryptNeverRequestsRehash(t *testing.T) {
	const hash = "$2b$04$S2kVrcMAJzyGRhr.NQzW1uX6LSExGeCx6SWBpHYNYZ2T0PhUbIezW" // of 密 × 30
	for _, wrapper := range []string{"bcrypt$", "{bcrypt}"} {
		ok, needsRehash, err := NewHasher(Config{}).Verify(t.Context(), strings.Repeat("密", 24)+"typo", wrapper+hash)
		require.NoError(t, err)
		assert.True(t, ok)
		assert.False(t, needsRehash)
	}
}

func TestValidateHash_BoundsEveryCostParameter(t *testing.T) {
	for _, c := range []struct{ hash, old, replacement, expectedError string }{
		{testScryptHash, "$64$", "$63$", "power of 2"},
		{testScryptHash, "$64$", "$2097152$", "N must be from 2 to 1048576"},
		{testScryptHash, "$64$", "$524288$", "memory (128 × N × r) must be at most 256 MiB"},
		{testScryptHash, "$64$", "$262144$", "work (128 × N × r × p) must be at most 1024 MiB"},
		{testScryptHash, "$8$", "$33$", "r must be from 1 to 32"},
		{testScryptHash, "$5$", "$17$", "p must be from 1 to 16"},
		{testPBKDF2Hash, "i=1000", "i=2500001", "iterations must be from 1 to 2500000"}, // for four blocks
		{testPBKDF2Hash, "sha1", "md5", "sha1, sha256 or sha512"},
		{testPBKDF2Hash[:60], "", "", "16 to 64 bytes"},
		{testPBKDF2Hash + "AAAA", "", "", "16 to 64 bytes"},
		{testFirebaseHash, "n=14", "n=64", "mem_cost must be from 1 to 20"},
		{testFirebaseHash, "n=14", "n=19", "at most 256 MiB"},
		{testFirebaseHash, "sk=jxsp", "sk=", "as long as the signer key"},
		{"bcrypt_sha256$" + testBcryptHash, "$04$", "$17$", "cost must be from 4 to 16"},
		{"{bcrypt}" + testBcryptHash, "$04$", "$17$", "cost must be from 4 to 16"},
		{testArgon2Hash, "argon2id", "argon2d", "Argon2id or Argon2i"},
		{testArgon2Hash, "id$v=19$m=64", "i$v=19$m=262145", "m must be from 16 to 262144"},
	} {
		assert.ErrorContains(t, ValidateHash(strings.Replace(c.hash, c.old, c.replacement, 1)), c.expectedError, c)
	}
}

func TestVerify_WaitsForMemoryOfRunningHashes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHasher(Config{})
		h.semaphore = semaphore.New(1)
		for h.memory.TryAcquire(1 << 20) { // Other hashes hold all of the memory.
		}
		ctx, cancel := context.WithCancel(t.Context())
		errs := make(chan error, 1)
		verifyHash := func(ctx context.Context) {
			_, _, err := h.Verify(ctx, testPassword, testScryptHash)
			errs <- err
		}
		go verifyHash(ctx)
		synctest.Wait()
		cancel()
		require.ErrorIs(t, <-errs, context.Canceled)

		go verifyHash(t.Context())
		synctest.Wait()
		require.Empty(t, errs)
		h.memory.Release(1 << 20)
		require.NoError(t, <-errs)
	})
}

func FuzzParseHash_BoundsMemoryAndRejectsWrongPassword(f *testing.F) {
	for _, vector := range vendorVectors {
		f.Add(vector.hash)
	}
	f.Fuzz(func(t *testing.T, hash string) {
		parsed, err := parseHash(hash)
		if err != nil {
			return
		}
		require.LessOrEqual(t, parsed.getMemoryBytes(), maxHashMemoryBytes)
		isCheap := 0 < parsed.getMemoryBytes() && parsed.getMemoryBytes() < 1<<20
		if h, ok := parsed.(pbkdf2Hash); isCheap || ok && h.iterations <= 1000 {
			require.False(t, parsed.matches("another password"))
		}
	})
}
