package foyertest

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"

	"github.com/stretchr/testify/require"
)

// DialTCP opens a connection to the server, for a test that sends or reads only part of a request.
func (c Client) DialTCP() *net.TCPConn {
	c.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.nextURL(), "http://"))
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = conn.Close() })
	return conn.(*net.TCPConn)
}

// EncodeRequest returns the bytes of an HTTP request that posts query with the client's headers.
func (c Client) EncodeRequest(query string, vars Vars) []byte {
	c.t.Helper()
	body, err := json.Marshal(Vars{"query": query, "variables": vars})
	require.NoError(c.t, err)
	var headers strings.Builder
	require.NoError(c.t, c.buildHeader().Write(&headers))
	return fmt.Appendf(nil, "POST /graphql HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n%s\r\n%s", len(body), &headers, body)
}
