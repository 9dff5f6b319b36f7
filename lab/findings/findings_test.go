package findings

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

func load(t *testing.T, name string) *results.Folder {
	t.Helper()
	folder, err := results.Load("../results/testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

// says returns the figures at each # of a pattern, in the first finding that has it.
func says(t *testing.T, found []Finding, pattern string) (figures []float64) {
	t.Helper()
	expression := regexp.MustCompile(strings.ReplaceAll(strings.ReplaceAll(regexp.QuoteMeta(pattern), "#", `(\d+(?:\.\d+)?)`), "…", ".*?"))
	for _, f := range found {
		if match := expression.FindStringSubmatch(f.Lead + " " + f.Text + " " + f.Command); match != nil {
			t.Log(match[0])
			for _, text := range match[1:] {
				value, _ := strconv.ParseFloat(text, 64)
				figures = append(figures, value)
			}
			return figures
		}
	}
	t.Fatalf("none says %q: %+v", pattern, found)
	return nil
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	t.Logf("%s: %.4g beside %.4g", what, got, want)
	if !(math.Abs(got/want-1) <= tolerance) {
		t.Errorf("%s is over %v%% off", what, 100*tolerance)
	}
}

func kinds(found []Finding) (kinds []Kind) {
	for _, f := range found {
		kinds = append(kinds, f.Kind)
	}
	return kinds
}

func cost(g results.Group) float64 { return g.Summary(compare.CPU.Metric()).Median }

func TestTheGenericCRC(t *testing.T) {
	fast, slow := load(t, "instructions"), load(t, "generic-crc")
	const figures = " It takes #% (…at most # times cheaper. By the best estimate, it would still take # times the CPU of TCP with offloads"
	ofFast, ofSlow := says(t, Of(fast), "The cost is not mainly the CRC."+figures), says(t, Of(slow), "The cost is partly the CRC."+figures)
	says(t, Of(slow), "with crc32-generic")
	says(t, Of(slow), "goes first to the packets' CRC")
	// The two differ in the CRC alone, so they must agree on the rest.
	near(t, "the ratio to TCP without the CRC", ofSlow[2], ofFast[2], 0.05)
	if gained := cost(slow.Groups()[0]) / cost(fast.Groups()[0]); gained > ofSlow[1] || gained < ofFast[1] {
		t.Errorf("the fast CRC gains %v, and the bounds are %v and %v", gained, ofSlow[1], ofFast[1])
	}
	ratio := says(t, Of(fast), "Soft-RoCE (RC) takes # times as much CPU as TCP with offloads (# to # times), in a ping-pong of 64 KiB")
	near(t, "RC to TCP", ratio[0], cost(fast.Groups()[0])/cost(fast.Groups()[1]), 0.005)
	says(t, between(t, fast, slow), "B takes #% (#% to #%) more CPU than A, in a ping-pong…The cost rose in 1 of them, and fell in none. The largest change is in the packets' CRC")
}

func between(t *testing.T, a, b *results.Folder) []Finding {
	comparison, err := compare.Folders(a, b, compare.CPU)
	if err != nil {
		t.Fatal(err)
	}
	if f, made := Between(comparison, "A", "B"); made {
		return []Finding{f}
	}
	return nil
}

func TestASweepAgainstItsRepeat(t *testing.T) {
	if within := says(t, between(t, load(t, "instructions"), load(t, "repeat")), "No difference was found between A and B. In 2 cells, any change in CPU is within #%"); within[0] > 3 {
		t.Errorf("it is only within %v%%", within[0])
	}
	if found := between(t, load(t, "wall"), load(t, "wall")); found != nil {
		t.Errorf("two repeats gave %+v", found)
	}
}

func TestInjectedLoss(t *testing.T) {
	found := Of(load(t, "loss"))
	if !strings.Contains(found[0].Lead, "dropped on purpose") {
		t.Errorf("the first finding is %+v", found[0])
	}
	// A UD message is one packet, of which 2% were dropped.
	lost := says(t, found, "UD lost #% of its messages (# of #) in a stream of 1 KiB messages (event mode, loss=2%)")
	near(t, "UD's loss", lost[1]/lost[2], 0.02, 0.3)
	says(t, found, "RC had 69 retries for 3160 messages")
	if slices.Contains(kinds(Of(load(t, "instructions"))), Loss) {
		t.Error("a clean link has a finding of loss")
	}
}

func TestStalls(t *testing.T) {
	says(t, Of(load(t, "study")), "Goodput stalled in 1 cell. At worst, RC moved under a tenth of its median in 1 of 12 intervals of 100ms")
}

func TestTwoMTUs(t *testing.T) {
	folder := load(t, "mtu")
	s := newSweepData(folder)
	small, _ := s.typical(axis.RC, inEventMode)
	large, _ := s.counterpart(small.Cell, axis.LinkMTU, "9000")
	near(t, "the saving", says(t, Of(folder), "MTU 9000 saves #% of RC's CPU at 64 KiB. In a stream of 64 KiB")[0], 100*(1-cost(large)/cost(small)), 0.02)
	says(t, Of(folder), "UC takes # times as much CPU as RC")

	// The two cells move the same bytes in the same messages, so what they differ by is the packets' alone.
	fitted := says(t, Of(folder), "a message, # ± # a packet")
	near(t, "a packet's cost", fitted[0], (cost(small)-cost(large))/(64-16), 0.03)
	points := s.sizesAndMTUs(small.Cell)
	for i, left := range points {
		costs, _ := fit(slices.Delete(slices.Clone(points), i, i+1))
		near(t, fmt.Sprint("the forecast for ", left.counts), left.counts.dot(vector{costs[0].value, costs[1].value, costs[2].value}), left.cost, 0.05)
	}

	folder.Runs = slices.DeleteFunc(folder.Runs, func(r results.Run) bool { return r.Cell.Size != 64<<10 })
	if text := fmt.Sprint(Of(folder)); !strings.Contains(text, "MTU 9000 saves") || strings.Contains(text, "Fitted") {
		t.Errorf("one size gave %s", text)
	}
}

func TestFitFindsWhatWasPutIn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := vector{rapid.Float64Range(100, 1e5).Draw(t, "message"), rapid.Float64Range(100, 1e5).Draw(t, "packet"), rapid.Float64Range(0.1, 50).Draw(t, "byte")}
		var points []point
		for _, mtu := range []float64{1024, 4096} {
			for size := 4096.0; size <= 1<<20; size *= 4 {
				counts := vector{1, size / mtu, size}
				points = append(points, point{counts, counts.dot(want)})
			}
		}
		got, fits := fit(points)
		for i := range want {
			if !fits || math.Abs(got[i].value/want[i]-1) > 1e-4 {
				t.Fatalf("got %v", got)
			}
		}
		if _, fits := fit(points[:5]); fits {
			t.Fatal("one MTU told packets from bytes")
		}
	})
}

