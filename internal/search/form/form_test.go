package form

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/search/pinyin"
)

var markerReplacer = strings.NewReplacer(SyllableEnd, "|", HanMarker, "^")

func listForms(text string, kinds KindSet) (forms []string) {
	var analyzer Analyzer
	analyzer.SetText(text)
	for _, rendered := range analyzer.IterateForms(kinds) {
		forms = append(forms, markerReplacer.Replace(string(rendered)))
	}
	return forms
}

func TestSetText_SplitsWords(t *testing.T) {
	for text, expected := range map[string]string{
		"Node.js — streams!":      "node js streams",
		"【官方】使用手册":                " 官方 使用手册",
		"getUserName XMLParser":   "get user name xml parser",
		"ÆrøSKØBING NASA":         "aero skobing nasa",
		"2027年Q1iPhone手机":         "2027 年 q 1 i phone 手机",
		"C++ C# % 100% a|b":       "c + + c # % 100 % a b",
		"go🚀🎉now":                 "go 🚀 🎉 now",
		"東京のラーメンです":               "东京 の らーめん です",
		"किताबें Москва-city":     "किताबें москва city",
		"e\u0301Co\u0301le l’été": "e cole l ete",
		"...":                     "",
	} {
		assert.Equal(t, []string{expected}, listForms(text, 1<<Spaced), text)
	}
}

func TestIterateForms_RendersEachKind(t *testing.T) {
	assert.Equal(t, []string{
		"(cafe) 重庆", " cafe 重庆", " cafe\u0301 重庆", " cafe chong|qing|", " cafe C|q|", " cafe chong^重|qing^庆|", " cafe C^重|q^庆|",
	}, listForms("(Café) 重慶", AllKinds&^(1<<Sound)))
	assert.Equal(t, []string{"plain text"}, listForms("Plain text", AllKinds))
	assert.Equal(t, []string{"lV|", "l|"}, listForms("绿", AllKinds&^(1<<Pinyin-1)))
	assert.Equal(t, []string{"jurgen kahler", "juergen kaehler"}, listForms("Jürgen Ka\u0308hler", 1<<Spaced))
	assert.Equal(t, []string{"الي القاهره", "الي قاهره"}, listForms("إلى القاهرة", 1<<Spaced))
	assert.Equal(t, []string{"pr # 12 c #", "pr 12 c #"}, listForms("PR#12 C#", 1<<Spaced))
	assert.Equal(t, []string{"d\u0335u\u031bo\u0300\u031bng"}, listForms("Đường", 1<<Accented))
	assert.Equal(t, listForms("Việt", 1<<Accented), listForms("Vie\u0302\u0323t", 1<<Accented))
	assert.Empty(t, listForms("й и\u0306", 1<<Accented), "a mark that forms a distinct letter is not an accent")
}

func TestSplitInput_SplitsAtSeparatorsAndAroundChinese(t *testing.T) {
	for input, expected := range map[string][][]string{
		"(red, shoes) ":          {{"red", "shoes "}},
		"2027报告 getUser 北京dx":    {{"2027", "报告", "getuser", "北京", "dx"}},
		"xi'an 2027-01-08 inv-1": {{"xi an", "2027 01 08", "inv", "1"}},
		"ラーメン c++":               {{"らーめん", "c++"}},
		"herr müller":            {{"herr", "muller"}, {"herr", "mueller"}},
	} {
		var analyzer Analyzer
		analyzer.SetInput(input)
		assert.Equal(t, expected, analyzer.SplitInput(), input)
	}
}

func TestGetSoundCode_PreservesReadingsOfEveryCharacter(t *testing.T) {
	for char := range pinyin.IterateCharacters() {
		code, readings := GetSoundCode(char), pinyin.GetReadings(char)
		group := &GetSoundGroups()[code[0]]
		require.Equal(t, readings, group.Readings[code[1]], "%c", char)
		require.NotZero(t, group.FirstLetters&NewLetterSet(readings[0].String()[0]), "%c", char)
	}
	assert.Empty(t, GetSoundGroups()[GetSoundCode('a')[0]].Readings)
}

func FuzzAnalyzer_SatisfiesInvariants(f *testing.F) {
	for _, seed := range []string{"(Café) 重庆", "ｶﾞ <\u0338", "القاهرة Müller", "a\x00\xff#b", "\u0301ﷺ㍿ ", "ー乾'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var analyzer Analyzer
		analyzer.SetInput(text)
		analyzer.SplitInput()
		analyzer.SetText(text)
		require.Equal(t, fold.String(text), string(analyzer.Folded()))
		for kind, rendered := range analyzer.IterateForms(AllKinds) {
			form := string(rendered)
			require.NotContains(t, form, "\x00")
			if kind < Spaced || kind == Sound || form == "" {
				continue
			}
			require.True(t, utf8.ValidString(form) && !strings.Contains(form, "  ") && !strings.HasSuffix(form, " "), "%+q", form)
			span := analyzer.MapToFolded(Span{0, len(form)})
			require.True(t, span.Start < span.End && span.End <= len(analyzer.Folded()), "%+q: %v", form, span)
		}
	})
}
