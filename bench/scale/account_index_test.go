//go:build linux

package scale

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

var indexedAccountCount = flag.Int("accounts", 1_000_000, "number of accounts in BenchmarkAccountIndex")

type syntheticAccount struct{ username, email, displayName string }

// generateAccount returns the same account for the same index. Its three texts have no key in common.
func generateAccount(index, chinesePercent int) syntheticAccount {
	rng := rand.New(rand.NewPCG(1, uint64(index)))
	drawRune := func(runes string) string { return string([]rune(runes)[rng.IntN(len([]rune(runes)))]) }
	drawWord := func() (word string) {
		for range 2 + rng.IntN(3) {
			word += drawRune("bcdfghjklmnprstvwz") + drawRune("aeiou")
		}
		return word
	}
	const surnames, givenNameRunes = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗曾吕", "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂英华文玉建国志"
	givenName, surname := drawWord(), drawWord()
	account := syntheticAccount{fmt.Sprint(givenName, index), fmt.Sprint(givenName, ".", surname, index, "@example.com"), givenName + " " + surname}
	if rng.IntN(100) < chinesePercent {
		account.displayName = drawRune(surnames) + drawRune(givenNameRunes) + drawRune(givenNameRunes)
	}
	return account
}

// BenchmarkAccountIndex migrates accounts that the reference revision has imported, with a SIGKILL after a third of
// them, and then searches them. Redis syncs every write to disk, as the built-in one does.
func BenchmarkAccountIndex(b *testing.B) {
	referenceBinary, hash := buildRevision(b, *referenceRevision), hashPassword(b)
	for _, load := range []struct{ accountCount, chinesePercent int }{{*indexedAccountCount, 30}, {*indexedAccountCount / 10, 100}} {
		b.Run(fmt.Sprintf("%d-%d%%-chinese", load.accountCount, load.chinesePercent), func(b *testing.B) {
			node := redistest.StartNode(b, "slowlog-log-slower-than 500", "slowlog-max-len 100000", "appendonly yes", "appendfsync always")
			path := writeTempFile(b, "accounts.csv", "username,email,displayName,passwordHash", load.accountCount, func(i int) string {
				account := generateAccount(i, load.chinesePercent)
				return strings.Join([]string{account.username, account.email, account.displayName, hash}, ",")
			})
			output, err := exec.Command(referenceBinary, "accounts", "import", "--redis-url="+node.URL(), path).CombinedOutput()
			require.NoError(b, err, "%s", output)

			drainSlowLog(b, node)
			b.ReportMetric(migrateWithKill(b, node, load.accountCount).Seconds(), "migration-s")
			b.ReportMetric(drainSlowLog(b, node), "migration-slowest-ms")
			var indexBytes int64
			for _, key := range node.Client().Keys(b.Context(), "foyer:{accounts:*").Val() {
				indexBytes += node.Client().MemoryUsage(b.Context(), key, 0).Val()
			}
			b.ReportMetric(float64(indexBytes)/float64(load.accountCount), "B/account")

			admin := startFoyer(b, node.URL()).Admin()
			require.EqualValues(b, load.accountCount, admin.MustExecute(`{ admin { accountCount } }`, nil).Get("admin.accountCount").Int())
			drainSlowLog(b, node)
			measureAccountSearch(b, admin, load.accountCount, load.chinesePercent)
			b.ReportMetric(drainSlowLog(b, node), "search-slowest-command-ms")
		})
	}
}

// migrateWithKill returns the time from the first start of a server until the data has format 2.
func migrateWithKill(b *testing.B, node *redistest.Server, accountCount int) time.Duration {
	ctx, client, binary := b.Context(), node.Client(), foyertest.BuildBinary(b)
	getFormat := func() string { return client.HGet(ctx, "foyer:settings", "format").Val() }
	start := time.Now()
	runServerUntil := func(condition func() bool) {
		server := exec.Command(binary, "serve", "--listen=127.0.0.1:0", "--data-dir="+b.TempDir(), "--redis-url="+node.URL())
		require.NoError(b, server.Start())
		defer func() {
			_ = server.Process.Kill()
			_ = server.Wait()
		}()
		require.Eventually(b, condition, 10*time.Minute, 20*time.Millisecond)
	}
	const shardCount, minEntriesPerAccount = 16, 5
	runServerUntil(func() bool {
		return client.ZCard(ctx, "foyer:{accounts:0}:index").Val()*shardCount > int64(accountCount*minEntriesPerAccount/3)
	})
	require.Equal(b, "migrating-to-2", getFormat())
	runServerUntil(func() bool { return getFormat() == "2" })
	return time.Since(start)
}

// measureAccountSearch types each text of random accounts, one request for each of its first characters.
func measureAccountSearch(b *testing.B, admin foyertest.Client, accountCount, chinesePercent int) {
	const query = `query ($text: String) { admin { accounts(matching: $text) { nodes { id username email displayName registeredAt } pageInfo { endCursor } } } }`
	const sampleCount, maxPrefixLength = 200, 8
	var latencies, listLatencies latencySamples
	rng := rand.New(rand.NewPCG(2, 3))
	for range sampleCount {
		account := generateAccount(rng.IntN(accountCount), chinesePercent)
		for _, text := range []string{account.username, account.email, account.displayName, []string{"zhangwei", "lxm", "wangfang"}[rng.IntN(3)]} {
			for length, runes := 1, []rune(text); length <= min(len(runes), maxPrefixLength); length++ {
				latencies.measure(func() { admin.MustExecute(query, foyertest.Vars{"text": string(runes[:length])}) })
			}
		}
		require.Contains(b, admin.MustExecute(query, foyertest.Vars{"text": account.email}).Strings("admin.accounts.nodes.#.username"), account.username)
		listLatencies.measure(func() { admin.MustExecute(query, nil) })
	}
	b.ReportMetric(latencies.percentileMillis(50), "search-p50-ms")
	b.ReportMetric(latencies.percentileMillis(99), "search-p99-ms")
	b.ReportMetric(listLatencies.percentileMillis(99), "newest-p99-ms")
}
