//go:build linux

package scale

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/foyer/foyer/bench/corpus"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// startRedis starts a Redis whose slow log records commands longer than 500 µs.
func startRedis(b *testing.B) *redistest.Server {
	return redistest.StartNode(b, "slowlog-log-slower-than 500", "slowlog-max-len 100000")
}

// startFoyer starts the binary without rate limits, and with the minimum bcrypt cost so that
// thousands of logins are fast.
func startFoyer(b *testing.B, redisURL string, flags ...string) *foyertest.Process {
	return foyertest.StartProcess(b, redisURL, appendServerFlags(flags)...)
}

func appendServerFlags(flags []string) []string {
	return append([]string{"--password-hash=bcrypt", "--bcrypt-cost=4", "--rate-limit=all=off", "--log-level=warn"}, flags...)
}

// runCommand runs a foyer subcommand to completion and returns its duration in seconds.
func runCommand(b *testing.B, args ...string) float64 {
	cmd := exec.Command(foyertest.BuildBinary(b), args...)
	start := time.Now()
	output, err := cmd.CombinedOutput()
	require.NoError(b, err, "%s", output)
	return time.Since(start).Seconds()
}

// writeTempFile writes header and lineCount lines to a temporary file, and returns its path.
func writeTempFile(b *testing.B, name, header string, lineCount int, formatLine func(i int) string) string {
	text := bytes.NewBufferString(header + "\n")
	for i := range lineCount {
		text.WriteString(formatLine(i) + "\n")
	}
	path := filepath.Join(b.TempDir(), name)
	require.NoError(b, os.WriteFile(path, text.Bytes(), 0o600))
	return path
}

func writeTermsFile(b *testing.B, terms []corpus.Term) string {
	return writeTempFile(b, "terms.tsv", "text\tweight", len(terms), func(i int) string {
		return fmt.Sprintf("\"%s\"\t%.0f", strings.ReplaceAll(terms[i].Text, `"`, `""`), terms[i].Weight)
	})
}

func loadTerms(b *testing.B, minCount int) []corpus.Term {
	terms, err := corpus.Load(minCount)
	require.NoError(b, err)
	return terms
}

func formatUsername(i int) string { return fmt.Sprint("user", i) }

func hashPassword(b *testing.B) string {
	hash, err := bcrypt.GenerateFromPassword([]byte(foyertest.Password), 4)
	require.NoError(b, err)
	return string(hash)
}

func writeAccountsFile(b *testing.B, userCount int) string {
	hash := hashPassword(b)
	return writeTempFile(b, "accounts.csv", "username,email,passwordHash", userCount, func(i int) string {
		return fmt.Sprintf("%s,%[1]s@example.com,%s", formatUsername(i), hash)
	})
}

// createUsers imports userCount accounts and returns a logged-in client for each.
// storageFlag is the --data-dir or --redis-url flag of s.
func createUsers(b *testing.B, s *foyertest.Process, storageFlag string, userCount int) []foyertest.Client {
	runCommand(b, "accounts", "import", storageFlag, writeAccountsFile(b, userCount))
	users, client := make([]foyertest.Client, userCount), s.Anonymous()
	for i := range users {
		users[i] = client.MustLogin(formatUsername(i))
	}
	return users
}

// selectErrors is the selection set for a mutation whose payload is not needed.
const selectErrors = ` { errors { code } } `

const recordMutation = `mutation ($id: ID!) { recordOperation(input: {documentId: $id, operation: "edit", title: "Notes on the quarterly plan"}) { errors { code } } }`

func fillHistory(user foyertest.Client, entryCount int) {
	for i := range entryCount {
		user.MustExecute(recordMutation, foyertest.Vars{"id": fmt.Sprint("document-", i)})
	}
}
