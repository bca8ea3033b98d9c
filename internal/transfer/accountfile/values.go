package accountfile

import (
	"fmt"
	"strings"
)

// parseBool parses the cell of column. An empty cell is false.
func parseBool(column, cell string) (bool, error) {
	switch strings.ToLower(cell) {
	case "true", "t", "1", "1.0", "yes", "y":
		return true, nil
	case "", "false", "f", "0", "0.0", "no", "n":
		return false, nil
	}
	return false, fmt.Errorf("%s must be true or false", column)
}
