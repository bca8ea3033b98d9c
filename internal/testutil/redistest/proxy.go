package redistest

import (
	"bytes"
	"context"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var handshakePattern = regexp.MustCompile(`(?i)^\*\d+\r\n\$\d+\r\n(hello|auth|select|client|readonly)\r\n`)

// commandPattern matches the name and the first argument of a command: its key, or the hash of its script.
var commandPattern = regexp.MustCompile(`\*\d+\r\n\$\d+\r\n\w+\r\n(\$\d+\r\n.*\r\n)?`)

// evalSHAPattern captures the hash in a match of commandPattern that calls a script.
var evalSHAPattern = regexp.MustCompile(`(?i)evalsha\r\n\$40\r\n(\w{40})`)

// timeReplyPattern matches the reply to TIME, and captures its seconds.
var timeReplyPattern = regexp.MustCompile(`^\*2\r\n\$10\r\n(\d{10})\r\n\$\d\r\n\d+\r\n$`)

// FaultProxy is a TCP proxy for one Redis that drops replies, closes connections and counts round trips.
type FaultProxy struct {
	listener net.Listener
	server   *Server

	mu             sync.Mutex
	conns          map[*proxyConn]struct{}
	dropPattern    []byte // the reply to the next request that contains this is dropped
	droppedCount   int
	roundTripCount int
	idleCommands   map[string]bool // matches of commandPattern
	isIdle         bool
	clockShift     time.Duration
}

// proxyConn is one client's connection. The proxy's mutex guards request and isMatched.
type proxyConn struct {
	client, server *net.TCPConn
	request        []byte // the bytes that the client has sent since the last reply
	isMatched      bool   // whether request contains dropPattern
}

// StartProxy starts a proxy on loopback in front of server.
func StartProxy(t testing.TB, server *Server) *FaultProxy {
	t.Helper()
	listener, err := net.Listen("tcp", formatLoopbackAddr(0))
	require.NoError(t, err)
	p := &FaultProxy{listener: listener, server: server, conns: map[*proxyConn]struct{}{}, idleCommands: map[string]bool{}}
	go p.acceptConns()
	t.Cleanup(func() {
		listener.Close()
		p.CloseConnections()
	})
	return p
}

// Addr returns the proxy's host and port.
func (p *FaultProxy) Addr() string { return p.listener.Addr().String() }

// URL returns the proxy's redis:// address.
func (p *FaultProxy) URL() string { return "redis://" + p.Addr() }

// DropReplyTo lets Redis execute the next request that contains pattern, and then closes the connection instead of
// forwarding the reply. A command that fails with NOSCRIPT is not executed, and does not count.
func (p *FaultProxy) DropReplyTo(pattern string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropPattern = []byte(pattern)
}

// ShiftClock adds shift, in whole seconds, to every reply to TIME. To a client, a negative shift is the same as a
// local clock that is ahead of Redis's.
func (p *FaultProxy) ShiftClock(shift time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clockShift = shift
}

// DroppedCount returns the number of dropped replies, so that a test can assert that its fault was injected.
func (p *FaultProxy) DroppedCount() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.droppedCount
}

// RoundTripCount returns the number of requests that clients have sent. A pipeline is one request. The handshake of a
// new connection does not count; loading a script does, so run a request once before measuring it.
func (p *FaultProxy) RoundTripCount() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.roundTripCount
}

// IgnoreIdleCommands records the commands that clients send during duration, which must be those of their
// periodic tasks. From then on, RoundTripCount omits the requests that contain no other command.
func (p *FaultProxy) IgnoreIdleCommands(duration time.Duration) {
	setIdle := func(isIdle bool) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.isIdle = isIdle
	}
	setIdle(true)
	time.Sleep(duration)
	setIdle(false)
}

// CloseConnections closes every open connection. New ones are still accepted.
func (p *FaultProxy) CloseConnections() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.conns {
		conn.client.Close()
		conn.server.Close()
	}
}

func (p *FaultProxy) acceptConns() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		go p.serveConn(client)
	}
}

