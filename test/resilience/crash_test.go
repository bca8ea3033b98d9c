package resilience

import (
	"fmt"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
)

func TestCrash_PreservesAcknowledgedWrites(t *testing.T) {
	t.Parallel()
	dir := createShortTempDir(t)
	flags := withFastHashFlags("--data-dir="+dir, "--history-limit=10000")
	server := foyertest.StartProcess(t, "", flags...)
	ann := server.SignUp("ann")
	var acknowledged [4][]string
	writes := startWorkload(t, len(acknowledged), func(worker, iteration int) bool {
		id := fmt.Sprint(worker, "-", iteration)
		ok := len(acknowledged[worker]) < 2400 && tryRecordOperation(ann, id)
		if ok {
			acknowledged[worker] = append(acknowledged[worker], id)
		}
		return ok
	})

	writes.waitForSuccesses(50)
	firstRedisPID := getRedisPID(t, dir)
	require.NoError(t, syscall.Kill(firstRedisPID, syscall.SIGKILL))
	foyertest.WaitUntil(t, "the Redis process has exited", func() bool { return hasExited(firstRedisPID) })
	writes.waitForSuccesses(50)

	secondRedisPID := getRedisPID(t, dir)
	server.Kill()
	writes.stop()
	restarted := foyertest.StartProcess(t, "", flags...)
	assert.True(t, hasExited(secondRedisPID))
	assert.Subset(t, listDocumentIDs(ann.WithServer(restarted.Server)), slices.Concat(acknowledged[:]...))

	status, _, stderr := foyertest.RunCommand(t, "", "--listen=127.0.0.1:0", "--data-dir="+dir)
	assert.Equal(t, 1, status)
	assert.Contains(t, stderr, "another Foyer server")

	thirdRedisPID := getRedisPID(t, dir)
	restarted.Stop()
	assert.True(t, hasExited(thirdRedisPID))
}

func TestCrash_RedeliversInFlightMail(t *testing.T) {
	t.Parallel()
	url, stalledSMTP, workingSMTP := foyertest.NewRedis(t).URL, mailtest.Start(t, mailtest.Plain), mailtest.Start(t, mailtest.TLS)
	deliveryStarted := make(chan struct{})
	stalledSMTP.OnRecipient(func(string) error {
		close(deliveryStarted)
		<-t.Context().Done()
		return nil
	})
	sender := foyertest.StartProcess(t, url, withFastHashFlags("--smtp-url="+stalledSMTP.URL)...)
	sender.SignUp("ann").MustExecute(`mutation { requestPasswordReset(email: "ann@example.com") { errors { code } } }`, nil)
	<-deliveryStarted
	sender.Kill()

	foyertest.StartOn(t, url, "--smtp-url="+workingSMTP.URL)
	assert.NotEmpty(t, workingSMTP.Receive(t, "ann@example.com", "Reset").Token)
}

func TestCrash_ExpiresPresenceOfSubscribers(t *testing.T) {
	t.Parallel()
	flags := withFastHashFlags("--presence-timeout=3s")
	server := foyertest.Start(t, flags...)
	killedServer := foyertest.StartProcess(t, server.Redis.URL, flags...)
	ann, bob := server.SignUp("ann"), killedServer.SignUp("bob")
	ann.AddFriend(bob)
	bob.Subscribe(`subscription { historyChanged { kind } }`)
	socket := ann.Subscribe(`subscription { presenceChanged { username online } }`)
	killedServer.Kill()
	assert.Equal(t, `{"username":"bob","online":false}`, socket.Next().Get("presenceChanged").Raw)
}
