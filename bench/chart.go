package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
)

// The layout of the chart, in pixels.
const (
	chartWidth   = 720
	headerHeight = 40
	groupHeight  = 54
	barHeight    = 20
	barLeft      = 150
	maxBarWidth  = 400
)

// alternativeLabels contains, by server name, the servers that one could deploy instead of Foyer.
var alternativeLabels = map[string]string{serverBaseline: "gqlgen", serverMercurius: "Mercurius", serverMeilisearch: "Meilisearch"}

// findFastestAlternative returns false if none of c.others is an alternative.
func (c comparison) findFastestAlternative() (row, bool) {
	alternatives := slices.DeleteFunc(slices.Clone(c.others), func(r row) bool { return alternativeLabels[r.server.Name] == "" })
	if len(alternatives) == 0 {
		return row{}, false
	}
	return slices.MaxFunc(alternatives, func(a, b row) int { return cmp.Compare(a.computeMedian(getRate), b.computeMedian(getRate)) }), true
}

// writeChart writes an SVG with two bars for each operation: the rates of Foyer and of the fastest alternative.
func writeChart(path string, rows []row) error {
	var pairs [][2]row
	maxRate := 0.0
	for _, c := range listComparisons(rows) {
		if alternative, ok := c.findFastestAlternative(); ok {
			pairs = append(pairs, [2]row{c.foyer, alternative})
			maxRate = max(maxRate, c.foyer.computeMedian(getRate), alternative.computeMedian(getRate))
		}
	}
	if pairs == nil {
		return errors.New("-chart: -servers must include foyer and one of baseline, mercurius and meilisearch")
	}

	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" font-family="system-ui, sans-serif" font-size="14">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%[3]d" y="24" font-weight="600">Requests per second of Foyer and the fastest alternative</text>
`, chartWidth, headerHeight+len(pairs)*groupHeight, barLeft)
	appendBar := func(r row, top int, color, label string) {
		rate := r.computeMedian(getRate)
		width := int(maxBarWidth * rate / maxRate)
		svg = fmt.Appendf(svg, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/><text x="%d" y="%d">%.0f %s</text>`+"\n",
			barLeft, top, width, barHeight, color, barLeft+width+6, top+barHeight-5, rate, label)
	}
	for i, pair := range pairs {
		foyer, alternative, top := pair[0], pair[1], headerHeight+i*groupHeight
		svg = fmt.Appendf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", barLeft-10, top+barHeight+5, foyer.operation.name)
		appendBar(foyer, top, "#4c82dc", fmt.Sprintf("Foyer, %.1fx", computeMedian(foyer.computeRatios(alternative, getRate))))
		appendBar(alternative, top+barHeight, "#c4c8cf", alternativeLabels[alternative.server.Name])
	}
	return os.WriteFile(path, append(svg, "</svg>\n"...), 0o644)
}
