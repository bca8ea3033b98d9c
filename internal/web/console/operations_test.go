package console_test

import (
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/web/console"
)

var operationLiteral = regexp.MustCompile("^[`\"]\\s*(query|mutation)\\b.*[({]")

// listOperations returns the string literals of the package that are GraphQL operations.
func listOperations(t *testing.T) (operations []string) {
	paths, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		var tokens scanner.Scanner
		tokens.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, literal := tokens.Scan(); kind != token.EOF; _, kind, literal = tokens.Scan() {
			if kind == token.STRING && operationLiteral.MatchString(literal) {
				operations = append(operations, strings.TrimSpace(literal[1:len(literal)-1]))
			}
		}
	}
	return operations
}

func TestOperations_ValidateAgainstSchema(t *testing.T) {
	schema := gqlparser.MustLoadSchema(&ast.Source{Input: foyertest.ReadSchema(t)})
	operations := listOperations(t)
	require.NotEmpty(t, operations)
	for _, operation := range operations {
		if strings.HasPrefix(operation, "mutation") {
			operation += console.UserErrorsFragment // An unused fragment is invalid, so no mutation can ignore its errors.
		}
		_, errs := gqlparser.LoadQueryWithRules(schema, operation, nil)
		assert.Empty(t, errs, operation)
	}
}
