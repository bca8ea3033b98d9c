package mail

import (
	"errors"
	"fmt"
	htmltemplate "html/template"
	"slices"
	"strings"
	texttemplate "text/template"
	"unicode"
)

// contentData is the data of a content file. No value contains a line break, so none can add a header or a paragraph.
type contentData struct {
	AppName, Username, Email string
	Code                     string
	Factor                   Factor
	// Link is built from a flag. Its type keeps html/template from rejecting the scheme of a mobile app.
	Link htmltemplate.URL
}

func newContentData(appName string, m Message) contentData {
	return contentData{toSingleLine(appName), toSingleLine(m.Username), toSingleLine(m.To), m.Code, m.Factor, htmltemplate.URL(m.Link)}
}

func toSingleLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text)
}

// messageContent is the parsed output of a content file.
type messageContent struct {
	Subject, Button string
	Body, Closing   paragraphs // before and after the link
}

// paragraphs can be printed by a template as well as iterated.
type paragraphs []string

func (p paragraphs) String() string { return strings.Join(p, "\n\n") }

func renderContent(file *texttemplate.Template, data contentData) (messageContent, error) {
	var output strings.Builder
	if err := file.Execute(&output, data); err != nil {
		return messageContent{}, err
	}
	parsed, err := parseContent(output.String(), string(data.Link))
	if err != nil {
		return messageContent{}, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return parsed, nil
}

// parseContent parses header lines, a blank line, and paragraphs. Unless link is "", one line must
// equal it. An error has no line number, because actions and comments make the lines of text differ from the file's.
func parseContent(text, link string) (w messageContent, err error) {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	headerEnd := max(0, slices.IndexFunc(lines, func(line string) bool { return line != "" }))
	for ; headerEnd < len(lines) && lines[headerEnd] != ""; headerEnd++ {
		if err := w.setHeader(lines[headerEnd], link != ""); err != nil {
			return w, err
		}
	}
	lines = lines[headerEnd:]
	w.Body = splitParagraphs(lines)
	linkIndex := slices.Index(lines, link)
	switch {
	case w.Subject == "":
		return w, errors.New(`the file must start with "Subject: TEXT"`)
	case len(w.Body) == 0:
		return w, errors.New("the message has no text after its headers")
	case link == "":
		return w, nil
	case linkIndex < 0:
		return w, errors.New("the text must have {{.Link}} on a line of its own")
	case w.Button == "":
		return w, errors.New(`"Button: TEXT", the label of the link, must follow the subject`)
	}
	w.Body, w.Closing = splitParagraphs(lines[:linkIndex]), splitParagraphs(lines[linkIndex+1:])
	return w, nil
}

// checkCode requires code to be a paragraph of Body, which every layout outputs on a line of its own.
// A subject is shown on locked screens and kept in the logs of mail servers, so it must not contain code.
func (w *messageContent) checkCode(code string) error {
	switch {
	case strings.Contains(w.Subject, code):
		return errors.New("the subject must not contain {{.Code}}")
	case !slices.Contains(w.Body, code):
		return errors.New("the text must have {{.Code}} as a paragraph of its own")
	}
	return nil
}

func (w *messageContent) setHeader(line string, hasLink bool) error {
	name, value, _ := strings.Cut(line, ":")
	var field *string
	switch name = strings.TrimSpace(name); {
	case strings.EqualFold(name, "Subject"):
		field = &w.Subject
	case strings.EqualFold(name, "Button") && hasLink:
		field = &w.Button
	default:
		return fmt.Errorf(`expected "Subject: TEXT", "Button: TEXT" if the mail has a link, or a blank line before the text, and found %.40q`, line)
	}
	if *field != "" {
		return fmt.Errorf("%s is repeated", name)
	}
	if *field = strings.TrimSpace(value); *field == "" {
		return fmt.Errorf("%s is empty", name)
	}
	return nil
}

// splitParagraphs joins each run of lines that are not empty.
func splitParagraphs(lines []string) (result paragraphs) {
	for paragraph := range strings.SplitSeq(strings.Join(lines, "\n"), "\n\n") {
		if paragraph = strings.TrimSpace(paragraph); paragraph != "" {
			result = append(result, paragraph)
		}
	}
	return result
}
