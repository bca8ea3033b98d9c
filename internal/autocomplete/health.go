package autocomplete

import (
	"context"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// maxSyncLag is well above the rebuild time of a large collection.
const maxSyncLag = time.Minute

var (
	errLoading = apierror.New(apierror.Unavailable, "the autocomplete index is still loading; try again")
	errSyncLag = apierror.New(apierror.Unavailable, "the autocomplete index has been out of sync with Redis for over %s", maxSyncLag)
)

// IsReady reports whether every collection that existed at startup is loaded.
func (s *Service) IsReady() bool {
	if !isClosed(s.firstPollDone) {
		return false
	}
	for _, c := range s.getCollections() {
		if c.existedAtStartup && !isClosed(c.loaded) {
			return false
		}
	}
	return true
}

// CheckHealth returns an error before the initial load, and while an index lags by more than maxSyncLag.
func (s *Service) CheckHealth(context.Context) error {
	switch {
	case !s.IsReady():
		return errLoading
	case s.getSyncLag() > maxSyncLag:
		return errSyncLag
	}
	return nil
}

// WaitForInitialLoad waits up to timeout for the collections to load, and returns IsReady.
func (s *Service) WaitForInitialLoad(ctx context.Context, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if waitForClose(ctx, s.firstPollDone) == nil {
		for _, c := range s.getCollections() {
			_ = waitForClose(ctx, c.loaded)
		}
	}
	return s.IsReady()
}

// getSyncLag returns the maximum, over all collections, of the time since one was last known to match Redis.
func (s *Service) getSyncLag() time.Duration {
	var lag time.Duration
	for _, c := range s.getCollections() {
		lag = max(lag, time.Since(*c.syncedAt.Load()))
	}
	return lag
}
