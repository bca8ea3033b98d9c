package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/foyer/foyer/internal/history"
	"github.com/foyer/foyer/internal/transfer/historyfile"
	"github.com/foyer/foyer/internal/transfer/tabular"
	"github.com/foyer/foyer/store"
)

type historyCommand struct {
	Import historyImportCommand `cmd:"" help:"Merge past operations into the histories of existing accounts, by time. The import is idempotent."`
	Export historyExportCommand `cmd:"" help:"Export all histories in a format that import accepts."`
}

func newHistoryService(stores *store.Store) *history.Service {
	return history.NewService(history.Deps{Histories: stores.History, Teams: stores.Teams})
}

type historyImportCommand struct {
	Input  inputFile   `embed:""`
	Layout layoutFlags `embed:""`
	DryRun bool        `env:"-" help:"Validate the file, its accounts and their memberships without writing."`
	Data   dataFlags   `embed:"" group:"Data"`

	rowCount, rejectedCount int
}

func (c *historyImportCommand) Run(ctx context.Context, env Env) error {
	var writtenCount int
	err := c.Data.withExistingStore(ctx, env, getStoreAccess(c.DryRun), func(stores *store.Store) error {
		rows := history.NewImport(stores.Now())
		defer rows.Close()
		err := c.Input.read(env, func(r io.Reader, format tabular.Format) error { return c.readRows(ctx, env, r, format, rows) })
		if err != nil {
			return err
		}
		bar := newProgressBar(env, "Importing", c.rowCount-c.rejectedCount)
		writtenCount, err = newHistoryService(stores).RunImport(ctx, rows, history.ImportOptions{
			IsDryRun:   c.DryRun,
			OnReject:   func(line int, err error) { c.rejectRow(env, &tabular.Error{Line: line, Err: err}) },
			OnProgress: func(rowCount int) { _ = bar.Add(rowCount) },
		})
		if _ = bar.Clear(); err != nil {
			return fmt.Errorf("the import stopped, and can be run again: %w", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if validCount := c.rowCount - c.rejectedCount; c.DryRun {
		fmt.Fprintf(env.Stdout, "%d valid, %d rejected; nothing was written\n", validCount, c.rejectedCount)
	} else {
		fmt.Fprintf(env.Stdout, "%d written, %d already stored or superseded, %d rejected\n", writtenCount, validCount-writtenCount, c.rejectedCount)
	}
	if c.rejectedCount > 0 {
		return errors.New("some rows were rejected: correct them and run the import again")
	}
	return nil
}

// readRows adds the valid rows of r to rows, and reports the others.
func (c *historyImportCommand) readRows(ctx context.Context, env Env, r io.Reader, format tabular.Format, rows *history.Import) error {
	file, err := historyfile.Read(r, c.Layout.toOptions(format, c.Input.Encoding))
	if err != nil {
		return err
	}
	defer func() { c.Input.printWarnings(env, file.Warnings()) }()
	for row, err := range file.Rows() {
		if c.rowCount++; err == nil {
			if err = rows.Validate(row); err != nil {
				err = &tabular.Error{Line: row.Line, Err: err}
			} else {
				err = rows.Add(row)
			}
		}
		if rowErr, ok := errors.AsType[*tabular.Error](err); ok {
			c.rejectRow(env, rowErr)
		} else if err != nil {
			return err
		}
		if ctx.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

func (c *historyImportCommand) rejectRow(env Env, err *tabular.Error) {
	c.rejectedCount++
	fmt.Fprintf(env.Stderr, "%s: %v\n", c.Input, err)
}

type historyExportCommand struct {
	Output outputFile `embed:"" set:"default_format=jsonl"`
	Data   dataFlags  `embed:"" group:"Data"`
}

func (c *historyExportCommand) Run(ctx context.Context, env Env) error {
	return c.Data.withExistingStore(ctx, env, readOnly, func(stores *store.Store) error {
		return c.Output.write(env, tabular.JSONL, func(w io.Writer, format tabular.Format) (int, error) {
			return historyfile.Write(w, format, newHistoryService(stores).Export(ctx))
		})
	})
}
