package history

import (
	"cmp"
	"context"
	"time"

	"github.com/foyer/foyer/internal/job"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/dedupe"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

const (
	// inlineTimeout is how long UpdateDocuments works on its jobs before it leaves them to the workers.
	// It is twice the clock skew that store.DocumentPatch allows, so an operation after the call counts as later.
	inlineTimeout = time.Second
	// maxJobBytes bounds the changes of one job, so that no command on the queue blocks Redis for long.
	maxJobBytes = 256 << 10
)

// DocumentChange changes the title or the metadata of a document's entries, or removes them.
type DocumentChange = store.DocumentChange

// Audience selects the histories that a DocumentChange applies to. The zero value selects all.
type Audience struct {
	TeamID     *string  // only the entries of this team
	AccountIDs []string // if not nil, only these accounts
}

// DocumentJob is the payload of a job of UpdateDocuments.
type DocumentJob struct {
	Patch   store.DocumentPatch `json:"patch"`
	UserIDs []string            `json:"userIds,omitempty"`
}

// UpdateDocuments applies changes to the entries that audience selects. It returns when they
// have been applied, or after inlineTimeout, when durable jobs continue.
func (s *Service) UpdateDocuments(ctx context.Context, changes []DocumentChange, audience Audience) error {
	if err := validateChanges(changes); err != nil {
		return err
	}
	documentJob, err := s.resolveAudience(ctx, audience)
	if err != nil || audience.AccountIDs != nil && len(audience.AccountIDs) == 0 {
		return err
	}
	if documentJob.Patch.Version, err = s.deps.Histories.NextPatchVersion(ctx); err != nil {
		return err
	}
	deadline := time.Now().Add(inlineTimeout)
	for remaining := mergeChanges(changes); len(remaining) > 0; {
		documentJob.Patch.Changes, remaining = splitChanges(remaining)
		if err := job.RunUntil(ctx, s.deps.DocumentQueue, s, documentJob, deadline); err != nil {
			return err
		}
	}
	return nil
}

func validateChanges(changes []DocumentChange) error {
	if err := validate.Count("documents", len(changes), maxBatchLength); err != nil {
		return err
	}
	for i, change := range changes {
		if err := cmp.Or(validateDocumentID(change.DocumentID), validateTexts(change.Title, change.Metadata)); err != nil {
			return apierror.InItem(err, "documents", i)
		}
	}
	return nil
}

// resolveAudience returns a job without changes, or an error if the team or an account does not exist.
func (s *Service) resolveAudience(ctx context.Context, audience Audience) (documentJob DocumentJob, err error) {
	if err := validate.Count("accountIds", len(audience.AccountIDs), maxBatchLength); err != nil {
		return documentJob, err
	}
	if audience.TeamID != nil {
		team, err := s.deps.Teams.Get(ctx, *audience.TeamID)
		if err != nil {
			return documentJob, err
		}
		documentJob.Patch.Team = team.TeamRef
	}
	documentJob.UserIDs = audience.AccountIDs
	return documentJob, store.WithUserField(s.deps.Teams.CheckUsersExist(ctx, audience.AccountIDs), "accountIds[%d]", audience.AccountIDs)
}

// mergeChanges returns one change per document, which has the effect of that document's changes in order.
func mergeChanges(changes []DocumentChange) []DocumentChange {
	return dedupe.MergeByKey(changes, func(change DocumentChange) string { return change.DocumentID }, func(earlier, later DocumentChange) DocumentChange {
		// The zero OptionalUpdate leaves a text unchanged.
		later.Title, later.Metadata = cmp.Or(later.Title, earlier.Title), cmp.Or(later.Metadata, earlier.Metadata)
		later.IsRemoved = later.IsRemoved || earlier.IsRemoved
		return later
	})
}

// splitChanges returns the prefix of changes that fits in one job, and the rest.
func splitChanges(changes []DocumentChange) (first, rest []DocumentChange) {
	length := 0
	for byteCount := 0; length < len(changes) && byteCount < maxJobBytes; length++ {
		change := changes[length]
		for _, text := range []*string{&change.DocumentID, change.Title.Value, change.Metadata.Value} {
			if text != nil {
				byteCount += len(*text)
			}
		}
	}
	return changes[:length], changes[length:]
}

// HandleJob implements job.Handler.
func (s *Service) HandleJob(ctx context.Context, documentJob DocumentJob) error {
	applyPatch := func(userIDs []string) error { return s.deps.Histories.ApplyPatch(ctx, userIDs, documentJob.Patch) }
	switch team := documentJob.Patch.Team; {
	case len(documentJob.UserIDs) > 0:
		return applyPatch(documentJob.UserIDs)
	case team.ID != "":
		return s.deps.Teams.ScanMembers(ctx, team, applyPatch)
	default:
		return s.deps.Histories.ScanOwners(ctx, applyPatch)
	}
}

// DescribeJob implements job.Handler.
func (*Service) DescribeJob(documentJob DocumentJob) []any {
	return []any{"team", documentJob.Patch.Team.ID, "documents", len(documentJob.Patch.Changes)}
}
