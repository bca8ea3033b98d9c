package termfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

const (
	separatorSyntax = `[\p{Zs}|:=,;，：；]`
	// maxLayoutSamples is the number of rows from which the suggested flags are derived.
	maxLayoutSamples = 1000
	// maxSuggestedColumns bounds the length of the suggested --columns.
	maxSuggestedColumns = 12
)

var (
	// laterNumberPattern matches "you 2878", "you|2878|pronoun", "you (2878)", "you 5.1%" and "北京 34488 ns".
	laterNumberPattern = regexp.MustCompile(`(` + separatorSyntax + `|\()-?\d[\d.,]*([eE][-+]?\d+)?[%％‰kKM万萬]?\)?(` + separatorSyntax + `|$)`)
	// leadingNumberPattern matches the output of uniq -c, and a numbered list.
	leadingNumberPattern = regexp.MustCompile(`^\d[\d.,]*[%％]?(` + separatorSyntax + `|[)、])`)
)

// UnsplitColumnError reports that most lines of a headerless file contain a number that may be a weight.
type UnsplitColumnError struct {
	Cause  string
	advice string // names flags of the import command
}

func (e *UnsplitColumnError) Error() string { return e.Cause + "; " + e.advice }

// An unsplitColumnDetector detects a headerless file in which a column of numbers is part of the texts.
// Some texts of any list have a number, as "iPhone 15" does, so more than two thirds must.
type unsplitColumnDetector struct {
	format           tabular.Format
	isSpaceDelimited bool

	rowCount, laterCount, leadingCount int
	samples                            []numberSample
}

// A numberSample is a line that has a number in its text.
type numberSample struct {
	line  int
	text  string
	flags string // from suggestFlags
}

func (d *unsplitColumnDetector) observeRow(row tabular.Row) {
	d.rowCount++
	text, weight := row.Cells[textColumn], row.Cells[weightColumn]
	if weight != "" && !d.isSpaceDelimited || !strings.ContainsAny(text, "0123456789") {
		return // A tab or a comma has split the row, or there is nothing to split.
	}
	hasLaterNumber, hasLeadingNumber := laterNumberPattern.MatchString(text), leadingNumberPattern.MatchString(text)
	if hasLaterNumber {
		d.laterCount++
	}
	if hasLeadingNumber {
		d.leadingCount++
	}
	if (hasLaterNumber || hasLeadingNumber) && len(d.samples) < maxLayoutSamples {
		text = strings.TrimSpace(text + " " + weight)
		d.samples = append(d.samples, numberSample{row.Line, text, suggestFlags(text)})
	}
}

func (d *unsplitColumnDetector) validate() error {
	if 3*max(d.laterCount, d.leadingCount) <= 2*d.rowCount {
		return nil
	}
	countByFlags := map[string]int{}
	for _, sample := range d.samples {
		countByFlags[sample.flags]++
	}
	typical := slices.MaxFunc(d.samples, func(a, b numberSample) int { return cmp.Compare(countByFlags[a.flags], countByFlags[b.flags]) })
	splitAdvice, keepFlag := "split them with "+typical.flags, "--format lines"
	if typical.flags == "" || d.format == tabular.XLSX {
		splitAdvice = "move the weights to a column of plain numbers"
	}
	if d.format == tabular.XLSX || d.format == tabular.CSV {
		keepFlag = "--columns=text"
	}
	return &tabular.FileError{Line: typical.line, Err: &UnsplitColumnError{
		Cause:  fmt.Sprintf("ambiguous format: most lines have a number that may be a weight or part of the term, as in %.40q", typical.text),
		advice: fmt.Sprintf("%s, or use %s to read each line as one term", splitAdvice, keepFlag),
	}}
}

// suggestFlags returns the flags that read line as a text and a weight, or "" if there are none.
func suggestFlags(line string) string {
	for _, delimiter := range []struct{ name, text string }{{"pipe", "|"}, {"semicolon", ";"}, {"space", " "}, {"comma", ","}, {":", ":"}, {"=", "="}} {
		fields := strings.Split(line, delimiter.text)
		if delimiter.text == " " {
			fields = slices.DeleteFunc(fields, func(field string) bool { return field == "" })
		}
		if mapping := suggestMapping(fields, delimiter.text == " "); mapping != nil {
			return fmt.Sprintf("--delimiter %s --columns=%s", delimiter.name, strings.Join(mapping, ","))
		}
	}
	return ""
}

// suggestMapping returns the value of --columns for fields, or nil. The text is the first field that is not a number,
// with the following words if joinsWords. The weight is the first number after it or, failing that, the one before it.
func suggestMapping(fields []string, joinsWords bool) []string {
	isQuantity := func(field string) bool { return tabular.IsQuantity(strings.TrimSpace(field)) }
	isWeight := func(field string) bool { return isQuantity(field) && !hasUnit(strings.TrimSpace(field)) }
	textIndex := slices.IndexFunc(fields, func(field string) bool { return !isQuantity(field) })
	if textIndex < 0 {
		return nil
	}
	if joinsWords {
		wordCount := slices.IndexFunc(fields[textIndex:], isQuantity)
		if wordCount < 0 {
			wordCount = len(fields) - textIndex
		}
		fields = slices.Delete(fields, textIndex+1, textIndex+wordCount)
	}
	weightIndex := textIndex + slices.IndexFunc(fields[textIndex:], isWeight) // textIndex-1 if there is none
	if weightIndex < 0 || !isWeight(fields[weightIndex]) || len(fields) > maxSuggestedColumns {
		return nil
	}
	mapping := slices.Repeat([]string{"-"}, len(fields))
	mapping[textIndex], mapping[weightIndex] = "text", "weight"
	return mapping
}
