package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

type summaryColumn struct {
	title  string
	metric results.Metric
	scale  float64
}

var summaryColumns = map[results.Clock][]summaryColumn{
	results.Wall: {
		{"Mbit/s", results.Goodput, 1e-6},
		{"RTT µs", results.RoundTripP50, 1},
		{"CPUs", results.BusyCPUs(results.Sides...), 1},
		{"CPU µs/msg", results.CPU(results.Sides...).PerMessage(), 1e-3},
		{"CPU ns/B", results.CPU(results.Sides...).PerByte(), 1},
	},
	results.Instructions: {
		{"client instr/msg", results.CPU(results.Client).PerMessage(), 1},
		{"server instr/msg", results.CPU(results.Server).PerMessage(), 1},
		{"instr/B", results.CPU(results.Sides...).PerByte(), 1},
	},
}

// occasionalColumns are shown if any cell has them.
var occasionalColumns = []summaryColumn{
	{"mean RTT µs", func(r *results.Run) (float64, bool) {
		mean, measured := results.RoundTripMean(r)
		return mean, measured && r.Traffic.RoundTrip == nil
	}, 1},
	{"seconds", func(r *results.Run) (float64, bool) {
		return r.Traffic.Elapsed.Seconds(), r.Cell.Transport == axis.Command && r.Traffic.Elapsed > 0
	}, 1},
	{"IOPS", results.IOPS, 1}, {"operations/s", results.OperationRate, 1},
	{"spread %", results.Spread, 100}, {"stalls", results.Stalls, 1}, {"hits %", results.HitRate, 100},
}

// cellColumns begins a table of cells, under a row of titles: the basic axes,
// and those that vary or are not at their default.
func cellColumns(cells []results.Cell) [][]string {
	rows, varying := make([][]string, 1+len(cells)), axis.Varying(cells)
	for _, a := range axis.All {
		unusual := func(c results.Cell) bool { return a.Applies(c) && a.Value(c) != a.Value(axis.Default) }
		if !a.Basic && !slices.Contains(varying, a) && !slices.ContainsFunc(cells, unusual) {
			continue
		}
		rows[0] = append(rows[0], a.Column)
		for i, cell := range cells {
			text := "-"
			if a.Applies(cell) {
				text = a.Display(cell)
			}
			rows[i+1] = append(rows[i+1], text)
		}
	}
	return rows
}

// printSummary writes a row of medians for each cell, and then the doubts about them.
func printSummary(out io.Writer, folder *results.Folder) {
	groups := folder.Groups()
	rows := cellColumns(results.Cells(groups))
	addColumn := func(title string, text func(results.Group) string) {
		rows[0] = append(rows[0], title)
		for i, group := range groups {
			rows[i+1] = append(rows[i+1], text(group))
		}
	}
	for _, c := range summaryColumns[folder.Manifest.Plan.Clock] {
		addColumn(c.title, func(g results.Group) string { return median(g.Summary(c.metric), c.scale) })
	}
	for _, c := range occasionalColumns {
		if slices.ContainsFunc(groups, func(g results.Group) bool { return g.Summary(c.metric).Repeats > 0 }) {
			addColumn(c.title, func(g results.Group) string { return median(g.Summary(c.metric), c.scale) })
		}
	}
	addColumn("where the CPU goes", remark)
	printTable(out, rows)
	printTraces(out, folder)
	printCaptures(out, folder)
	printViews(out, folder)

	fmt.Fprintln(out, "\nMedians. CPU is that of both nodes together, unless a column names one.")
	for _, line := range folder.Conditions() {
		fmt.Fprintf(out, "%s.\n", line)
	}
	printDoubts(out, "", folder.Doubts())
}

func printDoubts(out io.Writer, whose string, doubts []results.Doubted) {
	for _, doubted := range doubts {
		fmt.Fprintf(out, "Doubt in %s%s: %s.\n", figure.Count(doubted.Runs, "run"), whose, doubted.Kind.Meaning())
	}
}

// remark names a cell's three largest categories, and what went wrong in it.
func remark(group results.Group) string {
	var parts []string
	names, shares := group.Breakdown(results.Sides...).Largest(3)
	for i, name := range names {
		parts = append(parts, fmt.Sprintf("%s %.0f%%", name, 100*shares[i]))
	}
	if losses := group.Losses(); losses.Lost > 0 {
		parts = append(parts, fmt.Sprintf("lost %d of %d", losses.Lost, losses.Messages+losses.Lost))
	} else if losses.Retransmits != nil && *losses.Retransmits > 0 {
		parts = append(parts, figure.Count(int(*losses.Retransmits), "retransmit"))
	}
	if len(group.Others) > 0 {
		first := group.Others[0]
		reason, _, _ := strings.Cut(first.Error, "\n")
		parts = append(parts, fmt.Sprintf("%d %s: %s", len(group.Others), first.Status, reason))
	}
	return strings.Join(parts, ", ")
}

func printTraces(out io.Writer, folder *results.Folder) {
	if table := folder.TraceTable(); len(table) > 1 {
		fmt.Fprintln(out, "\nCalls a message, counted exactly in a pass of their own:")
		printTable(out, table)
	}
	if table := folder.StageTable(); len(table) > 1 {
		fmt.Fprintln(out, "\nWhere a round trip goes, in µs:")
		printTable(out, table)
	}
}

func printCaptures(out io.Writer, folder *results.Folder) {
	rows := [][]string{{"cell", "packets", "left out", "file"}}
	for _, c := range slices.SortedFunc(slices.Values(folder.Captures), func(a, b results.Capture) int { return axis.Compare(a.Cell, b.Cell) }) {
		if c.File != "" {
			rows = append(rows, []string{c.Cell.String(), fmt.Sprint(c.Packets), fmt.Sprint(c.Dropped), filepath.Join(folder.Dir, c.File)})
		}
	}
	if len(rows) > 1 {
		fmt.Fprintln(out, "\nThe client's packets, captured in a pass of their own:")
		printTable(out, rows)
	}
}

func printViews(out io.Writer, folder *results.Folder) {
	if question := folder.Manifest.Plan.Question; question != "" {
		fmt.Fprintf(out, "\n%s\n", question)
	}
	unsure := false
	for _, comparison := range folder.Comparisons() {
		fmt.Fprintf(out, "\n%s:\n", comparison.Title)
		var rows [][]string
		for i, entries := range comparison.Table() {
			rows = append(rows, nil)
			for _, entry := range entries {
				rows[i], unsure = append(rows[i], entry.Text), unsure || strings.HasPrefix(entry.Text, "~")
			}
		}
		printTable(out, rows)
		for _, answer := range comparison.Answers {
			fmt.Fprintln(out, answer)
		}
	}
	if unsure {
		fmt.Fprintf(out, "\n%s\n", results.UnsureMark)
	}
}
