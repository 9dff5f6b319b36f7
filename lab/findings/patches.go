package findings

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

// patched says how near to TCP the build with the most patches comes, and which single patch saves most.
// It leads with the typical cell on a link with UDP segmentation, if there is one.
func (s *sweepData) patched() []Finding {
	if !s.varies(axis.Modules) || s.Manifest.Plan.Patches == "" {
		return nil
	}
	patches := func(g results.Group) int { count, _ := g.Cell.Module.Patches(math.MaxInt); return count }
	last := slices.MaxFunc(s.groups, func(a, b results.Group) int { return cmp.Compare(patches(a), patches(b)) })
	var all []compare.Change
	for _, group := range s.groups {
		cell := group.Cell
		if patches(last) == 0 || cell.Module != last.Cell.Module || cell.ModuleOnServer() != cell.Module || cell.Transport != s.rxe || !inEventMode(group) {
			continue
		}
		if tcp, has := s.counterpart(cell, axis.Transports, string(axis.TCP)); has {
			if change, known := s.compareCells(group, tcp, compare.CPU); known {
				all = append(all, change)
			}
		}
	}
	if all == nil {
		return nil
	}
	lead := max(0, slices.IndexFunc(all, func(c compare.Change) bool { return c.B.Cell.Offloads == axis.AllOffloads }))
	first := all[lead]
	f := Finding{Kind: Ratio, Anchor: anchor("breakdown", first.B.Cell), weight: answer}.restingOn(first.B, first.A)
	if s.Manifest.Plan.Question != "" {
		f.Kind = Question
	}
	f.Lead = verdictOn(measured{first, compare.CPU}, s.driverName(first.B.Cell), s.baselineName(first.A), s.describeLoad(first.B.Cell, driverAxes...))
	sentences := []string{s.bothCosts(first)}
	if left := costs(first.B, results.Sides...); left != nil {
		sentences = append(sentences, "Its CPU goes first to "+shares(left, 4)+".")
	}
	if unpatched, has := s.counterpart(first.B.Cell, axis.Modules, string(axis.Unpatched)); has {
		before, _ := s.cost(unpatched.Summary(compare.CPU.Metric()).Median)
		f, sentences = f.restingOn(unpatched), append(sentences, "Without the patches, the machines spend "+before+".")
	}
	if first.B.Cell.Offloads == axis.AllOffloads {
		sentences = append(sentences, "That link has UDP segmentation.")
	}
	if others := s.ofDriver(slices.Delete(slices.Clone(all), lead, lead+1), s.driverName(first.B.Cell)); others != nil {
		sentences = append(sentences, "Against TCP, it also has "+figure.List(others)+".")
	}
	for _, c := range all[:min(len(all), maxValues)] {
		sentences = append(sentences, s.bestPatch(c.B.Cell)...)
	}
	f.Text = strings.Join(sentences, " ")
	return []Finding{f}
}

// bestPatch names the patch that surely saves most in a cell's load. It returns nil unless every step up to the cell's module was measured.
func (s *sweepData) bestPatch(cell results.Cell) []string {
	count, _ := cell.Module.Patches(0)
	step := func(module axis.Module) results.Group { cell.Module = module; return s.byCell[cell] }
	var best compare.Change
	saved := func(c compare.Change) float64 { return c.Before.Median - c.After.Median }
	for n, before := 1, step(axis.Unpatched); n <= count; n++ {
		after := step(axis.Patched(n))
		if len(before.OK) < minRepeats || len(after.OK) < minRepeats {
			return nil
		}
		if change, known := s.compareCells(after, before, compare.CPU); known && change.Verdict == compare.Better && saved(change) > saved(best) {
			best = change
		}
		before = after
	}
	if count < 2 || saved(best) == 0 {
		return nil
	}
	n, _ := best.B.Cell.Module.Patches(0)
	return []string{fmt.Sprintf("In %s, patch %d saves most, which is %s of the CPU before it.", s.describeLoad(cell, driverAxes...), n, percent(1-best.Ratio))}
}