func TestWhatLimits(t *testing.T) {
	// The link was shaped to 20 Mbit/s, and its NICs said so.
	shaped := load(t, "line-rate")
	says(t, Of(shaped), "RC is limited by the line rate.…RC fills #% of the line's 20 Mbit/s. TCP fills #%")
	for i := range shaped.Manifest.Environments {
		shaped.Manifest.Environments[i].Server.Mbits = 0
	}
	says(t, Of(shaped), "RC is limited neither by a CPU nor by the link, as far as was measured.")
	says(t, Of(load(t, "unshaped")), "RC is limited by a CPU of the …, led by")
}

func TestPollingIsJudgedBothWays(t *testing.T) {
	folder := load(t, "unshaped")
	// Slower repeats must count against whichever mode has them.
	for mode, want := range map[axis.Mode]string{axis.Event: "Polling is faster than waiting at 64 B and 4 KiB.", axis.Poll: "Polling was not measurably faster than waiting.…is slower at 64 B and 4 KiB"} {
		slowed := load(t, "unshaped")
		for _, run := range slowed.Runs {
			if run.Cell.Mode == mode && run.Traffic.RoundTrip != nil {
				run.Traffic.RoundTrip.P50 *= 10
			}
		}
		says(t, Of(slowed), want)
	}
	says(t, Of(folder), "against waiting, it has…It was tried at 2 sizes")
}

