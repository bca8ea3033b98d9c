package resilience

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestAccountsImport_RerunCompletesAfterKill(t *testing.T) {
	t.Parallel()
	const accountCount = 2000
	node, ctx := redistest.StartNode(t), t.Context()
	args := []string{"accounts", "import", "--redis-url=" + node.URL()}
	file := "username,email,passwordHash\n" + foyertest.RepeatTemplate(accountCount, "u#,u#@example.com,!\n")
	command := exec.CommandContext(ctx, foyertest.BuildBinary(t), args...)
	command.Stdin = strings.NewReader(file)
	require.NoError(t, command.Start())
	const getLeaseTTL = `local keys = redis.call('KEYS', '*:lease:*') return keys[1] and redis.call('PTTL', keys[1]) or 0`
	var leaseTTL int64
	for deadline := time.Now().Add(foyertest.DefaultTimeout); leaseTTL <= 0 && time.Now().Before(deadline); {
		leaseTTL, _ = node.Client().Eval(ctx, getLeaseTTL, nil).Int64()
	}
	require.NoError(t, command.Process.Kill())
	_ = command.Wait()
	require.Positive(t, leaseTTL)
	assert.LessOrEqual(t, leaseTTL, int64(2000), "a lease must not last for the command's timeout")

	assert.Contains(t, foyertest.MustRunCommand(t, file, args...), " 0 refused")
	assert.Len(t, node.Client().Keys(ctx, "*:user:*").Val(), accountCount)
	assert.Len(t, node.Client().Keys(ctx, "*:emailKey:*").Val(), accountCount)
}
