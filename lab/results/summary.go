package results

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"rxelab/lab/axis"
)

// Group is the repeats of one cell.
type Group struct {
	Cell   Cell
	OK     []*Run
	Others []*Run // failed or skipped
}

// Groups sorts the runs by cell.
func (f *Folder) Groups() []Group {
	byCell := map[Cell]Group{}
	for i := range f.Runs {
		run := &f.Runs[i]
		group := byCell[run.Cell]
		group.Cell = run.Cell
		if run.Status == OK {
			group.OK = append(group.OK, run)
		} else {
			group.Others = append(group.Others, run)
		}
		byCell[run.Cell] = group
	}
	return slices.SortedFunc(maps.Values(byCell), func(a, b Group) int { return axis.Compare(a.Cell, b.Cell) })
}

// Cells returns the cells of some groups.
func Cells(groups []Group) []Cell {
	cells := make([]Cell, len(groups))
	for i, group := range groups {
		cells[i] = group.Cell
	}
	return cells
}

// Values returns a metric of each repeat that measured it.
func (g Group) Values(metric Metric) []float64 {
	var values []float64
	for _, run := range g.OK {
		if value, measured := metric(run); measured {
			values = append(values, value)
		}
	}
	return values
}

// Losses adds up the repeats' messages, losses and retransmits.
func (g Group) Losses() Traffic {
	var sum Traffic
	for _, run := range g.OK {
		sum.Messages, sum.Lost = sum.Messages+run.Traffic.Messages, sum.Lost+run.Traffic.Lost
		if run.Traffic.Retransmits != nil {
			sum.Retransmits = new(*cmp.Or(sum.Retransmits, new(int64)) + *run.Traffic.Retransmits)
		}
	}
	return sum
}

// Summary is the median of some repeats. No outlier is dropped.
type Summary struct {
	Repeats   int // 0 if nothing was measured
	Median    float64
	Low, High float64
	// IsRange says that Low and High are the smallest and the largest repeat. That is so for fewer than
	// six repeats, which give no 95% interval for the median.
	IsRange bool
	// Sampled says that the figure is a share of the CPU. Low and High then also allow for the sampling error.
	Sampled bool
}

// OnlyBounded reports whether the figure has so few samples that only its upper bound, High, is known.
func (s Summary) OnlyBounded() bool { return s.Sampled && s.Low == 0 }

// Summary summarises a metric over the repeats.
func (g Group) Summary(metric Metric) Summary {
	values := g.Values(metric)
	if len(values) == 0 {
		return Summary{}
	}
	median := benchmath.AssumeNothing.Summary(benchmath.NewSample(values, &benchmath.DefaultThresholds), 0.95)
	summary := Summary{Repeats: len(values), Median: median.Center, Low: median.Lo, High: median.Hi}
	if math.IsInf(median.Lo, 0) || math.IsInf(median.Hi, 0) {
		summary.Low, summary.High, summary.IsRange = slices.Min(values), slices.Max(values), true
	}
	return summary
}

// Breakdown divides the median CPU time of a message among the categories.
type Breakdown struct {
	Samples    int64 // that it rests on; 0 if there is no profile
	PerMessage map[Category]float64
}

// Breakdown returns the breakdown of some sides together. It pools the repeats' samples, since the
// medians of the categories would not add up to the median of their sum. It is empty unless each side
// has samples.
func (g Group) Breakdown(sides ...Side) Breakdown {
	sum := Breakdown{PerMessage: map[Category]float64{}}
	var medians float64
	for _, side := range sides {
		pooled, count := map[Category]int64{}, int64(0)
		for _, run := range g.OK {
			if samples := run.Usage(side).Samples; samples != nil {
				count += samples.Count
				for category, count := range samples.Categories {
					pooled[category] += count
				}
			}
		}
		total := g.Summary(CPU(side).PerMessage())
		if count == 0 || total.Repeats == 0 {
			return Breakdown{}
		}
		sum.Samples, medians = sum.Samples+count, medians+total.Median
		for category, part := range pooled {
			sum.PerMessage[category] += total.Median * float64(part) / float64(count)
		}
	}
	// Nor do the sides' medians add up to the median of their sum, so they only weigh the sides.
	if scale, has := ratio(g.Summary(CPU(sides...).PerMessage()).Median, medians); has {
		for category := range sum.PerMessage {
			sum.PerMessage[category] *= scale
		}
	}
	return sum
}

// Largest returns the costliest categories, up to the given number, in falling order. With each it
// returns its fraction of the total.
func (b Breakdown) Largest(most int) (names []Category, parts []float64) {
	var whole float64
	for _, cost := range b.PerMessage {
		whole += cost
	}
	for _, name := range slices.SortedFunc(maps.Keys(b.PerMessage), func(x, y Category) int {
		return cmp.Or(cmp.Compare(b.PerMessage[y], b.PerMessage[x]), cmp.Compare(x, y))
	}) {
		if b.PerMessage[name] > 0 && len(names) < most {
			names, parts = append(names, name), append(parts, b.PerMessage[name]/whole)
		}
	}
	return names, parts
}
