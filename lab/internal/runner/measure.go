package runner

import (
	"context"
	"errors"
	"fmt"

	"rxelab/lab/agent"
	"rxelab/lab/axis"
	"rxelab/lab/internal/load"
	"rxelab/lab/plan"
	"rxelab/lab/results"
	"rxelab/lab/testbed"
)

// measurement is a run that has ended.
type measurement struct {
	load.Measurement
	host testbed.Contention
}

// measure makes one run, or the pass that a step calls for. If it fails because a
// node has died or hangs, the error wraps agent.ErrLost.
func (b *bench) measure(ctx context.Context, s setup, step plan.Step) (measurement, error) {
	if err := b.objection(s); err != nil {
		return measurement{}, err
	}
	// The plan's own cells have passed this guard already. Those of a Session have not.
	if err := b.guardSSH(s.settings); err != nil {
		return measurement{}, load.SkipError(err.Error())
	}
	m, err := b.setUpAndRun(ctx, s, step)
	if status, _ := statusOf(err); status == results.Failed && ctx.Err() == nil && !errors.Is(err, agent.ErrLost) {
		err = b.explain(ctx, s, err)
	}
	return m, err
}

// explain adds to a run's failure what may have caused it.
func (b *bench) explain(ctx context.Context, s setup, failure error) error {
	settings := s.settings
	if settings.Impairment.LossPercent > 0 {
		failure = errors.Join(failure, fmt.Errorf("this run had --loss %s, which may be more loss than it can recover from", s.cell.Loss))
	}
	if s.cell.Provider == axis.SIW { // The doctor knows only rxe.
		return errors.Join(failure, b.Ping(ctx))
	}
	if settings.Impairment != (agent.Impairment{}) {
		// The doctor would take a probe that netem drops or delays for the work of a firewall.
		settings.Impairment = agent.Impairment{}
		if err := b.configure(ctx, settings); err != nil {
			return errors.Join(failure, err, b.Ping(ctx))
		}
	}
	return b.Explain(ctx, failure)
}

func (b *bench) setUpAndRun(ctx context.Context, s setup, step plan.Step) (measurement, error) {
	if err := b.loadModules(ctx, s.cell); err != nil {
		return measurement{}, err
	}
	if err := b.configure(ctx, s.settings); err != nil {
		return measurement{}, err
	}
	for _, side := range results.Sides {
		if n := b.Environment.Node(side); s.cell.Offloads == axis.AllOffloads && !n.SegmentsUDP() {
			return measurement{}, load.SkipError(fmt.Sprintf("the %s's %s has no UDP segmentation to turn on; virtio-net needs Linux 6.2 or later for it, in the guest and on its host", side, n.NIC))
		}
	}
	contention := b.WatchHost()
	m, err := b.loads.Of(s.cell).Run(ctx, load.Task{Pair: b.Pair, Cell: s.cell, Pins: s.pins, Trace: step.Trace, Capture: step.Capture, Reloads: b.reloads})
	return measurement{m, contention()}, err
}
