package charts

import (
	"fmt"
	"slices"
	"strings"

	echarts "github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"rxelab/internal/category"
	"rxelab/internal/figure"
	"rxelab/lab/results"
)

// costChart has a bar for each cell. A bar is as long as the CPU for one message, and is split by category.
type costChart struct {
	// kind is "costs", or "waterfall" if a pale bar is to extend each to the one before it, and so show what that step saved.
	kind, title string
	cells       []cell
	names       []string // of the cells' rows
	sides       []results.Side
	references  []reference
}

// reference is a cell whose cost is drawn as a line across the bars.
type reference struct {
	name string
	cell cell
}

// patchWords makes words of the name of a patch's file, so that a label can be broken between them.
var patchWords = strings.NewReplacer("-s-", "'s ", "-", " ")

// addWaterfall draws the steps of a plan's view.
func (s *section) addWaterfall(w results.Waterfall, cellOf func(results.Cell) cell) {
	c := costChart{kind: "waterfall", title: join("CPU per message", w.Name)}
	for _, step := range w.Steps {
		name := step.Name
		if value, patch, has := strings.Cut(name, ": "); has {
			name = value + ": " + patchWords.Replace(patch)
		}
		c.cells, c.names = append(c.cells, cellOf(step.Cell)), append(c.names, name)
	}
	for _, level := range w.References {
		c.references = append(c.references, reference{level.Name, cellOf(level.Cell)})
	}
	for _, c.sides = range nodeChoices {
		s.addCosts(c)
	}
}

func (s *section) addCosts(c costChart) {
	cpu, _ := results.QuantityOf("cpu", c.cells[0].clock)
	total := func(of cell) float64 { return cpu.Scale * of.Summary(results.CPU(c.sides...).PerMessage()).Median }
	totals, labels, shares := make([]float64, len(c.cells)), make([]string, len(c.cells)), make([]results.Breakdown, len(c.cells))
	for i, one := range c.cells {
		totals[i], shares[i] = total(one), one.Breakdown(c.sides...)
		labels[i] = figure.Rounded(totals[i])
	}
	most := slices.Max(totals)
	var lines []opts.MarkLineNameXAxisItem
	for _, r := range c.references {
		lines, most = append(lines, opts.MarkLineNameXAxisItem{Name: r.name, XAxis: total(r.cell)}), max(most, total(r.cell))
	}

	drawn := newRows(opts.XAxis{Type: "value", Name: "CPU (" + cpu.Unit + ")", Max: 1.01 * most}, c.names, labels)
	add := func(look key, cost func(row int) float64, more ...echarts.SeriesOpts) {
		pieces, used := make([]opts.BarData, len(c.cells)), more != nil
		for i := range pieces {
			pieces[i] = opts.BarData{Value: rounded(cost(i)), Name: fmt.Sprintf("%s\n%s: %s %s", c.names[i], look.explained(), figure.Rounded(cost(i)), cpu.Unit)}
			used = used || cost(i) > 0
		}
		if used {
			drawn.AddSeries(look.Name, pieces, append(more, stacked(look.Colour)...)...)
			s.addKey(look)
		}
	}
	for _, kind := range category.All {
		add(key{Name: string(kind.Name), Colour: categoryColours[kind.Name], Meaning: kind.Brief}, func(row int) float64 { return cpu.Scale * shares[row].PerMessage[kind.Name] })
	}
	add(key{Name: "not profiled", Colour: "#8c959f"}, func(row int) float64 {
		if len(shares[row].PerMessage) > 0 {
			return 0
		}
		return totals[row]
	})
	if c.kind == "waterfall" {
		add(key{Name: "saved by the step", Colour: "#8c959f50"}, func(row int) float64 { return max(0, totals[max(0, row-1)]-totals[row]) },
			echarts.WithMarkLineNameXAxisItemOpts(lines...))
	}
	nodes, words := nodeLabels(c.sides)
	s.Charts = append(s.Charts, chart{Title: c.title + words, Kind: c.kind, Nodes: nodes, Cells: indexesOf(c.cells), Options: options{drawn}})
}
