// Package graphiql serves the GraphiQL IDE, with example operations in its tabs.
//
// It is pinned to GraphiQL 4, the last version published as one script with inline fonts
// and no web workers. The same five files, with the same integrity hashes, can therefore
// be embedded without a bundler or loaded from a CDN.
package graphiql

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

var (
	// files contains static/npm only if fetch.sh ran before the build.
	//go:embed page.html static tour
	files embed.FS
	// libraryList has a line for each file, in loading order: PACKAGE@VERSION/PATH HASH.
	//go:embed libraries.txt
	libraryList string
)

const cdnBaseURL = "https://cdn.jsdelivr.net/npm/"

type library struct {
	URL, Integrity string
	Style          bool
}

type pageData struct {
	Embedded  bool
	Libraries []library
	Tabs      []string
}

// BuildRoutes returns the handlers of the page and its assets, by http.ServeMux pattern.
func BuildRoutes() (map[string]http.Handler, error) {
	page, err := loadPageData()
	if err != nil {
		return nil, err
	}
	pageTemplate, err := template.ParseFS(files, "page.html")
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	if err := pageTemplate.Execute(&body, page); err != nil {
		return nil, err
	}
	policy := page.buildContentSecurityPolicy()
	return map[string]http.Handler{
		"GET /{$}": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.Header().Set("Content-Security-Policy", policy)
			_, _ = w.Write(body.Bytes())
		}),
		"GET /graphiql":           newRedirectHandler("./"),
		"GET /graphiql/{$}":       newRedirectHandler("../"),
		"GET /graphiql/{file...}": http.HandlerFunc(serveFile),
	}, nil
}

func loadPageData() (pageData, error) {
	p := pageData{Embedded: true}
	for line := range strings.Lines(libraryList) {
		name, hash, _ := strings.Cut(strings.TrimSpace(line), " ")
		// The URL is relative, so that the page works under a proxy's path prefix.
		url := "graphiql/npm/" + name
		if _, err := fs.Stat(files, "static/npm/"+name); err != nil {
			url, p.Embedded = cdnBaseURL+name, false
		}
		p.Libraries = append(p.Libraries, library{URL: url, Integrity: hash, Style: path.Ext(name) == ".css"})
	}
	tabs, err := files.ReadDir("tour")
	if err != nil {
		return p, err
	}
	for _, tab := range tabs {
		text, err := files.ReadFile("tour/" + tab.Name())
		if err != nil {
			return p, err
		}
		p.Tabs = append(p.Tabs, string(text))
	}
	return p, nil
}

// buildContentSecurityPolicy allows only the pinned URLs of the CDN, not its whole origin,
// because the page's requests carry the user's session cookie.
func (p pageData) buildContentSecurityPolicy() string {
	sources := []string{"'self'"}
	for _, lib := range p.Libraries {
		if strings.HasPrefix(lib.URL, cdnBaseURL) {
			sources = append(sources, lib.URL)
		}
	}
	sourceList := strings.Join(sources, " ")
	return "default-src 'self' data:; script-src " + sourceList + "; style-src 'unsafe-inline' " + sourceList +
		"; base-uri 'none'; frame-ancestors 'none'"
}

// newRedirectHandler redirects to a relative location, which works under a proxy's path
// prefix. http.Redirect would make it absolute.
func newRedirectHandler(location string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", location)
		w.WriteHeader(http.StatusFound)
	})
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	name := "static/" + r.PathValue("file")
	if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
		http.NotFound(w, r)
		return
	}
	if strings.HasPrefix(name, "static/npm/") { // these paths include the package version
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, name)
}
