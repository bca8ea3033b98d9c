package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// row contains the results of one operation on one server, in round order.
type row struct {
	operation operation
	server    *server
	results   []result
}

func getRate(r result) float64     { return r.requestsPerSecond }
func getRedisCPU(r result) float64 { return r.redisCPUMicros }

func (r row) computeMedian(getValue func(result) float64) float64 {
	var values []float64
	for _, result := range r.results {
		values = append(values, getValue(result))
	}
	return computeMedian(values)
}

// computeRatios returns the ratio of r's value to other's in each round.
// Comparing within a round cancels drift in the machine's speed.
func (r row) computeRatios(other row, getValue func(result) float64) []float64 {
	var ratios []float64
	for round, result := range r.results {
		ratios = append(ratios, getValue(result)/getValue(other.results[round]))
	}
	return ratios
}

// computeMedian sorts values in place.
func computeMedian(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// comparison contains Foyer's row for one operation, and those of the other servers.
type comparison struct {
	foyer  row
	others []row
}

func listComparisons(rows []row) (comparisons []comparison) {
	for _, foyer := range rows {
		if foyer.server.Name == serverFoyer {
			isUnrelated := func(r row) bool { return r.operation.name != foyer.operation.name || r.server == foyer.server }
			comparisons = append(comparisons, comparison{foyer, slices.DeleteFunc(slices.Clone(rows), isUnrelated)})
		}
	}
	return comparisons
}

// writeReport writes a table of each server's measurements, and one of Foyer's ratios to the other servers.
func writeReport(w io.Writer, rows []row) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "operation\tserver\trequests/s\tp50 ms\tp99 ms\tCPU µs\tRedis CPU µs")
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%s\t%.0f\t%.2f\t%.2f\t%.1f\t%.1f\n", r.operation.name, r.server.Name,
			r.computeMedian(getRate),
			r.computeMedian(func(r result) float64 { return r.p50Micros / 1000 }),
			r.computeMedian(func(r result) float64 { return r.p99Micros / 1000 }),
			r.computeMedian(func(r result) float64 { return r.serverCPUMicros }),
			r.computeMedian(getRedisCPU))
	}
	var ratioLines []string
	for _, c := range listComparisons(rows) {
		for _, other := range c.others {
			ratioLines = append(ratioLines, formatComparison(c.foyer, other))
		}
	}
	if ratioLines != nil {
		fmt.Fprintln(table, "\noperation\tFoyer to\trate (range)\ttarget\tRedis CPU (range)\ttarget")
		fmt.Fprintln(table, strings.Join(ratioLines, "\n"))
	}
	return table.Flush()
}

// formatComparison returns a tab-separated line of the table of ratios.
func formatComparison(foyer, other row) string {
	op := foyer.operation
	rateRatios := foyer.computeRatios(other, getRate)
	line := fmt.Sprintf("%s\t%s\t%s\t", op.name, other.server.Name, formatRatios(rateRatios))
	if target, ok := op.targets[other.server.Name]; ok {
		line += formatTarget("≥", target, computeMedian(rateRatios) >= target)
	}
	line += "\t"
	// Foyer completes without Redis, and some servers have none.
	if op.needsTerms || other.computeMedian(getRedisCPU) == 0 {
		return line + "\t"
	}
	redisRatios := foyer.computeRatios(other, getRedisCPU)
	line += formatRatios(redisRatios) + "\t"
	if other.server.Name == serverPrevious && op.maxRedisCPURatio > 0 {
		line += formatTarget("≤", op.maxRedisCPURatio, computeMedian(redisRatios) <= op.maxRedisCPURatio)
	}
	return line
}

func formatRatios(ratios []float64) string {
	return fmt.Sprintf("%.2f (%.2f to %.2f)", computeMedian(ratios), slices.Min(ratios), slices.Max(ratios))
}

func formatTarget(relation string, target float64, isMet bool) string {
	verdict := "missed"
	if isMet {
		verdict = "met"
	}
	return fmt.Sprintf("%s %.2f %s", relation, target, verdict)
}
