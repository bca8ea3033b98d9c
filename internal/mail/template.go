package mail

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	htmltemplate "html/template"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	texttemplate "text/template"
)

// A message is rendered in two steps. The content file of its kind and language gives a subject and
// paragraphs, and the two layouts arrange those as text and as HTML. So both parts say the same.

const (
	textLayoutName = "layout.txt"
	htmlLayoutName = "layout.html"
)

//go:embed templates
var embeddedFiles embed.FS

// BuiltInTemplates contains the default template files, in the structure of a --mail-templates directory.
var BuiltInTemplates, _ = fs.Sub(embeddedFiles, "templates")

// Templates renders messages. It is safe for concurrent use.
type Templates struct {
	textLayout      *texttemplate.Template
	htmlLayout      *htmltemplate.Template
	templatesByKind map[Kind]map[Language]*texttemplate.Template
	// languages contains each language that has a content file, by Language.expandSubtags.
	languages map[string]Language
}

// LoadTemplates returns the built-in templates, overridden by the files in directory unless that is "".
// It returns an error that names the file unless every kind renders completely in every language.
func LoadTemplates(directory string) (*Templates, error) {
	t := &Templates{templatesByKind: map[Kind]map[Language]*texttemplate.Template{}, languages: map[string]Language{}}
	for _, kind := range allKinds {
		t.templatesByKind[kind] = map[Language]*texttemplate.Template{}
	}
	err := t.addFiles(BuiltInTemplates)
	if err == nil && directory != "" {
		err = t.addFiles(os.DirFS(directory))
	}
	if err == nil {
		err = t.checkSamples()
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// ListMissingFiles returns the names of the content files that the added languages lack.
func (t *Templates) ListMissingFiles() (names []string) {
	for _, lang := range slices.Sorted(maps.Values(t.languages)) {
		for _, kind := range allKinds {
			if t.templatesByKind[kind][lang] == nil {
				names = append(names, formatContentName(kind, lang))
			}
		}
	}
	return names
}

// layoutData is the data of a layout. It has no Kind, so a layout also works for kinds that are added later.
type layoutData struct {
	contentData
	messageContent
	Language Language
}

type renderedMessage struct {
	layoutData
	text, html string
}

func (t *Templates) renderMessage(appName string, m Message) (renderedMessage, error) {
	templatesByLanguage, ok := t.templatesByKind[m.Kind]
	if !ok {
		return renderedMessage{}, fmt.Errorf("unknown message kind %q", m.Kind)
	}
	data := layoutData{
		contentData: newContentData(appName, m),
		Language:    cmp.Or(findLanguage(m.Locale, slices.Collect(maps.Keys(templatesByLanguage))), English),
	}
	var err error
	if data.messageContent, err = renderContent(templatesByLanguage[data.Language], data.contentData); err != nil {
		return renderedMessage{}, err
	}
	var text, html strings.Builder
	err = errors.Join(t.textLayout.Execute(&text, data), t.htmlLayout.Execute(&html, data))
	return renderedMessage{data, text.String(), html.String()}, err
}