func TestWhatTheDataCannotSupportIsNotSaid(t *testing.T) {
	if got := Of(load(t, "wall")); !slices.Equal(kinds(got), []Kind{Next}) || !strings.Contains(got[0].Command, "--reps 7") {
		t.Errorf("two repeats gave %+v", got)
	}
	counted := load(t, "instructions")
	if got := kinds(Of(counted)); !slices.Equal(got, []Kind{Ratio, CRC, Next}) {
		t.Errorf("the instruction clock gave %v", got)
	}
	for _, run := range counted.Runs {
		run.Server.Samples = nil
	}
	if got := Of(counted); !slices.Equal(kinds(got), []Kind{Ratio, Next}) || strings.Contains(got[0].Text, "goes first") {
		t.Errorf("one node's profile gave %+v", got)
	}
	for i := range counted.Runs {
		if counted.Runs[i].Cell.Transport == axis.TCP {
			counted.Runs[i].Cell.LinkMTU = 9000
		}
	}
	if slices.Contains(kinds(Of(counted)), Ratio) {
		t.Error("RC was held against TCP on another link")
	}
	counted.Runs = nil
	if Of(counted) != nil {
		t.Error("no runs gave a finding")
	}
}

// edited returns a stored folder's findings after a change to each run.
func edited(t *testing.T, name string, edit func(*results.Folder, *results.Run)) []Finding {
	folder := load(t, name)
	for i := range folder.Runs {
		edit(folder, &folder.Runs[i])
	}
	return Of(folder)
}

func TestAFindingNamesWhatItMeasured(t *testing.T) {
	says(t, edited(t, "mtu", func(_ *results.Folder, r *results.Run) {
		r.Cell.Test = axis.PingPong
		r.Cell = r.Cell.Settled()
	}), "MTU 9000 saves #% of RC's CPU at 256 KiB.")
	says(t, edited(t, "unshaped", func(f *results.Folder, r *results.Run) {
		r.Cell.Offloads, f.Manifest.Environments[0].Server.Offloads = axis.Off, nil
	}), "as TCP with offloads at one end only")
	says(t, edited(t, "unshaped", func(_ *results.Folder, r *results.Run) {
		if r.Cell.Transport == axis.UC {
			r.Cell.Size = 1024
		}
	}), "In a stream of 1 KiB messages (event mode), UC keeps…In a stream of 64 KiB messages (event mode), TCP keeps")
}

func TestTheNextStepIsAnotherOne(t *testing.T) {
	name := func(f *results.Folder, a *axis.Axis, value string) {
		f.Manifest.Plan.Sweeps[0] = f.Manifest.Plan.Sweeps[0].With(a, []string{value})
	}
	says(t, edited(t, "unshaped", func(f *results.Folder, r *results.Run) {
		name(f, axis.PinServer, "1")
		r.Cell.PinServer = "1"
	}), "Count instructions.…--sizes 65536 --reps 3")
	says(t, edited(t, "generic-crc", func(f *results.Folder, r *results.Run) {
		name(f, axis.LinkMTU, "9000")
		r.Cell.LinkMTU = 9000
	}), "rxelab tune --transports rc --tests pingpong --sizes 65536 --crc generic")
	unsampled := func(_ *results.Folder, r *results.Run) { r.Server.Samples = nil }
	says(t, edited(t, "instructions", unsampled), "Profile longer runs.…--duration 400ms")
	says(t, edited(t, "instructions", func(f *results.Folder, r *results.Run) {
		unsampled(f, r)
		r.Doubts = []results.Doubt{{Kind: results.ProbeMissing}}
	}), "Try a larger MTU.")
}

func costsByID(folder *results.Folder) map[string]float64 {
	costs := map[string]float64{}
	for _, group := range folder.Groups() {
		costs[group.Cell.ID()] = cost(group)
	}
	return costs
}
