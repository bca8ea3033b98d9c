package tabular

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

var (
	jsonLinePattern = regexp.MustCompile(`^\s*\{[ \t]*"`)
	// jsonDocumentPattern matches the start of an array, or of an indented object, but not text such as "[[Home]]" or "[1] Preface".
	jsonDocumentPattern = regexp.MustCompile(`^\s*(\[[\s\[]*(\{\s*["}]|"|(-?\d[\d.]*|null|true|false)\s*,|\][\s\]]*$)|\{[ \t]*\n\s*")`)
)

// jsonOptions leave duplicate keys to the column mapping, which also knows the aliases.
var jsonOptions = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// A jsonParser converts JSON values to records.
type jsonParser struct {
	stringKey string // the key under which a bare string is read; "" to reject it
	decoder   jsontext.Decoder
	input     bytes.Buffer
	record    record
}

// newLineReader returns a reader of one JSON value per line, in which a syntax error affects only its line.
func (p *jsonParser) newLineReader(lines *scanner) recordReader {
	return func() (record, error) {
		line, err := lines.readRecord()
		if err != nil {
			return record{}, err
		}
		p.input.Reset()
		p.input.WriteString(line.cells[0].text)
		return p.parseRecord(line.line), nil
	}
}

// newDocumentReader returns a reader of a sequence of values, in which an array stands for its elements.
func (p *jsonParser) newDocumentReader(text *scanner) recordReader {
	var source io.Reader = strings.NewReader(text.rest)
	if text.source != nil {
		source = io.MultiReader(source, text.source)
	}
	decoder := NewJSONDecoder(source)
	decoder.input.lineCount = text.line
	return func() (record, error) {
		for kind := decoder.PeekKind(); kind == ']' || kind == '[' && decoder.StackDepth() == 0; kind = decoder.PeekKind() {
			if _, err := decoder.ReadToken(); err != nil {
				return record{}, decoder.WrapError(err)
			}
		}
		value, line, err := decoder.ReadRow()
		if err != nil {
			return record{}, err
		}
		p.input.Reset()
		p.input.Write(value)
		return p.parseRecord(line), nil
	}
}

func (p *jsonParser) parseRecord(line int) record {
	p.decoder.Reset(&p.input, jsonOptions...)
	p.record = record{line: line, cells: p.record.cells[:0], keys: p.record.keys[:0]}
	var err error
	switch kind := p.decoder.PeekKind(); {
	case kind == '"' && p.stringKey != "":
		err = p.appendCell(p.stringKey)
	case kind == '{':
		err = p.appendMembers()
	default:
		p.record.err = errors.New("not a JSON object: expected one complete object per line, or an array of objects")
		return p.record
	}
	if err == nil {
		if _, err = p.decoder.ReadToken(); errors.Is(err, io.EOF) {
			return p.record
		} else if err == nil {
			err = errors.New("a second value follows on the same line")
		}
	}
	p.record.err = fmt.Errorf("invalid JSON object: %w", getSyntaxCause(err))
	return p.record
}

func (p *jsonParser) appendMembers() error {
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	for {
		key, err := p.decoder.ReadToken()
		if err != nil || key.Kind() == '}' {
			return err
		}
		if len(p.record.cells) == maxCellCount {
			return errTooManyCells
		}
		if err := p.appendCell(key.String()); err != nil {
			return err
		}
	}
}

// appendCell reads one value. A string is unquoted, and any other is copied verbatim to preserve its precision.
func (p *jsonParser) appendCell(key string) error {
	value, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	kind := unquotedCell
	switch value.Kind() {
	case 'n':
		value, kind = nil, nullCell
	case '"':
		value, _ = jsontext.AppendUnquote(nil, value) // An unpaired surrogate becomes U+FFFD.
		kind = quotedCell
	case '0':
		kind = numberCell
	case '{', '[':
		kind = nestedCell
	default:
	}
	p.record.keys, p.record.cells = append(p.record.keys, key), append(p.record.cells, newCell(string(value), kind))
	return nil
}

// ParseJSONObject validates that cell is a JSON object and returns it compacted. An empty cell
// yields "". column is used only in the error message.
func ParseJSONObject(column, cell string) (string, error) {
	var compact bytes.Buffer
	if cell != "" && (cell[0] != '{' || json.Compact(&compact, []byte(cell)) != nil) {
		return "", fmt.Errorf("%s must be a JSON object", column)
	}
	return compact.String(), nil
}
