package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/foyer/foyer/internal/autocomplete"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/internal/transfer/tabular"
	"github.com/foyer/foyer/internal/transfer/termfile"
	"github.com/foyer/foyer/store"
)

type termsCommand struct {
	Import termsImportCommand `cmd:"" help:"Insert and update terms from a plain list, TSV, CSV, JSON or an Excel workbook."`
	Export termsExportCommand `cmd:"" help:"Export a collection in a format that import accepts."`
	Prune  termsPruneCommand  `cmd:"" help:"Remove the terms whose weight is below a threshold."`
}

type collectionFlags struct {
	Collection string    `default:"default" placeholder:"NAME" help:"The collection of terms. Default: default."`
	Team       *string   `env:"-" placeholder:"ID" help:"The team, in a TEAM collection. Default: the file's teamId column for import, and otherwise all teams."`
	Data       dataFlags `embed:"" group:"Data"`
}

// Validate rejects an invalid name before Redis is started or a file is read.
func (f collectionFlags) Validate() error {
	if f.Team != nil {
		if err := validate.TeamID("--team", *f.Team); err != nil {
			return err
		}
	}
	return autocomplete.ValidateCollectionName("--collection", f.Collection)
}

// withFlagName makes a validation error about the API's teamId name --team, if that supplied the value.
func (f collectionFlags) withFlagName(err error) error {
	apiErr, ok := errors.AsType[*apierror.Error](err)
	if !ok || f.Team == nil || apiErr.Code != apierror.InvalidInput || apiErr.Field != "teamId" {
		return err
	}
	return apierror.InvalidField("--team", "%s", strings.TrimPrefix(apiErr.Message, "teamId "))
}

func getTermStores(stores *store.Store) autocomplete.Stores {
	return autocomplete.Stores{Terms: stores.Terms, Teams: stores.Teams}
}

type termsImportCommand struct {
	Input            inputFile                 `embed:""`
	Layout           layoutFlags               `embed:""`
	DecimalSeparator termfile.DecimalSeparator `env:"-" enum:",point,comma" default:"" placeholder:"NAME" help:"point or comma. Weights may then also have thousands separators."`
	SkipInvalid      bool                      `env:"-" help:"Report and skip invalid rows. With --replace, an invalid row still prevents the import."`
	Replace          bool                      `env:"-" help:"Atomically replace the collection, or the terms of each team in the file, with the file. Remaining terms keep their popularity scores."`
	DryRun           bool                      `env:"-" help:"Validate the file without writing."`
	collectionFlags
}

func (c *termsImportCommand) Run(ctx context.Context, env Env) error {
	batch, skippedCount, err := c.readFile(env)
	if err != nil {
		return err
	}
	var skippedSummary string
	if c.SkipInvalid {
		skippedSummary = fmt.Sprintf(", %d skipped", skippedCount)
	}
	if c.DryRun {
		fmt.Fprintf(env.Stdout, "%s: %d terms, %d merged%s; nothing was written\n", c.Input, batch.Len(), batch.MergedCount(), skippedSummary)
		return nil
	}
	return c.Data.withStore(ctx, env, func(stores *store.Store) error {
		bar := newProgressBar(env, "Importing", batch.Len())
		counts, err := getTermStores(stores).ImportBatches(ctx, c.Collection, batch, c.Replace, func(n int) { _ = bar.Add(n) })
		_ = bar.Clear()
		if err != nil {
			return c.Input.wrapRowError(termfile.WithLineNumber(c.withFlagName(err)))
		}
		summary := fmt.Sprintf("%d added, %d updated, %d merged", counts.Added, counts.Updated, batch.MergedCount())
		if c.Replace {
			summary += fmt.Sprintf(", %d removed", counts.Removed)
		}
		fmt.Fprintf(env.Stdout, "%s: %s\n", c.Collection, summary+skippedSummary)
		return autocomplete.WaitForIndexLoad(ctx, stores.Terms, c.Collection)
	})
}

