package runner

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"rxelab/lab/agent"
	"rxelab/lab/axis"
	"rxelab/lab/internal/load"
	"rxelab/lab/results"
	"rxelab/lab/testbed"
)

// doubts collects the doubts about one run. Each is about the side that is set when it is raised.
type doubts struct {
	side  results.Side
	found []results.Doubt
}

func (d *doubts) raise(when bool, kind results.DoubtKind, detail string) {
	if when {
		d.found = append(d.found, results.Doubt{Kind: kind, Side: d.side, Detail: detail})
	}
}

// doubts finds the doubts about a run. Its thresholds are those that each kind's Meaning states.
func (b *bench) doubts(run *results.Run, reports load.Reports, host testbed.Contention) []results.Doubt {
	var d doubts
	traffic := run.Traffic
	d.raise(b.Environment.Accelerator == results.TCG && b.Environment.Clock == results.Wall, results.Emulation, "")
	d.raise(traffic.RoundTrip != nil && traffic.Messages < 100, results.FewRoundTrips, fmt.Sprintf("%d round trips", traffic.Messages))
	// The server's window is the tighter one. The client's also holds a sleep.
	ends := time.Duration(run.Server.Window) - traffic.Elapsed
	d.raise(traffic.Elapsed > 0 && run.Server.Covered == 0 && float64(ends) > 0.05*float64(run.Server.Window), results.ShortRun, ends.Round(time.Microsecond).String())
	busy, _ := results.BusyCPUs(results.Sides...)(run)
	d.raise(b.Rules.OnThisHost && b.Environment.Clock == results.Wall && busy > float64(b.hostCPUs), results.CrowdedHost,
		fmt.Sprintf("%.1f of %d", busy, b.hostCPUs))
	if series := traffic.Series; series != nil {
		each := float64(traffic.Messages) * series.Interval.Seconds() / traffic.Elapsed.Seconds()
		d.raise(each < 10, results.CoarseSeries, fmt.Sprintf("%.1f messages an interval", each))
	}
	if run.Cell.Transport == axis.Command {
		d.aboutCommands(run, reports)
	}
	if count := traffic.Retransmits; count != nil {
		d.raise(*count > 0, results.Retransmits, fmt.Sprintf("%d in %d messages", *count, traffic.Messages))
	}
	for _, d.side = range results.Sides {
		usage := run.Usage(d.side)
		d.raise(load.Polls(run.Cell) && b.loads.Of(run.Cell).UsesRXE(run.Cell) && len(usage.Busy) == 1, results.SharedCPU, "")
		d.raise(usage.Counters["rxe.send_rnr_err"] > 0, results.ReceiverNotReady, fmt.Sprintf("%d RNR NAKs sent", usage.Counters["rxe.send_rnr_err"]))
		for _, warning := range b.warnings {
			d.raise(warning.Node == string(d.side), results.SlowSetUp, warning.Detail)
		}
		if b.Environment.Clock == results.Wall {
			d.aboutWaiting(host)
		}
		d.aboutUsage(usage)
		d.aboutNode(b.readiness[d.side])
		d.aboutWarnings(reports[d.side])
	}
	return d.found
}

// aboutWaiting blames a guest's wait on other work, unless the host did little else than run the guests.
// Each has a thread for its devices beside those of its CPUs, so two guests can crowd a quiet host of two cores.
func (d *doubts) aboutWaiting(host testbed.Contention) {
	kind := results.BusyHost
	if host.Guests > 0.8 {
		kind = results.CrowdedHost
	}
	d.raise(host.Wait[d.side] > 1.0/3, kind, fmt.Sprintf("%.0f%% of its time", 100*host.Wait[d.side]))
}

// aboutCommands does not doubt programs that use TCP or UDP alone, which may well be a baseline. One that
// opens the device and then sends nothing over it has probably fallen back to those.
func (d *doubts) aboutCommands(run *results.Run, reports load.Reports) {
	const generatorsSegments = 8 // at most, as they open and close the window
	sent := func(counter string) int64 { return run.Server.Counters[counter] + run.Client.Counters[counter] }
	server, client := reports[results.Server].Program, reports[results.Client].Program
	silent := sent("tcp.OutSegs")+sent("udp.OutDatagrams") <= generatorsSegments
	d.raise(run.Cell.Provider == axis.RXE && sent("rxe.sent_pkts") == 0 && (server.OpenedDevice || client.OpenedDevice || silent), results.NoRXETraffic, "")
	d.raise(client.StartUp > 0.2, results.StartUp, fmt.Sprintf("%.0f%% or more", 100*client.StartUp))
}

func (d *doubts) aboutUsage(u *results.Usage) {
	busy := float64(u.TotalBusy())
	d.raise(float64(u.Step) > 0.05*busy, results.CoarseBusyTime, fmt.Sprintf("%d, in steps of %d", u.TotalBusy(), u.Step))
	steal := float64(u.Steal) / max(busy, 1)
	d.raise(steal > 0.02, results.StealTime, fmt.Sprintf("%.1f%% of the busy time", 100*steal))
	s := u.Samples
	if s == nil {
		return
	}
	d.raise(s.Count < 100, results.FewSamples, fmt.Sprintf("%d samples", s.Count))
	d.raise(s.Lost > 0, results.LostSamples, fmt.Sprintf("%d lost beside %d kept", s.Lost, s.Count))
	sampled := float64((s.Count + s.Lost) * s.Period)
	// Where a CPU is busy only now and then, chance alone moves the count.
	chance := 2*math.Sqrt(float64(s.Count+1))*float64(s.Period) + float64(u.Step)
	d.raise(math.Abs(sampled-busy) > max(0.1*busy, chance), results.SamplesDisagree, fmt.Sprintf("they come to %.0f%% of it", 100*sampled/max(busy, 1)))
}

func (d *doubts) aboutNode(r *agent.Readiness) {
	cpus := float64(r.Idle.Total()-r.Idle.Step) / float64(r.Idle.Window)
	d.raise(cpus > 0.05, results.BusyWhenIdle, fmt.Sprintf("%.2f CPUs", cpus))
	d.raise(len(r.Missing) > 0, results.ProbeMissing, strings.Join(r.Missing, "\n"))
}

func (d *doubts) aboutWarnings(report agent.Report) {
	d.raise(len(report.Warnings) > 0, results.KernelWarning, strings.Join(report.Warnings, "\n"))
}

func traceDoubts(reports load.Reports) []results.Doubt {
	var d doubts
	for _, d.side = range results.Sides {
		missing := reports[d.side].Trace.Missing
		for _, function := range slices.Sorted(maps.Keys(missing)) {
			d.raise(true, results.ProbeMissing, function+": "+missing[function])
		}
		d.aboutWarnings(reports[d.side])
	}
	return d.found
}

func stageDoubts(m load.Measurement) []results.Doubt {
	var d doubts
	d.raise(m.NoStages != "", results.ProbeMissing, "the stages were not timed: "+m.NoStages)
	if s := m.Stages; s != nil {
		d.raise((s.Sum()-s.Untraced).Abs() > s.Untraced/10, results.StagesDisagree, fmt.Sprintf("%v against %v", s.Sum(), s.Untraced))
	}
	return d.found
}
