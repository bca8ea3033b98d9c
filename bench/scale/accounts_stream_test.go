//go:build linux

package scale

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkAccountStreams measures the time and the peak resident memory of the account commands at two sizes.
func BenchmarkAccountStreams(b *testing.B) {
	for _, accountCount := range []int{50_000, 1_000_000} {
		b.Run(fmt.Sprint(accountCount), func(b *testing.B) {
			hash, storageFlag := hashPassword(b), "--redis-url="+startRedis(b).URL()
			path := writeTempFile(b, "accounts.csv", "id,username,email,passwordHash", accountCount, func(i int) string {
				return fmt.Sprintf("%036d,%s,%[2]s@example.com,%s", i, formatUsername(i), hash)
			})
			measureCommand := func(name string, args ...string) {
				output, err := reportCommandUsage(b, name, append([]string{"accounts"}, args...)...)
				require.NoError(b, err, output)
			}
			measureCommand("dry-run", "import", "--dry-run", storageFlag, path)
			measureCommand("import", "import", storageFlag, path)
			measureCommand("update", "import", "--update", storageFlag, path)
			measureCommand("export", "export", storageFlag, filepath.Join(b.TempDir(), "out.jsonl"))
		})
	}
}
