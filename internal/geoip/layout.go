package geoip

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oschwald/maxminddb-golang/v2"
	"golang.org/x/text/language"
)

// layoutSampleSize is the number of records that validateLayout samples, excluding those that decode but have no location.
const layoutSampleSize = 1000

// validateLayout returns an error if no record of reader yields a Location, or if most sampled records cannot be decoded.
func validateLayout(reader *maxminddb.Reader) error {
	var firstRecord maxminddb.Result
	var decodeErr error
	var locatedCount, failedCount int
	seenOffsets := map[uintptr]bool{} // many networks share one record
	for network := range reader.Networks() {
		if err := network.Err(); err != nil {
			return fmt.Errorf("read search tree: %w", err)
		}
		if seenOffsets[network.Offset()] {
			continue
		}
		if len(seenOffsets) == 0 {
			firstRecord = network
		}
		seenOffsets[network.Offset()] = true

		var r record
		if err := network.Decode(&r); err != nil {
			decodeErr = err
			failedCount++
		} else if r.toLocation(language.English) != (Location{}) {
			locatedCount++
		}
		if locatedCount+failedCount == layoutSampleSize {
			break
		}
	}
	switch {
	case len(seenOffsets) == 0:
		return errors.New("the database has no records")
	case failedCount > locatedCount:
		return fmt.Errorf("most sampled records cannot be decoded: %w", decodeErr)
	case locatedCount == 0:
		return fmt.Errorf("no record has a known location field (fields of the first record: %s)", listFields(firstRecord))
	default:
		return nil
	}
}

// listFields returns the top-level field names of a record.
func listFields(result maxminddb.Result) string {
	var fields map[string]any
	if err := result.Decode(&fields); err != nil || len(fields) == 0 {
		return "no fields"
	}
	return strings.Join(slices.Sorted(maps.Keys(fields)), ", ")
}
