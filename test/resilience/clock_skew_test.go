package resilience

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestClockSkew_TimestampsUseRedisClock(t *testing.T) {
	t.Parallel()
	const skew = 8 * 24 * time.Hour
	redis := redistest.StartNode(t)
	proxy := redistest.StartProxy(t, redis)
	proxy.ShiftClock(-skew)
	// Nothing listens on the SMTP port, so delivery fails and the job must be rescheduled, not expired.
	s := foyertest.StartOn(t, proxy.URL(), withFastHashFlags(fmt.Sprint("--smtp-url=smtp://127.0.0.1:", redistest.ReservePort(t)), "--mail-from=foyer@example.com")...)
	status, _, stderr := foyertest.RunCommand(t, "username,email,passwordHash\nbob,bob@example.com,!\n", "accounts", "import", "--redis-url="+proxy.URL())
	require.Zero(t, status, stderr)
	ann := s.SignUp("ann")
	require.True(t, tryRecordOperation(ann, "a"))

	me := ann.MustExecute(`{ me { registeredAt sessions { createdAt lastSeenAt } history { nodes { operatedAt } } } }`, nil)
	imported := s.Admin().MustExecute(`{ admin { account(username: "bob") { registeredAt } } }`, nil)
	for name, stored := range map[string]time.Time{
		"registeredAt":          me.Get("me.registeredAt").Time(),
		"createdAt":             me.Get("me.sessions.0.createdAt").Time(),
		"lastSeenAt":            me.Get("me.sessions.0.lastSeenAt").Time(),
		"operatedAt":            me.Get("me.history.nodes.0.operatedAt").Time(),
		"imported registeredAt": imported.Get("admin.account.registeredAt").Time(),
	} {
		assert.WithinDuration(t, time.Now().Add(-skew), stored, time.Hour, name)
	}

	ann.MustExecute(`mutation { requestPasswordReset(email: "ann@example.com") { errors { code } } }`, nil)
	mailAttempted := regexp.MustCompile(`job failed and (will be retried|was dropped)`)
	foyertest.WaitUntil(t, "a mail delivery is attempted", func() bool { return mailAttempted.MatchString(s.Log()) })
	assert.NotContains(t, s.Log(), "job failed and was dropped")
}
