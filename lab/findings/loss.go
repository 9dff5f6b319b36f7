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

// losses makes findings on lost messages, retransmits and stalls. These are counts, so one run is
// enough to support them.
func (s *sweepData) losses() (found []Finding) {
	for _, injected := range []bool{true, false} {
		f := Finding{Kind: Loss, Lead: "Packets were lost or late, though none was dropped on purpose.", Anchor: "medians", weight: minor}
		var sentences []string
		for _, transport := range []axis.Transport{axis.RC, axis.UC, axis.UD, axis.TCP, axis.UDP} {
			worst, rate, cells := s.worst(func(g results.Group) float64 {
				if g.Cell.Transport != transport || (g.Cell.Loss.Percent() > 0) != injected {
					return 0
				}
				return lossRate(g)
			})
			if cells > 0 {
				sentences = append(sentences, s.describeLoss(worst, cells))
			}
			if rate >= 0.01 && transport != axis.TCP && s.reportsCosts { // TCP finds its window by losses, and an emulator's stalls cause no cost.
				f.weight = cause
			}
		}
		if injected {
			f.Lead, f.weight = "Packets were dropped on purpose, which affected the traffic.", warning
		}
		f.Text = strings.Join(sentences, " ")
		if sentences != nil {
			found = append(found, f)
		}
	}
	return append(found, s.stalls()...)
}

// worst returns the cell with the highest rate, that rate, and the number of cells whose rate is above zero.
func (s *sweepData) worst(rateOf func(results.Group) float64) (worst results.Group, highest float64, cells int) {
	for _, group := range s.groups {
		rate := rateOf(group)
		if rate > highest {
			worst, highest = group, rate
		}
		if rate > 0 {
			cells++
		}
	}
	return worst, highest, cells
}

// lossRate returns a cell's lost messages per message sent. If none was lost, it returns the
// retransmits per message.
func lossRate(g results.Group) float64 {
	sum := g.Losses()
	if sum.Lost == 0 && sum.Retransmits != nil {
		return float64(*sum.Retransmits) / float64(max(1, sum.Messages))
	}
	return float64(sum.Lost) / float64(max(1, sum.Messages+sum.Lost))
}

func (s *sweepData) describeLoss(worst results.Group, cells int) string {
	sum, rate := worst.Losses(), lossRate(worst)
	what := fmt.Sprintf("lost %s of its messages (%d of %d)", percent(rate), sum.Lost, sum.Messages+sum.Lost)
	if sum.Lost == 0 {
		what = fmt.Sprintf("had %s for %s", retransmits(worst.Cell.Transport, *sum.Retransmits), figure.Count(int(sum.Messages), "message"))
	}
	text := fmt.Sprintf("%s %s in %s", name(worst.Cell.Transport), what, s.describeLoad(worst.Cell))
	if cells > 1 {
		text += fmt.Sprintf(", the worst of %d such cells", cells)
	}
	measure := map[bool]compare.Measure{true: speedMeasure(worst.Cell), false: compare.CPU}[s.wall]
	if clean, has := s.counterpart(worst.Cell, axis.Losses, "0%"); has && worst.Cell.Loss != axis.None {
		if change, known := s.compareCells(worst, clean, measure); known && differs(change) {
			text += ", and against no loss it has " + describeChange(change, measure)
		}
	}
	return text + "."
}

func retransmits(transport axis.Transport, count int64) string {
	switch {
	case !transport.Verbs():
		return figure.Count(int(count), "segment") + " sent again"
	case count == 1:
		return "1 retry"
	default:
		return fmt.Sprint(count, " retries")
	}
}

func (s *sweepData) stalls() []Finding {
	tally := func(g results.Group) (stalled, intervals int) {
		for _, run := range g.OK {
			if series := run.Traffic.Series; series != nil {
				stalled, intervals = stalled+len(series.Stalled()), intervals+len(series.PayloadBytes)
			}
		}
		return stalled, intervals
	}
	worst, _, cells := s.worst(func(g results.Group) float64 {
		// An interval that is too short for a message is no stall.
		stalled, intervals := tally(g)
		if slices.Contains(g.DoubtKinds(), results.CoarseSeries) {
			return 0
		}
		return float64(stalled) / float64(max(1, intervals))
	})
	if cells == 0 {
		return nil
	}
	stalled, intervals := tally(worst)
	return []Finding{Finding{
		Kind: Loss, Lead: fmt.Sprintf("Goodput stalled in %s.", figure.Count(cells, "cell")), Anchor: "series", weight: cause,
		Text: fmt.Sprintf("At worst, %s moved under a tenth of its median in %d of %d intervals of %s, in %s.",
			name(worst.Cell.Transport), stalled, intervals, s.Manifest.Plan.Interval, s.describeLoad(worst.Cell)),
	}.restingOn(worst)}
}
