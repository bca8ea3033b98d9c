package index

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHighlights_CoversEachMatchedWord(t *testing.T) {
	// Each text has its expected ranges between ‹ and ›.
	for _, c := range []struct{ text, prefix string }{
		{"🍕 ‹piz›za", "piz"},
		{"‹🍕› pizza", "🍕"},
		{"  ‹New   Y›ork", "new y"},
		{"New   ‹Yo›rk", "yo"},
		{"bandana ‹ana›", "ana"},
		{"‹Feldstraß›e", "feldstras"},
		{"‹İst›anbul", "ist"},
		{"‹re\u0301›sume\u0301", "re"},
		{"‹ｶﾞ›ｽ", "が"},
		{"‹ｶﾞ›ｽ", "か"},
		{"‹장바구›니", "장박"},
		{"‹開通›了", "开通"},

		{"《‹三体›》", "三体"},
		{"‹Node.js› streams", "nodejs"},
		{"‹Spiderm›an", "spider m"},
		{"Report ‹(Dr›aft)", "(dr"},
		{"Node.‹js›", ".js"},
		{"get‹UserN›ame", "user n"},
		{"carpet ‹car›-wash", "car "},
		{"‹Kö›ln", "koe"},
		{"Herr ‹Muell›er", "müll"},
		{"ال‹قاه›رة", "قاه"},

		{"‹重›庆火锅", "chong"},
		{"‹重›庆火锅", "chong'"},
		{"‹重庆›火锅", "chongq"},
		{"‹重庆火›锅", "cqh"},
		{"‹重庆火›锅", "重庆h"},
		{"🍲 ‹重庆›火锅", "cq"},
		{"重要：‹重›庆", "chong"},
		{"‹曾›伟", "zeng"},
		{"‹iPhone手›机", "iphonesh"},
		{"‹iPhone›手机", "iphone'"},

		{"‹Red› Running ‹Sho›es", "sho red"},
		{"‹Sam› ‹S›mith", "s sam"},
		{"‹2027›年第一季度‹报告›", "报告 2027"},
		{"家常红烧‹牛肉面›", "niurouM"},
		{"‹北京大学›", "bjdaxue"},
		{"‹北京大›学", "京大 北京"},

		{"Thai ‹restaur›ant", "retsaur"},
		{"‹restaurant›s", "resturant"},
		{"‹Harry› Potter and the ‹Goblet›", "goblet hary"},
		{"‹北京›大学", "beijnig"},
		{"南京‹长江›大桥", "cangjian"},
	} {
		hits := searchFuzzy(buildIndexFromTexts(strings.NewReplacer("‹", "", "›", "").Replace(c.text)), c.prefix)
		require.Len(t, hits, 1, c)
		units := utf16.Encode([]rune(hits[0].Text))
		for _, r := range slices.Backward(hits[0].Highlights()) {
			units = slices.Insert(slices.Insert(units, r.Start+r.Length, '›'), r.Start, '‹')
		}
		assert.Equal(t, c.text, string(utf16.Decode(units)), c.prefix)
	}
	assert.Empty(t, buildIndexFromTexts("pizza").ListTopByWeight(1)[0].Highlights())
}
