package pinyin

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/search/fold"
)

// foldText returns the arguments of Read. Unlike fold.String, it preserves every space.
func foldText(text string) (chars, originals []rune) {
	for _, original := range text {
		for _, char := range fold.String("a" + string(original))[1:] {
			chars, originals = append(chars, char), append(originals, original)
		}
	}
	return chars, originals
}

func formatSyllables(syllables []Syllable) string {
	var spellings []string
	for _, syllable := range syllables {
		if syllable == 0 {
			spellings = append(spellings, "_")
		} else {
			spellings = append(spellings, syllable.String())
		}
	}
	return strings.Join(spellings, " ")
}

func formatSequences(sequences [][]Syllable) (formatted []string) {
	for _, sequence := range sequences {
		formatted = append(formatted, formatSyllables(sequence))
	}
	return formatted
}

func readText(text string) []string { return formatSequences(new(Reader).Read(foldText(text))) }

func listTableKeys(table string) (texts []string) {
	for text := range iterateRows(table) {
		texts = append(texts, text)
	}
	return texts
}

func TestRead_ReturnsReadingInContextFirst(t *testing.T) {
	for text, expected := range map[string]string{
		"": "", "a 1": "_ _ _", "重 庆": "zhong _ qing",
		"重庆": "chong qing", "重慶": "chong qing", "重要": "zhong yao", "重组": "chong zu",
		"银行": "yin hang", "行走": "xing zou", "上海分行": "shang hai fen hang", "部分行业": "bu fen hang ye",
		"音乐": "yin yue", "快樂": "kuai le", "乐清": "yue qing", "王长乐": "wang chang le",
		"长沙": "chang sha", "局长": "ju zhang", "厦门": "xia men", "大厦": "da sha", "京都": "jing du",
		"汽車": "qi che", "還有": "hai you", "还款": "huan kuan", "还钱": "huan qian", "什麼": "shen me",
		"六安": "lu an", "番禺": "pan yu", "蚌埠": "beng bu", "秘鲁": "bi lu", "阿房宫": "e pang gong",
		"献血": "xian xue", "种姓": "zhong xing", "客户端的": "ke hu duan de",

		// The reading depends on the unfolded character only outside a phrase.
		"餅乾": "bing gan", "乾淨": "gan jing", "豆乾": "dou gan", "葡萄乾": "pu tao gan", "干活": "gan huo",
		"乾隆": "qian long", "乾坤": "qian kun", "乾县": "qian xian", "郭振乾": "guo zhen qian",
		"著作": "zhu zuo", "著作等身": "zhu zuo deng shen", "意味著": "yi wei zhe",

		// The source entries of these contradict a word that they contain.
		"裙带关系": "qun dai guan xi", "数字模型": "shu zi mo xing", "欲望都市": "yu wang du shi",
		"电解池": "dian jie chi", "希腊人": "xi la ren", "实弹射击": "shi dan she ji", "另行规定": "ling xing gui ding",
		// So do these, but they are right.
		"生长期": "sheng zhang qi", "发行业": "fa xing ye", "士大夫": "shi da fu", "东躲西藏": "dong duo xi cang",
	} {
		assert.Equal(t, expected, readText(text)[0], text)
	}
}

func TestRead_AddsSurnameReading(t *testing.T) {
	for text, expected := range map[string]string{
		"曾伟": "zeng wei", "单芳": "shan fang", "仇刚": "qiu gang", "解东": "xie dong", "区燕": "ou yan", "朴明": "piao ming",
		"查明": "zha ming", "乐嘉": "yue jia", "盖明": "ge ming", "缪明": "miao ming", "翟明": "zhai ming", "覃明": "qin ming",
		"尉迟恭": "yu chi gong", "万俟明": "mo qi ming", "长孙明": "zhang sun ming", "单于明": "chan yu ming", "澹台明": "tan tai ming",
		"單芳": "shan fang", "區燕": "ou yan", "樂嘉": "yue jia", "萬俟明": "mo qi ming", "長孫明": "zhang sun ming",
		"曾": "zeng", "- 曾伟": "_ _ zeng wei", "@曾伟": "_ zeng wei",
	} {
		assert.Contains(t, readText(text), expected, text)
	}
}

