package matrix

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/drydock/drydock/reports"
)

// Chart is one measure of a benchmark.
type Chart struct {
	Measure reports.Measure
	Bars    []Bar
}

// Bar is one entrant's figure. Its lengths are in percent of the chart's highest value.
type Bar struct {
	Title, Median, Range, Ratio string
	Length, From, Spread        float64
}

// Charts returns one chart for each measure that the benchmark has.
func Charts(b reports.Bench) (charts []Chart) {
	for _, m := range reports.Measures() {
		chart, highest := Chart{Measure: m}, 0.001
		for _, e := range b.Entrants {
			highest = max(highest, e.Figures[m].Max)
		}
		for i, e := range b.Entrants {
			f, measured := e.Figures[m]
			if !measured {
				continue
			}
			bar := Bar{
				Title: e.Title(), Median: m.Format(f.Median), Range: m.Format(f.Min) + " to " + m.Format(f.Max),
				Length: 100 * f.Median / highest, From: 100 * f.Min / highest, Spread: 100 * (f.Max - f.Min) / highest,
			}
			if ratio, known := b.Ratio(e, m); known && i != 1 {
				bar.Ratio = fmt.Sprintf("%.2f", ratio)
			}
			chart.Bars = append(chart.Bars, bar)
		}
		if chart.Bars != nil {
			charts = append(charts, chart)
		}
	}
	return charts
}

// BenchText renders a benchmark for a terminal.
func BenchText(b reports.Bench) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MEASURE\tTOOL\tMEDIAN\tRANGE\tRATIO")
	for _, chart := range Charts(b) {
		for _, bar := range chart.Bars {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", chart.Measure, reports.Plain(bar.Title), bar.Median, bar.Range, bar.Ratio)
			chart.Measure = ""
		}
	}
	_ = table.Flush() // Writing to a strings.Builder cannot fail.
	return text.String()
}
