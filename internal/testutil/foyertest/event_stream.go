package foyertest

import (
	"bufio"
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// EventStream is a stream of server-sent events.
type EventStream struct {
	Status int
	Header http.Header

	t     testing.TB
	lines *bufio.Scanner
}

// OpenEventStream sends an operation by GET, as a browser's EventSource does.
func (c Client) OpenEventStream(query string) *EventStream {
	c.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	c.t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.nextURL()+"/graphql?query="+url.QueryEscape(query), nil)
	require.NoError(c.t, err)
	request.Header = c.buildHeader()
	request.Header.Set("Accept", "text/event-stream")
	response, err := c.httpClient.Do(request) //nolint:bodyclose // cancel closes the body.
	require.NoError(c.t, err)
	return &EventStream{response.StatusCode, response.Header, c.t, bufio.NewScanner(response.Body)}
}

// Receive returns the next event's name and data. The name is empty at the end of the stream.
func (e *EventStream) Receive() (name, data string) {
	for e.lines.Scan() {
		switch field, value, _ := strings.Cut(e.lines.Text(), ":"); field {
		case "event":
			name = strings.TrimSpace(value)
		case "data":
			return name, value
		}
	}
	return "", ""
}

// Next returns the result in the next event, which must be named "next".
func (e *EventStream) Next() Response {
	e.t.Helper()
	name, data := e.Receive()
	require.Equal(e.t, "next", name)
	return Response{Body: data}
}
