package findings

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"rxelab/internal/shellword"
	"rxelab/lab/axis"
	"rxelab/lab/internal/ownership"
	"rxelab/lab/results"
)

// next suggests the one command that would add most to what is known.
func (s *sweepData) next() []Finding {
	i := slices.IndexFunc(s.groups, func(g results.Group) bool { return g.Cell.Transport == s.rxe })
	if i < 0 {
		return nil
	}
	group := s.groups[i]
	p := s.planOf(group.Cell)
	set := func(a *axis.Axis, values ...string) { p.Sweeps[0] = p.Sweeps[0].With(a, values) }
	if group.Cell.Test == axis.Stream || group.Cell.Test == axis.PingPong {
		set(axis.Transports, string(s.rxe), string(axis.TCP))
	}
	set(axis.Modes, string(axis.Event))
	f := Finding{Kind: Next, weight: advice}
	switch {
	case len(group.OK) < minRepeats:
		f.Lead, f.Text, p.Reps = "Make more repeats.", "With fewer than three repeats, a difference cannot be told from noise.", 7
	case (!inEventMode(group) || costs(group, results.Sides...) == nil) && !slices.Contains(group.DoubtKinds(), results.ProbeMissing):
		f.Lead, f.Text, p.Reps = "Profile it in event mode.", "To say where the CPU goes, rxelab needs 100 samples of a node that does not poll.", max(7, p.Reps)
		if inEventMode(group) && !s.Manifest.Plan.NoProfile {
			f.Lead, p.Duration, p.Count = "Profile longer runs.", 4*p.Duration, 4*p.Count
		}
	case s.wall && s.Manifest.Emulated() && ownership.Of(p.Testbed).Boots && !slices.ContainsFunc(placementAxes, s.varies):
		f.Lead, f.Text = "Count instructions.", "Times under emulation repeat poorly, but counts of instructions repeat closely."
		p.Clock, p.Accel, p.CPUs, p.NUMANodes, p.Reps, p.Duration, p.Count = results.Instructions, results.Auto, 0, 0, minRepeats, 200*time.Millisecond, 0
		for _, a := range placementAxes {
			set(a)
		}
	case group.Cell.LinkMTU < 4200 && !s.varies(axis.LinkMTU) && s.rxe != axis.UD:
		f.Lead, f.Text = "Try a larger MTU.", "That separates the cost of a packet from the cost of a byte. Every switch between the nodes must allow the larger MTU."
		set(axis.LinkMTU, strconv.Itoa(group.Cell.LinkMTU), "9000")
		set(axis.Sizes, "4096", "16384", "65536", "262144")
	default:
		f.Lead, f.Text = "Search the settings.", "The tuner finds the cheapest way to run this load on the driver that you have."
		f.Command = lines(s.varied(s.planOf(group.Cell)), tuneCommands)
		return []Finding{f}
	}
	f.Command = lines(s.varied(p), results.Plan.Command)
	return []Finding{f}
}

// placementAxes are the axes that need more CPUs than the one that the instruction clock has.
var placementAxes = []*axis.Axis{axis.PinServer, axis.PinClient, axis.NUMAServer, axis.NUMAClient}

func (s *sweepData) varies(a *axis.Axis) bool { return slices.Contains(s.varying, a) }

// varied adds to a narrowed plan the settings that the folder's sweep varied. If running all their
// combinations would take too long, it returns one plan for each setting.
func (s *sweepData) varied(p results.Plan) (plans []results.Plan) {
	const maxCombinations = 32
	with := func(sweep results.Sweep) results.Plan {
		varied := p
		varied.Sweeps = []results.Sweep{sweep}
		if s.varies(axis.Modules) || s.varies(axis.ServerModules) {
			varied.DriverSource, varied.Patches = s.Manifest.Plan.DriverSource, s.Manifest.Plan.Patches
		}
		return varied
	}
	all, combinations := p.Sweeps[0], 1.0
	for _, a := range s.varying {
		if a == axis.Providers || a == axis.Variants { // rxelab's own generator has neither.
			continue
		}
		values := s.valuesOf(a)
		all, combinations = all.With(a, values), combinations*float64(len(values))
		plans = append(plans, with(p.Sweeps[0].With(a, values)))
	}
	if combinations <= maxCombinations {
		return []results.Plan{with(all)}
	}
	return plans
}

func lines(plans []results.Plan, command func(results.Plan) string) string {
	var commands []string
	for _, p := range plans {
		commands = append(commands, command(p))
	}
	return strings.Join(slices.Compact(commands), "\n")
}

// planOf narrows the folder's plan to one cell, with the profiler on.
func (s *sweepData) planOf(cell results.Cell) results.Plan {
	p := s.Manifest.Plan
	var sweep results.Sweep
	for _, a := range axis.All {
		if a.Applies(cell) && a != axis.Providers && (a.Basic || p.Named(a) != nil) {
			sweep = sweep.With(a, []string{a.Value(cell)})
		}
	}
	p.Sweeps, p.Source, p.Label, p.Boots, p.Interval, p.NoProfile, p.Trace = []results.Sweep{sweep}, nil, "", 1, 0, false, false
	p.Reps, p.Demo, p.Pcap = p.RepsOf(cell), nil, false
	p.ServerCommand, p.ServerSetup, p.ServerTeardown, p.ClientCommand, p.ClientSetup, p.ClientTeardown = "", "", "", "", "", ""
	p.Operations, p.Variants = 0, nil
	if cell.Module == axis.Stock && cell.ModuleOnServer() == axis.Stock {
		p.DriverSource, p.Patches = "", ""
	}
	return p
}

// tuneCommands gives a command for each of a plan's workloads, as the tuner takes one at a time.
func tuneCommands(p results.Plan) string {
	plans := []results.Plan{p}
	for _, a := range axis.All {
		if a.Tunable || len(p.Named(a)) < 2 {
			continue
		}
		var split []results.Plan
		for _, one := range plans {
			sweep := one.Sweeps[0]
			for _, value := range p.Named(a) {
				one.Sweeps = []results.Sweep{sweep.With(a, []string{value})}
				split = append(split, one)
			}
		}
		plans = split
	}
	return lines(plans, tuneCommand)
}

// tuneCommand returns the command that tunes a plan's load on the same nodes and driver. A knob is
// left to the tuner, unless the plan compares several of its values.
func tuneCommand(p results.Plan) string {
	words := append([]string{"rxelab", "tune"}, p.Flags()...)
	add := func(flag, value string) {
		if value != "" && value != "0" {
			words = append(words, "--"+flag, shellword.Quote(value))
		}
	}
	for _, a := range axis.All {
		if values := p.Named(a); len(values) > 1 || values != nil && !a.Tunable {
			words = append(words, "--"+a.Flag, shellword.Quote(strings.Join(values, ",")))
		}
	}
	// A source or patches that no module uses would add a second module.
	var built, patched bool
	for _, module := range slices.Concat(p.Named(axis.Modules), p.Named(axis.ServerModules)) {
		patches, fromSource := axis.Module(module).Patches(1)
		built, patched = built || fromSource && axis.Module(module) != axis.Original, patched || patches > 0
	}
	if built {
		add("source", p.DriverSource)
	}
	if patched {
		add("patches", p.Patches)
	}
	add("cpus", strconv.Itoa(p.CPUs))
	add("numa-nodes", strconv.Itoa(p.NUMANodes))
	return strings.Join(words, " ")
}
