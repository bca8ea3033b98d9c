package store

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/apierror"
)

func TestCreateUser_ConcurrentSameEmailOrUsername(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		for _, test := range []struct {
			buildUser   func(i int) *User
			expectedErr error
		}{
			{func(i int) *User { return buildUser(fmt.Sprint("a", i), "ann@example.com") }, ErrEmailTaken},
			{func(i int) *User { return buildUser("bo", fmt.Sprint(i, "@example.com")) }, ErrUsernameTaken},
		} {
			errs := make([]error, 50)
			var writers sync.WaitGroup
			for i := range errs {
				writers.Go(func() { errs[i] = f.Users.Create(ctx, test.buildUser(i)) })
			}
			writers.Wait()

			var createdUsers []*User
			for i, err := range errs {
				if err == nil {
					createdUser, err := f.Users.GetByUsername(ctx, test.buildUser(i).UsernameKey)
					require.NoError(t, err)
					createdUsers = append(createdUsers, createdUser)
				} else {
					require.ErrorIs(t, err, test.expectedErr)
				}
			}
			require.Len(t, createdUsers, 1)
			user := createdUsers[0]
			assert.ElementsMatch(t, []string{
				userKey(user.ID), uniqueIndexKey(user.listIndexEntries()[0]), uniqueIndexKey(user.listIndexEntries()[1]), accountIndexKey(getShard(user.ID)),
			}, f.listPersistentKeys(t, "*"))

			require.NoError(t, f.Users.Delete(ctx, user))
			assert.Empty(t, f.listPersistentKeys(t, "*"))
		}
	})
}

func TestCreateUser_ReplacesReservationAfterCrash(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		crashed := buildUser("ann", "ann@example.com")
		var lease string
		// An Unavailable error skips the rollback, as a crash does.
		require.Error(t, f.Users.uniqueIndex.withReservation(ctx, crashed.ID, crashed.listIndexEntries(), func(leaseKey string) error {
			lease = leaseKey
			return apierror.New(apierror.Unavailable, "simulated crash")
		}))
		require.Contains(t, f.listPersistentKeys(t, "*"), uniqueIndexKey(newEmailEntry("ann@example.com")))
		owner, err := f.Users.GetByEmail(ctx, "ann@example.com")
		require.NoError(t, err)
		assert.Nil(t, owner)

		require.NotEqualValues(t, -1, f.db.Direct().PTTL(ctx, lease).Val(), "the lease has no TTL")
		require.NoError(t, f.db.Do(ctx, "pexpire", lease, 20).Err())
		next := buildUser("ann", "ann@example.com")
		require.NoError(t, f.Users.Create(ctx, next))

		// The first server was only stalled, and now attempts its commit.
		assert.ErrorIs(t, f.Users.commitCreation(ctx, crashed, lease, nil), errReservationConflict)
		owner, err = f.Users.GetByUsername(ctx, "ann")
		require.NoError(t, err)
		assert.Equal(t, next, owner)
	})
}

func TestCreateUser_ReplacesStaleEntriesOfDeletedUser(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		user := f.createUser(t)
		_, err := f.Users.commitDeletion(t.Context(), user, nil)
		require.NoError(t, err)

		require.NoError(t, f.Users.Create(t.Context(), buildUser(user.UsernameKey, user.EmailKey)))
		assert.ErrorIs(t, f.Users.Create(t.Context(), buildUser("other", user.EmailKey)), ErrEmailTaken)
	})
}
