package index

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSearch_MatchingRules(t *testing.T) {
	// terms, prefixes and expected are lists separated by "|". Every prefix must return expected, with the given kind.
	for _, c := range []struct {
		terms, prefixes, expected string
		kind                      Kind
	}{
		{"redis|redise|redhat|reduce|python", "red|RED| red", "redhat|redis|redise|reduce", Prefix},
		{"C|C++|C#|重庆", "c+", "C++", Prefix},
		{"C|C++|C#|重庆", "c#", "C#", Exact},
		{"C|C++|C#|car", "c+x|c#+", "", 0},
		{".NET|《三体》|Node.js", ".|.ne", ".NET", Prefix},
		{"Spider-Man|Node.js|a(b)", "-|.|(|...", "", 0},
		{"carpet", "car |car-|carp ", "", 0},
		{"car|carpet|car-wash|carShop", "car ", "car|car-wash|carShop", Prefix},
		{"Node.js streams", "nodejs|node js|node-js_s|nodejsstr", "Node.js streams", Prefix},
		{"Spiderman|AT&T", "spider m|spider-man ", "Spiderman", Prefix},
		{"Spiderman|AT&T", "att|at t|at&", "AT&T", Prefix},
		{"Grünkohlbrühe", "gruenkohlbruehe|grunkohlb|grue", "Grünkohlbrühe", Prefix},
		{"Mueller AG|Goethe", "müller", "Mueller AG", Prefix},
		{"Goethe|Muller", "got|mue", "", 0},
		{"القاهرة الجديدة", "قاه|القاهره|قاهرة جد", "القاهرة الجديدة", Prefix},
		{"PR #123|Apt#4B", "pr#1|pr 123|pr123|pr #", "PR #123", Prefix},
		{"C#高级编程|C 9", "c#|c# 高", "C#高级编程", Prefix},
		{"قاهرة المعز", "الق|القاهرة|قاهرة الم", "قاهرة المعز", Prefix},
		{"تقرير ٢٠٢٧", "2027|۲۰۲", "تقرير ٢٠٢٧", Word},
		{"carpet|car shop", "car |car\u3000|car \t", "car shop", Prefix},
		{"bmw|BMW|bmw ", "b|bmw ", "bmw ", Prefix},
		{"bmw ", "bmw", "bmw ", Exact},
		{"resume|résumé", "resume", "resume|résumé", Exact},
		{"resume|résumé", "RÉSUMÉ|re\u0301sume\u0301|résume", "résumé|resume", Exact},
		{"a\U0010FFFF|a", "a\U0010FFFF", "a\U0010FFFF", Exact},
		{"abc", "| |\u200b|\x00|\u0301", "", 0},

		{"New York|Hidamari_Sketch", "york|y", "New York", Word},
		{"New York|Hidamari_Sketch", "ske", "Hidamari_Sketch", Word},
		{"New York|Hidamari_Sketch", "new  y", "New York", Prefix},
		{"New York|Hidamari_Sketch", "ork", "", 0},
		{"Saint-Denis|AC/DC|Paris–Dakar|a.dot", "d", "AC/DC|Paris–Dakar|Saint-Denis|a.dot", Word},
		{"Annual Report (Draft)", "dra|(dra|(|draft)|report draft", "Annual Report (Draft)", Word},
		{"《三体》", "三体|三", "《三体》", Word},
		{"三体|Node.js", "《三体》", "三体", Word},
		{"三体|Node.js", ".js|js", "Node.js", Word},
		{"getUserName|XMLParser", "user|name|usern|name get", "getUserName", Word},
		{"getUserName|XMLParser", "ser|lpa|ml", "", 0},
		{"launch🚀plan|Issue #42", "plan|🚀", "launch🚀plan", Word},
		{"launch🚀plan|Issue #42", "42|#42|42 iss", "Issue #42", Word},
		{"苹果iPhone15手机壳", "iphone|15|手机|机壳|phone 苹果", "苹果iPhone15手机壳", Word},

		{"Red Running Shoes", "shoes red|red shoes|sh r r|run, red|shoes red ", "Red Running Shoes", Word},
		{"Red Running Shoes", "red red|r r r|shoes blue|shoes run |oes r", "", 0},
		{"Sam Smith", "s sam", "Sam Smith", Word},
		{"2027-08-01", "2027-01-08", "", 0},
		{"2027年第一季度报告", "报告|季度|报告 2027|2027报告|季度报告 ", "2027年第一季度报告", Word},
		{"2027年第一季度报告", "告|度告|027|gao|bg|jdbg|季dbg", "", 0},
		{"2027年第一季度报告", "季度bg|jidubg", "2027年第一季度报告", Pinyin},
		{"東京都庁舎のごあんない", "庁舎|あんな|アンナイ", "東京都庁舎のごあんない", Word},

		{"İstanbul|Feldstraße|Łódź", "ıst|IST|i̇st", "İstanbul", Prefix},
		{"İstanbul|Feldstraße|Łódź", "feldstrass|feldstras|FELDSTRAẞ", "Feldstraße", Prefix},
		{"İstanbul|Feldstraße|Łódź", "lodz", "Łódź", Exact},
		{"Đà Nẵng", "da n", "Đà Nẵng", Prefix},
		{"Οδυσσέας", "οδυς|ΟΔΥΣ", "Οδυσσέας", Prefix},
		{"Rio's Pizza", "rio’|ＲＩＯ|rio＇s", "Rio's Pizza", Prefix},
		{"🍕 pizza|🍔 burger", "🍕", "🍕 pizza", Prefix},
		{"❤️ love", "❤ l", "❤️ love", Prefix},
		{"ガス|カス|だめ", "ガ|が|ｶﾞ|カ\u3099", "ガス", Prefix},
		{"ガス|カス|だめ", "カ", "カス", Prefix},
		{"ガス|カス|だめ", "ダメ", "だめ", Exact},
		{"ｶﾞｽﾀﾞ", "ｶ|ｶﾞ|ｶﾞｽﾀ|がす", "ｶﾞｽﾀﾞ", Prefix},
		{"йод|иод", "й|и\u0306", "йод", Prefix},
		{"йод|иод", "и", "иод", Prefix},
		{"ёлка", "ел", "ёлка", Prefix},
		{"किताब|कताब", "कि", "किताब", Prefix},
		{"ไม้ไผ่|ไมล์", "ไม้", "ไม้ไผ่", Prefix},
		{"مُحَمَّد", "محم", "مُحَمَّد", Prefix},
		{"장바구니", "ㅈ|자|장|장ㅂ|장바|장바ㄱ|장박|장바구|장바군", "장바구니", Prefix},
		{"과일|달걀", "고|광", "과일", Prefix},
		{"과일|달걀", "닭", "달걀", Prefix},
		{"開通", "开通", "開通", Exact},
		{"开通", "開通", "开通", Exact},
		{"乾隆皇帝", "乾|乾隆", "乾隆皇帝", Prefix},

		{"重庆|银行", "chongq|cq|chq|重q|重qing|重 q|chong qing|c'q|ChongQing|chóngq", "重庆", Pinyin},
		{"重慶|銀行", "yinh|yh|yinhang|银h", "銀行", Pinyin},
		{"重庆|银行|音乐", "tq|虫q|chong重q|cho'q", "", 0},
		{"重庆|银行", "zhongqing|zq|chong庆|chqing", "重庆", Pinyin},
		{"北京大学", "bjdaxue|beijingdx|beijing大学|b京dx|daxue|jingda|dax|大xue|daxue bj", "北京大学", Pinyin},
		{"曾伟|单于", "zeng|zengw|zw|ceng", "曾伟", Pinyin},
		{"同行", "tonghang|tongxing", "同行", Pinyin},
		{"音乐|快乐", "yinyue|yy", "音乐", Pinyin},
		{"西安|先", "xi'an|xi\u2006an|xi’a|xi |xi' an", "西安", Pinyin},
		{"西安|先", "xian", "先|西安", Pinyin},
		{"绿色|iPhone手机", "lv|lü|luse|lvse|ls", "绿色", Pinyin},
		{"路线", "lv", "", 0},
		{"居住", "juzhu|jvzhu|jüz", "居住", Pinyin},
		{"绿色|iPhone手机", "iphonesh|iphonesj|iphone shouji|iphone手j", "iPhone手机", Pinyin},
		{"北京大学|背景大学", "北京dx|北京daxue|北jingd|北jdx", "北京大学", Pinyin},
		{"马克·吐温", "maketuwen|mktw|make·tu|make tu|马克t", "马克·吐温", Pinyin},
		{"中国 银行", "zhongguoyin|zgyh|zhgyh|yinh|银h", "中国 银行", Pinyin},
		{"卡拉OK厅", "kalaokt|klok", "卡拉OK厅", Pinyin},

		{"restaurant", "resturant|retsaur|restaurrant|restourant|testaur|estaur|erstaur|xrest|resx", "restaurant", Typo},
		{"Thai restaurant", "resturant", "Thai restaurant", Typo},
		{"restaurant", "rez|retsuarnt", "", 0},
		{"restaurant|restore", "resto", "restore", Prefix},
		{"中华人民共和国", "中化人民|忠华人民", "中华人民共和国", Typo},
		{"장바구니", "장버", "", 0},
		{"先", "xi'an", "", 0},
		{"Harry Potter and the Goblet of Fire", "hary potter|goblet hary|harry gobelt", "Harry Potter and the Goblet of Fire", Typo},
		{"Harry Potter and the Goblet of Fire", "hary gobelt|goblet hry", "", 0},
		{"INV-4821|Budget 2024", "budgte 2024|bugdet2024|2024 budgte", "Budget 2024", Typo},
		{"INV-4821|Budget 2024", "INV-4921|INV-4812|INV-48211|INV-421|inv-x821|inv-482x|budget 202x|2025|budget 2025|budgte 2025", "", 0},
		{"第一季度报告", "第三季度报告", "", 0},
		{"中国|上海", "zongguo|zhognguo|zhongguuo", "中国", Typo},
		{"南京长江大桥", "lanjincangjiandaqiao|cangjiang|南京changjaing", "南京长江大桥", Typo},
		{"南京长江大桥", "lan|njcz|lanjincangjiandaqaio", "", 0},
	} {
		texts := strings.Split(c.terms, "|")
		x := buildIndexFromTexts(texts...)
		for prefix := range strings.SplitSeq(c.prefixes, "|") {
			t.Run(c.terms+"/"+prefix, func(t *testing.T) {
				hits := searchFuzzy(x, prefix)
				require.Equal(t, c.expected, strings.Join(getHitTexts(hits), "|"))
				filtered := filterNewList(prefix, len(texts), func(i int) []string { return texts[i : i+1] })
				assert.Equal(t, len(hits) == 0, len(filtered) == 0)
				for _, h := range hits {
					assert.Equal(t, c.kind, h.Kind)
					assert.Contains(t, filtered, slices.Index(texts, h.Text))
				}
			})
		}
	}
}
