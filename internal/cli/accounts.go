package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"sync"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/internal/team"
	"github.com/foyer/foyer/internal/transfer/accountfile"
	"github.com/foyer/foyer/internal/transfer/tabular"
	"github.com/foyer/foyer/store"
)

type accountsCommand struct {
	Import accountsImportCommand `cmd:"" help:"Create accounts from a file or from another system's export. The import is idempotent."`
	Export accountsExportCommand `cmd:"" help:"Export accounts in a format that import accepts, or everything held about one user."`
}

type accountsImportCommand struct {
	Input          inputFile   `embed:""`
	Layout         layoutFlags `embed:""`
	From           string      `env:"-" enum:",django,supabase,auth0,keycloak,firebase" default:"" placeholder:"SYSTEM" help:"Read the export of django, supabase, auth0, keycloak or firebase."`
	HashConfig     string      `env:"-" placeholder:"FILE" help:"With --from firebase: a file with the project's password hash parameters."`
	Source         string      `env:"-" placeholder:"NAME" help:"A name for the file's system, if another imported system of the same kind uses the same ids."`
	Update         bool        `env:"-" help:"Apply the source's changes to accounts that were imported before. A field that was changed in Foyer is kept."`
	AssumeVerified bool        `env:"-" help:"Mark an email as verified if its row does not state whether it is."`
	Locale         string      `env:"-" placeholder:"TAG" help:"The locale of the accounts whose row has none, such as zh-CN."`
	Report         string      `env:"-" placeholder:"FILE" help:"Write the rows that were refused, left out or altered to a CSV file."`
	DryRun         bool        `env:"-" help:"Print the verdicts and the summary of the import, and write no data."`
	Data           dataFlags   `embed:"" group:"Data"`
	Secrets        secretFlags `embed:"" group:"Data"`
}

func (c *accountsImportCommand) getOptions() account.ImportOptions {
	return account.ImportOptions{Update: c.Update, DryRun: c.DryRun, AssumeVerified: c.AssumeVerified, Locale: c.Locale, SourceName: c.Source}
}

// Validate is called by kong, which reports its error as a usage error.
func (c *accountsImportCommand) Validate() error {
	if isSameFile(c.Report, c.Input.File) || isSameFile(c.Report, c.HashConfig) {
		return errors.New("--report must not name an input file")
	}
	return c.getOptions().Validate()
}

func isSameFile(name, otherName string) bool {
	info, err := os.Stat(name)
	otherInfo, otherErr := os.Stat(otherName)
	return err == nil && otherErr == nil && os.SameFile(info, otherInfo)
}

func (c *accountsImportCommand) Run(ctx context.Context, env Env) error {
	var hashConfig []byte
	if c.HashConfig != "" {
		var err error
		if hashConfig, err = os.ReadFile(c.HashConfig); err != nil {
			return fmt.Errorf("--hash-config: %w", err)
		}
	}
	report := &importReport{env: env, input: c.Input, isUpdate: c.Update, counts: map[account.Verdict]int{}}
	var importErr error // It bypasses inputFile.read, which would claim that nothing was imported.
	readErr := c.Input.read(env, func(r io.Reader, format tabular.Format) error {
		next, stop := iter.Pull2(accountfile.Read(r, accountfile.Options{
			Format: format, Encoding: c.Input.Encoding, Delimiter: byte(c.Layout.Delimiter), Mapping: c.Layout.Columns,
			Source: c.From, HashConfig: string(hashConfig),
			Warn:                func(message string) { c.Input.printWarnings(env, []string{message}) },
			CountOmittedFactors: func(count int) { report.omittedFactorCount += count },
		}))
		defer stop()
		// A file of the wrong kind is refused before a data directory is created.
		record, err, hasRecord := next()
		if err != nil {
			return err
		}
		importErr = c.importRecords(ctx, env, report, func(yield func(account.Record, error) bool) {
			for hasRecord && yield(record, err) {
				record, err, hasRecord = next()
			}
		})
		return nil
	})
	return errors.Join(readErr, importErr)
}

func (c *accountsImportCommand) importRecords(ctx context.Context, env Env, report *importReport, records account.Records) error {
	withStore := c.Data.withStore
	if c.DryRun {
		withStore = c.Data.withReadOnlyStore
	}
	err := withStore(ctx, env, func(stores *store.Store) error {
		importer := newAccountImporter(stores, c.getOptions())
		importer.LoadKeyring = sync.OnceValues(func() (secret.Keyring, error) { return c.loadKeyring(ctx, env, stores) })
		return report.consumeResults(importer.Import(ctx, records), c.Report)
	})
	if err == nil || len(report.counts) > 0 {
		fmt.Fprintln(env.Stdout, report.formatSummary())
	}
	if c.DryRun {
		fmt.Fprintln(env.Stderr, "dry run: no data was written")
	}
	switch {
	case err != nil:
		return fmt.Errorf("the import stopped, and can be run again: %w", err)
	case report.counts[account.Refused] > 0 || report.refusedMembershipCount > 0:
		return errors.New("some rows or memberships were rejected: correct them and run the import again")
	}
	return nil
}

// newAccountImporter returns an importer into stores, which is nil in a dry run without data.
func newAccountImporter(stores *store.Store, options account.ImportOptions) account.Importer {
	if stores == nil {
		return account.Importer{Options: options}
	}
	// The feed records each change. A log line for each would bury the report.
	events := event.NewPublisher(stores.Events, audit.NewLogger(slog.New(slog.DiscardHandler)))
	return account.Importer{
		Updater: account.Updater{Users: stores.Users, Events: events, RenameQueue: stores.NewJobQueue(store.RenameQueue)},
		Teams:   newTeamService(stores, events),
		Secrets: stores.Secrets,
		Now:     stores.Now,
		Options: options,
	}
}

// newTeamService returns the Service of a command. events may be nil if the command only reads.
func newTeamService(stores *store.Store, events *event.Publisher) *team.Service {
	return team.NewService(team.Deps{Teams: stores.Teams, Events: events, RepairQueue: stores.NewJobQueue(store.TeamQueue)})
}
