package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"time"
)

const (
	staticPath     = "/static/"
	baseStylesheet = "static/console.css"
)

//go:embed static
var staticFiles embed.FS

// listStylesheets returns the paths of the stylesheets, with baseStylesheet first so that the others can override it.
func listStylesheets() []string {
	paths, _ := fs.Glob(staticFiles, "static/*.css") // The pattern is valid.
	return append([]string{baseStylesheet}, slices.DeleteFunc(paths, func(path string) bool { return path == baseStylesheet })...)
}

func (r *request) serveStaticFile(name string) error {
	content, err := staticFiles.ReadFile("static/" + name)
	if err != nil {
		return errPageNotFound
	}
	return r.dispatchMethod(func() error {
		r.writer.Header().Set("Cache-Control", "no-cache")
		r.writer.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		http.ServeContent(r.writer, r.http, name, time.Time{}, bytes.NewReader(content))
		return nil
	}, nil)
}
