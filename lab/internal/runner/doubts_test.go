package runner

import (
	"slices"
	"testing"
	"time"

	"rxelab/internal/cputime"
	"rxelab/lab/agent"
	"rxelab/lab/axis"
	"rxelab/lab/internal/load"
	"rxelab/lab/internal/node"
	"rxelab/lab/internal/ownership"
	"rxelab/lab/results"
	"rxelab/lab/testbed"
	"rxelab/probes"
	"rxelab/rxe/doctor"
)

// situation is a run about which there is no doubt, until a test spoils it.
type situation struct {
	bench    *bench
	run      results.Run
	report   agent.Report // the server's
	atClient agent.Report
	host     testbed.Contention
}

func soundSituation() *situation {
	usage := func() *results.Usage {
		return &results.Usage{Window: 1e9, Busy: []int64{1e9, 0}, Step: 1e7, Samples: &results.Samples{Period: 1e6, Count: 1000}}
	}
	idle := cputime.Usage{Window: 500 * time.Millisecond, Busy: slices.Repeat([]time.Duration{500 * time.Microsecond}, 64), Step: 10 * time.Millisecond}
	return &situation{
		bench: &bench{
			Pair:      &node.Pair{Rules: ownership.Of(results.QEMU), Connection: node.Connection{Environment: results.Environment{Accelerator: results.KVM, Clock: results.Wall}}},
			hostCPUs:  4,
			loads:     load.For(results.Plan{}),
			readiness: map[results.Side]*agent.Readiness{results.Client: {Idle: idle}, results.Server: {Idle: idle}},
		},
		run: results.Run{
			Cell: axis.Default, Client: usage(), Server: usage(),
			Traffic: &results.Traffic{Messages: 100, Elapsed: 960 * time.Millisecond, Retransmits: new(int64), RoundTrip: &results.Latency{}},
		},
	}
}

func TestEachDoubtHasItsCauseAlone(t *testing.T) {
	for want, spoil := range map[results.DoubtKind]func(*situation){
		"":                       func(*situation) {},
		results.Emulation:        func(s *situation) { s.bench.Environment.Accelerator = results.TCG },
		results.FewRoundTrips:    func(s *situation) { s.run.Traffic.Messages = 99 },
		results.ShortRun:         func(s *situation) { s.run.Traffic.Elapsed = 940 * time.Millisecond },
		results.Retransmits:      func(s *situation) { *s.run.Traffic.Retransmits = 1 },
		results.SharedCPU:        func(s *situation) { s.run.Server.Busy = []int64{1e9} },
		results.FewSamples:       func(s *situation) { s.run.Server.Samples = &results.Samples{Period: 2e7, Count: 50} },
		results.LostSamples:      func(s *situation) { s.run.Server.Samples.Lost = 1 },
		results.SamplesDisagree:  func(s *situation) { s.run.Server.Samples.Count = 880 },
		results.CoarseBusyTime:   func(s *situation) { s.run.Server.Busy[0], s.run.Server.Samples = 1e8, nil },
		results.StealTime:        func(s *situation) { s.run.Server.Steal, s.run.Server.Busy = 3e7, append(make([]int64, 127), 1e9) },
		results.BusyWhenIdle:     func(s *situation) { s.bench.readiness[results.Server].Idle.Busy = []time.Duration{time.Second / 10} },
		results.ProbeMissing:     func(s *situation) { s.bench.readiness[results.Server].Missing = []string{"no BPF"} },
		results.ReceiverNotReady: func(s *situation) { s.run.Server.Counters = map[string]int64{"rxe.send_rnr_err": 3} },
		results.SlowSetUp:        func(s *situation) { s.bench.warnings = []doctor.Finding{{ID: "governor", Node: "server"}} },
		results.NoRXETraffic:     func(s *situation) { s.run.Cell.Transport = axis.Command },
		results.StartUp: func(s *situation) {
			s.run.Cell.Transport, s.run.Client.Counters, s.atClient.Program.StartUp = axis.Command, map[string]int64{"rxe.sent_pkts": 1}, 0.21
		},
		results.CoarseSeries:  func(s *situation) { s.run.Traffic.Series = &results.Series{Interval: 90 * time.Millisecond} },
		results.BusyHost:      func(s *situation) { s.host.Wait = map[results.Side]float64{results.Server: 0.34} },
		results.CrowdedHost:   func(s *situation) { s.bench.hostCPUs = 1 },
		results.KernelWarning: func(s *situation) { s.report.Warnings = []string{"WARNING"} },
	} {
		s := soundSituation()
		spoil(s)
		got := s.bench.doubts(&s.run, load.Reports{results.Server: s.report, results.Client: s.atClient}, s.host)
		if want == "" && len(got) != 0 || want != "" && (len(got) != 1 || got[0].Kind != want || want.Meaning() == "") {
			t.Errorf("got %v, want only %q", got, want)
		}
	}
}

func TestGuestsThatWaitForEachOtherDoNotBlameOtherWork(t *testing.T) {
	for _, c := range []struct {
		wait, guests float64
		want         []results.Doubt
	}{
		{0.33, 0.95, nil},
		{0.33, 0.5, nil},
		{0.4, 0.95, []results.Doubt{{Kind: results.CrowdedHost, Side: results.Client, Detail: "40% of its time"}}},
		{0.4, 0.5, []results.Doubt{{Kind: results.BusyHost, Side: results.Client, Detail: "40% of its time"}}},
	} {
		s := soundSituation()
		host := testbed.Contention{Wait: map[results.Side]float64{results.Client: c.wait}, Guests: c.guests}
		if got := s.bench.doubts(&s.run, nil, host); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", host, got)
		}
	}
}

func TestAFunctionThatCannotBeTracedIsADoubt(t *testing.T) {
	got := traceDoubts(load.Reports{
		results.Client: {Trace: &probes.Trace{}},
		results.Server: {Trace: &probes.Trace{Missing: map[string]string{"rxe_cq_post": "not found"}}},
	})
	if want := []results.Doubt{{Kind: results.ProbeMissing, Side: results.Server, Detail: "rxe_cq_post: not found"}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyACommandThatMayHaveMissedRXEIsDoubted(t *testing.T) {
	for name, c := range map[string]struct {
		counter         string
		opened, doubted bool
		provider        axis.Provider
	}{
		"a baseline over TCP":      {counter: "tcp.OutSegs"},
		"a baseline over UDP":      {counter: "udp.OutDatagrams"},
		"loopback on the client":   {counter: "rxe.sent_pkts", opened: true},
		"siw":                      {counter: "tcp.OutSegs", opened: true, provider: axis.SIW},
		"a library that fell back": {counter: "tcp.OutSegs", opened: true, doubted: true},
	} {
		s := soundSituation()
		s.run.Cell.Transport, s.run.Cell.Provider, s.run.Client.Counters = axis.Command, c.provider, map[string]int64{c.counter: 100}
		s.atClient.Program.OpenedDevice = c.opened
		if got := s.bench.doubts(&s.run, load.Reports{results.Client: s.atClient}, s.host); (len(got) > 0) != c.doubted {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
