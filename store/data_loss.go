package store

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

var errDataLost = apierror.New(apierror.Unavailable, "the database has lost data since this server started")

// dataLossDetector monitors a marker on each master: a random value, written by the first server
// that finds none. If a marker is later missing or different, that master has lost its data.
// The state ends when a restored backup contains the marker, or when the server restarts.
type dataLossDetector struct {
	db              *rdb.Client
	log             *slog.Logger
	expectedMarkers map[string]string // by key; used by one goroutine at a time
	isDataLost      atomic.Bool
}

func (d *dataLossDetector) checkMarkers(ctx context.Context) error {
	var mu sync.Mutex
	var changedKeys []string
	var reads errgroup.Group
	for key, expected := range d.expectedMarkers {
		reads.Go(func() error {
			actual, err := d.db.Do(ctx, "hget", key, dataMarkerField).Text()
			if err = rdb.IgnoreNil(err); err == nil && actual != expected {
				mu.Lock()
				defer mu.Unlock()
				changedKeys = append(changedKeys, key)
			}
			return err
		})
	}
	err := reads.Wait()
	switch {
	case len(changedKeys) > 0 && !d.isDataLost.Swap(true):
		d.log.ErrorContext(ctx, "Redis has lost data: it restarted empty, was flushed, or was replaced. "+
			"Restore a backup, or restart this server to accept the loss", "marker_keys", changedKeys)
	case len(changedKeys) == 0 && err == nil && d.isDataLost.Swap(false):
		d.log.InfoContext(ctx, "the data in Redis has been restored")
	}
	return errors.Join(err, d.addMarkers(ctx))
}

// addMarkers reads or creates the marker of each master that is not in expectedMarkers.
func (d *dataLossDetector) addMarkers(ctx context.Context) error {
	for _, master := range d.db.ListMasters() {
		key, found := d.db.FindKeyOnMaster(ctx, master)
		if !found || d.expectedMarkers[key] != "" {
			continue
		}
		marker, err := d.db.Do(ctx, "hget", key, dataMarkerField).Text()
		if rdb.IsNil(err) {
			marker, err = initField(ctx, d.db, key, dataMarkerField, rand.Text())
		}
		if err != nil {
			return err
		}
		d.expectedMarkers[key] = marker
	}
	return nil
}
