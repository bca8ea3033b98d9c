package store

import (
	"context"
	"encoding/json/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func dequeueJob(t *testing.T, queue *JobQueue) *Job {
	jobs, err := queue.Dequeue(t.Context(), 1, time.Second)
	require.NoError(t, err)
	if len(jobs) == 0 {
		return nil
	}
	return jobs[0]
}

func decodeMailJob(t *testing.T, job *Job) (payload MailJob) {
	require.NoError(t, json.Unmarshal(job.Payload, &payload))
	return payload
}

func TestDequeue_RedeliversAfterLeaseExpiry(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		queue, otherQueue := f.NewJobQueue(MailQueue), f.openSecondStore(t).NewJobQueue(MailQueue)
		expected := MailJob{Kind: "kind", UserID: "ann", To: "ann@example.com", CredentialVersion: 2}
		require.NoError(t, queue.Enqueue(t.Context(), expected))
		require.Equal(t, expected, decodeMailJob(t, dequeueJob(t, queue)))
		assert.Nil(t, dequeueJob(t, otherQueue))

		f.advanceClock(time.Second)
		redelivered := dequeueJob(t, otherQueue)
		require.Equal(t, expected, decodeMailJob(t, redelivered))
		require.NoError(t, otherQueue.Ack(t.Context(), redelivered))
		require.NoError(t, queue.Reschedule(t.Context(), redelivered, 0))
		assert.Nil(t, dequeueJob(t, queue))
	})
}

func TestGetCommitStatus_FollowsChange(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user, queue := t.Context(), f.createUser(t), f.NewJobQueue(MailQueue)
		enqueueJob := func() *Job {
			_, err := queue.EnqueueUncommitted(ctx, MailJob{Kind: "changed", UserID: user.ID}, user.ID)
			require.NoError(t, err)
			return dequeueJob(t, queue)
		}
		getStatus := func(job *Job) CommitStatus {
			status, err := queue.GetCommitStatus(ctx, job)
			require.NoError(t, err)
			return status
		}
		aborted, committed := enqueueJob(), enqueueJob()
		assert.Equal(t, CommitPending, getStatus(aborted))

		precondition := CredentialPrecondition{User: user, SessionID: f.createSession(t, user).SessionID}
		require.NoError(t, f.Users.SetPassword(ctx, precondition, "new", "", committed.CommitMarker))
		assert.ErrorIs(t, f.Users.SetPassword(ctx, precondition, "stale", "", aborted.CommitMarker), ErrCredentialsChanged)
		f.advanceClock(time.Hour)
		assert.Equal(t, Committed, getStatus(committed))
		assert.Equal(t, CommitAborted, getStatus(aborted))
	})
}

func TestUserWrites_SetCommitMarkersOnlyWithChange(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		// Each write succeeds with a valid precondition, and fails in its script with one whose user or session is wrong.
		type precondition = CredentialPrecondition
		update := func(update UserUpdate) func(precondition, ...CommitMarker) error {
			return func(p precondition, markers ...CommitMarker) error {
				_, err := f.Users.Update(ctx, SessionRef{p.User.ID, p.SessionID}, update, markers...)
				return err
			}
		}
		for name, write := range map[string]func(precondition, ...CommitMarker) error{
			"Update":  update(UserUpdate{Profile: ProfileValues{"locale": "de"}}),
			"Disable": update(UserUpdate{Disabled: new(true)}),
			"Delete":  func(p precondition, m ...CommitMarker) error { return f.Users.Delete(ctx, p.User, m...) },
			"SetPassword": func(p precondition, m ...CommitMarker) error {
				return f.Users.SetPassword(ctx, p, "new", "", m...)
			},
			"SetEmail": func(p precondition, m ...CommitMarker) error { return f.Users.SetEmail(ctx, p, p.User.ID, m...) },
			"SetPendingEmail": func(p precondition, m ...CommitMarker) error {
				return f.Users.SetPendingEmail(ctx, p, "new@example.com", "id", m...)
			},
			"SetEmailVerified": func(p precondition, m ...CommitMarker) error { return f.Users.SetEmailVerified(ctx, p, m...) },
		} {
			t.Run(name, func(t *testing.T) {
				user := f.createUser(t)
				valid := precondition{User: user, SessionID: f.createSession(t, user).SessionID}
				outdated := valid
				outdated.User = &User{ID: user.ID, CredentialVersion: 7}
				if name == "Update" || name == "Disable" {
					outdated.SessionID = "unknown-session!"
				}
				markers := []CommitMarker{newCommitMarker(user.ID), "", newCommitMarker(user.ID)}
				require.Error(t, write(outdated, markers...))
				require.ErrorIs(t, write(valid, markers[0], "foyer:{other}:receipt:1"), errForeignCommitMarker)
				f.assertCommitMarkers(t, markers, false)
				require.NoError(t, write(valid, markers...))
				f.assertCommitMarkers(t, markers, true)
			})
		}

		t.Run("Create", func(t *testing.T) {
			existing, user := f.createUser(t), buildUser("new", "new@example.com")
			for expectedErr, duplicate := range map[error]*User{
				ErrUserExists:    {ID: existing.ID, UsernameKey: "unused", EmailKey: "unused"},
				ErrUsernameTaken: {ID: user.ID, UsernameKey: existing.UsernameKey, EmailKey: "unused"},
			} {
				markers := []CommitMarker{newCommitMarker(duplicate.ID)}
				require.ErrorIs(t, f.Users.Create(ctx, duplicate, markers...), expectedErr)
				f.assertCommitMarkers(t, markers, false)
			}
			markers := []CommitMarker{newCommitMarker(user.ID), "", newCommitMarker(user.ID)}
			require.NoError(t, f.Users.Create(ctx, user, markers...))
			f.assertCommitMarkers(t, markers, true)
		})
	})
}

func (f fixture) assertCommitMarkers(t *testing.T, markers []CommitMarker, areSet bool) {
	t.Helper()
	for _, marker := range markers {
		ttl, err := f.db.Direct().PTTL(context.Background(), string(marker)).Result()
		require.NoError(t, err)
		if areSet && marker != "" {
			assert.Equal(t, EventRetention, ttl.Round(time.Hour))
		} else {
			assert.EqualValues(t, -2, ttl, "the marker does not exist")
		}
	}
}

func TestEmailToken_ExpiresAfterOneHour(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		job := MailJob{Kind: "kind", UserID: f.createUser(t).ID}
		require.NoError(t, f.EmailTokens.Create(t.Context(), "digest", job, time.Hour))
		for _, expected := range []*MailJob{&job, nil} {
			f.advanceClock(31 * time.Minute)
			actual, err := f.EmailTokens.Get(t.Context(), job.UserID, "digest")
			require.NoError(t, err)
			assert.Equal(t, expected, actual)
		}
	})
}