func (c *termsImportCommand) readFile(env Env) (batch *autocomplete.Batches, skippedCount int, err error) {
	options := termfile.Options{Options: c.Layout.toOptions("", c.Input.Encoding), DecimalSeparator: c.DecimalSeparator}
	if c.Team != nil {
		options.TeamID = *c.Team
	}
	if c.SkipInvalid {
		options.OnInvalidRow = func(err *tabular.Error) {
			skippedCount++
			fmt.Fprintf(env.Stderr, "%s: skipped %v\n", c.Input, err)
		}
	}
	switch batch, err = readTerms(c.Input, options, env); {
	case err != nil || skippedCount == 0:
	case c.Replace:
		err = fmt.Errorf("nothing was imported from %s: --replace would remove the stored terms of its %d invalid rows; correct them, or omit --replace", c.Input, skippedCount)
	case batch.Len() == 0:
		err = fmt.Errorf("nothing was imported from %s: all %d rows are invalid", c.Input, skippedCount)
	}
	return batch, skippedCount, err
}

// readTerms parses and validates all of file, and prints warnings about ignored content.
func readTerms(file inputFile, options termfile.Options, env Env) (batch *autocomplete.Batches, err error) {
	err = file.read(env, func(r io.Reader, format tabular.Format) (err error) {
		var warnings []string
		options.Format = format
		batch, warnings, err = termfile.Read(r, options)
		file.printWarnings(env, warnings)
		return err
	})
	return batch, err
}

// readSeedTerms is readTerms for serve, which has none of the flags that the errors suggest.
func readSeedTerms(file inputFile, env Env) (*autocomplete.Batches, error) {
	batch, err := readTerms(file, termfile.Options{}, env)
	if unsplitErr, ok := errors.AsType[*termfile.UnsplitColumnError](err); ok {
		return nil, fmt.Errorf("nothing was imported from %s:\n%s; if each line is one term, add the header line \"text\" and use the extension .tsv; "+
			"otherwise load the file with `foyer terms import`", file, unsplitErr.Cause)
	}
	if err != nil && strings.Contains(err.Error(), " --") {
		return nil, fmt.Errorf("%w\nonly `foyer terms import` has these flags: load the file with that command", err)
	}
	return batch, err
}

type termsExportCommand struct {
	Output outputFile `embed:"" set:"default_format=tsv"`
	collectionFlags
}

func (c *termsExportCommand) Run(ctx context.Context, env Env) error {
	var collection autocomplete.ExportedCollection
	err := c.Data.withExistingStore(ctx, env, readOnly, func(stores *store.Store) (err error) {
		collection, err = getTermStores(stores).Export(ctx, c.Collection, c.Team)
		return c.withFlagName(err)
	})
	if err != nil {
		return err
	}
	return c.Output.write(env, tabular.TSV, func(w io.Writer, format tabular.Format) (int, error) {
		return len(collection.Terms), termfile.Write(w, format, collection)
	})
}

type termsPruneCommand struct {
	Below  float64 `required:"" env:"-" placeholder:"WEIGHT" help:"Remove the terms whose stored weight plus popularity score is less than this."`
	DryRun bool    `env:"-" help:"Count the terms without removing them."`
	collectionFlags
}

func (c *termsPruneCommand) Run(ctx context.Context, env Env) error {
	return c.Data.withExistingStore(ctx, env, getStoreAccess(c.DryRun), func(stores *store.Store) error {
		prunedCount, err := getTermStores(stores).Prune(ctx, c.Collection, c.Team, c.Below, c.DryRun)
		if err != nil {
			return c.withFlagName(err)
		}
		if c.DryRun {
			fmt.Fprintf(env.Stdout, "%s: %d would be removed\n", c.Collection, prunedCount)
			return nil
		}
		fmt.Fprintf(env.Stdout, "%s: %d removed\n", c.Collection, prunedCount)
		return autocomplete.WaitForIndexLoad(ctx, stores.Terms, c.Collection)
	})
}
