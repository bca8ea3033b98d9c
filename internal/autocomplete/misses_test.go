package autocomplete

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

type missCounts map[string]int

// newManualService returns a loaded Service that has stopped, so that only the test flushes and prunes.
// Its store's clock is constant, so all stored misses are concurrent.
func newManualService(t *testing.T, url string) *Service {
	t.Helper()
	s := newTestService(t, url, func() time.Time { return time.Unix(1_800_000_000, 0) })
	stop := runInBackground(t, s)
	require.True(t, s.WaitForInitialLoad(t.Context(), waitTimeout))
	putTerm(t, s, "redis", 1)
	putTerm(t, s, "north star", 1)
	stop()
	s.getCollections()[testCollection].misses.prunedAt = time.Time{} // Run may or may not have pruned.
	return s
}

// listKeystrokes returns each beginning of text, from the shortest.
func listKeystrokes(text string) (prefixes []string) {
	for ; text != ""; text = trimLastRune(text) {
		prefixes = append(prefixes, text)
	}
	slices.Reverse(prefixes)
	return prefixes
}

func searchAll(t *testing.T, s *Service, prefixes ...string) {
	for _, prefix := range prefixes {
		getCompletions(t, s, prefix)
	}
}

func endTyping(t *testing.T, s *Service) {
	require.NoError(t, s.flushMisses(t.Context(), time.Now().Add(typingTimeout)))
}

func getStoredMisses(t *testing.T, s *Service) missCounts {
	misses, err := s.deps.Terms.ListMisses(t.Context(), testCollection)
	require.NoError(t, err)
	counts := missCounts{}
	for _, miss := range misses {
		counts[miss.Prefix] = miss.Count
	}
	return counts
}

func getListedMisses(t *testing.T, s *Service) missCounts {
	misses, err := s.ListMisses(t.Context(), testCollection, 100)
	require.NoError(t, err)
	counts := missCounts{}
	for _, miss := range misses {
		counts[miss.Prefix] = miss.Count
	}
	return counts
}

