package charts

import (
	"slices"
	"strings"

	"rxelab/lab/results"
)

// unmeasuredRuns counts the runs that failed, or were skipped, for one reason.
type unmeasuredRuns struct {
	Status results.Status
	Reason string
	Runs   int
	Where  []cellRuns
}

func (d *dataset) unmeasured() []unmeasuredRuns {
	var unmeasured []unmeasuredRuns
	add := func(c cell, status results.Status, reason, run string) {
		i := slices.IndexFunc(unmeasured, func(t unmeasuredRuns) bool { return t.Status == status && t.Reason == reason })
		if i < 0 {
			i, unmeasured = len(unmeasured), append(unmeasured, unmeasuredRuns{Status: status, Reason: reason})
		}
		unmeasured[i].Runs++
		unmeasured[i].Where = append(unmeasured[i].Where, cellRuns{c.index, c.name(), run})
	}
	for _, c := range d.cells {
		for _, run := range c.Others {
			add(c, run.Status, run.Error, repeatsOf([]*results.Run{run}))
		}
	}
	for i, folder := range d.folders {
		for _, trace := range folder.Traces {
			if index, known := d.places[place{i, trace.Cell}]; known && trace.Status == results.Failed {
				add(d.cells[index], trace.Status, trace.Error, "the traced pass")
			}
		}
	}
	return unmeasured
}

// source says where one folder's results come from.
type source struct {
	Name, Started, Build, Command string
	Conditions                    []string // sentences without their full stops
	Plan                          *results.Source
	OK, Failed, Skipped, Left     int
	Environment                   table
	Doubts                        []doubted
}

func (d *dataset) sources() []source {
	sources := make([]source, len(d.folders))
	for i, f := range d.folders {
		s := source{
			Name: d.names[i], Started: f.Manifest.Started.Format("2006-01-02 15:04 MST"), Build: f.Manifest.Build,
			Command: f.Manifest.Plan.Command(), Conditions: f.Conditions(), Doubts: d.doubts(i), Plan: f.Manifest.Plan.Source,
			OK: f.Count(results.OK), Failed: f.Count(results.Failed), Skipped: f.Count(results.Skipped), Left: f.Unfinished(),
		}
		if d.hasBothClocks(i) {
			s.Name += " on the " + clockName(f.Manifest.Plan.Clock)
		}
		s.Environment = environmentTable(f.Manifest.Environments)
		sources[i] = s
	}
	return sources
}

// environmentTable has a row for each fact, with all the values that it had during the sweep.
func environmentTable(environments []results.Environment) table {
	t := table{Head: titles("Fact", "Client", "Server")}
	var values [][2][]string
	for _, e := range environments {
		for column, side := range results.Sides {
			for i, fact := range append(e.Facts(), e.Node(side).Facts()...) {
				if i == len(values) {
					values, t.Rows = append(values, [2][]string{}), append(t.Rows, textRow(fact.Name, "", ""))
				}
				if !slices.Contains(values[i][column], fact.Value) {
					values[i][column] = append(values[i][column], fact.Value)
				}
				t.Rows[i].Entries[1+column].Text = strings.Join(values[i][column], "\n")
			}
		}
	}
	return t
}
