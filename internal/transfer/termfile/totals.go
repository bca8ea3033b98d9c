package termfile

import (
	"math"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

// A totalsRowDetector detects a final row that contains the sum of the weight column, as
// spreadsheets often have. Imported, it would be the term with the highest weight.
type totalsRowDetector struct {
	rowCount   int
	weightSum  float64
	totalsLine int // the line of the latest row if it is a totals row, or 0
}

var totalsLabels = []string{"total", "totals", "grand total", "sum", "合计", "总计", "合計", "總計"}

func (d *totalsRowDetector) observeRow(row tabular.Row, weight *float64) {
	d.totalsLine = 0
	if weight == nil {
		return
	}
	if d.rowCount > 1 && d.weightSum > 0 && math.Abs(*weight-d.weightSum) <= d.weightSum*1e-9 &&
		slices.Contains(totalsLabels, strings.ToLower(strings.TrimSuffix(row.Cells[textColumn], ":"))) {
		d.totalsLine = row.Line
	}
	d.rowCount++
	d.weightSum += *weight
}

// validate returns an error if the last observed row is a totals row.
func (d *totalsRowDetector) validate() error {
	if d.totalsLine == 0 {
		return nil
	}
	return tabular.FileErrorf(d.totalsLine, "the last row appears to be a total of the weights above: remove it or, if it is a term, move it to an earlier line")
}
