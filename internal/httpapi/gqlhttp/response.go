// Package gqlhttp implements the wire format that Foyer's GraphQL transports share: request
// headers, content negotiation, response encoding, event framing and error responses.
package gqlhttp

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
	"sync"

	"github.com/99designs/gqlgen/graphql"
)

const (
	// maxImplicitLengthBytes is about the largest body for which net/http computes
	// Content-Length. It sends a larger one with chunked encoding.
	maxImplicitLengthBytes = 2000
	// maxPooledBufferBytes prevents the pool from retaining the buffers of rare large messages.
	maxPooledBufferBytes = 64 << 10
)

// Preallocated values of the Content-Type header.
var (
	jsonContentType            = []string{"application/json; charset=utf-8"}
	graphQLResponseContentType = []string{graphQLResponseMediaType + "; charset=utf-8"}
)

// WriteResponse writes body, an encoded GraphQL response, in the media type that r accepts.
func WriteResponse(w http.ResponseWriter, r *http.Request, status int, body []byte) {
	header := w.Header()
	switch {
	case AcceptsGraphQLResponse(r):
		header["Content-Type"] = graphQLResponseContentType
	case status == http.StatusOK && acceptsOnlyEventStream(r):
		SetEventStreamHeaders(w)
		body = FormatFinalEvent(body)
	default:
		header["Content-Type"] = jsonContentType
	}
	if len(body) > maxImplicitLengthBytes {
		header["Content-Length"] = []string{strconv.Itoa(len(body))}
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // It fails only if the client has disconnected.
}

// EncodeResponse appends response to buf as JSON, and omits "data" if the operation was not
// executed. It copies response.Data verbatim, whereas json.Marshal would scan it again.
func EncodeResponse(buf *bytes.Buffer, response *graphql.Response) {
	buf.WriteByte('{')
	if len(response.Errors) > 0 {
		errs, _ := json.Marshal(response.Errors) // They contain only strings and integers.
		buf.WriteString(`"errors":`)
		buf.Write(errs)
		if response.Data != nil {
			buf.WriteByte(',')
		}
	}
	if response.Data != nil {
		buf.WriteString(`"data":`)
		buf.Write(response.Data)
	}
	buf.WriteByte('}')
}

var bufferPool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// GetBuffer returns an empty buffer from a pool.
func GetBuffer() *bytes.Buffer { return bufferPool.Get().(*bytes.Buffer) }

// PutBuffer returns buf to the pool. Its contents must not be used afterwards.
func PutBuffer(buf *bytes.Buffer) {
	if buf.Cap() <= maxPooledBufferBytes {
		buf.Reset()
		bufferPool.Put(buf)
	}
}
