package cli

import (
	"context"
	"errors"
	"io"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/transfer/accountfile"
	"github.com/foyer/foyer/internal/transfer/tabular"
	"github.com/foyer/foyer/store"
)

type accountsExportCommand struct {
	Output outputFile `embed:"" set:"default_format=jsonl"`
	// ID is a pointer, so that an empty shell variable does not export every account.
	ID      *string   `name:"id" env:"-" placeholder:"ID" help:"Export only the account with this id."`
	AllData bool      `env:"-" help:"With --id: write everything held about that user as one JSON document, without credentials."`
	Data    dataFlags `embed:"" group:"Data"`
}

// Validate is called by kong, which reports its error as a usage error.
func (c *accountsExportCommand) Validate() error {
	switch {
	case c.ID != nil && !store.IsValidUserID(*c.ID):
		return errors.New("--id must be an account's id: 1 to 64 letters, digits, - and _")
	case c.AllData && c.ID == nil:
		return errors.New("--all-data requires --id")
	case c.AllData && c.Output.getFormat(tabular.JSONL) != tabular.JSONL:
		return errors.New("--all-data writes one JSON document: name a .json file, and omit --format")
	}
	return nil
}

func (c *accountsExportCommand) Run(ctx context.Context, env Env) error {
	return c.Data.withExistingStore(ctx, env, readOnly, func(stores *store.Store) error {
		exporter := account.Exporter{Users: stores.Users, ReadMemberships: newTeamService(stores, nil).ExportMemberships}
		return c.Output.write(env, tabular.JSONL, func(w io.Writer, format tabular.Format) (int, error) {
			if c.AllData {
				return 1, writeAllData(ctx, w, stores, *c.ID)
			}
			records, count, err := c.listRecords(ctx, exporter)
			if err != nil {
				return 0, err
			}
			return count, accountfile.Write(w, format, records)
		})
	})
}

func (c *accountsExportCommand) listRecords(ctx context.Context, exporter account.Exporter) (records account.Records, count int, err error) {
	if c.ID == nil {
		return exporter.Export(ctx)
	}
	record, err := exporter.ExportOne(ctx, *c.ID)
	return func(yield func(account.Record, error) bool) { yield(record, nil) }, 1, err
}

func writeAllData(ctx context.Context, w io.Writer, stores *store.Store, userID string) error {
	data, err := stores.ReadUserData(ctx, userID)
	if err != nil {
		return err
	}
	membershipsByUser, err := newTeamService(stores, nil).ExportMemberships(ctx, []*store.User{data.User})
	if err != nil {
		return err
	}
	return accountfile.WriteAllData(w, data, membershipsByUser[userID])
}
