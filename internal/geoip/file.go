package geoip

import (
	"fmt"
	"os"
	"sync/atomic"

	"github.com/oschwald/maxminddb-golang/v2"
)

// A databaseFile is one MMDB file. It is read into memory instead of memory-mapped, because
// overwriting a mapped file in place causes wrong results or a crash.
type databaseFile struct {
	path            string
	reader          atomic.Pointer[maxminddb.Reader]
	lastPolledInfo  os.FileInfo // nil if the file was missing
	lastAttemptInfo os.FileInfo // at the last load attempt, successful or not
}

func openDatabaseFile(path string) (*databaseFile, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	reader, err := loadReader(path)
	if err != nil {
		return nil, err
	}
	f := &databaseFile{path: path, lastPolledInfo: info, lastAttemptInfo: info}
	f.reader.Store(reader)
	return f, nil
}

func loadReader(path string) (*maxminddb.Reader, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	reader, err := maxminddb.OpenBytes(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a complete, uncompressed MMDB file: %w", path, err)
	}
	if err := validateLayout(reader); err != nil {
		return nil, fmt.Errorf("%s (database type %q) has an unsupported layout: %w; "+
			"use a country or city database in MaxMind's layout or that of ip-location-db", path, reader.Metadata.DatabaseType, err)
	}
	return reader, nil
}

// reloadIfChanged reloads the file if it has changed since the last load attempt but not since the
// previous call (debouncing). Each version is attempted once, so an invalid one is reported once.
func (f *databaseFile) reloadIfChanged() (reloaded bool, err error) {
	info, err := os.Stat(f.path)
	isStable := isSameVersion(info, f.lastPolledInfo)
	f.lastPolledInfo = info
	if !isStable || isSameVersion(info, f.lastAttemptInfo) {
		return false, nil
	}
	f.lastAttemptInfo = info
	if err != nil {
		return false, err
	}
	reader, err := loadReader(f.path)
	if err != nil {
		return false, err
	}
	// A stalled in-place overwrite leaves a file that opens, with the new search tree and the old records.
	// Verification is stricter than the format, so it is enforced only if the loaded version passes it.
	if err := verifyIntegrity(reader); err != nil && verifyIntegrity(f.reader.Load()) == nil {
		return false, fmt.Errorf("%s is corrupt: %w", f.path, err)
	}
	f.reader.Store(reader)
	return true, nil
}

func verifyIntegrity(reader *maxminddb.Reader) error {
	// Verify requires a description, which ip-location-db's files lack. Lookups do not use it.
	reader.Metadata.Description = map[string]string{"en": "any"}
	return reader.Verify()
}

func isSameVersion(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}
