package console

import (
	"bytes"
	"crypto/rand"
	"embed"
	"html/template"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/foyer/foyer/internal/auth"
)

//go:embed templates
var templateFiles embed.FS

// view is the name of a file in templates/, without its extension, and the data to execute it with.
type view struct {
	template string
	data     any
}

// loadTemplates returns each file in templates/ by name, combined with the layout and every file named *partials.html.
var loadTemplates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.New("layout.html").Funcs(new(request).buildFuncs())
	template.Must(shared.ParseFS(templateFiles, "templates/layout.html", "templates/*partials.html"))
	templates := map[string]*template.Template{}
	paths, _ := fs.Glob(templateFiles, "templates/*.html") // The pattern is valid.
	for _, filePath := range paths {
		templates[strings.TrimSuffix(path.Base(filePath), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(templateFiles, filePath))
	}
	return templates
})

// writeView renders v before it writes anything, so that a failure can still become an error page.
func (r *request) writeView(status int, v view) error {
	pageTemplate, err := loadTemplates()[v.template].Clone()
	if err != nil {
		return err
	}
	var body bytes.Buffer
	if err := pageTemplate.Funcs(r.buildFuncs()).Execute(&body, v.data); err != nil {
		return err
	}
	r.writer.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.writer.WriteHeader(status)
	_, _ = body.WriteTo(r.writer) // It fails only if the client has disconnected.
	return nil
}

// buildFuncs returns the functions of templates.
func (r *request) buildFuncs() template.FuncMap {
	return template.FuncMap{
		// Links and permissions: {{url "/accounts/view" "id" .ID}}, {{if can "ADMIN"}}.
		"url":         func(path string, params ...string) string { return r.basePath + buildLocation(path, params...) },
		"locationURL": func(location string) string { return r.basePath + location },
		"currentURL":  func() string { return r.basePath + r.getLocation() },
		"currentPath": func() string { return r.path },
		"param":       r.getParam,
		"can":         func(scope auth.Scope) bool { return scope == "" || r.hasScope(scope) },

		// Values.
		"text":      formatText,
		"plainText": escapeBidiControls, // for a title or an attribute
		"sentence":  formatSentence,
		"json":      formatJSON,
		"number":    func(count int) string { return humanize.Comma(int64(count)) },
		"join":      strings.Join,
		"time":      func(t time.Time) template.HTML { return formatRelativeTime(t, r.deps.Now()) },
		"timestamp": formatTimestamp,

		// The data of components; see templates/partials.html.
		"paging":   r.buildPageLinks,
		"strings":  func(items ...string) []string { return items },
		"field":    r.newField,
		"as":       func(fieldType string, f field) field { f.Type = fieldType; return f },
		"hint":     func(hint string, f field) field { f.Hint = hint; return f },
		"required": func(f field) field { f.IsRequired = true; return f },
		"options":  func(options []option, f field) field { f.Options = options; return f },
		"option": func(value, label string, f field) field {
			f.Options = append(f.Options, option{value, label})
			return f
		},

		// The layout.
		"formToken":      func() string { return r.signValue(formTokenField, rand.Text()) },
		"isSignedIn":     r.isSignedIn,
		"apiKeyID":       func() string { return r.caller.Principal.APIKeyID() },
		"sections":       func() []section { return sections },
		"currentSection": r.getSection,
		"stylesheets":    listStylesheets,
		"takeFlash":      r.takeFlash,
	}
}
