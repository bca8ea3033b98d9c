package password

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// The example passwords in this file are model-labelled.

func TestValidate_RejectsPredictablePasswords(t *testing.T) {
	for kind, passwords := range map[string]string{
		"repeat":   "88888888 aaaaaaaa AAAAaaaa 12341234 x7#kx7#k 密码密码密码密码 ８８８８８８８８ 66668888 aaaa1111 aaaaaaa1 sunshinesunshine 111222333 aabbccdd 1234554321",
		"sequence": "987654321 23456789 0987654321 abcdefghij zyxwvuts 13579246 a1b2c3d4e5 abcd5678 123456abc абвгдежз",
		"walk":     "wertyuio poiuytrewq !@#$%^&* 2wsx3edc4rfv 1q2w3e4r5t6y7u qweasdzxc !QAZ2wsx zxcvbnm,./ 147258369 741852963 123698745",
		"China":    "woaini1314 WoAiNi520 5201314520 qq5201314 a5201314 aini1314 woailaopo wodemima zhangwei wang123456 xiaoming123 beijing2008 1314520a 77585210",
		"long":     strings.Repeat("password", 6) + " " + strings.Repeat("abcdefghijklmnopqrstuvwxyz", 2) + " " + strings.Repeat("a", 41) + "1",
		"numerals": "一二三四五六七八 九八七六五四三二",
		"date":     "19861010 20080808 a19900101",
	} {
		for password := range strings.FieldsSeq(passwords) {
			assert.ErrorIs(t, Validate(password), ErrCommon, "%s: %s", kind, password)
		}
	}
}

func TestValidate_AcceptsOrdinaryPasswords(t *testing.T) {
	for _, password := range []string{
		"correct horse battery staple", "a quiet harbour at dawn", "Tr0ub4dor&3", "blue-falcon-1234", "MyDogRex2019!", "kX9#mP2v",
		"qwerty is not my password", "woaini-but-only-on-tuesdays", "chuangqianmingyueguang", "jintianchishenme88", "我家的猫叫小橘子", "Lm19870304#hz",
		"aaa-batteries-included", "mississippi-mud-pie", "tulip-harbour-9tulip-harbour-9", "73920584", "пароль-от-сарая",
	} {
		assert.NoError(t, Validate(password), password)
	}
}

func TestValidate_RejectsEveryShortRepeatAndSequence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.StringMatching(`[!-~一-龥]{1,7}`).Draw(t, "unit")
		require.ErrorIs(t, Validate(strings.Repeat(unit, rapid.IntRange(8, 36).Draw(t, "count"))), ErrCommon)

		run := rapid.SampledFrom([]string{"0123456789", "9876543210", "abcdefghijklmnopqrstuvwxyz", "qwertyuiop[]", "';lkjhgfdsa"}).Draw(t, "run")
		start := rapid.IntRange(0, len(run)-MinLength).Draw(t, "start")
		sequence := run[start:rapid.IntRange(start+MinLength, len(run)).Draw(t, "end")]
		require.ErrorIs(t, Validate(sequence+rapid.StringMatching(`[!-~]{0,2}`).Draw(t, "suffix")), ErrCommon)
	})
}

// rapid favours short and repeated values, so this test draws from a seeded uniform generator.
func TestValidate_AcceptsRandomPasswords(t *testing.T) {
	const sampleCount, digits, letters = 2000, "0123456789", "abcdefghijklmnopqrstuvwxyz"
	random := rand.New(rand.NewPCG(1, 2))
	for _, class := range []struct {
		alphabet            string
		length, maxRejected int
	}{
		{letters + strings.ToUpper(letters) + digits + "!@#$%^&*-_", 8, 2},
		{letters + digits, 12, 0},
		{letters, 8, 4},
		{letters, 12, 0},
		{digits + "abcdef", 16, 0},
		{digits, 16, 0},
		{digits, 8, sampleCount / 16}, // some are dates or keypad walks by chance
	} {
		var rejected []string
		for range sampleCount {
			password := make([]byte, class.length)
			for i := range password {
				password[i] = class.alphabet[random.IntN(len(class.alphabet))]
			}
			if Validate(string(password)) != nil {
				rejected = append(rejected, string(password))
			}
		}
		assert.LessOrEqual(t, len(rejected), class.maxRejected, "%d of %q: %v", class.length, class.alphabet, rejected)
	}
}

func FuzzIsPredictable_RandomSuffixMakesAnyPasswordAcceptable(f *testing.F) {
	for _, seed := range []string{"", "88888888", "woaini1314", "1qaz2wsx", "19861010", "密码\xff", "12321"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, prefix string) {
		if len(prefix) <= maxSearchLength {
			require.False(t, isPredictable(normalizeText(prefix)+"k#9v橘q%2m"))
		}
	})
}
