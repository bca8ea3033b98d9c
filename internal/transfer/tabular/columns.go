package tabular

import (
	"fmt"
	"slices"
	"strings"
)

// ignoredColumn is the index in Options.Columns of a cell that is not read.
const ignoredColumn = -1

// A nameMatch is the column that a name in a file denotes.
type nameMatch struct {
	column     int
	isFallback bool
}

// A nameIndex maps normalized names to columns.
type nameIndex map[string]nameMatch

func newNameIndex(columns []Column) nameIndex {
	index := nameIndex{}
	for i, column := range slices.Backward(columns) { // The first column that has a name takes precedence.
		for _, name := range column.FallbackNames {
			index[NormalizeName(name)] = nameMatch{i, true}
		}
		for _, name := range column.Names {
			index[NormalizeName(name)] = nameMatch{i, false}
		}
	}
	return index
}

func (index nameIndex) find(name string) nameMatch {
	if match, ok := index[NormalizeName(name)]; ok {
		return match
	}
	return nameMatch{column: ignoredColumn}
}

// NormalizeName returns the form in which column names are compared.
func NormalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// applyMapping parses Options.Mapping into f.positionalColumns, or into f.names.
func (f *File) applyMapping() error {
	mapping := f.options.Mapping
	isByName := len(mapping) > 0 && strings.Contains(mapping[0], "=")
	var columns []int
	var sourceNames []string
	for _, entry := range mapping {
		name, sourceName, hasSourceName := strings.Cut(entry, "=")
		column := f.names.find(name).column
		switch {
		case hasSourceName != isByName:
			return fmt.Errorf("--columns has %q: write either every entry or none as COLUMN=NAME", entry)
		case column == ignoredColumn && (isByName || strings.TrimSpace(name) != "-"):
			return fmt.Errorf("--columns has the unknown column %q (known columns: %s; - ignores a column)", name, f.formatColumnNames())
		case column != ignoredColumn && slices.Contains(columns, column):
			return fmt.Errorf("--columns has the column %q twice", name)
		}
		columns, sourceNames = append(columns, column), append(sourceNames, sourceName)
	}
	if !isByName {
		f.positionalColumns = columns
		return nil
	}
	for name, match := range f.names {
		if slices.Contains(columns, match.column) {
			delete(f.names, name)
		}
	}
	for i, sourceName := range sourceNames {
		if strings.TrimSpace(sourceName) == "-" {
			f.excludedColumns = append(f.excludedColumns, columns[i])
		} else {
			f.names[NormalizeName(sourceName)] = nameMatch{column: columns[i]}
		}
	}
	f.mappedColumns = columns
	return nil
}

// checkMappedColumns returns an error if the file lacks a name that Options.Mapping refers to.
func (f *File) checkMappedColumns() error {
	for i, column := range f.mappedColumns {
		if !f.HasColumn(column) && !f.IsExcluded(column) {
			return FileErrorf(0, "--columns has %q, but the file has no column or key with that name", f.options.Mapping[i])
		}
	}
	return nil
}

// resolveNames returns the index in Options.Columns of each name of a header or a JSON object.
func (f *File) resolveNames(names []string, noun string) ([]int, error) {
	matches := make([]nameMatch, len(names))
	hasExactName := make([]bool, len(f.options.Columns))
	for i, name := range names {
		if matches[i] = f.names.find(name); matches[i].column != ignoredColumn && !matches[i].isFallback {
			hasExactName[matches[i].column] = true
		}
	}
	columns := make([]int, len(names))
	for i, match := range matches {
		if match.isFallback && hasExactName[match.column] {
			match.column = ignoredColumn
		}
		columns[i] = match.column
		f.registerName(names[i], match.column, noun)
		if match.column == ignoredColumn {
			continue
		}
		primaryName := f.options.Columns[match.column].Names[0]
		switch first := slices.Index(columns, match.column); {
		case first == i:
		case match.isFallback:
			return nil, fmt.Errorf("both %.40q and %.40q could be the %s: choose one, as in --columns %q", names[first], names[i], primaryName, primaryName+"="+names[first])
		default:
			return nil, fmt.Errorf("duplicate %s %s", noun, primaryName)
		}
	}
	return columns, nil
}

// maxNameBytes is the length to which a name in the file is truncated before it is retained.
const maxNameBytes = 256

// A nameUsage is what is known about one name in the file.
type nameUsage struct {
	isIgnored bool
	// numericBalance is the number of sampled values that are numbers, less the number that are other text.
	numericBalance int
}

func (f *File) registerName(name string, column int, noun string) {
	if column != ignoredColumn {
		f.isColumnPresent[column] = true
	}
	name = name[:min(len(name), maxNameBytes)]
	if f.usageByName[name] != nil || len(f.columnNames) > maxCellCount {
		return
	}
	name = strings.Clone(name)
	f.columnNames, f.usageByName[name] = append(f.columnNames, name), &nameUsage{isIgnored: column == ignoredColumn}
	if column == ignoredColumn && f.positionalColumns == nil && !f.options.OmitUnknownNameWarnings {
		f.addWarning("ignored unknown %s %.40q (known %[1]ss: %[3]s)", noun, name, f.formatColumnNames())
	}
}

// ColumnNames returns the names in the header, known or not. For JSON, it returns the keys
// of the rows that [File.Rows] has yielded so far.
func (f *File) ColumnNames() []string { return f.columnNames }

// UnknownNames returns those of [File.ColumnNames] that are ignored.
func (f *File) UnknownNames() []string {
	return slices.DeleteFunc(slices.Clone(f.columnNames), func(name string) bool { return !f.usageByName[name].isIgnored })
}

// IsNumeric reports whether most of the first values under one of [File.UnknownNames] satisfy [IsQuantity].
func (f *File) IsNumeric(name string) bool { return f.usageByName[name].numericBalance > 0 }

// IsExcluded reports whether Options.Mapping explicitly omits Options.Columns[column]: with COLUMN=-, or
// with an entry for every position of the header.
func (f *File) IsExcluded(column int) bool {
	if f.positionalColumns != nil {
		return len(f.positionalColumns) >= len(f.cellNames) && !f.HasColumn(column)
	}
	return slices.Contains(f.excludedColumns, column)
}

// HasColumn reports whether the file has Options.Columns[column]; for JSON, in the rows so far.
func (f *File) HasColumn(column int) bool { return f.isColumnPresent[column] }

func (f *File) formatColumnNames() string {
	return strings.Join(listPrimaryNames(f.options.Columns), ", ")
}
