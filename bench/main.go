// Command bench measures Foyer's hot operations over HTTP with wrk. For comparison it also
// measures bench/nullserver, bench/baseline, bench/mercurius and, if it is on PATH, Meilisearch.
//
// Run it from the repository root: make bench. It reads term lists from the directory
// in FOYER_BENCH_DATA, and generates synthetic terms if that variable is not set.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"
)

type options struct {
	operationNames, serverNames                  []string
	roundCount, seconds, minTermCount, userCount int
	foyerBinaryPath, previousBinaryPath          string
	foyerArgs, pprofAddress, chartPath           string
}

func main() {
	log.SetFlags(0)
	var o options
	operations := flag.String("operations", "complete,complete-new,history,record,me", "comma-separated operations to measure, or all")
	servers := flag.String("servers", "nullserver,baseline,mercurius,foyer,meilisearch", "comma-separated servers to measure; built-in is Foyer with its built-in Redis")
	flag.IntVar(&o.roundCount, "rounds", 3, "number of runs per operation and server; the median is reported")
	flag.IntVar(&o.seconds, "seconds", 5, "duration of each run, in seconds")
	flag.IntVar(&o.minTermCount, "terms", 700_000, "minimum number of terms to load for the complete operations")
	flag.IntVar(&o.userCount, "users", 200, "number of authenticated users")
	flag.Func("foyer", "`path` of the Foyer binary to measure, instead of building this source tree", newPathSetter(&o.foyerBinaryPath))
	flag.Func("previous", "`path` of another Foyer binary, to measure in addition to -servers", newPathSetter(&o.previousBinaryPath))
	flag.StringVar(&o.foyerArgs, "foyer-args", "", "space-separated additional arguments for the server foyer")
	flag.StringVar(&o.pprofAddress, "pprof", "", "`host:port` of the pprof listener of the server foyer; writes the CPU profile of each operation's last round to OPERATION.pprof")
	flag.StringVar(&o.chartPath, "chart", "", "write an SVG chart of Foyer and the fastest alternative to this `file`")
	flag.Parse()
	o.operationNames, o.serverNames = strings.Split(*operations, ","), strings.Split(*servers, ",")

	if o.previousBinaryPath != "" {
		o.serverNames = append(o.serverNames, serverPrevious)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := runBenchmark(ctx, o)
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

// newPathSetter returns a flag parser that stores an absolute path, because servers run in a temporary directory.
func newPathSetter(path *string) func(string) error {
	return func(value string) (err error) {
		*path, err = filepath.Abs(value)
		return err
	}
}

func runBenchmark(ctx context.Context, o options) error {
	if min(o.roundCount, o.seconds, o.minTermCount, o.userCount) < 1 {
		return errors.New("-rounds, -seconds, -terms and -users must be at least 1")
	}
	if _, err := exec.LookPath("wrk"); err != nil {
		return fmt.Errorf("the wrk load generator is required: %w", err)
	}
	operations, err := selectOperations(o.operationNames)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "foyer-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	data, err := newDataset(operations, o.minTermCount, o.userCount)
	if err != nil {
		return err
	}

	var servers []*server
	for _, name := range o.serverNames {
		s := &server{Name: name, Dir: dir}
		switch name {
		case serverFoyer:
			s.BinaryPath, s.extraArgs = o.foyerBinaryPath, strings.Fields(o.foyerArgs)
		case serverBuiltIn:
			s.BinaryPath = o.foyerBinaryPath
		case serverPrevious:
			s.BinaryPath = o.previousBinaryPath
		}
		defer s.Stop()
		switch err := s.start(ctx, data); {
		case errors.Is(err, errSkipped):
			log.Printf("%s: %v", name, err)
		case err != nil:
			return fmt.Errorf("%s: %w", name, err)
		default:
			servers = append(servers, s)
		}
	}

	var rows []row
	for _, op := range operations {
		operationRows, err := measureOperation(ctx, o, op, servers, data)
		if err != nil {
			return err
		}
		rows = append(rows, operationRows...)
	}
	fmt.Printf("wrk -t1 -c%d, %d terms (lists: %s), %d users, medians of %d runs of %d s\n\n",
		connectionCount, len(data.terms), cmp.Or(os.Getenv("FOYER_BENCH_DATA"), "none, all synthetic"), o.userCount, o.roundCount, o.seconds)
	if err := writeReport(os.Stdout, rows); err != nil || o.chartPath == "" {
		return err
	}
	return writeChart(o.chartPath, rows)
}

// measureOperation runs a warm-up and o.roundCount timed rounds. It interleaves
// the servers within each round, so that drift in the machine's speed affects all equally.
func measureOperation(ctx context.Context, o options, op operation, servers []*server, data *dataset) ([]row, error) {
	var rows []row
	for _, s := range servers {
		if s.supportsOperation(op) {
			rows = append(rows, row{operation: op, server: s})
		}
	}
	nextCall := op.newGenerator(data)
	for round := range 1 + o.roundCount {
		isWarmUp, seconds := round == 0, o.seconds
		if isWarmUp {
			seconds = 1
		}
		// There is a call for every user, so that wrk repeats none before it has used them all.
		calls := make([]call, 0, max(seconds*op.callsPerSecond, o.userCount))
		for len(calls) < cap(calls) {
			c, ok := nextCall()
			if !ok {
				return nil, fmt.Errorf("%s: too few unique prefixes for -rounds=%d and -seconds=%d: increase -terms", op.name, o.roundCount, o.seconds)
			}
			calls = append(calls, c)
		}
		for i, r := range rows {
			if isWarmUp {
				seconds = r.server.getWarmUpSeconds()
			}
			var profiler errgroup.Group
			if o.pprofAddress != "" && r.server.Name == serverFoyer && round == o.roundCount {
				profiler.Go(func() error { return saveCPUProfile(ctx, o.pprofAddress, seconds, op.name+".pprof") })
			}
			result, err := runLoad(ctx, r.server, op, data, calls, seconds, isWarmUp)
			if err := errors.Join(err, profiler.Wait()); err != nil {
				return nil, fmt.Errorf("%s on %s: %w", op.name, r.server.Name, err)
			}
			if !isWarmUp {
				log.Printf("%s, round %d, %s: %.0f requests/s", op.name, round, r.server.Name, result.requestsPerSecond)
				rows[i].results = append(rows[i].results, result)
			}
		}
	}
	return rows, nil
}
