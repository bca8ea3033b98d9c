package tabular

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A cellType is what excelize.Rows omits about a cell.
type cellType struct {
	code                 string // the t attribute, an ST_CellType of ECMA-376
	hasFormula, hasValue bool
}

// newCell returns the cell for value, which is the raw value from excelize.
func (t cellType) newCell(value string) cell {
	switch {
	case t.hasFormula && value == "" && (t.code != "str" || !t.hasValue):
		return newCell("=", uncomputedCell)
	case t.code == "e":
		return newCell(value, errorCell)
	case t.code == "b" && value != "":
		return newCell(strings.ToUpper(strconv.FormatBool(value == "1" || value == "true")), unquotedCell)
	case t.code == "" || t.code == "n":
		return newCell(value, numberCell)
	}
	return newCell(value, unquotedCell)
}

// A typeScanner reads each row of a sheet before excelize does. It returns the types of the cells, and
// limits the size that the row has once its shared strings are resolved.
type typeScanner struct {
	decoder       partDecoder
	stringLengths []int32
	nextRow       int // the number of the row whose start tag was read last
	isDone        bool

	types         []cellType
	resolvedBytes int
}

func newTypeScanner(workbook *excelize.File, parts map[string]*zip.File, relationshipID string) (*typeScanner, error) {
	part := findSheetPart(workbook, parts, relationshipID)
	if part == nil {
		return nil, errors.New("the first visible sheet is missing")
	}
	stringLengths, err := measureSharedStrings(parts[sharedStringsPartName])
	if err != nil {
		return nil, err
	}
	decoder, err := openPart(part)
	return &typeScanner{decoder: decoder, stringLengths: stringLengths}, err
}

// findSheetPart returns the target of a relationship of the workbook, or nil unless it has exactly one.
func findSheetPart(workbook *excelize.File, parts map[string]*zip.File, relationshipID string) (part *zip.File) {
	var list struct {
		Items []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	value, _ := workbook.Pkg.Load("xl/_rels/workbook.xml.rels")
	if content, _ := value.([]byte); xml.Unmarshal(content, &list) != nil {
		return nil
	}
	for _, item := range list.Items {
		if item.ID != relationshipID {
			continue
		}
		if part != nil {
			return nil
		}
		name := normalizePartName(item.Target)
		if !path.IsAbs(name) {
			name = "/xl/" + name
		}
		part = parts[path.Clean(name)[1:]]
	}
	return part
}

// scanRow returns the types of a row, which are valid until the next call. rowNumber must count up from 1.
func (s *typeScanner) scanRow(rowNumber int) ([]cellType, error) {
	s.types = s.types[:0]
	for !s.isDone && s.nextRow <= rowNumber {
		if err := s.scanToken(); err != nil {
			return nil, s.decoder.wrapError(err)
		}
	}
	return s.types, nil
}

func (s *typeScanner) scanToken() error {
	token, err := s.decoder.Token()
	switch token := token.(type) {
	case xml.EndElement:
		s.isDone = token.Name.Local == "sheetData" || token.Name.Local == "worksheet"
	case xml.StartElement:
		switch token.Name.Local {
		case "row":
			return s.startRow(token)
		case "c":
			return s.scanCell(token)
		}
	}
	return err
}

func (s *typeScanner) startRow(start xml.StartElement) error {
	rowNumber, _ := strconv.Atoi(getAttribute(start, "r"))
	if rowNumber = cmp.Or(rowNumber, s.nextRow+1); rowNumber <= s.nextRow {
		return fmt.Errorf("row %d is out of order", rowNumber)
	}
	s.nextRow, s.resolvedBytes = rowNumber, 0
	s.decoder.startItem()
	return nil
}

func (s *typeScanner) scanCell(start xml.StartElement) (err error) {
	column := len(s.types) + 1
	if name := getAttribute(start, "r"); name != "" {
		if column, _, err = excelize.CellNameToCoordinates(name); err != nil {
			return err
		}
	}
	switch {
	case column > maxCellCount:
		return errTooManyCells
	case column <= len(s.types):
		return fmt.Errorf("column %d is out of order", column)
	}
	t := cellType{code: getAttribute(start, "t")}
	for depth := 1; depth > 0; {
		token, err := s.decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.EndElement:
			depth--
		case xml.StartElement:
			switch token.Name.Local {
			case "row", "c":
				return fmt.Errorf("column %d contains a nested row or cell", column)
			case "v":
				t.hasValue = true
				if err := s.scanValue(token, t); err != nil {
					return err
				}
			default:
				t.hasFormula = t.hasFormula || token.Name.Local == "f"
				depth++
			}
		}
	}
	s.types = append(append(s.types, make([]cellType, column-1-len(s.types))...), t)
	return nil
}

// scanValue reads the value of a cell and, if it refers to a shared string, adds that to the size of the row.
func (s *typeScanner) scanValue(start xml.StartElement, t cellType) error {
	var value string
	if err := s.decoder.DecodeElement(&value, &start); err != nil || t.code != "s" || value == "" {
		return err
	}
	index, err := strconv.Atoi(strings.TrimSpace(value))
	if err != nil || index < 0 || index >= len(s.stringLengths) {
		return fmt.Errorf("shared string %.20q does not exist", value)
	}
	if s.resolvedBytes += int(s.stringLengths[index]); s.resolvedBytes > maxRowBytes {
		return errRowTooLong
	}
	return nil
}

// getAttribute returns the last attribute of that name, as excelize does for a cell.
func getAttribute(element xml.StartElement, name string) (value string) {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == name {
			value = attribute.Value
		}
	}
	return value
}
