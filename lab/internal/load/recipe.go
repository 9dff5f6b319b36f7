package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"rxelab/lab/agent"
	"rxelab/lab/axis"
	"rxelab/lab/internal/recipe"
	"rxelab/lab/results"
)

// recipes makes the traffic with other people's programs, such as perftest.
type recipes struct {
	plan   results.Plan
	pilots map[results.Cell]*pilot
}

func newRecipes(p results.Plan) *recipes { return &recipes{p, map[results.Cell]*pilot{}} }

func (*recipes) Carries(transport axis.Transport) bool { return recipe.All[transport] != nil }
func (*recipes) UsesRXE(cell results.Cell) bool        { return axis.Modules.Applies(cell) }

func (r *recipes) Objection(cell results.Cell) string {
	if cell.Transport == axis.Rsockets && cell.Provider == axis.SIW && r.plan.Clock == results.Instructions {
		return "rstream fails to connect over siw on the instruction clock: use --clock wall"
	}
	return recipe.All[cell.Transport].Objection(recipe.Order{Cell: cell, Verify: r.plan.Verify})
}

// How long programs take to start and end in emulated guests.
const (
	programStartUp = 5 * time.Second
	mpiStartUp     = 13 * time.Second
)

func (r *recipes) Estimate(cell results.Cell) Estimate {
	startUp := programStartUp
	if cell.Transport == axis.MPI {
		startUp = mpiStartUp
	}
	return Estimate{StartUp: startUp, Pilot: startUp, Traffic: warmup(r.plan) + r.plan.Duration, Open: r.plan.Count > 0}
}

// steadyPart is how much of the traffic beyond the pilot's a window aims to hold.
const steadyPart = 0.8

var errTooBrief = errors.New("the traffic was too short to measure a steady part of it: raise --count or --duration")

func (r *recipes) Run(ctx context.Context, task Task) (Measurement, error) {
	p, reports, err := r.pilotFor(ctx, task)
	if err != nil {
		return Measurement{Reports: reports}, err
	}
	if r.plan.Count > 0 {
		return r.measure(ctx, task, p, r.plan.Count)
	}
	// A pilot is cold, so its pace can be far from the real one.
	const attempts = 4
	for attempt, more := 1, int64(0); ; attempt++ {
		more = max(2*more, p.asked, int64(p.rate*r.plan.Duration.Seconds()/steadyPart))
		m, err := r.measure(ctx, task, p, more)
		brief := errors.Is(err, errTooBrief) || err == nil && m.Reports[results.Client].CPU.Window < r.plan.Duration/2
		if !brief || attempt == attempts {
			return m, err
		}
	}
}

// runOnce runs a recipe's programs once.
func (r *recipes) runOnce(ctx context.Context, task Task, order recipe.Order, messages int64, gauge agent.Gauge) (Reports, recipe.Outcome, error) {
	cell, programs := order.Cell, recipe.All[order.Transport]
	order.Messages = messages
	server := agent.Program{Relay: programs.Relay, Ends: true, Gauge: &gauge}
	client := server
	server.Script, client.Script = programs.Commands(order)
	reports, err := task.runPrograms(ctx, r.plan, server, client)
	if err != nil {
		return reports, recipe.Outcome{}, err
	}
	outcome, err := programs.Read(order, reports[results.Server].Output, reports[results.Client].Output)
	if err == nil && outcome.Elapsed <= 0 {
		err = fmt.Errorf("%s says that its run took no time", cell.Transport)
	}
	return reports, outcome, err
}

// measure makes a run of some messages more than the pilot had.
func (r *recipes) measure(ctx context.Context, task Task, p *pilot, more int64) (Measurement, error) {
	cell, tcp := task.Cell, task.Cell.Transport.OverTCP()
	gauge := agent.Gauge{TCP: gaugesTCP(cell), From: max(p.gauged[results.Client], p.gauged[results.Server]), Interval: r.plan.Interval}
	gauge.To = gauge.From + max(1, int64(steadyPart*float64(more*leastRise(cell))))
	reports, outcome, err := r.runOnce(ctx, task, p.order, p.asked+more, gauge)
	if err != nil {
		return Measurement{Reports: reports}, err
	}
	p.rate = float64(max(1, outcome.Messages)) / outcome.Elapsed.Seconds()
	m := Measurement{Reports: reports, Covered: map[results.Side]float64{}, Traffic: &results.Traffic{
		Messages: outcome.Messages, PayloadBytes: outcome.Messages * int64(cell.Size), Elapsed: outcome.Elapsed,
	}}
	if outcome.P50 > 0 {
		m.Traffic.RoundTrip = &results.Latency{P50: outcome.P50, P99: outcome.P99}
	}
	for _, side := range results.Sides {
		g := reports[side].Gauged
		beyond := float64(g.Total - p.gauged[side])
		// The programs' last words are a few packets, so a window that saw them all went past the end.
		if g.Closed <= g.Opened || float64(g.Total-g.Closed) < 0.02*beyond || outcome.Messages <= p.messages {
			return m, errTooBrief
		}
		rise := beyond / float64(outcome.Messages-p.messages)
		if tcp {
			rise = float64(cell.Size)
		}
		m.Covered[side] = float64(g.Closed-g.Opened) / rise / float64(outcome.Messages)
		if side == results.Server {
			m.Traffic.Series = seriesOf(r.plan.Interval, g.Series, rise, cell.Size)
		}
	}
	if outcome.Unpaced {
		m.Traffic.Elapsed = time.Duration(float64(reports[results.Client].CPU.Window) / m.Covered[results.Client])
	}
	if gaugesTCP(cell) {
		err = checkAlone(outcome.Messages*mostRise(cell), reports[results.Server].Gauged.Total, reports[results.Client].Gauged.Total)
	}
	m.Traffic.Retransmits = reports.programRetransmits(cell)
	return m, cmp.Or(err, checkUsedRXE(cell, float64(outcome.Messages), reports[results.Server].Gauged.Total))
}
