package console

import (
	"encoding/json/jsontext"
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/dustin/go-humanize"
)

// bidiControls matches the embeddings, overrides and isolates, and the paragraph separator.
// A bdi element does not contain them all: U+2069 and U+2029 end its isolation.
var bidiControls = regexp.MustCompile(`[\x{2029}-\x{202E}\x{2066}-\x{2069}]`)

// escapeBidiControls replaces each of bidiControls with its JSON escape sequence, which is visible and has no effect.
func escapeBidiControls(text string) string {
	return bidiControls.ReplaceAllStringFunc(text, func(control string) string { return fmt.Sprintf(`\u%04x`, []rune(control)[0]) })
}

// formatText returns user-supplied text as an element that cannot reorder the text around it.
func formatText(text string) template.HTML {
	return template.HTML("<bdi>" + template.HTMLEscapeString(escapeBidiControls(text)) + "</bdi>")
}

// formatSentence capitalizes and terminates a message of the API.
func formatSentence(message string) string {
	first, size := utf8.DecodeRuneInString(message)
	return escapeBidiControls(string(unicode.ToUpper(first)) + strings.TrimSuffix(message[size:], ".") + ".")
}

// formatJSON indents value without changing its numbers. It returns "" for null.
func formatJSON(value jsontext.Value) string {
	if value = value.Clone(); value.Indent(jsontext.WithIndent("  ")) != nil || value.Kind() == 'n' {
		return ""
	}
	return escapeBidiControls(string(value))
}

func formatFieldValue(value any) string {
	switch value := value.(type) {
	case bool:
		if value {
			return "on"
		}
		return ""
	case jsontext.Value:
		return formatJSON(value)
	default:
		return fmt.Sprint(value)
	}
}

func formatUTC(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

func formatTimestamp(t time.Time) template.HTML { return formatTimeElement(t, formatUTC(t)) }

func formatRelativeTime(t, now time.Time) template.HTML {
	if t.IsZero() {
		return `<span class="muted">Never</span>`
	}
	return formatTimeElement(t, humanize.RelTime(t, now, "ago", "from now"))
}

func formatTimeElement(t time.Time, label string) template.HTML {
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s">%s</time>`, t.UTC().Format(time.RFC3339), formatUTC(t), label))
}

// formatCount returns count with noun, which has a regular plural.
func formatCount(count int, noun string) string {
	return humanize.Comma(int64(count)) + " " + english.PluralWord(count, noun, "")
}
