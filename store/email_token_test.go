package store

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestCreateEmailToken_NeverEvictsTheNewToken(t *testing.T) {
	t.Parallel()
	const maxTokenCount = 32
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	job := MailJob{UserID: f.createUser(t).ID}
	for i := range maxTokenCount {
		require.NoError(t, f.EmailTokens.Create(ctx, strconv.Itoa(i), job, 24*time.Hour))
	}
	require.NoError(t, f.EmailTokens.Create(ctx, "new", job, time.Hour))
	assert.NotNil(t, mustSucceed(f.EmailTokens.Get(ctx, job.UserID, "new"))(t))
	assert.EqualValues(t, maxTokenCount, f.runRawCommand(t, "hlen", emailTokensKey(job.UserID)))
}
