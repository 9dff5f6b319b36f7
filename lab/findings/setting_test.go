package findings

import (
	"slices"
	"strings"
	"testing"

	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// varying turns a stored sweep into one over an axis. Each further value costs a tenth more than the last.
func varying(t *testing.T, a *axis.Axis, values string, base results.Sweep) *results.Folder {
	folder := load(t, "instructions")
	folder.Runs = nil
	list, err := a.ParseList(values)
	if err != nil {
		t.Fatal(err)
	}
	for i, value := range list {
		for _, run := range load(t, "instructions").Groups()[0].OK {
			run.Cell = base.With(a, []string{value}).Apply(results.Sweep{}.With(axis.Tests, []string{"stream"}).Apply(run.Cell))
			slow(run, 1+0.1*float64(i))
			folder.Runs = append(folder.Runs, *run)
		}
	}
	p := &folder.Manifest.Plan
	p.Sweeps[0] = slices.Concat(base, p.Sweeps[0]).With(a, list)
	return folder
}

func TestEveryAxisGetsAFindingAndStaysInTheAdvice(t *testing.T) {
	values := map[*axis.Axis]string{
		axis.Offloads: "on,off", axis.Depth: "8,16", axis.Kernel: "6.12,6.1", axis.CRCs: "auto,generic", axis.Connections: "reused,each",
		axis.QPs: "1,4", axis.CQs: "shared,each", axis.Memories: "once,each", axis.CacheEntries: "128,4", axis.Buffers: "auto,4",
		axis.Fragments: "1,4", axis.Inline: "512,0", axis.Signalling: "auto,2", axis.Batch: "auto,2", axis.PinServer: "none,0", axis.PinClient: "none,0",
		axis.NUMAServer: "none,0", axis.NUMAClient: "none,0", axis.Losses: "none,1%", axis.Delays: "none,1ms", axis.Tests: "stream,write", axis.Transports: "rc,ud",
	}
	needs := map[*axis.Axis]results.Sweep{
		axis.CQs: results.Sweep{}.With(axis.QPs, []string{"4"}), axis.CacheEntries: results.Sweep{}.With(axis.Memories, []string{"cache"}),
	}
	ownFinding := []*axis.Axis{axis.Modes, axis.Sizes, axis.LinkMTU, axis.Modules, axis.ServerModules, axis.Providers, axis.Variants}
	for _, a := range axis.All {
		if slices.Contains(ownFinding, a) {
			continue
		}
		t.Run(a.Flag, func(t *testing.T) {
			found := Of(varying(t, a, values[a], needs[a]))
			setting := "--" + a.Flag
			if a == axis.Transports {
				setting = "transport"
			}
			near(t, "the ratio", says(t, found, "The choice of "+setting+" matters…has # times the CPU")[0], 1.1, 0.01)
			first, second, _ := strings.Cut(values[a], ",")
			advice := found[len(found)-1].Command
			if !a.Basic && !strings.Contains(advice, "--"+a.Flag+" "+values[a]) && !strings.Contains(advice, "--"+a.Flag+" "+second+","+first) {
				t.Errorf("the advice is %s", advice)
			}
		})
	}
}

func TestManyQueuePairs(t *testing.T) {
	folder := varying(t, axis.QPs, "1,8,64", nil)
	found := Of(folder)
	says(t, found, "compared with --qps 1, the value 8 has 1.10 times the CPU (# to #); 64 has 1.20 times")
	says(t, found, "with --qps 64 and --depth 8 only 8 of them worked at any moment. To keep all at work, give --depth 64")
	if slices.ContainsFunc(Of(varying(t, axis.QPs, "1,8", nil)), func(f Finding) bool { return strings.Contains(f.Lead, "nothing to do") }) {
		t.Error("eight queue pairs at depth 8 got a warning")
	}
	for i := range folder.Runs {
		folder.Runs[i].Cell.LinkMTU = 9000
	}
	says(t, Of(folder), "rxelab tune …--qps 1,8,64")
}

func TestTheTunerGetsOneWorkloadAtATime(t *testing.T) {
	folder := varying(t, axis.Memories, "once,each", results.Sweep{}.With(axis.LinkMTU, []string{"9000"}))
	found := Of(folder)
	if got := strings.Split(found[len(found)-1].Command, "\n"); len(got) != 2 || !strings.HasSuffix(got[0], "--memory once") || !strings.HasSuffix(got[1], "--memory each") {
		t.Errorf("got %q", got)
	}
}

func TestSizes(t *testing.T) {
	folder := load(t, "mtu")
	s := newSweepData(folder)
	typical, _ := s.typical(axis.RC, inEventMode)
	all := s.ofEachSize(typical.Cell)
	near(t, "the ratio", says(t, Of(folder), "On RC, a message of 256 KiB has # times the CPU (# to #) against one of 1 KiB.…the larger message has 256 times the bytes")[0],
		cost(all[len(all)-1])/cost(all[0]), 0.01)
}

func TestCountersThatLagDoNotFillTheLine(t *testing.T) {
	// Half the line is used, and the interface's counters cover two windows.
	found := edited(t, "line-rate", func(f *results.Folder, r *results.Run) {
		for i := range f.Manifest.Environments {
			f.Manifest.Environments[i].Server.Mbits, f.Manifest.Environments[i].Client.Mbits = 40, 40
		}
		r.Server.Counters["link.rx_bytes"] *= 2
		r.Server.Counters["link.rx_packets"] *= 2
	})
	says(t, found, "RC is limited neither by a CPU nor by the link, as far as was measured.")
}

func TestTheProviderGetsAFinding(t *testing.T) {
	found := Of(varying(t, axis.Providers, "rxe,siw", results.Sweep{}.With(axis.Transports, []string{"perftest"})))
	near(t, "the ratio", says(t, found, "The choice of --provider matters to perftest…compared with --provider rxe, the value siw has # times the CPU")[0], 1.1, 0.01)
}
