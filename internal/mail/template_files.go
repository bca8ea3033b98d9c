package mail

import (
	"cmp"
	"errors"
	"fmt"
	htmltemplate "html/template"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	texttemplate "text/template"
	"unicode"

	"golang.org/x/text/language"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

const maxTemplateBytes = 1 << 20

// ignoredNamePatterns match, in lower case, the entries that editors, file managers and Kubernetes add to a directory.
var ignoredNamePatterns = []string{
	".*", "*~", "#*#", "*.bak", "*.orig", "*.swp", "*.tmp",
	"readme", "readme.*", "thumbs.db", "desktop.ini", "__macosx", "lost+found",
}

func isIgnored(entry fs.DirEntry) bool {
	return slices.ContainsFunc(ignoredNamePatterns, func(pattern string) bool {
		isMatch, _ := path.Match(pattern, strings.ToLower(entry.Name()))
		return isMatch
	})
}

// addFiles parses the files in directory, each of which replaces any earlier one with its name. It reports all invalid files.
func (t *Templates) addFiles(directory fs.FS) error {
	entries, err := fs.ReadDir(directory, ".")
	if err != nil {
		return fmt.Errorf("cannot read the directory: %w", stripPath(err))
	}
	if entries = slices.DeleteFunc(entries, isIgnored); len(entries) == 0 {
		return errors.New(`the directory has no templates: "foyer mail templates DIR" writes the built-in ones`)
	}
	// Any advice to rename a file would overwrite its duplicate, so duplicates are reported first.
	if err := checkDuplicateContentFiles(entries); err != nil {
		return err
	}
	for _, entry := range entries {
		err = errors.Join(err, t.addFile(directory, entry.Name()))
	}
	return err
}

// checkDuplicateContentFiles returns an error for each pair of entries with the same kind and language.
func checkDuplicateContentFiles(entries []fs.DirEntry) (err error) {
	namesByKindAndLanguage := map[[2]string]string{}
	for _, entry := range entries {
		kind, lang, nameErr := parseContentName(entry.Name())
		if nameErr != nil {
			continue
		}
		key := [2]string{string(kind), lang.expandSubtags()}
		if otherName, ok := namesByKindAndLanguage[key]; ok {
			err = errors.Join(err, fmt.Errorf("%s and %s are both in %s: delete one, or put its own region or script in its name, as in pt-PT or zh-Hant",
				otherName, entry.Name(), lang.expandSubtags()))
		}
		namesByKindAndLanguage[key] = entry.Name()
	}
	return err
}

func (t *Templates) addFile(directory fs.FS, name string) error {
	var kind Kind
	var lang Language
	var source string
	var err error
	if name != textLayoutName && name != htmlLayoutName {
		kind, lang, err = t.resolveContentName(name)
	}
	if err == nil {
		source, err = readText(directory, name)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}

	source = strings.TrimRightFunc(source, unicode.IsSpace) + "\n"

	// html/template has the same syntax, so this also checks the HTML layout.
	template, err := texttemplate.New(name).Parse(source)
	if err != nil {
		return err
	}
	switch name {
	case textLayoutName:
		t.textLayout = template
	case htmlLayoutName:
		t.htmlLayout, err = htmltemplate.New(name).Parse(source)
	default:
		t.templatesByKind[kind][lang], t.languages[lang.expandSubtags()] = template, lang
		return checkVariables(template, listContentVariables(kind))
	}
	return errors.Join(err, checkVariables(template, layoutVariables))
}

func formatContentName(kind Kind, lang Language) string { return fmt.Sprintf("%s.%s.txt", kind, lang) }

// parseContentName is the inverse of formatContentName.
func parseContentName(name string) (Kind, Language, error) {
	parts := strings.Split(name, ".")
	kind := Kind(parts[0])
	switch isKnown := slices.Contains(allKinds, kind); {
	case isKnown && path.Ext(name) == ".html":
		return "", "", fmt.Errorf("a kind has no HTML file: its text and HTML parts both take their wording from %s.LANGUAGE.txt", kind)
	case len(parts) != 3 || parts[2] != "txt":
		return "", "", fmt.Errorf("unexpected name: expected %s, %s, or KIND.LANGUAGE.txt such as %s",
			htmlLayoutName, textLayoutName, formatContentName(ResetPassword, English))
	case !isKnown:
		return "", "", fmt.Errorf("unknown kind %q: expected one of %v", kind, allKinds)
	}
	tag, err := language.Parse(parts[1])
	if err != nil {
		return "", "", fmt.Errorf("unknown language %q: expected a BCP 47 tag such as de or pt-BR", parts[1])
	}
	return kind, Language(tag.String()), nil
}

// resolveContentName is parseContentName, but accepts only one spelling of each language.
func (t *Templates) resolveContentName(name string) (Kind, Language, error) {
	kind, lang, err := parseContentName(name)
	if err != nil {
		return "", "", err
	}
	lang = cmp.Or(t.languages[lang.expandSubtags()], lang)
	if expectedName := formatContentName(kind, lang); name != expectedName {
		return "", "", fmt.Errorf("its language is the same as %s: rename the file to %s", lang, expectedName)
	}
	return kind, lang, nil
}

// readText returns the decoded content of a file. It follows symbolic links.
func readText(directory fs.FS, name string) (string, error) {
	switch info, err := fs.Stat(directory, name); {
	case err != nil:
		return "", stripPath(err)
	case !info.Mode().IsRegular():
		return "", errors.New("not a regular file")
	case info.Size() > maxTemplateBytes:
		return "", fmt.Errorf("the file has %d bytes, and the limit is %d", info.Size(), maxTemplateBytes)
	}
	file, err := directory.Open(name)
	if err != nil {
		return "", stripPath(err)
	}
	defer file.Close()
	var content []byte
	text, err := tabular.NewText(file, "")
	if err == nil {
		content, err = io.ReadAll(text)
	}
	if textErr, ok := errors.AsType[*tabular.TextError](err); ok {
		textErr.Advice = "save it as plain text in UTF-8" // The original names flags of the import commands.
	}
	return string(content), err
}

// stripPath removes the operation and the relative path from an error of package fs.
func stripPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
