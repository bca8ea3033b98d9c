// Package docs tests the manual against the server: its examples, flags and links.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func listPages(t *testing.T) []string {
	manualPages, _ := filepath.Glob("*.md")
	rootPages, _ := filepath.Glob("../*.md")
	require.NotEmpty(t, manualPages)
	return slices.Concat(manualPages, rootPages, []string{"../examples/web/README.md"})
}

func readPage(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	return string(text)
}

// findSubmatches returns the first capture group of each match of pattern in text.
func findSubmatches(pattern, text string) (submatches []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		submatches = append(submatches, match[1])
	}
	return submatches
}

// examplePattern matches a graphql code block, and the json block directly after it, if any, as its expected response.
var examplePattern = regexp.MustCompile("(?s)```graphql\n(.*?)```(?:\\s*```json\n(.*?)```)?")

// The examples run in page order on one server, as one user, or as the admin if the user gets FORBIDDEN.
// ACCOUNT_ID stands for that user's ID.
func TestGraphQLExamples_ReturnDocumentedResponses(t *testing.T) {
	s := foyertest.Start(t, "--terms=../examples/terms.tsv", "--geo-db="+foyertest.WriteGeoIPDatabase(t))
	user, exampleCount := s.SignUp("reader"), 0
	for _, page := range listPages(t) {
		for _, match := range examplePattern.FindAllStringSubmatch(readPage(t, page), -1) {
			operation, expectedResponse := strings.ReplaceAll(match[1], "ACCOUNT_ID", user.ID), match[2]
			exampleCount++
			if strings.HasPrefix(operation, "subscription") {
				user.Subscribe(operation)
				continue
			}
			r := user.Execute(operation, nil)
			if r.ErrorCode() == "FORBIDDEN" {
				r = s.Admin().Execute(operation, nil)
			}
			assert.Empty(t, r.ErrorCode(), "%s: %s%s", page, operation, r.Body)
			if expectedResponse != "" {
				assert.JSONEq(t, expectedResponse, r.Body, page)
			}
			foyertest.WaitUntil(t, "updateDocuments has finished", func() bool { return s.GetMetric("foyer_document_jobs") == 0 })
		}
	}
	assert.Greater(t, exampleCount, 10)
}

func TestAccountsExample_PassesDryRunImport(t *testing.T) {
	file := findSubmatches("(?s)```csv\n(.*?)```", readPage(t, "migrating.md"))[0]
	_, stdout, stderr := foyertest.RunCommand(t, file, "accounts", "import", "--dry-run")
	assert.Equal(t, "1 added, 0 already there, 0 refused\ndry run: no data was written\n", stdout+stderr)
}

func TestConfiguration_MatchesServeFlags(t *testing.T) {
	_, help, _ := foyertest.RunCommand(t, "", "serve", "--help")
	page := readPage(t, "configuration.md")
	assert.ElementsMatch(t, findSubmatches(`(?m)^ {2,6}(--[a-z-]+)`, help), findSubmatches("(?m)^\\| `(--[a-z-]+)`", page))

	// The help shows some defaults instead of a placeholder.
	for _, flag := range findSubmatches(`(?m)^ {2,6}(--[a-z-]+="?[a-z0-9]+)`, help) {
		name, value, _ := strings.Cut(strings.ReplaceAll(flag, `"`, ""), "=")
		assert.Contains(t, page, "| `"+name+"` | `"+value+"` |")
	}
}

func TestLinks_ResolveToFilesAndAnchors(t *testing.T) {
	for _, page := range listPages(t) {
		for _, link := range findSubmatches(`\]\(([^):]+)\)`, readPage(t, page)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, page) && anchor != "" {
				anchors := findSubmatches(`(?m)^#+-(.*)$`, strings.NewReplacer(" ", "-", "'", "", ",", "").Replace(strings.ToLower(readPage(t, target))))
				assert.Contains(t, anchors, anchor, page)
			}
		}
	}
}
