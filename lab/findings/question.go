package findings

import (
	"fmt"
	"slices"
	"strings"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

// maxLinesInLead is how many lines of a view the first sentence may name. With more, it is about the first alone.
const maxLinesInLead = 3

// lineEnd is the last step of a view's line.
type lineEnd struct {
	results.Point
	line   results.Line
	unsure bool // whether its ratio may be noise
}

// question answers a plan's question with the first quantity of its first view, at the last step of that view's axis.
// A view against TCP is left to the findings on transports, which also give the causes.
func (s *sweepData) question() []Finding {
	p := s.Manifest.Plan
	if p.Question == "" {
		return nil
	}
	all := s.Comparisons()
	if len(all) == 0 || all[0].Title != p.Views[0].Title {
		return nil
	}
	view, c := p.Views[0], all[0]
	ends := s.lineEnds(c, view.Baseline)
	if ends == nil {
		return nil
	}
	first := ends[0]
	baseline := view.Baseline.Apply(first.Cell)
	f := Finding{Kind: Question, Anchor: "view-1", weight: asked}.restingOn(s.byCell[first.Cell])
	if view.Baseline != nil {
		f = f.restingOn(s.byCell[baseline])
	}
	along, q := axis.Named(view.Against), c.Quantities[0]
	against := " times that with " + describeValues(baseline, axesOf(view.Baseline)...)
	// Several lines would each have a verdict of their own.
	if view.Crossover && view.Baseline != nil && len(c.Answers) == 1 && !slices.Contains(axesOf(view.Baseline), along) {
		verdict, account, _ := strings.Cut(c.Answers[0], ". ")
		f.Lead, f.Text = verdict+". "+bothEnds(c, first, axesOf(view.Baseline), against), account
		return []Finding{f}
	}
	if baseline.Transport != first.Cell.Transport && baseline.Transport.OverTCP() {
		return nil
	}
	f.Text = fmt.Sprintf("In %s over %s, %s.", s.describeLoad(first.Cell, along), name(first.Cell.Transport), figuresAt(first.Point, c.Quantities))
	naming := axesOfLines(c, along)
	if len(ends) > maxLinesInLead {
		f.Text += fmt.Sprintf(" The view has %d more such loads.", len(ends)-1)
		ends, naming = ends[:1], nil
	}
	f.Lead = fmt.Sprintf("With %s, the %s came to %s.", describeValues(first.Cell, along), inWords(q), outcomes(ends, naming, q, against))
	for _, end := range ends[1:] {
		f = f.restingOn(s.byCell[end.Cell])
	}
	return []Finding{f}
}

// bothEnds gives the first and the last ratio of a line, which differs from its baseline on some axes.
func bothEnds(c results.Comparison, last lineEnd, differing []*axis.Axis, against string) string {
	points := last.line.Points
	first := points[slices.IndexFunc(points, func(p results.Point) bool { _, has := p.Ratio(0); return has })]
	from, _ := first.Ratio(0)
	to, _ := last.Ratio(0)
	return fmt.Sprintf("With %s, the %s came to %s%s at %s, and to %s times at %s.",
		describeValues(last.Cell, differing...), inWords(c.Quantities[0]), figure.Plain(from), against, c.Steps[first.Step], figure.Plain(to), c.Steps[last.Step])
}

// lineEnds returns the points at the last step at which some line has enough repeats, and a ratio if there is a baseline.
func (s *sweepData) lineEnds(c results.Comparison, baseline results.Sweep) (ends []lineEnd) {
	for step := len(c.Steps) - 1; step >= 0 && ends == nil; step-- {
		for _, line := range c.Lines {
			i := slices.IndexFunc(line.Points, func(p results.Point) bool {
				_, hasRatio := p.Ratio(0)
				return p.Step == step && p.Figures[0].Repeats >= minRepeats && (baseline == nil || hasRatio && p.Baselines[0].Repeats >= minRepeats)
			})
			if i >= 0 {
				ends = append(ends, lineEnd{line.Points[i], line, baseline != nil && s.mayBeNoise(line.Points[i], baseline, c.Quantities[0])})
			}
		}
	}
	return ends
}

// measureOf gives the quantities whose ratios can also be held to a 95% interval.
var measureOf = map[string]compare.Measure{"cpu": compare.CPU, "goodput": compare.Goodput, "rtt-mean": compare.Latency, "rtt-p50": compare.Latency}

// mayBeNoise reports whether a point's repeats overlap its baseline's, or the interval of their ratio includes 1.
func (s *sweepData) mayBeNoise(p results.Point, baseline results.Sweep, q results.Quantity) bool {
	if measure, has := measureOf[q.Key]; has {
		if change, known := s.compareCells(s.byCell[p.Cell], s.byCell[baseline.Apply(p.Cell)], measure); known && !differs(change) {
			return true
		}
	}
	return p.Figures[0].High >= p.Baselines[0].Low && p.Figures[0].Low <= p.Baselines[0].High
}

// axesOfLines returns the axes that tell a view's lines apart.
func axesOfLines(c results.Comparison, along *axis.Axis) []*axis.Axis {
	var cells []results.Cell
	for _, line := range c.Lines {
		cells = append(cells, line.Points[0].Cell)
	}
	return slices.DeleteFunc(axis.Varying(cells), func(a *axis.Axis) bool { return a == along })
}

// outcomes lists the first quantity of some lines, as in "0.10 times that with no loss for RC and 0.70 times for UC".
// It names each line by its values on some axes. The first ratio is followed by the words of against.
func outcomes(ends []lineEnd, naming []*axis.Axis, q results.Quantity, against string) string {
	words := make([]string, len(ends))
	for i, end := range ends {
		ratio, has := end.Ratio(0)
		words[i] = withUnit(end.Figures[0], q)
		if has {
			words[i], against = figure.Plain(ratio)+against, " times"
		}
		if line := describeValues(end.Cell, naming...); line != "" {
			words[i] += " for " + line
		}
		if end.unsure {
			words[i] += " (which may be noise)"
		}
	}
	return figure.List(words)
}

// figuresAt gives each of a point's quantities, with the baseline's beside it.
func figuresAt(p results.Point, quantities []results.Quantity) string {
	var clauses []string
	for i, q := range quantities {
		if p.Figures[i].Repeats == 0 {
			continue
		}
		clause := fmt.Sprintf("the %s came to %s", inWords(q), withUnit(p.Figures[i], q))
		if p.Baselines != nil && p.Baselines[i].Repeats > 0 {
			clause += ", against " + strings.TrimSuffix(withUnit(p.Baselines[i], q), " "+q.Unit)
		}
		clauses = append(clauses, clause)
	}
	return strings.Join(clauses, "; ")
}

func amount(s results.Summary) string {
	if s.OnlyBounded() {
		return "under " + figure.Rounded(s.High)
	}
	return figure.Rounded(s.Median)
}

func withUnit(s results.Summary, q results.Quantity) string {
	return strings.Replace(amount(s)+" "+q.Unit, " %", "%", 1)
}

// inWords returns a quantity's title as it stands within a sentence.
func inWords(q results.Quantity) string {
	if strings.HasPrefix(q.Title, "CPU") || q.Title == "IOPS" {
		return q.Title
	}
	title := strings.ToLower(q.Title[:1]) + q.Title[1:]
	noun, statistic, _ := strings.Cut(title, ", ")
	return strings.TrimSpace(statistic + " " + noun)
}
