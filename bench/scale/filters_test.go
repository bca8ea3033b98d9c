//go:build linux

package scale

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// BenchmarkFilters measures the filters of 10,000 history entries and 5,000 friends over HTTP, one request at a time.
func BenchmarkFilters(b *testing.B) {
	f, random := newFieldFixture(b, startRedis(b), 10_000, 5000), rand.New(rand.NewPCG(1, 2))
	// drawInput returns the start of a word of text, a pinyin word, or one of those with two letters transposed.
	pinyinWords := strings.Fields("zhongguo shanghai gongsi daxue wangwei liuyang chenming jihua baogao zx")
	drawInput := func(text string) string {
		words := strings.Fields(text)
		if random.IntN(4) == 0 {
			words = pinyinWords
		}
		input := []rune(words[random.IntN(len(words))])
		if input = input[:1+random.IntN(min(len(input), 8))]; len(input) >= 4 && random.IntN(4) == 0 {
			slices.Reverse(input[len(input)-3 : len(input)-1])
		}
		return string(input)
	}
	drawTitle := func() string { return drawInput(f.titles[random.IntN(len(f.titles))].Text) }
	drawName := func() string { return drawInput(formatPersonName(random.IntN(len(f.friendIDs)))) }
	measure := func(name, field string, drawValue func() string, write func(i int)) {
		query := `query ($v: String) { me { ` + field + ` pageInfo { endCursor } totalCount } } }`
		if drawValue == nil {
			query, drawValue = strings.TrimPrefix(query, `query ($v: String) `), func() string { return "" }
		}
		f.measureCalls(name, 400, 2*time.Second, func(i int) func() {
			if write != nil {
				write(i)
			}
			vars := foyertest.Vars{"v": drawValue()}
			return func() { f.user.MustExecute(query, vars) }
		})
	}
	measureOnce := func(name, field, value string) {
		f.measureCalls(name, 1, 0, func(int) func() {
			return func() {
				f.user.MustExecute(fmt.Sprintf(`{ me { %s(matching: %q) { totalCount } } }`, field, value), nil)
			}
		})
	}
	record := func(i int) {
		f.user.MustMutate(`$id: ID!, $title: String`, `recordOperation(input: {documentId: $id, operation: "edit", title: $title})`,
			foyertest.Vars{"id": fmt.Sprint("document-", random.IntN(2*len(f.titles))), "title": fmt.Sprint(f.titles[i].Text, " ", i)})
	}
	remove := func(i int) {
		record(i)
		f.user.MustMutate(`$id: ID!`, `removeHistoryEntry(documentId: $id)`, foyertest.Vars{"id": fmt.Sprint("document-", len(f.titles)-1-i)})
	}
	rename := func(i int) {
		f.admin.MustMutate(`$id: ID!, $name: String`, `updateAccount(id: $id, input: {displayName: $name})`, foyertest.Vars{"id": f.friendIDs[i], "name": formatPersonName(i + 1)})
	}
	const entries, profiles = ` { nodes { id title operatedAt metadata }`, ` { nodes { id username displayName online }`

	f.admin.MustExecute(`{ complete(prefix: "中国 zhongguo") { text } }`, nil) // loads the pinyin tables
	measureOnce("history matching, cold", "history", "plan")
	measureOnce("history matching, first typo", "history", "shanghzi")
	measure("history by operation", `history(operation: "edit")`+entries, nil, nil)
	measure("history by team", `history(teamId: "company")`+entries, nil, nil)
	measure("history matching", `history(matching: $v)`+entries, drawTitle, nil)
	measure("history matching, after a record", `history(matching: $v)`+entries, drawTitle, record)
	measure("history matching, after a removal", `history(matching: $v)`+entries, drawTitle, remove)

	measureOnce("friends matching, cold", "friends", "maria")
	measureOnce("friends matching, first typo", "friends", "chenmign")
	measure("friends matching", `friends(matching: $v)`+profiles, drawName, nil)
	measure("friends matching, after a rename", `friends(matching: $v)`+profiles, drawName, rename)
	f.setOnline(listStrangerIDs(100_000))
	f.setOnline(f.friendIDs[:50])
	measure("friends online, 50 online", `friends(online: true)`+profiles, nil, nil)
	f.setOnline(f.friendIDs)
	measure("friends online, all online", `friends(online: true)`+profiles, nil, nil)
}

// listStrangerIDs returns IDs that no account has.
func listStrangerIDs(count int) []string {
	ids := make([]string, count)
	for i := range ids {
		ids[i] = fmt.Sprintf("%020d", i)
	}
	return ids
}
