package graph_test

import (
	"bufio"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestEventStream_UnreachableClientGoesOffline(t *testing.T) {
	t.Parallel()
	server := startSingleServer(t, "--presence-timeout=2s")
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	ann.AddFriend(bob)
	conn := bob.DialTCP()
	_, err := conn.Write(bob.WithHeader("Accept", "text/event-stream").EncodeRequest(historySubscription, nil))
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // Closing would send a FIN.
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode)
	socket := ann.Subscribe(presenceSubscription)

	// The filter drops every incoming packet, so the kernel acknowledges nothing.
	rawConn, err := conn.SyscallConn()
	require.NoError(t, err)
	require.NoError(t, rawConn.Control(func(fd uintptr) {
		dropAll := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
		assert.NoError(t, unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &dropAll))
	}))
	input := foyertest.Vars{"accountId": bob.ID, "documentId": "a", "operation": "view"}
	// The event makes the server write to the connection without waiting for the next keep-alive.
	requireSuccess(t, recordOperation(server.Admin(), input))
	assert.Equal(t, "bob false", receivePresenceChange(socket))
}