func (p *FaultProxy) serveConn(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", p.server.Addr())
	if err != nil {
		return
	}
	defer server.Close()
	conn := &proxyConn{client: client.(*net.TCPConn), server: server.(*net.TCPConn)}
	p.mu.Lock()
	p.conns[conn] = struct{}{}
	p.mu.Unlock()

	go func() {
		relayChunks(conn.server, conn.client, func(chunk []byte) bool { p.inspectRequest(conn, chunk); return true })
		_ = conn.server.CloseWrite()
	}()
	relayChunks(conn.client, conn.server, func(chunk []byte) bool { return p.inspectReply(conn, chunk) })
	// Half-close and drain: Redis closes the connection only after it has executed the rest of any pipeline.
	_ = conn.server.CloseWrite()
	_, _ = io.Copy(io.Discard, conn.server)

	p.mu.Lock()
	delete(p.conns, conn)
	p.mu.Unlock()
}

// relayChunks copies source to destination until either is closed or shouldForward returns false.
func relayChunks(destination io.Writer, source io.Reader, shouldForward func(chunk []byte) bool) {
	buf := make([]byte, 1<<20)
	for {
		n, err := source.Read(buf)
		if err != nil || !shouldForward(buf[:n]) {
			return
		}
		if _, err := destination.Write(buf[:n]); err != nil {
			return
		}
	}
}

func (p *FaultProxy) inspectRequest(conn *proxyConn, chunk []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(conn.request) == 0 && !handshakePattern.Match(chunk) {
		p.countRoundTrip(chunk)
	}
	conn.request = append(conn.request, chunk...)
	if p.dropPattern == nil {
		return
	}
	if prefix, _, isFound := bytes.Cut(conn.request, p.dropPattern); isFound && !p.endsInMissingScript(prefix) {
		conn.isMatched, p.dropPattern = true, nil
	}
}

// endsInMissingScript reports whether the last command of a partial request is an EVALSHA that will fail with NOSCRIPT.
func (p *FaultProxy) endsInMissingScript(request []byte) bool {
	commands := commandPattern.FindAll(request, -1)
	if len(commands) == 0 {
		return false
	}
	match := evalSHAPattern.FindSubmatch(commands[len(commands)-1])
	return match != nil && slices.Contains(p.server.Client().ScriptExists(context.Background(), string(match[1])).Val(), false)
}

func (p *FaultProxy) countRoundTrip(chunk []byte) {
	for _, command := range commandPattern.FindAll(chunk, -1) {
		if p.isIdle {
			p.idleCommands[string(command)] = true
		} else if !p.idleCommands[string(command)] {
			p.roundTripCount++
			return
		}
	}
}

// inspectReply applies clockShift to chunk in place, and reports whether to forward it to the client.
func (p *FaultProxy) inspectReply(conn *proxyConn, chunk []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if match := timeReplyPattern.FindSubmatch(chunk); match != nil {
		seconds, _ := strconv.ParseInt(string(match[1]), 10, 64)
		copy(match[1], strconv.FormatInt(seconds+int64(p.clockShift.Seconds()), 10))
	}
	// Redis starts to reply to a long pipeline while the client is still writing it.
	if !isIncompleteRequest(conn.request) {
		conn.request = conn.request[:0]
	}
	if conn.isMatched {
		p.droppedCount++
	}
	return !conn.isMatched
}

// isIncompleteRequest reports whether request, a sequence of RESP arrays of bulk strings, ends inside an array.
func isIncompleteRequest(request []byte) bool {
	missingArgCount := 0
	for len(request) > 0 {
		header, rest, found := bytes.Cut(request, []byte("\r\n"))
		if !found || len(header) == 0 {
			return true
		}
		length, _ := strconv.Atoi(string(header[1:]))
		switch header[0] {
		case '*':
			missingArgCount = length
		case '$':
			if len(rest) < length+2 {
				return true
			}
			rest = rest[length+2:]
			missingArgCount--
		}
		request = rest
	}
	return missingArgCount > 0
}
