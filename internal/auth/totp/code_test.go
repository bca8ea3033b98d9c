package totp

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/store"
)

// The SHA-1 vectors of RFC 6238, appendix B. A code of six digits is the end of the RFC's eight.
func TestMatchStep_AcceptsRFC6238Vectors(t *testing.T) {
	for _, vector := range []struct {
		unixSeconds, step int64
		code              string
	}{
		{59, 0x1, "94287082"},
		{1111111109, 0x23523EC, "07081804"},
		{1111111111, 0x23523ED, "14050471"},
		{1234567890, 0x273EF07, "89005924"},
		{2000000000, 0x3F940AA, "69279037"},
		{20000000000, 0x27BC86AA, "65353130"},
	} {
		step, isMatch := matchStep([]byte("12345678901234567890"), vector.code[2:], time.Unix(vector.unixSeconds, 0), 0)
		assert.True(t, isMatch, vector)
		assert.Equal(t, vector.step, step)
	}
}

func TestMatchStep_AcceptsEachUnusedStepWithinSkewOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.SliceOfN(rapid.Byte(), 10, 64).Draw(t, "seed")
		now := time.Unix(rapid.Int64Range(1e9, 1e10).Draw(t, "unixSeconds"), 0)
		generateCode := func(offset int64) string {
			code, err := totp.GenerateCode(encodeSeed(seed), now.Add(time.Duration(offset)*30*time.Second))
			require.NoError(t, err)
			return code
		}
		lastOffset := rapid.Int64Range(-4, 4).Draw(t, "lastOffset")
		code := generateCode(rapid.Int64Range(-3, 3).Draw(t, "codeOffset"))
		isExpected := slices.ContainsFunc([]int64{-1, 0, 1}, func(offset int64) bool { return offset > lastOffset && generateCode(offset) == code })

		step, isMatch := matchStep(seed, code, now, now.Unix()/30+lastOffset)
		require.Equal(t, isExpected, isMatch)
		if isMatch {
			_, isMatch = matchStep(seed, code, now, step)
			assert.False(t, isMatch, "the second use")
		}
	})
}

func TestRecoveryCodes_AreAcceptedOnceAsPeopleTypeThem(t *testing.T) {
	codes, digests := generateRecoveryCodes()
	require.Len(t, codes, 10)
	state := store.TOTP{RecoveryCodeDigests: digests}
	variants := []*strings.Replacer{
		strings.NewReplacer(), strings.NewReplacer("-", ""), strings.NewReplacer("-", " "), strings.NewReplacer("-", "–"),
		strings.NewReplacer("-", "－", "2", "２"), strings.NewReplacer("O", "0", "I", "1", "B", "8"),
	}
	for i, text := range codes {
		require.Regexp(t, `^[A-Z2-7]{4}(-[A-Z2-7]{4}){5}$`, text)
		code, err := normalizeCode(strings.ToLower(variants[i%len(variants)].Replace(text)) + "\n")
		require.NoError(t, err)
		assert.True(t, removeRecoveryCode(&state, code), text)
		assert.False(t, removeRecoveryCode(&state, code), text)
	}
}

// Stored and exported digests depend on this value, which is the first half of the output of sha256sum, in base64url.
func TestHashRecoveryCode_IsSHA256OfUppercaseText(t *testing.T) {
	for _, code := range []string{"ABCDEFGHIJKLMNOPQRSTUVWX", "A8CDEFGH1JKLMN0PQRSTUVWX"} {
		assert.Equal(t, "v6HQ387a4xTqT3t7MVMhbg", hashRecoveryCode(code))
	}
}
