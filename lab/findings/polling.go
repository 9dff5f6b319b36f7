package findings

import (
	"cmp"
	"fmt"
	"slices"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

// polling compares poll mode with event mode at each size. It uses rxe's typical ping-pong, or else
// its typical bulk test.
func (s *sweepData) polling() []Finding {
	polled := func(g results.Group) (results.Group, bool) {
		return s.counterpart(g.Cell, axis.Modes, string(axis.Poll))
	}
	typical, has := s.typical(s.rxe, func(g results.Group) bool { _, has := polled(g); return has && g.Cell.Test == axis.PingPong })
	if !has {
		typical, has = s.typical(s.rxe, func(g results.Group) bool { _, has := polled(g); return has })
	}
	measure := speedMeasure(typical.Cell)
	var all, better, worse []compare.Change
	for _, waiting := range s.groups {
		cell := waiting.Cell
		cell.Size = typical.Cell.Size
		if !has || cell != typical.Cell {
			continue
		}
		spinning, _ := polled(waiting)
		if change, known := s.compareCells(spinning, waiting, measure); known {
			all = append(all, change)
		}
	}
	slices.SortFunc(all, func(a, b compare.Change) int { return cmp.Compare(a.A.Cell.Size, b.A.Cell.Size) })
	for _, change := range all {
		// Among many sizes, one is likely to be barely significant by chance, so a change must exceed 5%.
		switch sure := change.Low > 1.05 || change.High < 1/1.05; {
		case sure && change.Verdict == compare.Better:
			better = append(better, change)
		case sure:
			worse = append(worse, change)
		}
	}
	if all == nil {
		return nil
	}
	shown := slices.Concat(better, worse, all)[0]
	f := Finding{Kind: Polling, Lead: "Polling was not measurably faster than waiting.", Anchor: anchor(sectionOf[measure], typical.Cell), weight: minor}.restingOn(shown.A, shown.B)
	noisy := better == nil && worse == nil && slices.ContainsFunc(all, func(c compare.Change) bool { return c.Verdict == compare.TooNoisy })
	switch {
	case better != nil:
		f.Lead = "Polling is faster than waiting at " + sizes(better) + "."
	case noisy:
		f.Lead = "The runs are too noisy to tell whether polling is faster than waiting."
	}
	clauses := []string{describeChange(shown, measure)}
	if price, known := s.compareCells(shown.B, shown.A, compare.CPU); known {
		clauses = append(clauses, describeChange(price, compare.CPU))
	}
	f.Text = fmt.Sprintf("In %s on %s, against waiting, it has %s. It was tried at %s", s.describeLoad(shown.A.Cell, axis.Modes), name(s.rxe), figure.List(clauses), figure.Count(len(all), "size"))
	if worse != nil {
		f.Text += ", and is slower at " + sizes(worse)
	}
	f.Text += "."
	if noisy {
		f.Text += " Run on a quieter machine, or with more --reps."
	}
	return []Finding{f}
}

func sizes(changes []compare.Change) string {
	words := make([]string, len(changes))
	for i, change := range changes {
		words[i] = axis.Sizes.Display(change.A.Cell)
	}
	return figure.List(words)
}
