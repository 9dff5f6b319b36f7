package charts

import (
	"fmt"
	"slices"
	"strings"

	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// dataset holds the cells of all the folders in a report. A demo has two folders: one on the wall
// clock, and its second sweep on the instruction clock.
type dataset struct {
	folders     []*results.Folder // a demo's second sweep comes right after its first
	given       []int             // the indexes in folders of those that the caller gave
	names       []string          // of the folders; only a demo's two sweeps share a name
	varying     []*axis.Axis      // other than the basic ones
	cells       []cell
	places      map[place]int // in cells
	comparisons []comparison
}

// place is a cell of one of the folders.
type place struct {
	folder int
	cell   results.Cell
}

var basicAxes = []*axis.Axis{axis.Transports, axis.Tests, axis.Modes, axis.Sizes}

// cell is the repeats of one cell in one folder.
type cell struct {
	results.Group
	index, folder int // in the dataset
	clock         results.Clock
	hasBothClocks bool // its folder is one of a demo's two sweeps
	percentiles   []results.Percentile
	// variant distinguishes the cell from others that agree on the basic axes. It names the folder and the
	// other axes, as far as those vary.
	variant string
	source  string       // the folder's name, if the report has several
	varying []*axis.Axis // as in the dataset
}

func (c cell) polls() bool { return axis.Modes.Applies(c.Cell) && c.Cell.Mode == axis.Poll }

// profiled reports whether the cell has flame graphs.
func (c cell) profiled() bool {
	return c.showsCosts() && slices.ContainsFunc(c.OK, func(r *results.Run) bool { return r.Client.Samples != nil || r.Server.Samples != nil })
}

// variantBesides is the cell's variant without an axis along which a chart draws it.
func (c cell) variantBesides(along *axis.Axis) string {
	return join(c.source, c.Cell.Describe(slices.DeleteFunc(slices.Clone(c.varying), func(a *axis.Axis) bool { return a == along })))
}

// series names the line to which the cell belongs, in a chart along an axis.
func (c cell) series(along *axis.Axis) string {
	return join(string(c.Cell.Transport)+" "+string(c.Cell.Mode), c.variantBesides(along))
}

func indexesOf(cells []cell) []int {
	indexes := make([]int, len(cells))
	for i, c := range cells {
		indexes[i] = c.index
	}
	return indexes
}

func (d *dataset) cellsOf(folder int) []cell {
	return slices.DeleteFunc(slices.Clone(d.cells), func(c cell) bool { return c.folder != folder })
}

// showsCosts reports whether the cell's costs are shown. Costs on the wall clock are hidden if the
// sweep was also run on the instruction clock.
func (c cell) showsCosts() bool { return !c.hasBothClocks || c.clock == results.Instructions }

// onClock names the cell's clock if the sweep was run on both clocks. Otherwise it returns "".
func (c cell) onClock() string {
	if !c.hasBothClocks {
		return ""
	}
	return clockName(c.clock)
}

func clockName(clock results.Clock) string { return strings.TrimSuffix(string(clock), "s") + " clock" }

func newDataset(given []*results.Folder) *dataset {
	d := &dataset{places: map[place]int{}}
	var groups [][]results.Group
	for i, folder := range given {
		name := folder.Label()
		if slices.Contains(d.names, name) {
			name = fmt.Sprintf("%s (%d)", name, i+1)
		}
		d.given = append(d.given, len(d.folders))
		for ; folder != nil; folder = folder.Counted {
			d.folders, d.names, groups = append(d.folders, folder), append(d.names, name), append(groups, folder.Groups())
		}
	}
	d.varying = slices.DeleteFunc(axis.Varying(results.Cells(slices.Concat(groups...))), func(a *axis.Axis) bool { return a.Basic })
	for i, folder := range d.folders {
		for _, group := range groups[i] {
			c := cell{
				Group: group, index: len(d.cells), folder: i, clock: folder.Manifest.Plan.Clock, hasBothClocks: d.hasBothClocks(i),
				percentiles: group.Percentiles(), varying: d.varying,
			}
			if len(given) > 1 {
				c.source = d.names[i]
			}
			c.variant = c.variantBesides(nil)
			d.places[place{i, group.Cell}], d.cells = c.index, append(d.cells, c)
		}
	}
	d.compare()
	return d
}

func (c cell) name() string { return join(c.Cell.Describe(basicAxes), c.variant, c.onClock()) }

func (d *dataset) hasBothClocks(folder int) bool {
	return d.folders[folder].Counted != nil || !slices.Contains(d.given, folder)
}

// costsOf returns the index of the folder from which a given folder's costs are taken.
func (d *dataset) costsOf(folder int) int {
	if d.folders[folder].Counted != nil {
		return folder + 1
	}
	return folder
}

func (d *dataset) title() string { return strings.Join(slices.Compact(slices.Clone(d.names)), ", ") }

func (d *dataset) questions() (questions []string) {
	for _, folder := range d.folders {
		if q := folder.Manifest.Plan.Question; q != "" && !slices.Contains(questions, q) {
			questions = append(questions, q)
		}
	}
	return questions
}

// part is the cells that have the same key.
type part struct {
	key   string
	cells []cell
}

// split sorts cells into parts, in the order in which the keys first appear.
func split(cells []cell, key func(cell) string) []part {
	var parts []part
	place := map[string]int{}
	for _, c := range cells {
		k := key(c)
		if _, seen := place[k]; !seen {
			place[k], parts = len(parts), append(parts, part{key: k})
		}
		parts[place[k]].cells = append(parts[place[k]].cells, c)
	}
	return parts
}

// join joins the words that are not empty, with commas.
func join(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ", ")
}