func TestMisses_CountPrefixAtWhichTypingEnded(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	split := func(prefixes string) []string { return strings.Split(prefixes, "|") }
	for name, test := range map[string]struct {
		prefixes []string
		expected missCounts
	}{
		"forward":                {listKeystrokes("Zebra Crossing"), missCounts{"zebra crossing": 1}},
		"debounced":              {split("ze|zebra|zebra cross"), missCounts{"zebra cross": 1}},
		"corrected":              {split("zeb|zebt|zebta|zebt|zeb|zebr|zebra"), missCounts{"zebra": 1}},
		"deleted to a hit":       {split("red|redx|redxx|redx|red|redi"), missCounts{}},
		"consecutive users":      {slices.Repeat(listKeystrokes("zebra"), 3), missCounts{"zebra": 3}},
		"interleaved users":      {split("z|z|ze|y|zeb|ze|ya|zeb|yak|zebu|zebr|zebra"), missCounts{"zebra": 1, "zebu": 1, "yak": 1}},
		"overlapping users":      {append(listKeystrokes("zebra"), listKeystrokes("zebra crossing")...), missCounts{"zebra": 1, "zebra crossing": 1}},
		"another user's hits":    {split("redis cluster|r|re|red|redi|redis"), missCounts{"redis cluster": 1}},
		"input method":           {split("yak|j|ji|ji'd|ji'du|季度|季度b|季度bao|季度bao'gao|季度报告"), missCounts{"季度报告": 1, "yak": 1}},
		"spaced pinyin":          {split("bao|bao g|bao gao|报gao|报告"), missCounts{"报告": 1}},
		"pinyin after a number":  {split("2027 budget|2027 bao|2027 baogao|2027 报告"), missCounts{"2027 budget": 1, "2027 报告": 1}},
		"resegmented pinyin":     {split("z|zh|zha|zhan|zhang|zhan'ge|战歌"), missCounts{"战歌": 1}},
		"unseparated pinyin":     {append(listKeystrokes("jidubaogao"), "季度报告"), missCounts{"季度报告": 1}},
		"abbreviated pinyin":     {split("j|j'd|j'd'b|j'd'b'g|季度报告"), missCounts{"季度报告": 1}},
		"pinyin after a word":    {split("yak|yaks|yakshou|yakshou'ji|yak手机"), missCounts{"yak手机": 1}},
		"hangul":                 {slices.Repeat(split("ㅈ|자|장|장ㅂ|장바|장박|장바구|장바군|장바구니"), 2), missCounts{"장바구니": 2}},
		"deleted hangul":         {split("장바구니|장바구ㄴ|장바구|장바"), missCounts{"장바": 1}},
		"romaji":                 {slices.Repeat(split("t|と|とう|とうk|とうky|とうきょ|とうきょう|東京"), 2), missCounts{"東京": 2}},
		"full-width romaji":      {split("ｋ|き|きｔ|きっｔ|きって|切手|切手ｈ|切手ほ|切手ほｎ|切手本"), missCounts{"切手本": 1}},
		"katakana":               {split("た|たw|たわ|たわー|タワー"), missCounts{"タワー": 1}},
		"kana keyboard":          {split("か|が|がつ|がっ|がっこ|がっこう|学校"), missCounts{"学校": 1}},
		"unrelated japanese":     {split("yak|ラーメン|ありがとうございます|東京|すし"), missCounts{"yak": 1, "ラーメン": 1, "ありがとうございます": 1, "東京": 1, "すし": 1}},
		"telex":                  {slices.Repeat(split("v|vi|vie|viê|viêt|việt"), 2), missCounts{"việt": 2}},
		"telex, tone first":      {slices.Repeat(split("v|vi|vie|viẹ|viẹt|việt"), 2), missCounts{"việt": 2}},
		"combining accents":      {listKeystrokes("vie\u0323\u0302t"), missCounts{"việt": 1}},
		"email address":          {listKeystrokes("Ada.Lovelace@example.com"), missCounts{}},
		"deleted at sign":        {split("ada.lovelace|ada.lovelace＠|ada.lovelace|ada.lovelac"), missCounts{}},
		"spaced email address":   {listKeystrokes("ada @example.com"), missCounts{}},
		"encoded email address":  {listKeystrokes("ada%40example.com"), missCounts{}},
		"spoken phone number":    {listKeystrokes("幺三八零零幺三八零零零"), missCounts{}},
		"card number":            {listKeystrokes("4111 1111 1111 1111"), missCounts{}},
		"short numbers are kept": {append(listKeystrokes("2027 budget"), listKeystrokes("INV-4921")...), missCounts{"2027 budget": 1, "inv-4921": 1}},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, node.Client().Del(t.Context(), "foyer:{terms}:misses:default").Err())
			s := newManualService(t, node.URL())
			startedAt := time.Now()
			for _, prefix := range test.prefixes {
				searchAll(t, s, prefix)
				require.NoError(t, s.flushMisses(t.Context(), startedAt))
			}
			assert.Empty(t, getStoredMisses(t, s), "while typing")
			endTyping(t, s)
			assert.Equal(t, test.expected, getStoredMisses(t, s))
			assert.Equal(t, test.expected, getListedMisses(t, s))
		})
	}
}

func TestMisses_ExcludeKeystrokesThatConvertToHit(t *testing.T) {
	t.Parallel()
	s := newManualService(t, redistest.StartNode(t).URL())
	putTerm(t, s, "東京", 1)
	putTerm(t, s, "报告", 1)
	searchAll(t, s, strings.Split("t|と|とう|とうk|とうky|とうきょ|とうきょう|東京|b|bao|bao'g|bao'gao|报告", "|")...)
	assert.Empty(t, getListedMisses(t, s))
}

func TestMisses_MergeSequenceThatSpansServers(t *testing.T) {
	t.Parallel()
	url := redistest.StartNode(t).URL()
	servers := []*Service{newManualService(t, url), newManualService(t, url)}
	for i, prefix := range slices.Concat(listKeystrokes("zebra"), listKeystrokes("ada.lovelace@")) {
		searchAll(t, servers[i%2], prefix)
	}
	stored := missCounts{"zebra": 1, "zebr": 1, "ada.lovelace": 1}
	endTyping(t, servers[0])
	endTyping(t, servers[1])
	require.Equal(t, stored, getStoredMisses(t, servers[0]))
	require.NoError(t, servers[1].pruneMisses(t.Context()))
	assert.Equal(t, missCounts{"zebra": 1}, getStoredMisses(t, servers[0]))
}

