package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestReadOnlyCommands_LeaveEmptyRedisEmpty(t *testing.T) {
	t.Parallel()
	redis := foyertest.NewRedis(t)
	for _, command := range []string{"accounts export", "history export", "terms export", "history import --dry-run", "terms prune --below=1 --dry-run"} {
		const input = `{"accountId": "1", "documentId": "a", "operation": "view", "operatedAt": "2020-01-01T00:00:00Z"}`
		_, _, stderr := foyertest.RunCommand(t, input, append(strings.Fields(command), "--redis-url="+redis.URL)...)
		assert.NotContains(t, stderr, "--help", command)
		assert.Empty(t, redis.ListKeys("*"), command)
	}
}
