package cli_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const (
	oneAdded             = "1 added, 0 already there, 0 refused"
	oneRefused           = "0 added, 0 already there, 1 refused"
	oneUpdated           = "0 added, 1 updated, 0 already there, 0 refused"
	oneUnchangedByUpdate = "0 added, 0 updated, 1 already there, 0 refused"
	oneRefusedByUpdate   = "0 added, 0 updated, 0 already there, 1 refused"
	oneDeletedByUpdate   = "0 added, 0 updated, 0 already there, 0 refused; 1 left out as deleted"
)

// formatFlagFile returns a file of the account ann, with one boolean column.
func formatFlagFile(column string, value bool) string {
	return fmt.Sprintf("id,username,email,passwordHash,%s\n1,ann,ann@example.com,HASH,%t", column, value)
}

func TestAccountsImport_DeletedAccountOfFirstReleaseStaysDeletedForEverySource(t *testing.T) {
	t.Parallel()
	f := startImportFixture(t, foyertest.NewRedis(t))
	const file = "id,password,last_login,is_superuser,username,email\n1,HASH,,f,ann,ann@example.com"
	f.importFile(file, oneAdded)
	f.removeOrigins()
	f.Admin().MustMutate("", `purgeAccount(id: "1")`, nil)
	for _, flags := range [][]string{nil, {"--from=django"}, {"--source=shop"}} {
		f.importFile(file, "0 added, 0 already there, 0 refused; 1 left out as deleted", flags...)
	}
}

func TestAccountsImport_UpdateRefusesAnotherPerson(t *testing.T) {
	t.Parallel()
	f := startImportFixture(t, foyertest.NewRedis(t))
	const header = "id,username,email,passwordHash,registeredAt,deleted\n"
	f.importFile(header+"1,ann,ann@example.com,HASH\n2,admin,a@example.com,HASH,2020-01-01", "2 added, 0 already there, 0 refused")
	for _, row := range []string{
		"1,bob,bob@example.com,OTHER", "1,bob,bob@example.com,OTHER,2020-01-01", "1,erased,erased@example.com,,,t", "2,admin,b@example.com,OTHER,2021-01-01",
	} {
		assert.Regexp(t, "--source.*updateAccount", f.importFile(header+row, oneRefusedByUpdate, "--update"))
	}
	f.importFile(header+"2,admin,b@example.com,OTHER,2021-01-01", oneRefused)
	assert.Equal(t, "1", f.logIn("username", "ann", foyertest.Password))
	assert.Equal(t, "2", f.logIn("username", "admin", foyertest.Password))

	f.importFile(header+"2,root,root@example.com,HASH,2020-01-01", oneUpdated, "--update")
	f.updateAccount("1", `{email: "bob@example.com"}`)
	f.importFile(header+"1,bob,bob@example.com,OTHER", oneUpdated, "--update")
	assert.Equal(t, "1", f.logIn("username", "bob", otherPassword))
}

func TestAccountsImport_UpdateDisablesOnceAndRerunNamesIt(t *testing.T) {
	t.Parallel()
	for column, rerunSummary := range map[string]string{"blocked": oneUnchangedByUpdate, "deleted": oneDeletedByUpdate} {
		for _, hasOrigin := range []bool{true, false} {
			t.Run(fmt.Sprint(column, " hasOrigin=", hasOrigin), func(t *testing.T) {
				f := startImportFixture(t, foyertest.NewRedis(t))
				if f.importFile(formatFlagFile(column, false), oneAdded); !hasOrigin {
					f.removeOrigins()
				}
				file := formatFlagFile(column, true)
				assert.Contains(t, f.importFile(file, oneRefused), "can sign in to Foyer: --update disables it")
				f.importFile(file, oneUpdated, "--update")
				assert.Equal(t, "ACCOUNT_DISABLED", f.logIn("username", "ann", foyertest.Password))

				f.enableAccount("1")
				if stderr := f.importFile(file, rerunSummary, "--update"); column == "deleted" {
					assert.Contains(t, stderr, "stays enabled")
				}
				assert.Equal(t, "1", f.logIn("username", "ann", foyertest.Password))
			})
		}
	}
}

func TestAccountsImport_UpdateAdvancesBaselineWithoutEvent(t *testing.T) {
	t.Parallel()
	f := startImportFixture(t, foyertest.NewRedis(t))
	f.importFile(formatFlagFile("blocked", true), oneAdded)
	f.enableAccount("1")
	f.updateAccount("1", `{username: "anna", email: "anna@example.com"}`)
	events := f.listEvents()
	f.importFile("id,username,email,passwordHash,blocked\n1,anna,anna@example.com,HASH,false", oneUnchangedByUpdate, "--update")
	assert.Equal(t, events, f.listEvents())

	f.importFile("id,username,email,passwordHash,blocked\n1,ann,anna@example.com,HASH,true", oneUpdated, "--update")
	assert.Equal(t, "ACCOUNT_DISABLED", f.logIn("username", "ann", foyertest.Password))
	f.importFile(formatFlagFile("blocked", true), oneUpdated, "--update")
	assert.Equal(t, "ann@example.com", f.getAccount("id", "1").Get("email").Str)
}
