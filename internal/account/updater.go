package account

import (
	"context"
	"time"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/job"
	"github.com/foyer/foyer/store"
)

// renameWaitTimeout is how long a rename waits for the lists of peers and teams, before it leaves them to a worker.
const renameWaitTimeout = time.Second

// Updater commits trusted changes to accounts. It is the job.Handler of RenameQueue.
type Updater struct {
	Users       *store.Users
	Events      *event.Publisher
	RenameQueue *store.JobQueue // store.RenameQueue
}

// RenameJob is the payload of the job that copies an account's username to the lists of its peers and teams.
type RenameJob struct {
	UserID string `json:"user"`
}

// Commit is store.Users.CompareAndSet, with one event of eventType and the propagation of a new
// username. If after equals before, it writes and publishes nothing.
func (u Updater) Commit(ctx context.Context, eventType event.Type, before, after *User) (user *User, err error) {
	if before.Equal(after) {
		return before, nil
	}
	commit := func() {
		e := event.New(eventType, before)
		e.UpdatedUser = after
		err = u.Events.Commit(ctx, e, func(markers []store.CommitMarker) (err error) {
			user, err = u.Users.CompareAndSet(ctx, before, after, markers...)
			return err
		})
	}
	if before.UsernameKey == after.UsernameKey {
		commit()
		return user, err
	}

	// The outer job covers a crash or an unknown outcome of the commit. The inner one is handed to a worker at the timeout.
	rename, isAttempted := RenameJob{before.ID}, false
	jobErr := job.RunWithRecovery(ctx, u.RenameQueue, rename, func() error {
		isAttempted = true
		switch commit(); {
		case store.IsRejected(err):
			return nil
		case err != nil:
			return err
		}
		return job.RunUntil(context.WithoutCancel(ctx), u.RenameQueue, u, rename, time.Now().Add(renameWaitTimeout))
	})
	if !isAttempted {
		return nil, jobErr
	}
	return user, err
}

// HandleJob implements job.Handler.
func (u Updater) HandleJob(ctx context.Context, rename RenameJob) error {
	return u.Users.PropagateUsername(ctx, rename.UserID)
}

// DescribeJob implements job.Handler.
func (Updater) DescribeJob(rename RenameJob) []any { return []any{"user", rename.UserID} }
