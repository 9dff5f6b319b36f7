package findings

import (
	"fmt"
	"slices"
	"strings"

	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

// settings makes a finding for each axis that varies and has no finding of its own. The mode is
// covered by the finding on polling, modules by the report's comparison, and variants by the findings on commands.
func (s *sweepData) settings(except ...*axis.Axis) (found []Finding) {
	for _, a := range axis.Varying(results.Cells(s.groups)) {
		if slices.Contains([]*axis.Axis{axis.Modes, axis.Sizes, axis.Modules, axis.ServerModules, axis.Variants}, a) || slices.Contains(except, a) {
			continue
		}
		if f, made := s.setting(a); made {
			found = append(found, f)
		}
	}
	return found
}

// setting compares a baseline with the cells that differ from it on one axis. The baseline is the most
// typical cell for which there are such cells.
func (s *sweepData) setting(a *axis.Axis) (Finding, bool) {
	values := s.valuesOf(a)
	for _, onRXE := range []bool{true, false} {
		for _, baseline := range s.groups {
			if (baseline.Cell.Transport == s.rxe) != onRXE || len(baseline.OK) < minRepeats || !a.Applies(baseline.Cell) {
				continue
			}
			var others []changes
			for _, value := range values {
				other, has := s.counterpart(baseline.Cell, a, value)
				if !has || !s.worthComparing(baseline.Cell, other.Cell) {
					continue
				}
				if found := s.differences(other, baseline); found != nil {
					others = append(others, found)
				}
			}
			if others != nil {
				return s.describeSetting(a, baseline, others), true
			}
		}
	}
	return Finding{}, false
}

// worthComparing reports false for a round trip against a one-way message, and for two transports
// whose comparison has a finding of its own.
func (s *sweepData) worthComparing(a, b results.Cell) bool {
	if (a.Transport == axis.Command) != (b.Transport == axis.Command) { // Nothing is known of a command's messages.
		return false
	}
	return (a.Test == axis.PingPong) == (b.Test == axis.PingPong) && !slices.ContainsFunc(slices.Concat(s.transportPairs(), storagePairs), func(r transportPair) bool {
		return r.ours == a.Transport && r.theirs == b.Transport || r.ours == b.Transport && r.theirs == a.Transport
	})
}

// valuesOf returns the values that the measured cells have on an axis, in its order.
func (s *sweepData) valuesOf(a *axis.Axis) (values []string) {
	cells := slices.DeleteFunc(results.Cells(s.groups), func(c results.Cell) bool { return !a.Applies(c) })
	slices.SortFunc(cells, a.Compare)
	for _, cell := range cells {
		values = append(values, a.Value(cell))
	}
	return slices.Compact(values)
}

// maxValues is how many values of an axis a finding describes. If there are more, it picks evenly
// spaced ones, including both ends.
const maxValues = 5

func (s *sweepData) describeSetting(a *axis.Axis, baseline results.Group, others []changes) Finding {
	f := Finding{Kind: Setting, Anchor: "medians", weight: detail}.restingOn(baseline)
	var clauses []string
	var matters bool
	var noisy []measured
	shown := min(len(others), maxValues)
	for i := range shown {
		other := others[i*(len(others)-1)/max(1, shown-1)]
		value := a.Display(other[0].B.Cell)
		if a == axis.Transports {
			value = s.baselineName(other[0].B)
		}
		f, clauses = f.restingOn(other[0].B), append(clauses, fmt.Sprintf("%s has %s", value, other))
		for _, c := range other {
			matters = matters || differs(c.Change)
			if c.Verdict == compare.TooNoisy {
				noisy = append(noisy, c)
			}
		}
	}
	whose := " to " + name(baseline.Cell.Transport)
	compared := fmt.Sprintf("--%s %s, the value", a.Flag, a.Display(baseline.Cell))
	setting := "--" + a.Flag
	if a == axis.Transports {
		setting, whose, compared = "transport", "", s.baselineName(baseline)+","
	} else if s.varies(axis.Modules) && axis.Modules.Applies(baseline.Cell) {
		whose += " with the module " + axis.Modules.Display(baseline.Cell) // A setting can matter to one build, and not to another.
	}
	if !s.reportsCosts {
		whose, f.weight = whose+", at the emulator's speed", minor
	}
	f.Text = fmt.Sprintf("In %s, compared with %s %s.", s.describeLoad(baseline.Cell, a), compared, strings.Join(clauses, "; "))
	switch {
	case matters:
		f.Lead = fmt.Sprintf("The choice of %s matters%s.", setting, whose)
	case noisy != nil:
		f.Lead = fmt.Sprintf("The runs are too noisy to tell whether the choice of %s matters%s.", setting, whose)
		f.Text += " " + s.noiseAdvice(noisy[0])
	default:
		f.Lead = fmt.Sprintf("The choice of %s makes little or no difference%s.", setting, whose)
	}
	return f
}

// idleQueues warns of cells with more queue pairs than messages in flight.
func (s *sweepData) idleQueues() []Finding {
	worst, _, cells := s.worst(func(g results.Group) float64 { return float64(axis.IdleQPs(g.Cell)) })
	if cells == 0 {
		return nil
	}
	c := worst.Cell
	return []Finding{{
		Kind: Setting, Lead: "Some queue pairs had nothing to do.", Anchor: "medians", weight: cause,
		Text: fmt.Sprintf("They share the depth, so with --qps %d and --depth %d only %[2]d of them worked at any moment. To keep all at work, give --depth %[1]d or more.", c.QPs, c.Depth),
	}}
}
