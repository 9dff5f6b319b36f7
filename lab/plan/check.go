// Package plan turns what a user asks for into a checked plan, and a plan into runs in order.
//
// [Load] is the way in. It takes a built-in study or a plan file, and overrides that
// stand for the flags of `rxelab run`. Package lab runs the plan that it returns.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"rxelab/internal/kernel"
	"rxelab/lab/axis"
	"rxelab/lab/results"
	"rxelab/pingpong"
)

// MaxRuns is the most that a plan may have.
const MaxRuns = 100_000

// The other limits of a plan.
const (
	maxReps     = 1000
	maxCPUs     = 64
	maxCount    = 1_000_000_000
	minDuration = 10 * time.Millisecond
	maxDuration = time.Hour
	minInterval = 20 * time.Millisecond
	maxTimeout  = 24 * time.Hour
)

// Check returns an error that names the first flag whose value is wrong.
func Check(p results.Plan) error {
	switch {
	case p.Reps < 1 || p.Reps > maxReps:
		return fmt.Errorf("--reps: %d is outside 1 to %d", p.Reps, maxReps)
	case p.Demo != nil && p.Demo.Reps > maxReps:
		return fmt.Errorf("the demo's %d repeats are more than %d", p.Demo.Reps, maxReps)
	case p.Boots < 1 || p.Boots > p.Reps:
		return fmt.Errorf("--boots: %d is outside 1 to the number of repeats, %d", p.Boots, p.Reps)
	case p.Count != 0 && p.Duration != 0:
		return errors.New("give --count or --duration, not both")
	case p.Count < 0 || p.Count > maxCount:
		return fmt.Errorf("--count: %d is outside 1 to %d", p.Count, maxCount)
	case p.Count == 0 && (p.Duration < minDuration || p.Duration > maxDuration):
		return fmt.Errorf("--duration: %s is outside %s to %s", p.Duration, minDuration, maxDuration)
	}
	if err := cmp.Or(CheckPlacement(p.Placement), checkGuestsOnly(p), CheckGuests(p.CPUs, p.NUMANodes, p.Accel, p.Clock), checkInterval(p), checkCommands(p), checkModules(p)); err != nil {
		return err
	}
	for _, sweep := range p.Sweeps {
		for _, name := range sweep.Values(axis.Kernel) {
			if _, err := kernel.Canonical(name); err != nil {
				return fmt.Errorf("--kernel: %w", err)
			}
		}
	}
	_, err := cells(p)
	return err
}

func checkInterval(p results.Plan) error {
	switch least := max(minInterval, p.Duration/pingpong.MaxIntervals); {
	case p.Interval == 0:
		return nil
	case p.Clock == results.Instructions:
		return errors.New("--interval: the instruction clock measures no goodput")
	case p.Count > 0:
		return errors.New("--interval needs a --duration, not a --count")
	case p.Interval < least || p.Interval > p.Duration/2:
		return fmt.Errorf("--interval: %s is outside %s to half the --duration of %s", p.Interval, least, p.Duration)
	default:
		return nil
	}
}

// ParseValues turns a list as typed into an axis's distinct canonical values,
// after those that it has already.
func ParseValues(a *axis.Axis, has []string, list string) ([]string, error) {
	values, err := a.ParseList(list)
	for _, value := range values {
		switch a {
		case axis.Kernel:
			value, err = kernel.Canonical(value)
		case axis.Modules, axis.ServerModules:
			value, err = canonicalModule(value)
		}
		if err != nil {
			return nil, err
		}
		if !slices.Contains(has, value) {
			has = append(has, value)
		}
	}
	return has, err
}

// CheckGuests checks the settings of the built-in guests, in which a zero value
// stands for the default.
func CheckGuests(cpus, numaNodes int, accel results.Accelerator, clock results.Clock) error {
	switch {
	case cpus < 0 || cpus > maxCPUs:
		return fmt.Errorf("--cpus: %d is outside 1 to %d", cpus, maxCPUs)
	case !slices.Contains([]int{0, 1, 2, 4, 8}, numaNodes):
		return fmt.Errorf("--numa-nodes: %d is not 1, 2, 4 or 8", numaNodes)
	case numaNodes > 1 && cpus%numaNodes != 0:
		return fmt.Errorf("--cpus: %d cannot be divided evenly among %d NUMA nodes", cpus, numaNodes)
	case clock == results.Instructions && numaNodes > 1:
		return errors.New("--clock instructions counts on one CPU: leave out --numa-nodes")
	case clock == results.Instructions && cpus > 1:
		return errors.New("--clock instructions counts on one CPU: leave out --cpus")
	case clock == results.Instructions && accel == results.KVM:
		return errors.New("--clock instructions needs emulation: leave out --accel kvm")
	default:
		return nil
	}
}

// cells returns the plan's distinct cells, sorted.
func cells(p results.Plan) ([]results.Cell, error) {
	all, err := p.Cells(MaxRuns)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, errors.New("the plan has no cells")
	}
	if len(all)*p.Reps > MaxRuns {
		return nil, fmt.Errorf("%d cells with %d repeats are more than %d runs", len(all), p.Reps, MaxRuns)
	}
	return all, nil
}
