// Package tune searches the settings of one workload for the best by some
// goal, and confirms the winner against the starting point in fresh runs.
package tune

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"rxelab/lab"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/internal/ownership"
	"rxelab/lab/plan"
	"rxelab/lab/results"
)

// The limits of a budget.
const (
	minBudget = time.Minute
	maxBudget = 24 * time.Hour
)

// Task is what to tune.
type Task struct {
	// Plan has one sweep. A knob that has one value there is fixed. A knob that has several is searched
	// among those. Every other axis has one value.
	Plan results.Plan
	// From has the starting values of knobs that are searched. The others start
	// at the sweep's first value, or at their default.
	From   results.Sweep
	Goal   compare.Measure
	Budget time.Duration // for the search and the confirmation together
}

// Outcome is what was found.
type Outcome struct {
	Start, Winner results.Cell
	Runs          int  // of the search
	OutOfTime     bool // the budget ended the search
	KeptMTU       bool // the MTU was not searched, as the machines are the user's own
	// Confirmation and its Change are nil if the search never left the start.
	Confirmation *results.Folder
	Change       *compare.Change
	// Gain is how many times better the winner is than the start. It is 0 unless the confirmation found it
	// significantly better.
	Gain     float64
	Settings []Setting // in which the winner differs
	Command  string    // that runs the winner
	// Conditions describes the environment, and should be quoted together with a figure.
	Conditions []string
}

// Setting is a knob that moved.
type Setting struct {
	Flag, From, To string
	How            string // how an application can apply the setting
}

func (t Task) sweep() results.Sweep { return t.Plan.Sweeps[0] }

// mayMove reports whether the search may change an axis. The MTU of the user's own machines may change
// only if the plan names it.
func (t Task) mayMove(a *axis.Axis) bool {
	return a != axis.LinkMTU || ownership.Of(t.Plan.Testbed).OwnsLink || t.sweep().Values(a) != nil
}

// start returns the cell from which the search begins. It is in event mode unless the task says
// otherwise, as polling costs a whole CPU at any throughput.
func (t Task) start() results.Cell {
	cell := axis.Default
	cell.Mode = axis.Event
	return t.From.Apply(t.sweep().Apply(cell))
}

// planOf returns the task's plan with just these cells.
func (t Task) planOf(cells ...results.Cell) results.Plan {
	p := t.Plan
	p.Sweeps = nil
	for _, cell := range cells {
		var sweep results.Sweep
		for _, a := range axis.All {
			if a.Applies(cell) && (a.Basic || t.sweep().Values(a) != nil || a.Value(cell) != a.Value(axis.Default)) {
				sweep = sweep.With(a, []string{a.Value(cell)})
			}
		}
		p.Sweeps = append(p.Sweeps, sweep)
	}
	return p
}

// Check returns an error that names the first flag whose value is wrong.
func (t Task) Check() error {
	if len(t.Plan.Sweeps) != 1 {
		return errors.New("a workload is one sweep")
	}
	for _, a := range axis.All {
		switch isKnob, values := slices.Contains(Knobs(), a.Flag), t.sweep().Values(a); {
		case !isKnob && len(values) > 1:
			return fmt.Errorf("--%s: a workload has one value", a.Flag)
		case t.From.Values(a) == nil:
		case !isKnob || len(values) == 1:
			return fmt.Errorf("--from: %s is not searched, so give its value to --%[1]s", a.Flag)
		case !t.mayMove(a):
			return errors.New("--from: on your own machines, the tuner tries only the MTUs that you list in --link-mtu")
		}
	}
	switch start := t.start(); {
	case t.Budget < minBudget || t.Budget > maxBudget:
		return fmt.Errorf("--budget: %s is outside %s to %s", t.Budget, minBudget, maxBudget)
	case t.Goal.Metric() == nil:
		return fmt.Errorf("--goal: there is no goal %q", t.Goal)
	case t.Goal != compare.CPU && t.Plan.Clock == results.Instructions:
		return fmt.Errorf("--goal: the instruction clock measures no %s", t.Goal)
	case t.Goal == compare.Latency && start.Test != axis.PingPong:
		return errors.New("--goal latency needs --tests pingpong")
	}
	if err := plan.Check(t.Plan); err != nil {
		return err
	}
	forecast, err := lab.Foresee(t.planOf(t.start()))
	if why := forecast.Skipped[t.start()]; why != "" {
		return fmt.Errorf("the start, %s, cannot run: %s", t.start(), why)
	}
	return err
}

// Run searches into the new results folder dir/search, and confirms into dir/confirm.
func Run(ctx context.Context, t Task, dir string, progress io.Writer) (*Outcome, error) {
	if err := errors.Join(t.Check(), results.CheckUnused(dir)); err != nil {
		return nil, err
	}
	s, began, p := &search{Task: t, progress: progress, best: t.start()}, time.Now(), t.Plan
	p.NoProfile = true
	o := &Outcome{Start: s.best, KeptMTU: !t.mayMove(axis.LinkMTU)}
	folder, err := lab.Explore(ctx, p, filepath.Join(dir, "search"), progress, func(session *lab.Session) error {
		ready := time.Now()
		s.environment = session.Environment()
		s.measure = func(cells []results.Cell, reps int) ([]results.Group, error) {
			// The confirmation boots again, and its runs are profiled.
			each := time.Since(ready) / time.Duration(max(o.Runs, 1))
			left := t.Budget - time.Since(began) - 2*ready.Sub(began) - time.Duration(3*efforts[p.Clock].confirmation)*each
			if o.Runs > 0 && left < time.Duration(reps*len(cells))*each {
				return nil, errOutOfTime
			}
			groups, err := session.Measure(ctx, cells, reps)
			for _, group := range groups {
				o.Runs += len(group.OK)
			}
			return groups, err
		}
		return s.run()
	})
	o.OutOfTime = errors.Is(err, errOutOfTime)
	if err != nil && !o.OutOfTime {
		return nil, err
	}
	o.Winner, o.Conditions = s.best, folder.Manifest.Conditions()
	if o.Winner == o.Start {
		return o, nil
	}
	fmt.Fprintln(progress, "Confirming the winner in fresh runs")
	return o, s.confirm(ctx, o, filepath.Join(dir, "confirm"))
}

func (s *search) confirm(ctx context.Context, o *Outcome, dir string) (err error) {
	p := s.planOf(o.Start, o.Winner)
	p.Reps = efforts[p.Clock].confirmation
	if o.Confirmation, err = lab.Run(ctx, p, dir, s.progress); err != nil {
		return err
	}
	moved := slices.DeleteFunc(slices.Clone(knobs), func(k knob) bool { return k.axis.Value(o.Start) == k.axis.Value(o.Winner) })
	comparison, err := compare.Among(o.Confirmation, s.Goal, func(baseline, _ results.Cell) bool {
		return moved[0].axis.Value(baseline) == moved[0].axis.Value(o.Start)
	})
	if err != nil {
		return err
	}
	if len(comparison.Gaps) > 0 || len(comparison.Changes) != 1 {
		return fmt.Errorf("the winner could not be confirmed: see %s", dir)
	}
	o.Change = &comparison.Changes[0]
	if o.Change.Verdict != compare.Better {
		return nil
	}
	winner := s.planOf(o.Winner)
	winner.Reps = p.Reps
	o.Gain, o.Command = gain(s.Goal, o.Change.Before.Median, o.Change.After.Median), winner.Command()
	for _, k := range moved {
		o.Settings = append(o.Settings, Setting{k.axis.Flag, k.axis.Value(o.Start), k.axis.Value(o.Winner), k.apply(o.Winner, s.environment)})
	}
	return nil
}
