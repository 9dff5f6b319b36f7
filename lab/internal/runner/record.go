package runner

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/google/pprof/profile"

	"rxelab/internal/srclines"
	"rxelab/lab/agent"
	"rxelab/lab/internal/load"
	"rxelab/lab/plan"
	"rxelab/lab/results"
	"rxelab/probes"
)

func (s *sweep) recordRun(ctx context.Context, step plan.Step, started time.Time, b *bench, m measurement, failure error) (err error) {
	run := results.Run{ID: results.RunID(step.Cell, step.Rep), Cell: step.Cell, Rep: step.Rep, Boot: s.boots, Started: started}
	if run.Environment, err = s.store.Environment(b.Environment); err != nil {
		return err
	}
	if run.Logs, err = storeLogs(s.store, run.ID, m.Reports); err != nil {
		return err
	}
	run.Status, run.Error = statusOf(failure)
	if failure != nil {
		return s.store.Append(run)
	}
	run.Traffic = m.Traffic
	if b.plan.Clock == results.Instructions {
		run.Traffic.Elapsed, run.Traffic.RoundTrip = 0, nil
	}
	if run.Client, err = b.usageOf(ctx, run.ID, results.Client, m, s.store); err != nil {
		return err
	}
	if run.Server, err = b.usageOf(ctx, run.ID, results.Server, m, s.store); err != nil {
		return err
	}
	run.Doubts = b.doubts(&run, m.Reports, m.host)
	return s.store.Append(run)
}

// storeLogs stores what the programs of a run printed, in the order in which they started.
func storeLogs(store *results.Writer, runID string, reports load.Reports) (paths []string, err error) {
	server, client := reports[results.Server].Program, reports[results.Client].Program
	for _, log := range []struct {
		label string
		text  []byte
	}{
		{"server-setup", server.SetupLog}, {"server", server.Log}, {"client-setup", client.SetupLog},
		{"client", client.Log}, {"client-teardown", client.TeardownLog}, {"server-teardown", server.TeardownLog},
	} {
		if len(log.text) == 0 {
			continue
		}
		path, err := store.AddLog(runID, log.label, log.text)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (s *sweep) recordTrace(step plan.Step, m measurement, failure error) error {
	trace := results.Trace{Cell: step.Cell}
	trace.Status, trace.Error = statusOf(failure)
	if failure == nil {
		reports := m.Reports
		trace.Messages = m.Traffic.Messages
		if covered := m.Covered[results.Client]; covered > 0 {
			trace.Messages = int64(math.Round(covered * float64(trace.Messages)))
		}
		trace.Client, trace.Server = callsOf(reports[results.Client]), callsOf(reports[results.Server])
		trace.Stages, trace.Doubts = m.Stages, append(traceDoubts(reports), stageDoubts(m.Measurement)...)
	}
	return s.store.AppendTrace(trace)
}

func (s *sweep) recordCapture(step plan.Step, m measurement, failure error) error {
	// What was captured before a failure may be just what the user wants to see.
	client := m.Reports[results.Client]
	capture := results.Capture{Cell: step.Cell, Packets: client.Capture.Packets, Dropped: client.Capture.Dropped, Counters: client.Counters}
	capture.Status, capture.Error = statusOf(failure)
	return s.store.AppendCapture(capture, client.Capture.File)
}

func callsOf(report agent.Report) *results.Calls {
	calls := &results.Calls{Functions: report.Trace.Calls, Counters: report.Counters}
	for _, bucket := range report.Trace.WakeDelays {
		calls.WakeDelays = append(calls.WakeDelays, results.Bucket{From: int64(bucket.From), To: int64(bucket.To), Count: bucket.Count})
	}
	return calls
}

func statusOf(failure error) (results.Status, string) {
	if failure == nil {
		return results.OK, ""
	}
	if _, skipped := errors.AsType[load.SkipError](failure); skipped {
		return results.Skipped, failure.Error()
	}
	return results.Failed, failure.Error()
}

func (b *bench) usageOf(ctx context.Context, runID string, side results.Side, m measurement, store *results.Writer) (_ *results.Usage, err error) {
	const keptOutput = 4 << 10
	report := m.Reports[side]
	cpu, wakeUps := report.CPU.Without(b.readiness[side].SamplerLoad)
	usage := &results.Usage{
		Window: int64(cpu.Window), Step: int64(cpu.Step), Steal: int64(cpu.Steal), SamplerWakeUps: int64(wakeUps), Counters: report.Counters,
		HostWait: math.Round(1000*m.host.Wait[side]) / 1000, Covered: m.Covered[side], Pinned: report.Pinned, Output: report.Output[max(0, len(report.Output)-keptOutput):],
	}
	for _, busy := range cpu.Busy {
		usage.Busy = append(usage.Busy, int64(busy))
	}
	recording := report.Recording
	if recording == nil {
		return usage, nil
	}
	usage.Samples = &results.Samples{
		Period: int64(recording.Period), Count: recording.Samples(), Lost: recording.Lost, Categories: recording.Categories(),
	}
	recording.Instructions = cpu.Instructions
	stacks := recording.Profile()
	if err := b.addLines(ctx, side, stacks, recording.Frames, store); err != nil {
		return nil, err
	}
	// Without lines, the instructions of one function are all alike.
	usage.Samples.Profile, err = store.AddProfile(runID, side, stacks.Compact())
	return usage, err
}

// addLines puts the lines of a side's module into its profile, and that module's source into the results.
func (b *bench) addLines(ctx context.Context, side results.Side, stacks *profile.Profile, frames []probes.Frame, store *results.Writer) error {
	name, object := *b.loaded[side], "[rdma_rxe]"
	if name == siwModule {
		object = "[siw]"
	}
	resolver := b.modules[name].lines
	if resolver == nil {
		return nil
	}
	places := map[*profile.Location]srclines.Place{}
	for i, frame := range frames {
		if frame.Object == object {
			places[stacks.Location[i]] = srclines.Place{Symbol: frame.Symbol, Offset: frame.Offset}
		}
	}
	// A run that has ended is stored whole, also after Ctrl-C.
	sources, err := resolver.Annotate(context.WithoutCancel(ctx), stacks, places)
	for name, text := range sources {
		err = errors.Join(err, store.AddSource(name, text))
	}
	return err
}
