package redistest

import (
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReservePort_ExcludesOtherReservationsButNotTheServer(t *testing.T) {
	t.Parallel()
	port := ReservePort(t)
	assert.ErrorIs(t, reservePort(t, port), syscall.EADDRINUSE, "a reserved port that is not bound yet")

	listener, err := net.Listen("tcp", formatLoopbackAddr(port))
	require.NoError(t, err)
	closeOnCleanup(t, listener)
	assert.ErrorIs(t, probeTCPPort(port), syscall.EADDRINUSE, "a bound port")
}
