package mail

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	htmltemplate "html/template"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"
)

// listSamples returns a message for each content file, or one for each Factor if the kind has that variable.
func (t *Templates) listSamples() (samples []Message) {
	for _, kind := range allKinds {
		for _, lang := range slices.Sorted(maps.Keys(t.templatesByKind[kind])) {
			sample := Message{Kind: kind, To: "ann@example.com", Locale: string(lang), Username: "ann"}
			factors := []Factor{""}
			switch {
			case kind.hasLink():
				sample.Link = "https://example.com/page?token=sample"
			case kind.hasFactor():
				factors = []Factor{TOTP, Passkey, Provider}
			case kind == LoginCode:
				sample.Code = "024680"
			}
			for _, sample.Factor = range factors {
				samples = append(samples, sample)
			}
		}
	}
	return samples
}

// checkSamples renders every sample, and returns the first error or omission.
func (t *Templates) checkSamples() error {
	for _, sample := range t.listSamples() {
		rendered, err := t.renderMessage("Example", sample)
		if escapeErr, ok := errors.AsType[*htmltemplate.Error](err); ok && escapeErr.ErrorCode == htmltemplate.ErrEndContext {
			return fmt.Errorf("%s: the file ends inside a tag, an attribute, a comment, or a style or title element", htmlLayoutName)
		} else if err != nil {
			return err
		}
		if err := rendered.checkCode(sample.Code); sample.Kind == LoginCode && err != nil {
			return fmt.Errorf("%s: %w", formatContentName(sample.Kind, rendered.Language), err)
		}
		if strings.Contains(rendered.html, `href=""`) {
			return fmt.Errorf("%s: a link is empty in %s: put {{.Link}} inside {{if .Link}}", htmlLayoutName, sample.Kind)
		}
		err = cmp.Or(
			checkLayoutOutput(textLayoutName, rendered.text, rendered.layoutData, sample.Kind),
			checkLayoutOutput(htmlLayoutName, html.UnescapeString(rendered.html), rendered.layoutData, sample.Kind))
		if err != nil {
			return err
		}
	}
	return nil
}

// checkLayoutOutput returns an error unless output has the whole wording, without which the two parts would differ.
func checkLayoutOutput(layoutName, output string, data layoutData, kind Kind) error {
	textsByVariable := map[string][]string{"Body": data.Body, "Link": {string(data.Link)}, "Closing": data.Closing}
	for _, variable := range layoutVariables {
		if slices.ContainsFunc(textsByVariable[variable], func(text string) bool { return !strings.Contains(output, text) }) {
			return fmt.Errorf("%s: the layout omits the .%s of %s: the text and HTML parts must both have .Body, .Link and .Closing",
				layoutName, variable, formatContentName(kind, data.Language))
		}
	}
	return nil
}

// WriteSamples writes each kind of message in each of its languages to directory,
// as KIND.LANGUAGE.eml or KIND.FACTOR.LANGUAGE.eml, and returns their number.
func (s SenderIdentity) WriteSamples(directory string) (fileCount int, err error) {
	if err := os.MkdirAll(directory, 0o755); err != nil {
		return 0, err
	}
	for _, sample := range s.Templates.listSamples() {
		name := string(sample.Kind)
		if sample.Kind.hasFactor() {
			name += "." + string(sample.Factor)
		}
		msg, err := s.composeMessage(sample, gomail.NoEncoding)
		if err == nil {
			err = msg.WriteToFile(filepath.Join(directory, fmt.Sprintf("%s.%s.eml", name, sample.Locale)))
		}
		if err != nil {
			return fileCount, err
		}
		fileCount++
	}
	return fileCount, nil
}
