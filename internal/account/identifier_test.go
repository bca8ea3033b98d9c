package account

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/mail"
)

// The stored form of an identifier must resolve to the same account.
func FuzzParseIdentifier_IsIdempotent(f *testing.F) {
	for _, seed := range []string{" Ann ", "Ａｎｎ", "İstanbul", "Straße", "ΟΔΟΣ", "张三", "e\u0301@Example.com", "a@b", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(field, text string) (string, string, error){parseUsername, parseEmail} {
			if stored, key, err := parse("name", text); err == nil {
				_, reparsedKey, err := parse("name", stored)
				require.NoError(t, err)
				require.Equal(t, key, reparsedKey)
			}
		}
	})
}

func TestParseUsername_AppliesBidiRuleOnlyToRightToLeft(t *testing.T) {
	for name, isValid := range map[string]bool{"3小明": true, "小明_": true, "_é": true, "مريم1": true, "1مريم": false, "aمريم": false} {
		_, _, err := parseUsername("username", name)
		require.Equal(t, isValid, err == nil, name)
	}
}

func TestParseEmail_CanonicalizesDomain(t *testing.T) {
	for email, expected := range map[string]string{
		"ANN@ｅxample.COM":          "ann@example.com",
		"b@例子.中国":                  "b@xn--fsqu00a.xn--fiqs8s",
		"b@xn--fsqu00a.xn--fiqs8s": "b@xn--fsqu00a.xn--fiqs8s",
		"a@faß.de":                 "a@xn--fa-hia.de",
		"d@-.-":                    "",
		"d@[127.0.0.1]":            "",
	} {
		_, key, _ := parseEmail("email", email)
		require.Equal(t, expected, key, email)
	}
}

func TestNewUser_NormalizesLocaleToBCP47(t *testing.T) {
	user, err := NewUser("ann", "ann@example.com", ProfileValues{"locale": "zh_CN"})
	require.NoError(t, err)
	require.Equal(t, "zh-CN", user.Profile["locale"])
}

// Normalizing the domain must not change the key, and the stored address must be deliverable.
func FuzzParseEmail_PreservesLookupKeyAndEncodes(f *testing.F) {
	for _, seed := range []string{"ming@example。com", "a@ｂ．c｡d", "a。b@例子.中国", "a@b.c。", "a@ｶﾞ.jp", "a@b＠c.d", "a@b.c\u3000"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		email, key, err := parseEmail("email", text)
		if err != nil {
			return
		}
		lookupKey, err := parseEmailKey("email", text)
		require.NoError(t, err)
		require.Equal(t, key, lookupKey)
		require.NotRegexp(t, `@.*[。．｡]`, email)
		encoded, err := mail.EncodeAddress(email)
		require.NoError(t, err)
		require.Regexp(t, `^[^@]+@[!-~]+$`, encoded)
	})
}
