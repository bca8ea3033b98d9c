package redistest

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// ReservePort returns an unused TCP port that no other test receives until t ends, even in another process.
// It is below the ephemeral range, so that no outgoing connection can bind it while its server is stopped.
func ReservePort(t testing.TB) int {
	t.Helper()
	for {
		port := 10_000 + rand.IntN(20_000)
		err := reservePort(t, port)
		if !errors.Is(err, syscall.EADDRINUSE) {
			require.NoError(t, err)
			return port
		}
	}
}

// reservePort binds the UDP port of the same number, as a lock between processes that leaves the TCP port free.
func reservePort(t testing.TB, port int) error {
	lock, err := net.ListenPacket("udp", formatLoopbackAddr(port))
	if err != nil {
		return err
	}
	closeOnCleanup(t, lock)
	return probeTCPPort(port)
}

// probeTCPPort holds ForkLock, since a child forked meanwhile would keep the port bound until it calls exec.
func probeTCPPort(port int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(socket)
	return syscall.Bind(socket, &syscall.SockaddrInet4{Port: port, Addr: netip.MustParseAddr(loopbackIP).As4()})
}
