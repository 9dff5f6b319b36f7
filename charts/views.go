package charts

import (
	"fmt"
	"math"
	"slices"
	"strings"

	echarts "github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// palette distinguishes lines that share a transport. Its colours are from viridis, and no transport uses them.
var palette = []string{"#440154", "#35b779", "#31688e", "#c8b400", "#7e6fb8", "#21918c", "#8c959f"}

// views returns a section for each of the plans' own views.
func (d *dataset) views() []section {
	var sections []section
	for i, folder := range d.folders {
		indexOf := func(c results.Cell) int { return d.places[place{i, c}] }
		for n, c := range folder.Comparisons() {
			s := section{ID: anchorIn(i, fmt.Sprint("view-", n+1)), Title: c.Title, Answers: c.Answers, Text: "Each figure is the median of a cell's repeats.", WholeOnly: true}
			if len(d.folders) > 1 {
				s.Title += " (" + d.names[i] + ")"
			}
			if c.Baseline != "" {
				s.Text += " A ratio is to the cell that has " + c.Baseline + " and is otherwise the same. " + results.UnsureMark
			}
			for _, w := range c.Waterfalls {
				s.addWaterfall(w, func(c results.Cell) cell { return d.cells[indexOf(c)] })
			}
			for i, q := range c.Quantities {
				if c.Waterfalls == nil || q.Key != "cpu" {
					s.addSteps(c, i, indexOf)
				}
			}
			s.Tables = []table{viewTable(c, indexOf)}
			sections = append(sections, s)
		}
	}
	return sections
}

// anchorIn returns the place in the report of a folder's anchor. Each folder has views of its own, and the other sections are shared.
func anchorIn(folder int, anchor string) string {
	if folder == 0 || !strings.HasPrefix(anchor, "view-") {
		return anchor
	}
	return fmt.Sprintf("%s-sweep-%d", anchor, folder+1)
}

func viewTable(c results.Comparison, indexOf func(results.Cell) int) (t table) {
	rows := c.Table()
	for _, title := range rows[0] {
		t.Head = append(t.Head, entry{Text: title.Text})
	}
	for _, line := range c.Lines {
		for _, p := range line.Points {
			r := row{Cell: new(indexOf(p.Cell))}
			for _, e := range rows[1+len(t.Rows)] {
				r.Entries = append(r.Entries, entry{Text: e.Text, Remark: summaryEntry(e.Summary).Remark})
			}
			t.Rows = append(t.Rows, r)
		}
	}
	t.Head[0].Text = "Series"
	if len(c.Lines) == 1 && c.Lines[0].Name == "" {
		t.Head = t.Head[1:]
		for i := range t.Rows {
			t.Rows[i].Entries = t.Rows[i].Entries[1:]
		}
	}
	return t
}

// lineStyles gives a view's lines the colour of their transport, if their transports differ. Lines
// that share a colour differ in their mark, and bars in their shade.
func lineStyles(c results.Comparison) []style {
	styles, seen := make([]style, len(c.Lines)), map[string]int{}
	byTransport := len(c.Lines) == 1 || slices.ContainsFunc(c.Lines, func(l results.Line) bool {
		return l.Points[0].Cell.Transport != c.Lines[0].Points[0].Cell.Transport
	})
	colours, sharing := make([]string, len(c.Lines)), map[string]int{}
	for i, line := range c.Lines {
		colours[i] = palette[i%len(palette)]
		if byTransport && c.Column != axis.Transports.Column {
			colours[i] = transportColour(line.Points[0].Cell)
		}
		sharing[colours[i]]++
	}
	for i, colour := range colours {
		mark := marks[seen[colour]%len(marks)]
		styles[i] = style{key{Name: c.Lines[i].Name, Colour: shade(colour, seen[colour], sharing[colour]), Line: "solid", Glyph: mark.glyph}, mark.symbol}
		seen[colour]++
	}
	return styles
}

// shade returns one of several shades of a colour. They fade in even steps, so their order is that of the legend.
func shade(colour string, place, count int) string {
	const solid, faintest = 0xff, 0x50
	if place == 0 {
		return colour
	}
	return fmt.Sprintf("%s%02x", colour, solid-place*(solid-faintest)/max(2, count-1))
}

func isAlwaysZero(c results.Comparison, quantity int) bool {
	return !slices.ContainsFunc(c.Lines, func(l results.Line) bool {
		return slices.ContainsFunc(l.Points, func(p results.Point) bool { return p.Figures[quantity].High != 0 })
	})
}

// addSteps draws one quantity of a view. It draws lines if the axis has numbers, and otherwise bars.
func (s *section) addSteps(c results.Comparison, quantity int, indexOf func(results.Cell) int) {
	q := c.Quantities[quantity]
	if isAlwaysZero(c, quantity) {
		s.Text += fmt.Sprintf(" The column %q is 0 wherever it was measured, so it has no chart.", q.Title)
		return
	}
	asBars := len(c.Steps) <= 2 || !areNumbers(c.Steps)
	lines, bars := echarts.NewLine(), echarts.NewBar()
	least, most := math.Inf(1), 0.0
	for i, look := range lineStyles(c) {
		var points []opts.LineData
		var pieces []opts.BarData
		for _, p := range c.Lines[i].Points {
			summary := p.Figures[quantity]
			if summary.Repeats == 0 || summary.OnlyBounded() {
				continue
			}
			tip := fmt.Sprintf("%s\n%s: %s %s (%s)", p.Cell, q.Title, figure.Plain(summary.Median), q.Unit, spread(summary))
			at := point(float64(p.Step), indexOf(p.Cell), summary)
			points, pieces = append(points, opts.LineData{Name: tip, Value: at}), append(pieces, opts.BarData{Name: tip, Value: at})
			least, most = min(least, summary.Median), max(most, summary.Median)
			if len(c.Lines) == 1 {
				pieces[len(pieces)-1].ItemStyle = &opts.ItemStyle{Color: transportColour(p.Cell)}
			}
		}
		if !asBars {
			s.addLine(lines, points, look)
		} else if pieces != nil {
			bars.AddSeries(look.Name, pieces, echarts.WithItemStyleOpts(opts.ItemStyle{Color: look.Colour}))
			s.addKey(key{Name: look.Name, Colour: look.Colour})
		}
	}
	y := opts.YAxis{Type: "value", Name: q.Heading()}
	if !asBars && least > 0 && most > 30*least {
		y.Type = "log"
	}
	axes := []echarts.GlobalOpts{echarts.WithXAxisOpts(opts.XAxis{Type: "category", Name: c.Column}), echarts.WithYAxisOpts(y)}
	lines.SetXAxis(c.Steps).SetGlobalOptions(axes...)
	bars.SetXAxis(c.Steps).SetGlobalOptions(axes...)
	drawn := options{lines}
	if asBars {
		drawn = options{bars}
	}
	s.Charts = append(s.Charts, chart{Title: q.Title, Kind: "steps", Options: drawn})
}
