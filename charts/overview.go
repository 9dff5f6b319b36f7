package charts

import (
	"slices"

	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// overview is the picture of the first answer: each transport's cost in one load, split by cause.
func (d *dataset) overview(found []finding) section {
	s := section{ID: "overview"}
	cells := d.overviewCells(found)
	if cells == nil {
		return s
	}
	names := make([]string, len(cells))
	for i, c := range cells {
		names[i] = join(string(c.Cell.Transport), c.variant)
		if load := c.Cell.Describe(basicAxes[1:]); load != cells[0].Cell.Describe(basicAxes[1:]) {
			names[i] = join(names[i], load)
		}
	}
	for _, sides := range nodeChoices {
		s.addCosts(costChart{kind: "costs", title: loadOf(cells[0]), cells: cells, names: names, sides: sides})
	}
	return s
}

// maxOverviewCells is how many of a finding's cells are drawn.
const maxOverviewCells = 5

// overviewCells returns the load of the first finding that has costs, over each transport. The finding's own baseline is among them.
func (d *dataset) overviewCells(found []finding) []cell {
	// A poller's CPU is no cost, so it is drawn only if there is nothing else.
	costly := slices.DeleteFunc(slices.Clone(d.cells), func(c cell) bool { return len(c.OK) == 0 || !c.showsCosts() })
	if sleepers := slices.DeleteFunc(slices.Clone(costly), cell.polls); len(sleepers) > 0 {
		costly = sleepers
	}
	if len(costly) == 0 {
		return nil
	}
	var chosen []cell
	for _, f := range found {
		if chosen = among(costly, f.Marks); chosen != nil {
			break
		}
	}
	if chosen == nil {
		chosen = costly[:1]
	}
	first := chosen[0]
	chosen = slices.DeleteFunc(slices.Clone(chosen), func(c cell) bool {
		otherTraffic := c.Cell.Test != first.Cell.Test || c.Cell.Size != first.Cell.Size
		return c.clock != first.clock || otherTraffic && c.index != chosen[min(1, len(chosen)-1)].index
	})
	chosen = chosen[:min(len(chosen), maxOverviewCells)]
	for _, c := range costly {
		drawn := slices.ContainsFunc(chosen, func(other cell) bool { return other.Cell.Transport == c.Cell.Transport })
		if !drawn && c.folder == first.folder && sameLoad(c.Cell, first.Cell) {
			chosen = append(chosen, c)
		}
	}
	slices.SortFunc(chosen, func(a, b cell) int { return a.index - b.index })
	return chosen
}

// among returns the cells that have some indexes, in the order of those.
func among(cells []cell, indexes []int) (found []cell) {
	for _, index := range indexes {
		if i := slices.IndexFunc(cells, func(c cell) bool { return c.index == index }); i >= 0 {
			found = append(found, cells[i])
		}
	}
	return found
}

// sameLoad reports whether two cells differ only in their transports.
func sameLoad(a, b results.Cell) bool {
	return !slices.ContainsFunc(axis.All, func(x *axis.Axis) bool {
		return x != axis.Transports && x.Applies(a) && x.Applies(b) && x.Value(a) != x.Value(b)
	})
}

// loadOf says what a bar is the cost of.
func loadOf(c cell) string {
	size := axis.Sizes.Display(c.Cell)
	switch {
	case c.Cell.Transport == axis.Command:
		return "CPU of " + panelOf(c)
	case c.Cell.Test == axis.PingPong:
		return "CPU for one round trip of " + size
	case c.Cell.Test == axis.Stream:
		return "CPU for one message of " + size + " in a stream"
	default:
		return "CPU for one " + string(c.Cell.Test) + " of " + size
	}
}
