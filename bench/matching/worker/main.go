// Command worker indexes the id<TAB>text<TAB>weight lines of the file in its argument, and
// then times searches for bench/matching, as package protocol describes.
//
// It is also compiled in older revisions, so it imports no package of Foyer but index and protocol.
package main

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/bench/matching/protocol"
	"github.com/foyer/foyer/internal/search/index"
)

// The server's values for a large collection.
const (
	gcPercent     = 20
	pageTermCount = 1000
)

func main() {
	debug.SetGCPercent(gcPercent)
	if err := serveSearches(os.Args[1]); !errors.Is(err, io.EOF) {
		log.Fatal("worker: ", err)
	}
}

func serveSearches(termsPath string) error {
	initialBytes, start := readLiveHeapBytes(), time.Now()
	x, err := buildIndex(termsPath)
	if err != nil {
		return err
	}
	build := protocol.Build{Duration: time.Since(start)}
	build.HeapBytes = readLiveHeapBytes() - initialBytes

	decoder, encoder := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for err = encoder.Encode(build); err == nil; {
		var prefixes []string
		if err = decoder.Decode(&prefixes); err == nil {
			err = encoder.Encode(timeSearches(x, prefixes))
		}
	}
	return err
}

// buildIndex indexes each page of terms concurrently with the read of the next, as the server does.
func buildIndex(termsPath string) (*index.Index, error) {
	file, err := os.Open(termsPath)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	builder, scanner := index.NewBuilder(), bufio.NewScanner(file)
	var workers errgroup.Group
	workers.SetLimit(max(1, runtime.GOMAXPROCS(0)/2))
	for {
		page, err := readPage(scanner)
		if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			_ = workers.Wait()
			return builder.Build(), nil
		}
		workers.Go(func() error {
			builder.Add(page...)
			return nil
		})
	}
}

func readPage(scanner *bufio.Scanner) ([]index.Term, error) {
	page := make([]index.Term, 0, pageTermCount)
	for len(page) < pageTermCount && scanner.Scan() {
		id, rest, _ := strings.Cut(scanner.Text(), "\t")
		text, weightField, _ := strings.Cut(rest, "\t")
		weight, err := strconv.ParseFloat(weightField, 64)
		if err != nil {
			return nil, err
		}
		page = append(page, index.Term{ID: id, Text: text, Weight: weight})
	}
	return page, scanner.Err()
}

func readLiveHeapBytes() uint64 {
	runtime.GC()
	runtime.GC() // The second collection empties each sync.Pool.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func timeSearches(x *index.Index, prefixes []string) []protocol.Search {
	searches := make([]protocol.Search, len(prefixes))
	for i, prefix := range prefixes {
		start := time.Now()
		hits := x.Search(index.Query{Prefix: prefix, Limit: protocol.Limit, Fuzzy: true})
		searches[i].Duration = time.Since(start)
		switch {
		case len(hits) == 0 || hits[0].Kind == index.Typo:
			searches[i].LastTier = 4
		case len(hits) < protocol.Limit || isTier3(&hits[len(hits)-1]):
			searches[i].LastTier = 3
		default:
			searches[i].LastTier = 2
		}
	}
	return searches
}
