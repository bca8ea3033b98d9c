package operation

import (
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/lexer"

	"github.com/foyer/foyer/internal/platform/quota"
)

// Limits on a whole document.
const (
	maxTokens       = 10_000
	maxNameLength   = 128
	maxNestingDepth = 64 // of brackets of any kind, and of fragments within fragments
	maxFragments    = 256
	maxNodes        = 10_000 // selections, directives and values, with fragments expanded
	// maxMergeComparisons allows about 450 variants of one response key. See mergeChecker.
	maxMergeComparisons = 100_000
)

// backendLimitMultiplier is large enough for a putTerms of the maximum size, whether its
// terms are variables or literals.
const backendLimitMultiplier = 50

// scaleLimit returns the caller's limit on tokens, nodes, JSON values or response bytes.
func scaleLimit(limit int, isBackend bool) int {
	if isBackend {
		return limit * backendLimitMultiplier
	}
	return limit
}

// Limits on each operation, with fragments expanded.
const (
	maxFieldDepth      = 20
	maxAliases         = 100
	maxVariables       = 256
	maxResponseFields  = 50_000
	maxExpensiveFields = 3
)

// Limits on the bytes that an operation can return, with every page full and every
// value at its maximum length.
const (
	maxResponseBytes = 8 << 20
	maxEventBytes    = 32 << 10 // of one event of a subscription
)

// maxSubscriptionSize limits the tokens and the nodes of a subscription's document,
// which stays in memory while the subscription is open.
const maxSubscriptionSize = 2000

// checkCost applies the limits that depend on which operation of doc runs, or on its variables.
func checkCost(kind ast.Operation, doc *analysis, cost quota.Cost, isBackend bool) *gqlerror.Error {
	if kind != ast.Subscription {
		if limit := int64(scaleLimit(maxResponseBytes, isBackend)); cost.ResponseBytes > limit {
			return newTooComplexError("The operation could return %d bytes, and the limit is %d. Request smaller pages or fewer fields.", cost.ResponseBytes, limit)
		}
		return nil
	}
	switch {
	case max(doc.tokenCount, doc.nodeCount) > maxSubscriptionSize:
		return newTooComplexError("The document of a subscription has more than %d tokens or selections.", maxSubscriptionSize)
	case cost.ResponseBytes > maxEventBytes:
		return newTooComplexError("One event of the subscription could have %d bytes, and the limit is %d. Select fewer fields.", cost.ResponseBytes, maxEventBytes)
	}
	return nil
}

// expensiveFields is the set of mutations that hash a password, check a secret, start a sign-in or send mail.
var expensiveFields = map[string]bool{
	"register":                 true,
	"login":                    true,
	"requestPasswordReset":     true,
	"resetPassword":            true,
	"changePassword":           true,
	"requestEmailVerification": true,
	"changeUsername":           true,
	"changeEmail":              true,
	"deleteAccount":            true,

	"completeLogin":             true,
	"reauthenticate":            true,
	"beginTotpEnrollment":       true,
	"confirmTotpEnrollment":     true,
	"beginPasskeyRegistration":  true,
	"finishPasskeyRegistration": true,
	"beginPasskeyLogin":         true,
	"loginWithPasskey":          true,
	"requestLoginCode":          true,
	"loginWithCode":             true,
	"beginProviderLogin":        true,
	"loginWithProvider":         true,
}

// countTokens applies the limits that need no syntax tree. It stops at a lexical
// error without failing, because the parser reports it.
func countTokens(input *ast.Source, limit int) (int, *gqlerror.Error) {
	lex := lexer.New(input)
	depth := 0
	for count := range limit + 1 {
		token, err := lex.ReadToken()
		if err != nil || token.Kind == lexer.EOF {
			return count, nil //nolint:nilerr // The parser reports it.
		}
		switch token.Kind {
		case lexer.BraceL, lexer.BracketL, lexer.ParenL:
			if depth++; depth > maxNestingDepth {
				return 0, newTooComplexError("The document nests brackets more than %d deep.", maxNestingDepth)
			}
		case lexer.BraceR, lexer.BracketR, lexer.ParenR:
			depth--
		case lexer.Name, lexer.Int, lexer.Float:
			if len(token.Value) > maxNameLength {
				return 0, newTooComplexError("The document has a name or number of more than %d characters.", maxNameLength)
			}
		}
	}
	return 0, newTooComplexError("The document has more than %d tokens. Pass large values as variables.", limit)
}
