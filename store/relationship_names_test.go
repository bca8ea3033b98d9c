package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUpdateNames_ReadsChangedNamesAgain(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user := t.Context(), f.createUser(t)
		members := []ListMember{newListMember("a", user.ID)}
		for i := range minCachedNameCount {
			members = append(members, newListMember(fmt.Sprintf("b%03d", i), NewUserID()))
		}
		var list NamedList
		requireName := func(expected string, expectsChange bool) {
			t.Helper()
			current, hasChanged, err := f.Relationships.UpdateNames(ctx, members, list)
			require.NoError(t, err)
			require.Equal(t, expected, current.DisplayNames[0])
			assert.Equal(t, expectsChange, hasChanged)
			list = current
		}
		writeName := func(name string) error {
			return f.db.Direct().HSet(ctx, userKey(user.ID), DisplayNameField, name).Err()
		}
		withName := func(name string) *User {
			renamed := user.Clone()
			renamed.Profile[DisplayNameField] = name
			return renamed
		}
		passDeadlines := func() { f.advanceClock(getCommitTimeout(f.db) + time.Second) }

		requireName("", true)
		require.NoError(t, writeName("unannounced"))
		requireName("", false) // so the name is not read each time
		f.advanceClock(maxNamesAge)
		requireName("unannounced", true)

		user = mustSucceed(f.Users.Update(ctx, TrustedUser(user.ID), UserUpdate{Profile: ProfileValues{DisplayNameField: "Ann"}}))(t)
		passDeadlines()
		requireName("Ann", true)
		user = mustSucceed(f.Users.CompareAndSet(ctx, user, withName("Bea")))(t)
		requireName("Bea", true)

		// A reader checks between the announcement and the write, which is on time and then late.
		for _, stalls := range []bool{false, true} {
			passDeadlines()
			name := fmt.Sprint("stalls=", stalls)
			require.NoError(t, f.Relationships.withNameChange(ctx, user, withName(name), func() error {
				if stalls {
					passDeadlines()
				}
				requireName(list.DisplayNames[0], false)
				return writeName(name)
			}))
			requireName(name, true)
		}

		passDeadlines()
		members = members[:len(members)-1]
		requireName("stalls=true", true)
		require.NoError(t, f.Users.Delete(ctx, mustSucceed(f.Users.Get(ctx, user.ID))(t)))
		requireName("", true)
	})
}
