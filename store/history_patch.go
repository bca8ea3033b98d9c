package store

import (
	"context"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store/rdb"
)

const (
	// removedText in place of a title makes history/patch.lua remove the entry.
	removedText = "-"

	// maxUnfilteredChanges is the largest number of changes that is sent to each history. For more,
	// it costs less to first read which documents the history has.
	maxUnfilteredChanges = 4
	// patchBatchSize is the number of changes that one command applies.
	patchBatchSize = 50
	// historyScanCount is the number of keys that one command examines in a scan for histories.
	historyScanCount = 1000
)

var (
	patchHistoryScript = loadScript("history/patch", historyLimitParams, historyTokenParams, rdb.Keys("membershipsKey"),
		rdb.Strings("channel", "teamID", "generation", "version"), rdb.StringLists("documentIDs", "titles", "metadataValues"))
	nextPatchVersionScript = loadScript("history/next_version", rdb.Keys("versionKey"), rdb.Numbers("now"))
)

// DocumentChange changes the entries of one document in place, or removes them.
type DocumentChange struct {
	DocumentID string         `json:"id"`
	Title      OptionalUpdate `json:"title,omitzero"`
	Metadata   OptionalUpdate `json:"metadata,omitzero"`
	IsRemoved  bool           `json:"removed,omitzero"`
}

// DocumentPatch is a set of changes to distinct documents. Patches may be applied in any order and
// more than once: each title and each metadata ends with the value that has the greatest version.
//
// An operation has a version too, so a delayed patch does not remove an entry that was recorded after
// it, nor overwrite a text that was. The second holds only for an entry with a team: others do not store
// the versions of recorded texts, which would enlarge every history. An operation's version is its
// time less 500 ms, so that clock skew between servers cannot exempt an earlier operation from a patch.
type DocumentPatch struct {
	Changes []DocumentChange `json:"changes"`
	Team    TeamRef          `json:"team,omitzero"` // if not zero, only the entries of this team change
	Version int64            `json:"version"`
}

// NextPatchVersion returns a DocumentPatch.Version that is greater than every earlier one.
func (h *History) NextPatchVersion(ctx context.Context) (int64, error) {
	reply := h.db.Eval(ctx, nextPatchVersionScript.NewCall().Key("versionKey", patchVersionKey).Arg("now", h.now()))
	return reply.Int64(), reply.Err()
}

// ApplyPatch applies patch to the history of each of userIDs.
func (h *History) ApplyPatch(ctx context.Context, userIDs []string, patch DocumentPatch) error {
	changeByID := make(map[string]DocumentChange, len(patch.Changes))
	for _, change := range patch.Changes {
		changeByID[change.DocumentID] = change
	}
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(maxConcurrentUserWrites)
	for _, userID := range userIDs {
		writers.Go(func() (err error) {
			changes := patch.Changes
			if len(changes) > maxUnfilteredChanges {
				changes, err = h.selectChanges(ctx, userID, changeByID)
			}
			for batch := range slices.Chunk(changes, patchBatchSize) {
				if err := h.applyChanges(ctx, userID, patch, batch); err != nil {
					return err
				}
			}
			return err
		})
	}
	return writers.Wait()
}

// selectChanges returns the changes of the documents that are in a user's history.
func (h *History) selectChanges(ctx context.Context, userID string, changeByID map[string]DocumentChange) (changes []DocumentChange, err error) {
	documentIDs, err := h.db.Do(ctx, "zrange", historyOrderKey(userID), 0, -1).StringSlice()
	for _, id := range documentIDs {
		if change, ok := changeByID[id]; ok {
			changes = append(changes, change)
		}
	}
	return changes, err
}

func (h *History) applyChanges(ctx context.Context, userID string, patch DocumentPatch, changes []DocumentChange) error {
	documentIDs, titles, metadataValues := make([]string, len(changes)), make([]string, len(changes)), make([]string, len(changes))
	for i, change := range changes {
		documentIDs[i], titles[i], metadataValues[i] = change.DocumentID, change.Title.encode(), change.Metadata.encode()
		if change.IsRemoved {
			titles[i] = removedText
		}
	}
	return checkOK(h.db.Eval(ctx, h.bindKeysAndLimit(newInvalidatingCall(patchHistoryScript, userID), userID).
		Key("membershipsKey", membershipsKey(userID)).
		Arg("channel", notificationChannel(h.db.Database(), userID)).
		Arg("teamID", patch.Team.ID).
		Arg("generation", patch.Team.Generation).
		Arg("version", strconv.FormatInt(patch.Version, 10)).
		StringList("documentIDs", documentIDs).
		StringList("titles", titles).
		StringList("metadataValues", metadataValues)))
}

// ScanOwners passes the IDs of the users who have a history to visit, in pages. It may visit a user twice.
func (h *History) ScanOwners(ctx context.Context, visit func(userIDs []string) error) error {
	for cursor := ""; ; {
		keys, nextCursor, err := h.db.ScanPage(ctx, historyOrderKeyPattern, cursor, historyScanCount)
		if err != nil {
			return err
		}
		userIDs := make([]string, len(keys))
		for i, key := range keys {
			userIDs[i] = extractUserID(key)
		}
		if err := visit(userIDs); err != nil || nextCursor == "" {
			return err
		}
		cursor = nextCursor
	}
}