func TestRead_ReturnsDistinctSequencesInOrder(t *testing.T) {
	for text, expected := range map[string][]string{
		"同行":   {"tong hang", "tong xing"},
		"朝阳":   {"chao yang", "zhao yang"},
		"大夫":   {"dai fu", "da fu"},
		"大夫同行": {"dai fu tong hang", "da fu tong xing"},
		"曾大夫":  {"ceng dai fu", "zeng dai fu", "ceng da fu"},
		"柏林":   {"bo lin", "bai lin"}, // the surname reading equals the second reading
		"王曾":   {"wang ceng"},
		"a曾":   {"_ ceng"},
		"万明":   {"wan ming"},
		"西藏":   {"xi zang"},
		"裙带关系": {"qun dai guan xi"},
	} {
		assert.Equal(t, expected, readText(text), text)
	}
}

func requireValidSequences(t require.TestingT, reader *Reader, text string) {
	chars, originals := foldText(text)
	sequences := reader.Read(chars, originals)
	require.Equal(t, readText(text), formatSequences(sequences), "a reused Reader must equal a new one")
	for i, sequence := range sequences {
		require.Len(t, sequence, len(chars), text)
		require.NotContains(t, sequences[:i], sequence, text)
		for j, syllable := range sequence {
			if readings := GetReadings(chars[j]); readings != nil || syllable != 0 {
				require.Contains(t, readings, syllable, "%c in %s", chars[j], text)
			}
		}
	}
}

func TestRead_AssignsOnlyCommonReadingsToTableEntries(t *testing.T) {
	var reader Reader
	for _, text := range slices.Concat(listTableKeys(phraseTable), listTableKeys(surnameTable)) {
		require.Equal(t, fold.String(text), text, "the table is stale; run go generate")
		requireValidSequences(t, &reader, text)
	}
	requireValidSequences(t, &reader, string(slices.Collect(IterateCharacters())))
}

func TestRead_AssignsOnlyCommonReadingsToRandomTexts(t *testing.T) {
	var reader Reader
	fragments := rapid.OneOf(
		rapid.SampledFrom(listTableKeys(phraseTable)),
		rapid.SampledFrom(listTableKeys(surnameTable)),
		rapid.SampledFrom([]string{" ", "《", "同行", "乾", "著", "㈱", "⾏"}),
		rapid.StringOfN(rapid.SampledFrom(slices.Collect(IterateCharacters())), 1, 2, -1),
		rapid.StringN(0, 2, -1),
	)
	rapid.Check(t, func(t *rapid.T) {
		requireValidSequences(t, &reader, strings.Join(rapid.SliceOf(fragments).Draw(t, "fragments"), ""))
	})
}

func TestMatchLongest_EqualsLinearSearch(t *testing.T) {
	texts := listTableKeys(phraseTable)
	rapid.Check(t, func(t *rapid.T) {
		chars := []rune(rapid.SampledFrom(texts).Draw(t, "phrase"))
		text := string(chars[:rapid.IntRange(1, len(chars)).Draw(t, "length")]) + rapid.SampledFrom(texts).Draw(t, "suffix")
		var expected, actual string
		for _, candidate := range texts {
			if strings.HasPrefix(text, candidate) && len(candidate) > len(expected) {
				expected = candidate
			}
		}
		if p := loadPhrases().matchLongest([]rune(text)); p != nil {
			actual = string(p.chars)
		}
		require.Equal(t, expected, actual)
	})
}

func TestRead_DoesNotAllocate(t *testing.T) {
	var reader Reader
	chars, originals := foldText("曾大夫在重慶的銀行 a")
	assert.Zero(t, testing.AllocsPerRun(10, func() { reader.Read(chars, originals) }))
}

func BenchmarkRead(b *testing.B) {
	var reader Reader
	chars, originals := foldText("重庆银行第一季度报告")
	for b.Loop() {
		reader.Read(chars, originals)
	}
}
