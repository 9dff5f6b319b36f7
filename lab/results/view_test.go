package results

import (
	"fmt"
	"strings"
	"testing"

	"rxelab/lab/axis"
)

// twoLines has two repeats at each size from 1 KiB up, in which registering
// takes the given microseconds and one more, and copying 10 and 11.
func twoLines(registering ...int64) *Folder {
	f := &Folder{}
	f.Manifest.Plan.Clock = Wall
	f.Manifest.Plan.Views = []View{{
		Against: "sizes", Show: []string{"memory-time", "hit-rate"}, Crossover: true, Baseline: Sweep{{Axis: "memory", Values: []string{"copy"}}},
	}}
	for step, took := range registering {
		for memory, took := range map[axis.Memory]int64{axis.RegisterEach: took, axis.Copy: 10} {
			for rep := range int64(2) {
				run := arithmetic()
				run.Cell.Size, run.Cell.Memory = 1024<<step, memory
				run.Cell, run.Traffic.Memory = run.Cell.Settled(), &MemoryCost{Time: (took + rep) * 1000 * run.Traffic.Messages}
				f.Runs = append(f.Runs, run)
			}
		}
	}
	return f
}

func TestCrossover(t *testing.T) {
	for want, registering := range map[string][]int64{
		"The crossover lies between 2 KiB and 4 KiB. ":                            {40, 20, 5},
		"The crossover lies between 1 KiB and 4 KiB. ":                            {40, 11, 5},
		"No crossover was found. ":                                                {40, 20, 10},
		"They cross more than once. ":                                             {40, 5, 40},
		"higher from 1 KiB to 2 KiB; too close to tell at 4 KiB; lower at 8 KiB.": {40, 20, 9, 1},
	} {
		if got := twoLines(registering...).Comparisons()[0].Answers; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%v: got %q, want %q", registering, got, want)
		}
	}
}

func TestAViewsTable(t *testing.T) {
	var got []string
	for _, row := range twoLines(52).Comparisons()[0].Table() {
		for _, entry := range row {
			got = append(got, entry.Text)
		}
	}
	// No cell has a hit rate, so it has no column.
	const want = "|size|Buffer set-up per message (µs)|× memory=copy|memory=each|1 KiB|52.5|5.00|memory=copy|1 KiB|10.5|-"
	if strings.Join(got, "|") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, "|"), want)
	}
}

func TestACategoryIsNoSurerThanItsSamples(t *testing.T) {
	run := arithmetic()
	// Each sample is 10 µs a message.
	run.Client.Samples = &Samples{Count: 600, Categories: map[Category]int64{"crc": 100, "mr": 1, "rxe": 499}}
	run.Server.Samples = &Samples{Count: 200, Categories: map[Category]int64{"rxe": 200}}
	for key, want := range map[string]string{"crc": "1000 813 1187 false", "mr": "10 0 60 true", "skb": "0 0 30 true", "without-skb": "8000 8000 8000 false"} {
		q, _ := QuantityOf(key, Wall)
		if s := q.Of(Group{OK: []*Run{&run}}); fmt.Sprintf("%.0f %.0f %.0f %v", s.Median, s.Low, s.High, s.OnlyBounded()) != want {
			t.Errorf("%s: got %+v, want %s", key, s, want)
		}
	}
}

func TestARatioInTheNoiseIsMarked(t *testing.T) {
	if got := twoLines(11).Comparisons()[0].Table()[1][3].Text; got != "~1.10" {
		t.Error(got)
	}
}

func TestACrossoverWithTCPSaysIfItHadNoOffloads(t *testing.T) {
	f := twoLines(40, 20)
	f.Manifest.Plan.Views[0].Baseline = Sweep{{Axis: "transports", Values: []string{"tcp"}}}
	for i := range f.Runs {
		cell := &f.Runs[i].Cell
		if cell.Memory == axis.Copy {
			cell.Transport = axis.TCP
		}
		cell.Memory, cell.Offloads = axis.RegisterOnce, axis.Off
		*cell = cell.Settled()
	}
	if got := f.Comparisons()[0].Answers; len(got) != 1 || !strings.HasPrefix(got[0], "No crossover was found, on a link without offloads. ") {
		t.Errorf("got %q", got)
	}
}

func TestAWaterfallHasNoCommandAsItsReference(t *testing.T) {
	f := &Folder{Manifest: Manifest{Plan: Plan{Clock: Wall, Views: []View{{Against: "qps", Show: []string{"cpu"}, Waterfall: true}}}}}
	for _, transport := range []axis.Transport{axis.RC, axis.TCP, axis.Command} {
		run := arithmetic()
		run.Cell = Sweep{}.With(axis.Transports, []string{string(transport)}).Apply(axis.Default)
		f.Runs = append(f.Runs, run)
	}
	if got := f.Comparisons()[0].Waterfalls[0].References; len(got) != 1 || got[0].Cell.Transport != axis.TCP {
		t.Errorf("the references are %v", got)
	}
}
