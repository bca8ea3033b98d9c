package httpapi

import (
	"net/http"
	"strings"
)

func isConsolePath(path string) bool { return path == "/admin" || strings.HasPrefix(path, "/admin/") }

// DenyFraming sets the headers that forbid every page to embed the response in a frame.
func DenyFraming(header http.Header) {
	header.Set("Content-Security-Policy", "frame-ancestors 'none'")
	header.Set("X-Frame-Options", "DENY")
}

func (h *handler) serveConsole(w http.ResponseWriter, r *http.Request) {
	if h.Console == nil {
		http.Error(w, "The admin console is disabled. Start Foyer with --console to enable it.", http.StatusNotFound)
		return
	}
	h.withAuthRequest(h.Console).ServeHTTP(w, r)
}
