package termfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

// DecimalSeparator is the value of --decimal-separator. If it is specified, the other one may group thousands.
type DecimalSeparator string

// The decimal separators.
const (
	DecimalPoint DecimalSeparator = "point"
	DecimalComma DecimalSeparator = "comma"
)

var (
	groupedPatterns = map[DecimalSeparator]*regexp.Regexp{
		DecimalPoint: regexp.MustCompile(`^[1-9]\d{0,2}([,'’\p{Zs}]\d{3})+(\.\d+)?$`),
		DecimalComma: regexp.MustCompile(`^[1-9]\d{0,2}([.'’\p{Zs}]\d{3})+(,\d+)?$`),
	}
	groupSeparatorPattern = regexp.MustCompile(`['’\p{Zs}]`)
)

// isAmbiguousNumber reports whether number is like 1.200, which is 1200 in German.
func isAmbiguousNumber(number string) bool {
	whole, fraction, _ := strings.Cut(number, ".")
	return len(fraction) == 3 && len(whole) <= 3 && groupedPatterns[DecimalComma].MatchString(number)
}

// hasUnit reports whether text is a quantity such as 12% or 1K, which is not a valid weight.
func hasUnit(text string) bool {
	return tabular.IsQuantity(text) && strings.Trim(groupSeparatorPattern.ReplaceAllString(text, ""), "0123456789.,eE+-") != ""
}

// A weightParser parses the weights of one file.
type weightParser struct {
	separator DecimalSeparator
	// ambiguity is the error for the first ambiguous weight. It applies unless another weight is unambiguous evidence.
	ambiguity       error
	hasDecimalPoint bool
	// mayBeExport is true while the file is consistent with an export by Foyer 0.1.0, which does not pad
	// 1.125: it has that header, and weights in their shortest form and in descending order.
	mayBeExport    bool
	previousWeight *float64
}

func (p *weightParser) parse(line int, cell string, isStoredNumber bool) (*float64, error) {
	if cell == "" {
		return nil, nil
	}
	number := cell
	if !isStoredNumber {
		number = p.normalize(cell)
	}
	weight, err := strconv.ParseFloat(number, 64)
	// ParseFloat also accepts NaN, Inf and hexadecimal, which are rejected here.
	if err == nil && !strings.ContainsAny(number, "nNxX_") {
		if !isStoredNumber {
			p.observeWeight(line, cell, weight)
		}
		return &weight, nil
	}
	if hasUnit(cell) {
		return nil, fmt.Errorf("weight %.40q has a unit or is a range: convert the column to plain numbers, such as 1234.5", cell)
	}
	if strings.ContainsAny(cell, "0123456789") {
		return nil, fmt.Errorf("weight %.40q is not a valid decimal number: use the format 1234.5, or allow a thousands separator or a decimal comma with --decimal-separator point or comma", cell)
	}
	return nil, fmt.Errorf("weight %.40q is not a number (name the columns in a header, or with --columns, as in --columns=weight,text or --columns=text,weight,-; quote a text that contains the delimiter)", cell)
}

// normalize returns cell in the syntax of strconv.ParseFloat, or "" if it contradicts p.separator.
func (p *weightParser) normalize(cell string) string {
	if p.separator == "" {
		return cell
	}
	decimal, group := ".", ","
	if p.separator == DecimalComma {
		decimal, group = group, decimal
	}
	if groupedPatterns[p.separator].MatchString(cell) {
		cell = groupSeparatorPattern.ReplaceAllString(strings.ReplaceAll(cell, group, ""), "")
	} else if strings.Contains(cell, group) {
		return ""
	}
	return strings.Replace(cell, decimal, ".", 1)
}

func (p *weightParser) observeWeight(line int, cell string, weight float64) {
	if p.mayBeExport {
		p.mayBeExport = cell == strconv.FormatFloat(weight, 'f', -1, 64) && (p.previousWeight == nil || weight <= *p.previousWeight)
		p.previousWeight = new(weight)
	}
	switch {
	case p.separator != "" || p.hasDecimalPoint:
	case !isAmbiguousNumber(cell):
		p.hasDecimalPoint = strings.Contains(cell, ".")
	case p.ambiguity == nil:
		p.ambiguity = tabular.FileErrorf(line, "weight %q is ambiguous: use --decimal-separator point if it is %v, or --decimal-separator comma if it is %s",
			cell, weight, strings.Replace(cell, ".", "", 1))
	}
}

// validate returns an error if the point in the parsed weights may be a thousands separator.
func (p *weightParser) validate() error {
	if p.hasDecimalPoint || p.mayBeExport {
		return nil
	}
	return p.ambiguity
}

// formatWeight returns weight in a form that is not ambiguous.
func formatWeight(weight float64) string {
	number := strconv.FormatFloat(weight, 'f', -1, 64)
	if isAmbiguousNumber(number) {
		return number + "0"
	}
	return number
}
