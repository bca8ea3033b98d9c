package cli_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/account"
)

// The inventory of per-user data. A name is a function of store/keys.go that takes a userID, or a field of the user's hash.
var (
	// exportedPaths has the location in the --all-data document. TestAccountsExport_AllData requires a value at each.
	exportedPaths = map[string]string{
		"userKey":           "account",
		"sessionsKey":       "sessions.0.ip",
		"presenceLeasesKey": "sessions.0.lastSubscribedAt",
		"historyOrderKey":   "history.0.documentId",
		"historyEntriesKey": "history.0.title",
		"emailTokensKey":    "emailLinks.0.to",
		"listKey":           "relationships.friends.0.id",
		"membershipsKey":    "teams.0.role",
		"recentPicksKey":    "recentPicks.docs.0.termId",

		"username":      "account.username",
		"email":         "account.email",
		"registeredAt":  "account.registeredAt",
		"emailVerified": "account.emailVerified",
		"disabled":      "account.disabled",
		"pendingEmail":  "account.pendingEmail",
		"roles":         "account.roles.0",
		"appMetadata":   "account.appMetadata",
		"loginName":     "account.loginName",
		"origin":        "account.origin.id",
		"pendingTeams":  "account.origin.pendingTeamIds",
		"ownPassword":   "account.origin.hasOwnPassword",
		"networks":      "signInStatus.knownNetworkDigests.0",
		"lastLoginAt":   "signInStatus.lastLoginAt",
		"lastFailureAt": "signInStatus.lastFailureAt",
		"lastSeenAt":    "presence.lastSeenAt",
		"totpSeed":      "totp.enabled",
		"recoveryCodes": "totp.recoveryCodeCount",
	}

	// exportedPathsByPrefix is exportedPaths for the fields of which a user has one per item, named PREFIX:ID.
	exportedPathsByPrefix = map[string]string{
		"passkey":  "passkeys.0.name",
		"identity": "identities.0.subject",
	}

	omittedNamesByReason = map[string][]string{
		"a credential, or derived from one":   {"passwordHash", "passwordTail", "pendingEmailId", "baseline", "totpStep"},
		"random tokens of cached snapshots":   {"historyTokensKey"},
		"reveals who has blocked the user":    {"relationshipsKey", "writeIntentsKey"},
		"the canonical form of another field": {"usernameKey", "emailKey", "loginNameKey"},
		"concurrency control": {
			"epoch", "revision", "historyPosition", "unlockNonce", "renamed",
			"leaseKey", "onlineVersionKey", "membershipVersionKey", "newCommitMarker", "commitMarkerPrefix",
		},
		"digests that expire within a day": {"picksKey", "dailyPicksKey"},
		"exists only after a deletion":     {"deletionMarkerKey"},
		"not a key":                        {"notificationChannel", "ownedKey", "ownedKeys", "getShard"},
	}
)

func TestAccountsExport_InventoryCoversEveryUserKeyAndField(t *testing.T) {
	parseStoreFile := func(name string) *ast.File {
		file, err := parser.ParseFile(token.NewFileSet(), "../../store/"+name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		return file
	}
	var declaredNames []string
	for node := range ast.Preorder(parseStoreFile("keys.go")) {
		if function, ok := node.(*ast.FuncDecl); ok && slices.ContainsFunc(function.Type.Params.List, isUserIDParameter) {
			declaredNames = append(declaredNames, function.Name.Name)
		}
	}
	for _, declaration := range parseStoreFile("user_fields.go").Decls {
		if constants, ok := declaration.(*ast.GenDecl); ok && constants.Tok == token.CONST {
			for node := range ast.Preorder(constants) {
				if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
					name, _ := strconv.Unquote(literal.Value)
					declaredNames = append(declaredNames, name)
				}
			}
		}
	}
	for _, field := range account.ProfileFields {
		declaredNames = append(declaredNames, field.Name)
	}
	assert.ElementsMatch(t, slices.Compact(slices.Sorted(slices.Values(declaredNames))), listInventory(),
		"export new per-user data in accountfile.WriteAllData and add it to exportedPaths, or add it to omittedNamesByReason")
}

func isUserIDParameter(parameter *ast.Field) bool {
	return slices.ContainsFunc(parameter.Names, func(name *ast.Ident) bool { return name.Name == "userID" || name.Name == "accountID" })
}

func listInventory() []string {
	names := slices.Collect(maps.Keys(exportedPaths))
	for _, field := range account.ProfileFields {
		names = append(names, field.Name)
	}
	for _, omittedNames := range omittedNamesByReason {
		names = append(names, omittedNames...)
	}
	return names
}
