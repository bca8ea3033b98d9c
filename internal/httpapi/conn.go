package httpapi

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/foyer/foyer/internal/platform/quota"
)

// clientListener wraps each accepted connection in a clientConn.
type clientListener struct {
	*net.TCPListener
	handler *handler
}

func (l clientListener) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return &clientConn{TCPConn: conn, handler: l.handler}, nil
}

// Estimates of net/http's memory per request (a goroutine and buffers) and per entry of the header map.
const (
	requestOverheadBytes = 16 << 10
	headerOverheadBytes  = 128
)

// The inbound rate limit of a WebSocket. A client that exceeds it is delayed, not disconnected.
const (
	inboundBytesPerSecond = 64 << 10
	inboundBurstBytes     = 128 << 10
	frameOverheadBytes    = 512
)

// The phases of a clientConn.
const (
	phaseHeaders int32 = iota
	phaseBody
	phaseUntracked // until the next request
	phaseWebSocket
)

// clientConn applies the limits that must act below net/http. It counts a request that spans
// several reads against the limit on buffered bytes, and throttles the reads of a WebSocket.
type clientConn struct {
	*net.TCPConn
	handler *handler

	// net/http's background read uses only phase. One goroutine at a time uses the other fields.
	phase          atomic.Int32
	headerBytes    int             // with headerOverheadBytes for each line
	transfer       *quota.Transfer // nil unless the current request has needed a second read
	inboundLimiter *rate.Limiter   // in phaseWebSocket
	idleSince      time.Time
	pipelinedCount int
}

func (c *clientConn) Read(p []byte) (int, error) {
	phase := c.phase.Load()
	// A read of one byte during a request is net/http's check for a disconnection.
	if (phase == phaseHeaders && c.headerBytes > 0 || phase == phaseBody && len(p) > 1) && c.transfer == nil {
		peer, _ := parseAddr(c.RemoteAddr().String())
		c.transfer = c.handler.buffers.NewTransfer(c.handler.getNetworkQuotaKey(peer, false), c.Abort)
		c.transfer.Add(requestOverheadBytes + c.headerBytes)
	}
	n, err := c.TCPConn.Read(p)
	switch phase {
	case phaseHeaders:
		byteCount := n + headerOverheadBytes*bytes.Count(p[:n], []byte("\n"))
		if c.headerBytes += byteCount; c.transfer != nil {
			c.transfer.Add(byteCount)
		}
	case phaseWebSocket:
		c.throttle(n)
	}
	return n, err
}

// stopTracking stops counting the current request as buffered, and returns its memory use without the body.
func (c *clientConn) stopTracking() int {
	c.phase.Store(phaseUntracked)
	c.transfer.Close()
	return requestOverheadBytes + c.headerBytes
}

// throttle charges a WebSocket for byteCount inbound bytes, and waits until it may send more.
// It always yields, so that a burst on many sockets does not delay other connections.
func (c *clientConn) throttle(byteCount int) {
	_ = c.inboundLimiter.WaitN(context.Background(), min(byteCount, inboundBurstBytes))
	runtime.Gosched()
}

// ThrottleFrame is throttle for the cost of handling one message, ping or pong.
func (c *clientConn) ThrottleFrame() { c.throttle(frameOverheadBytes) }

// Abort closes the connection without blocking.
func (c *clientConn) Abort() { go c.Close() }

// yieldIfPipelined lets other goroutines run after several requests that arrived without a network
// wait. A client that pipelines requests would otherwise keep this goroutine running for whole time slices.
func (c *clientConn) yieldIfPipelined() {
	const minNetworkWait, maxPipelinedCount = 20 * time.Microsecond, 4
	if time.Since(c.idleSince) >= minNetworkWait {
		c.pipelinedCount = 0
	} else if c.pipelinedCount++; c.pipelinedCount%maxPipelinedCount == 0 {
		runtime.Gosched()
	}
}

// handleConnState is the http.Server's ConnState hook.
func handleConnState(conn net.Conn, state http.ConnState) {
	c := conn.(*clientConn)
	switch state {
	case http.StateActive:
		c.phase.Store(phaseBody)
		c.yieldIfPipelined()
	case http.StateIdle:
		c.transfer.Close()
		c.headerBytes, c.transfer, c.idleSince = 0, nil, time.Now()
		c.phase.Store(phaseHeaders)
	case http.StateHijacked:
		c.transfer.Close()
		c.inboundLimiter = rate.NewLimiter(inboundBytesPerSecond, inboundBurstBytes)
		c.phase.Store(phaseWebSocket)
	case http.StateClosed:
		c.transfer.Close()
	}
}

type clientConnKey struct{}

func withClientConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, clientConnKey{}, conn)
}

func getClientConn(r *http.Request) *clientConn {
	return r.Context().Value(clientConnKey{}).(*clientConn)
}