func TestMisses_RetainEarlierOccurrencesOfConcurrentPrefix(t *testing.T) {
	t.Parallel()
	for _, count := range []int{1, 50} {
		s := newManualService(t, redistest.StartNode(t).URL())
		for _, prefixes := range [][]string{slices.Repeat([]string{"vue"}, count), slices.Repeat([]string{"vuex"}, count), {"vuex", "vuex", "vue"}} {
			searchAll(t, s, prefixes...)
			endTyping(t, s)
		}
		expected := missCounts{"vue": count + 1, "vuex": count + 1} // The last "vue" is a deletion from one "vuex".
		assert.Equal(t, expected, getListedMisses(t, s))
		require.NoError(t, s.pruneMisses(t.Context()))
		assert.Equal(t, expected, getStoredMisses(t, s))
	}
}

func TestPruneMisses_DeletesPrivateTextAndItsRareBeginnings(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	s := newManualService(t, node.URL())
	require.NoError(t, node.Client().ZAdd(t.Context(), "foyer:{terms}:misses:default",
		redis.Z{Member: "bob@example.com", Score: 9}, redis.Z{Member: "555-0100", Score: 9},
		redis.Z{Member: "ada", Score: 9}, redis.Z{Member: "yak", Score: 1}, redis.Z{Member: "yaks", Score: 1}).Err())
	searchAll(t, s, "ada.lovelace")
	endTyping(t, s)
	require.NoError(t, s.pruneMisses(t.Context()))
	assert.Equal(t, missCounts{"ada": 9, "yak": 1, "yaks": 1, "ada.lovelace": 1}, getStoredMisses(t, s))

	searchAll(t, s, "ada.lovelace@")
	require.NoError(t, s.pruneMisses(t.Context()))
	assert.Equal(t, missCounts{"ada": 9, "yak": 1, "yaks": 1}, getStoredMisses(t, s))
}

func TestMisses_AreDeletedOnceTheyHaveResults(t *testing.T) {
	t.Parallel()
	s := newManualService(t, redistest.StartNode(t).URL())
	searchAll(t, s, "zebra", "yak", "gnu")
	assert.Equal(t, missCounts{"zebra": 1, "yak": 1, "gnu": 1}, getListedMisses(t, s))
	endTyping(t, s)
	require.NoError(t, s.pruneMisses(t.Context()))

	putTerm(t, s, "zebra crossing", 1)
	assert.Equal(t, missCounts{"yak": 1, "gnu": 1}, getListedMisses(t, s))
	assert.Equal(t, missCounts{"yak": 1, "gnu": 1}, getStoredMisses(t, s))

	_, err := s.PutTerms(t.Context(), testCollection, nil, []Term{{Text: new("wildebeest"), Aliases: []string{"gnu"}}})
	require.NoError(t, err)
	require.NoError(t, s.pruneMisses(t.Context()))
	assert.Equal(t, missCounts{"yak": 1}, getStoredMisses(t, s))
}

func TestMisses_ExcludePrefixThatOnlyNarrowSearchMisses(t *testing.T) {
	t.Parallel()
	s := newManualService(t, redistest.StartNode(t).URL())
	for _, query := range []index.Query{{Prefix: "star", Limit: 1, Alphabetical: true}, {Prefix: "redus", Limit: 1}} {
		result, err := s.Complete(t.Context(), Request{Collection: testCollection}, query)
		require.NoError(t, err)
		require.Empty(t, result.Hits)
	}
	assert.Empty(t, getListedMisses(t, s))
	endTyping(t, s)
	assert.Empty(t, getStoredMisses(t, s))
}

