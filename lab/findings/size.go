package findings

import (
	"fmt"
	"slices"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

// sizes says how the cost changes from the smallest messages to the largest, in the typical load that has several sizes.
func (s *sweepData) sizes() []Finding {
	transport := s.rxe
	if transport == "" && len(s.groups) > 0 {
		transport = s.groups[0].Cell.Transport
	}
	typical, has := s.typical(transport, func(g results.Group) bool { return s.reportsCosts && inEventMode(g) && len(s.ofEachSize(g.Cell)) > 1 })
	if !has {
		return nil
	}
	all := s.ofEachSize(typical.Cell)
	small, large := all[0], all[len(all)-1]
	change, known := s.compareCells(large, small, compare.CPU)
	if !known {
		return nil
	}
	f := Finding{Kind: Setting, Anchor: anchor("cost", typical.Cell), weight: detail}.restingOn(small, large)
	smallest, largest := axis.Sizes.Display(small.Cell), axis.Sizes.Display(large.Cell)
	f.Lead = fmt.Sprintf("On %s, a message of %s has %s against one of %s.", name(transport), largest, describeChange(change, compare.CPU), smallest)
	f.Text = fmt.Sprintf("The load is %s, and the larger message has %s times the bytes.", s.describeLoad(typical.Cell, axis.Sizes), figure.Plain(float64(large.Cell.Size)/float64(small.Cell.Size)))
	var clauses []string
	var baselineName string
	for _, end := range []results.Group{small, large} {
		tcp, has := s.counterpart(end.Cell, axis.Transports, string(axis.TCP))
		if !has {
			continue
		}
		if change, known := s.compareCells(end, tcp, compare.CPU); known {
			f, baselineName, clauses = f.restingOn(tcp), s.baselineName(tcp), append(clauses, describeChange(change, compare.CPU)+" at "+axis.Sizes.Display(end.Cell))
		}
	}
	if clauses != nil {
		f.Text += fmt.Sprintf(" Against %s it has %s.", baselineName, figure.List(clauses))
	}
	return []Finding{f}
}

// ofEachSize returns the cells that have enough repeats and differ from like at most in size. The
// smallest comes first.
func (s *sweepData) ofEachSize(like results.Cell) (groups []results.Group) {
	for _, group := range s.groups {
		cell := group.Cell
		cell.Size = like.Size
		if cell == like && len(group.OK) >= minRepeats {
			groups = append(groups, group)
		}
	}
	slices.SortFunc(groups, func(a, b results.Group) int { return axis.Sizes.Compare(a.Cell, b.Cell) })
	return groups
}
