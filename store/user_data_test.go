package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestReadUserData_ReadsThroughExpiredWriteIntentWithoutRepairingIt(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, redistest.StartNode(t).URL()), t.Context()
	a, b := f.createUser(t).ID, f.createUser(t).ID
	primaryID, replicaID := min(a, b), max(a, b)
	for _, step := range f.Relationships.newTransaction(a, b, newConstantTransition(friendship), updateScripts).listSteps()[:3] {
		require.NoError(t, step(ctx))
	}

	reader := mustSucceed(Open(ctx, Config{URL: f.url, Timeout: testTimeout, IsReadOnly: true, Now: func() time.Time { return time.Now().Add(time.Hour) }}))(t)
	defer reader.Close()
	assert.Equal(t, []string{primaryID}, ExtractIDs(mustSucceed(reader.ReadUserData(ctx, replicaID))(t).Lists[Friend]))
	assert.Contains(t, mustSucceed(f.db.GetHash(ctx, writeIntentsKey(replicaID)))(t), primaryID)
}
