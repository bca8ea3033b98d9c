package app

import (
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServeStartupProbes_ReturnsItsListenerOpen(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	getStatus := func() int {
		response, err := http.Get("http://" + listener.Addr().String() + "/readyz")
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}

	stop := serveStartupProbes(t.Context(), func() (net.Listener, error) { return listener, nil })
	assert.Equal(t, http.StatusServiceUnavailable, getStatus())
	require.Same(t, listener, stop())

	server := &http.Server{Handler: http.NotFoundHandler()}
	defer server.Close()
	go func() { _ = server.Serve(listener) }()
	assert.Equal(t, http.StatusNotFound, getStatus())
}
