package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"

	"github.com/foyer/foyer/store/rdb"
)

// CommitMarker is a key that a write sets atomically with its change, in the slot of a user or in the
// backend slot. A job or an event that reports the change is in another slot, so it is stored first and takes
// effect only once its marker exists: no crash yields the change without it, or it without the change.
//
// Writes ignore the empty marker, and reject one that belongs to another slot.
type CommitMarker string

// CommitStatus is the state of the change that a job depends on.
type CommitStatus int

// The values of CommitStatus.
const (
	CommitPending CommitStatus = iota
	Committed
	CommitAborted
)

// commitMarkerParams declares the argument of setCommitMarkers in lua/lib/commit_markers.lua.
var commitMarkerParams = rdb.KeyLists("commitMarkerKeys")

var errForeignCommitMarker = errors.New("the commit marker was not created for the slot of this write")

// getCommitTimeout returns the longest that a write can take, doubled to allow for clock skew.
func getCommitTimeout(db *rdb.Client) time.Duration {
	return 2 * (getConflictTimeout(db) + db.IdempotencyTTL())
}

// newCrossSlotCall returns a call for a step of a protocol whose next step is in another slot.
// In a cluster it waits for a replica, so that a failover cannot undo it and keep the next one.
func newCrossSlotCall(db *rdb.Client, script *rdb.Script) *rdb.Call {
	if db.IsCluster() {
		return script.NewCall().WaitForReplica()
	}
	return script.NewCall()
}

// getCommitMarkerKeys returns the keys of markers, for a write to the user with userID.
func getCommitMarkerKeys(userID string, markers []CommitMarker) ([]string, error) {
	return getMarkerKeysWithPrefix(commitMarkerPrefix(userID), markers)
}

// getBackendMarkerKeys returns the keys of markers, for a write to the backend slot.
func getBackendMarkerKeys(markers []CommitMarker) ([]string, error) {
	return getMarkerKeysWithPrefix(backendPrefix, markers)
}

// getMarkerKeysWithPrefix validates markers, so that a single node rejects what a cluster would.
func getMarkerKeysWithPrefix(prefix string, markers []CommitMarker) (keys []string, err error) {
	for _, marker := range markers {
		if marker == "" {
			continue
		}
		if !strings.HasPrefix(string(marker), prefix) {
			return nil, errForeignCommitMarker
		}
		keys = append(keys, string(marker))
	}
	return keys, nil
}

// isOutcomeKnown reports whether a write that returned err has either been applied, or never will be.
func isOutcomeKnown(err error) bool {
	return isApplied(err) || errors.Is(err, errReservationConflict) ||
		!apierror.HasCode(err, apierror.Unavailable) && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded)
}

// isApplied reports whether a write that returned err has run on the master, and its reply is valid.
func isApplied(err error) bool { return err == nil || errors.Is(err, ErrNotReplicated) }
