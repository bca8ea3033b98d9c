package prefixkey

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The keys are stored. If this test has to change, the index needs a migration.
func TestListForName_ReturnsStoredKeys(t *testing.T) {
	for name, expected := range map[string][]string{
		"":                nil,
		"Zoë  O'Neil":     {"zoeo'neil", "o'neil", "neil"},
		"Jean-Luc McRae":  {"jean-lucmcrae", "lucmcrae", "mcrae", "rae"},
		"(Ops) Müller":    {"(ops)muller", "ops)muller", "muller"},
		"張小明":             {"张小明", "zhangxiaoming", "zxm"},
		"曾伟":              {"曾伟", "cengwei", "cw", "zengwei", "zw"},
		"吕布":              {"吕布", "lvbu", "lubu", "lb"},
		"Amy 王芳":          {"amy王芳", "王芳", "amywangfang", "wangfang", "amywf", "wf"},
		"ＡＢＣ\u3000ｘ\x00y": {"abcxy", "xy"},
	} {
		assert.Equal(t, expected, ListForName(name), name)
	}
	assert.Len(t, ListForName(strings.Repeat("a王", 32)), MaxNameKeys)
}

func TestListForUsername_ReturnsStoredKeys(t *testing.T) {
	assert.Equal(t, []string{"ann_lee"}, ListForUsername("Ann_Lee"))
	assert.Equal(t, []string{"张伟88", "zhangwei88", "zw88"}, ListForUsername("张伟88"))
}

func FuzzListForName_HasWholeNameAndNoSeparator(f *testing.F) {
	for _, seed := range []string{"(Café) 重庆", "ｶﾞ <\u0338", "القاهرة Müller", "a\x00\xff#b", "\u0301ﷺ㍿ ", "..."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		keys := ListForName(name)
		require.LessOrEqual(t, len(keys), MaxNameKeys)
		if whole := Normalize(name); whole != "" {
			require.Contains(t, keys, whole)
		}
		for _, key := range keys {
			require.False(t, strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' }), "%+q", key)
		}
	})
}
