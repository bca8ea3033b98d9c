//go:build linux

package scale

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// BenchmarkCommands times each subcommand at two sizes. There are 4 terms and 10 history entries per account.
func BenchmarkCommands(b *testing.B) {
	for _, accountCount := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(accountCount), func(b *testing.B) {
			const entriesPerHistory = 100
			node, hash, outputDirectory := startRedis(b), hashPassword(b), b.TempDir()
			startFoyer(b, node.URL()).Stop()
			terms := loadTerms(b, 4*accountCount)[:4*accountCount]
			termsPath := writeTermsFile(b, terms)
			accountsPath := writeTempFile(b, "accounts.csv", "id,username,email,displayName,passwordHash", accountCount, func(i int) string {
				account := generateAccount(i, 30)
				return strings.Join([]string{fmt.Sprint(i), account.username, account.email, account.displayName, hash}, ",")
			})
			historyCount := 10 * accountCount / entriesPerHistory
			historyPath := writeTempFile(b, "history.csv", "accountId,documentId,operation,operatedAt,title", 10*accountCount, func(i int) string {
				return fmt.Sprintf("%d,document-%d,edit,%d,Notes on the quarterly plan", i%historyCount, i, 1_700_000_000-i)
			})
			binary := foyertest.BuildBinary(b)

			fmt.Printf("\n%-28s %9s %12s %12s %11s\n", fmt.Sprint(accountCount, " accounts"), "elapsed s", "Foyer CPU s", "Redis CPU s", "slowest ms")
			measureCommand := func(name string, args ...string) (output string) {
				cmd := exec.Command(binary, append(strings.Fields(name), args...)...)
				cmd.Env = append(cmd.Environ(), "FOYER_REDIS_URL="+node.URL(), "FOYER_SECRET_KEY="+foyertest.SecretKey, "FOYER_DATA_DIR="+outputDirectory)
				readRedisSeconds := func() float64 {
					return readRedisInfo(b, node, "CPU", "used_cpu_user") + readRedisInfo(b, node, "CPU", "used_cpu_sys")
				}
				start, initialRedisSeconds := time.Now(), readRedisSeconds()
				outputBytes, err := cmd.CombinedOutput()
				require.NoError(b, err, "%s: %s", name, outputBytes)
				fmt.Printf("%-28s %9.2f %12.2f %12.2f %11.1f\n", name, time.Since(start).Seconds(),
					(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), readRedisSeconds()-initialRedisSeconds, drainSlowLog(b, node))
				return string(outputBytes)
			}
			measureCommand("version")
			measureCommand("accounts import --dry-run", accountsPath)
			measureCommand("accounts import", accountsPath)
			measureCommand("accounts import --update", accountsPath)
			measureCommand("accounts export", filepath.Join(outputDirectory, "accounts.jsonl"))
			measureCommand("history import", historyPath)
			measureCommand("history export", filepath.Join(outputDirectory, "history.jsonl"))
			measureCommand("terms import", termsPath)
			measureCommand("terms import --replace", termsPath)
			measureCommand("terms export", filepath.Join(outputDirectory, "terms.jsonl"))
			measureCommand("copy", "--to="+startRedis(b).URL())
			measureCommand("terms prune", "--below=1e15")
			measureCommand("keys rotate")
			measureCommand("secrets reencrypt")
			measureCommand("api-keys create", "--name=backend", "--scopes=ADMIN")
			keyList := strings.Split(strings.TrimSpace(measureCommand("api-keys list")), "\n")
			measureCommand("api-keys revoke", strings.Fields(keyList[len(keyList)-1])[0])
			measureCommand("mail templates", filepath.Join(outputDirectory, "templates"))
			measureCommand("mail preview", filepath.Join(outputDirectory, "preview"))
		})
	}
}