func TestFindPrivateText_DetectsEmailAddressesAndLongNumbers(t *testing.T) {
	for text, expected := range map[string]string{
		"mail ada@example.com": "mail ada@", "小明＠例": "小明＠", "+1 (555) 010-0199": "+1 (555) 010", "tel555.0100x": "tel555.0100",
		"０９０ー１２３４": "０９０ー１２３４", "٠١٢٣٤٥٦٧": "٠١٢٣٤٥٦", "一三八零〇一三八": "一三八零〇一三",
		"ada @example.com": "ada @example.", "ada　＠ example。com": "ada　＠ example。", "ada%40example.com": "ada%40", "ada%2540example": "ada%2540",
		"ada[at]example.com": "ada[at]", "ada (AT) example.com": "ada (AT) example.",
		"幺三八零零幺三八": "幺三八零零幺三", "壹叁捌零零壹叁捌": "壹叁捌零零壹叁", "공일공-일이삼사-오": "공일공-일이삼사",
		"npm i @types/node": "", "meet @ noon": "", "save 40%": "", "幺妹": "",
		"2027 budget": "", "INV-4921": "", "@types/node": "", "2026 to 2027": "", "123456": "", "2027年第一季度": "",
	} {
		actual, isFound := findPrivateText(text)
		assert.Equal(t, []any{expected, expected != ""}, []any{actual, isFound}, text)
	}
}

func TestMissBuffer_CountsEachInterleavedSequenceOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.StringMatching(`[ab报]{3,6}`), 1, 6).Draw(t, "texts")
		var buffer missBuffer
		var expected []Miss
		var sequences [][]string
		now := time.Now()
		for _, text := range texts {
			expected, sequences = append(expected, Miss{Prefix: text, Count: 1}), append(sequences, listKeystrokes(text)[1:])
			// All users start first, because a later first keystroke can resemble a deletion.
			buffer.recordMiss(listKeystrokes(text)[0], now)
		}
		for len(sequences) > 0 {
			i := rapid.IntRange(0, len(sequences)-1).Draw(t, "user")
			buffer.recordMiss(sequences[i][0], now)
			if sequences[i] = sequences[i][1:]; len(sequences[i]) == 0 {
				sequences = slices.Delete(sequences, i, i+1)
			}
		}
		ended, _ := buffer.drain(now.Add(typingTimeout))
		assert.Equal(t, mergeMisses(expected), mergeMisses(ended))
		assert.Zero(t, buffer.pendingCount.Load())
		assert.Empty(t, buffer.pendingByParent)
	})
}

func TestMissBuffer_DrainsMissThatKeepsRecurring(t *testing.T) {
	var buffer missBuffer
	now := time.Now()
	for second := range 5 {
		buffer.recordMiss("zebra", now.Add(time.Duration(second)*time.Second))
	}
	ended, pending := buffer.drain(now.Add(time.Second + typingTimeout))
	assert.Equal(t, []Miss{{Prefix: "zebra", Count: 2}}, mergeMisses(ended))
	assert.Equal(t, []Miss{{Prefix: "zebra", Count: 3}}, mergeMisses(pending))
}

func TestMissBuffer_IsBounded(t *testing.T) {
	var buffer missBuffer
	now := time.Now()
	for i := range 2 * maxBufferedMisses {
		buffer.recordMiss(fmt.Sprintf("x%04dk", i), now)
		buffer.recordMiss(fmt.Sprintf("y%04d@", i), now)
	}
	assert.Len(t, buffer.getPrivateTexts(), maxBufferedMisses)
	assert.Len(t, buffer.recentMisses, maxRecentMisses)
	ended, _ := buffer.drain(now.Add(2 * privateTextTTL))
	assert.Len(t, ended, maxBufferedMisses)
	assert.Empty(t, buffer.getPrivateTexts())
}

func BenchmarkMissBuffer_RecordHit(b *testing.B) {
	for _, pendingCount := range []int{0, maxBufferedMisses} {
		for _, prefix := range []string{"redis c", "季度报告"} {
			b.Run(fmt.Sprintf("pending=%d/%s", pendingCount, prefix), func(b *testing.B) {
				var buffer missBuffer
				for i := range pendingCount {
					buffer.recordMiss(fmt.Sprintf("x%04dk", i), time.Now())
				}
				for b.Loop() {
					buffer.recordHit(prefix)
				}
			})
		}
	}
}
