package subscription

import (
	"time"

	"golang.org/x/sys/unix"
)

// setSocketAckTimeout makes the kernel close the socket fd when sent data is unacknowledged for timeout.
func setSocketAckTimeout(fd uintptr, timeout time.Duration) error {
	return unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_RXT_CONNDROPTIME, int(timeout.Seconds()))
}
