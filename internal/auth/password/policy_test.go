package password

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValidate_AppliesLengthBlocklistAndIdentifierRules(t *testing.T) {
	for password, expected := range map[string]error{
		testPassword: nil,
		strings.Repeat("我家的猫叫小橘子", 32): nil,
		strings.Repeat("a", 72):        ErrCommon,
		"marguerite picks tulips":      nil,
		"short-7":                      ErrLength,
		"密码密码密码密":                      ErrLength,
		strings.Repeat("e\u0301", 7):   ErrLength,
		strings.Repeat("x", 257):       ErrLength,
		"        ":                     ErrCommon,
		"123456  ":                     ErrCommon,
		"password1":                    ErrCommon,
		"PassWord1":                    ErrCommon,
		"ｐａｓｓｗｏｒｄ":                     ErrCommon,
		"Marguerite_B":                 ErrPersonal,
		"marguerite_b2024!":            ErrPersonal,
		"M.Blanc@Example.com":          ErrPersonal,
		"m.blanc123":                   ErrPersonal,
	} {
		assert.Equal(t, expected, Validate(password, "", "marguerite_b", "m.blanc@example.com"), password)
	}
}

func TestLoadCommonPasswords_ReturnsLargeSortedList(t *testing.T) {
	assert.Greater(t, len(loadCommonPasswords()), 3000)
	assert.True(t, slices.IsSorted(loadCommonPasswords()))
}
