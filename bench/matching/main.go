// Command matching measures the cost and the quality of matching. docs/performance.md
// describes the methods.
//
// Run it from the repository root: go run ./bench/matching SUBCOMMAND. It reads term lists from
// the directory in FOYER_BENCH_DATA, and generates synthetic terms if that variable is not set.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"
)

const usage = `usage: go run ./bench/matching SUBCOMMAND [flags]

  latency   compare the index's build time, memory and search latency with a git revision's
  recall    compare the share of terms that Foyer and Meilisearch find, for several ways to type them
  readings  report the share of a list of Chinese words that their pinyin finds`

// subcommands parse their arguments with flags, and may write to tempDir.
var subcommands = map[string]func(ctx context.Context, flags *flag.FlagSet, args []string, tempDir string) error{
	"latency":  runLatency,
	"recall":   runRecall,
	"readings": runReadings,
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 || subcommands[os.Args[1]] == nil {
		log.Fatal(usage)
	}
	if err := runSubcommand(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal("matching: ", err)
	}
}

func runSubcommand(name string, args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	tempDir, err := os.MkdirTemp("", "foyer-matching")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tempDir)
	return subcommands[name](ctx, flag.NewFlagSet(name, flag.ContinueOnError), args, tempDir)
}

// printTable prints a title and aligns rows of tab-separated cells.
func printTable(title string, rows []string) {
	fmt.Printf("\n%s\n", title)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, row)
	}
	_ = table.Flush()
}
