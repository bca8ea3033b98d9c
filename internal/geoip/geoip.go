// Package geoip geolocates IP addresses with MMDB files, and reloads the files when they change.
package geoip

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"time"

	"github.com/foyer/foyer/internal/platform/periodic"
)

const pollInterval = time.Second

// Location is the geolocation of an IP address. A field that the database lacks is empty or nil.
type Location struct {
	CountryCode string // ISO 3166-1 alpha-2
	Country     string
	Region      string
	City        string
	Latitude    *float64
	Longitude   *float64
	TimeZone    string
}

// DB is an ordered list of MMDB files, loaded into memory. It is safe for concurrent use.
type DB struct {
	files       []*databaseFile
	stopPolling func()
}

// Open loads the files at paths, each in MaxMind's nested layout or ip-location-db's flat layout.
// Until Close, it polls them and reloads a changed file within seconds. While a file is missing
// or invalid, lookups use its last valid version.
func Open(paths []string, log *slog.Logger) (*DB, error) {
	db := &DB{}
	for _, path := range paths {
		f, err := openDatabaseFile(path)
		if err != nil {
			return nil, fmt.Errorf("open GeoIP database: %w", err)
		}
		db.files = append(db.files, f)
	}
	db.stopPolling = periodic.Start(context.Background(), pollInterval, func(context.Context) { db.reloadChangedFiles(log) })
	return db, nil
}

func (db *DB) reloadChangedFiles(log *slog.Logger) {
	for _, f := range db.files {
		if reloaded, err := f.reloadIfChanged(); err != nil {
			log.Warn("GeoIP database reload failed; using the last valid version", "error", err)
		} else if reloaded {
			log.Info("reloaded GeoIP database", "file", f.path)
		}
	}
}

// Close stops polling the files, and waits for any reload in progress.
func (db *DB) Close() { db.stopPolling() }

// Lookup returns the location of addr from the first file that has one. Names are in language,
// a BCP 47 tag such as "zh-CN" or "pt", and fall back to English.
func (db *DB) Lookup(addr netip.Addr, language string) (Location, bool) {
	// A dual-stack listener reports IPv4 clients as IPv4-mapped addresses, which not all files contain.
	addr = addr.Unmap()
	if !addr.IsValid() {
		return Location{}, false
	}
	for _, f := range db.files {
		var r record
		// On an error, such as an IPv6 address in an IPv4-only file, try the next file.
		if err := f.reader.Load().Lookup(addr).Decode(&r); err != nil {
			continue
		}
		if location := r.toLocation(parseLanguage(language)); location != (Location{}) {
			return location, true
		}
	}
	return Location{}, false
}
