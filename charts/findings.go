package charts

import (
	"html/template"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"rxelab/lab/findings"
	"rxelab/lab/results"
)

// finding is a finding with its place in the report.
type finding struct {
	findings.Finding
	Marks []int // the cells on which it rests
}

// findings puts what differs between sweeps or builds first. A single sweep leads with the answer to its own question, as does one of storage.
func (d *dataset) findings() (all []finding) {
	for _, i := range d.given {
		for _, f := range findings.Of(d.folders[i]) {
			if len(d.given) > 1 {
				f.Text = strings.TrimSpace(f.Text + " From " + d.names[i] + ".")
			}
			f.Anchor = anchorIn(i, f.Anchor)
			all = append(all, finding{f, d.indexesIn(f.Cells, slices.Compact([]int{d.costsOf(i), i})...)})
		}
	}
	at := 0
	for i, f := range all {
		if (f.Kind == findings.Storage || f.Kind == findings.Question) && len(d.given) == 1 {
			at = i + 1
		}
	}
	return slices.Insert(all, at, d.differences()...)
}

func (d *dataset) differences() (all []finding) {
	for _, c := range d.comparisons {
		if c.Comparison == nil {
			continue
		}
		if f, made := findings.Between(c.Comparison, c.nameA, c.nameB); made {
			marks := slices.Concat(d.indexesIn(f.Cells[:min(1, len(f.Cells))], c.a), d.indexesIn(f.Cells[min(1, len(f.Cells)):], c.b))
			all = append(all, finding{f, marks})
		}
	}
	return all
}

// indexesIn returns the index of each cell in each of some folders that has it.
func (d *dataset) indexesIn(cells []results.Cell, folders ...int) (indexes []int) {
	for _, folder := range folders {
		for _, c := range cells {
			if index, has := d.places[place{folder, c}]; has && !slices.Contains(indexes, index) {
				indexes = append(indexes, index)
			}
		}
	}
	return indexes
}

// Address returns the state of the page that shows the finding's evidence. assets/state.js reads it.
func (f finding) Address() template.URL {
	state := url.Values{"at": {f.Anchor}}
	for _, index := range f.Marks {
		state.Add("mark", strconv.Itoa(index))
	}
	return template.URL("#" + state.Encode())
}

// missingAnchors returns the anchors of the findings whose chart is not drawn.
func missingAnchors(found []finding, sections []section) (lacking []string) {
	anchors := []string{"", "medians"}
	for _, s := range sections {
		anchors = append(anchors, s.ID)
		for _, c := range s.Charts {
			anchors = append(anchors, c.ID)
		}
	}
	for _, f := range found {
		if !slices.Contains(anchors, f.Anchor) {
			anchors, lacking = append(anchors, f.Anchor), append(lacking, f.Anchor)
		}
	}
	return lacking
}
