package findings

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// slow multiplies a run's busy time, as a busy host does.
func slow(r *results.Run, factor float64) {
	for _, side := range results.Sides {
		for i, busy := range r.Usage(side).Busy {
			r.Usage(side).Busy[i] = int64(factor * float64(busy))
		}
	}
}

func TestTheAnswerHasItsUnitAndItsCauses(t *testing.T) {
	folder := load(t, "instructions")
	figures := says(t, Of(folder)[:1], "spend #,#,# instructions on each round trip, against #,#. The extra CPU goes first to the IP stack (#%), "+
		"…For each message, Soft-RoCE passes # packets through the IP stack where TCP passes #.")
	near(t, "RC's cost", figures[0]*1e6+figures[1]*1e3+figures[2], cost(folder.Groups()[0]), 0.001)
	near(t, "TCP's cost", figures[3]*1e3+figures[4], cost(folder.Groups()[1]), 0.001)
	near(t, "RC's packets, 64 and an ACK each way", figures[6], 130, 0.01)
	says(t, Of(load(t, "unshaped"))[:1], "µs of CPU time on each message")
}

func TestAResumedSweepKeepsItsAnswer(t *testing.T) {
	const answer = "Soft-RoCE (RC) takes # times as much CPU as TCP with offloads (# to # times)"
	quiet := says(t, Of(load(t, "instructions")), answer)
	resumed := says(t, edited(t, "instructions", func(_ *results.Folder, r *results.Run) {
		if r.Rep > 1 {
			r.Boot = 2
			slow(r, 2.5)
		}
	}), answer)
	for i, what := range []string{"the ratio", "its lower bound", "its upper bound"} {
		near(t, what, resumed[i], quiet[i], 0.01)
	}
}

func TestNoiseIsCalledNoise(t *testing.T) {
	found := edited(t, "unshaped", func(_ *results.Folder, r *results.Run) {
		if r.Cell.Transport == axis.TCP {
			slow(r, []float64{1, 4, 40}[r.Rep-1])
		}
	})
	says(t, found[:1], "The runs are too noisy to compare the CPU of Soft-RoCE (RC) with that of TCP…anywhere from # to #. Run on a quieter host")
	if text := fmt.Sprint(found); strings.Contains(text, "would still take") || strings.Contains(found[0].Text, "the same") {
		t.Errorf("a ratio that is not known is used: %s", text)
	}

	a, b := load(t, "instructions"), load(t, "repeat")
	for i := range b.Runs {
		slow(&b.Runs[i], []float64{0.5, 1, 2}[b.Runs[i].Rep-1])
	}
	b.Manifest.Environments[0].Hypervisor = "QEMU 10.0.2"
	says(t, between(t, a, b), "The runs are too noisy to tell A from B in 2 of 2 cells.…Make more repeats…different QEMUs")
}

func TestTheInstructionClockIsAdvisedOnlyForWhatItMeasures(t *testing.T) {
	for mode, advice := range map[axis.Mode]string{axis.Event: "--clock instructions", axis.Poll: "a longer --duration"} {
		found := edited(t, "unshaped", func(_ *results.Folder, r *results.Run) {
			r.Cell.Mode = mode
			if factor := []float64{1, 4, 40}[r.Rep-1]; r.Cell.Transport == axis.TCP {
				slow(r, factor)
				r.Traffic.Elapsed *= time.Duration(factor)
			}
		})
		says(t, found[:1], "too noisy…"+advice)
	}
}

func TestALinkWithoutOffloadsIsNamedInTheFirstSentence(t *testing.T) {
	found := edited(t, "instructions", func(f *results.Folder, r *results.Run) {
		e := &f.Manifest.Environments[0]
		r.Cell.Offloads, e.Client.Offloads, e.Server.Offloads = axis.Off, nil, nil
	})
	if !strings.Contains(found[0].Lead, "as TCP on a link without offloads") || !strings.Contains(found[0].Text, "Most real links have offloads") {
		t.Errorf("got %+v", found[0])
	}
}

func TestCostsComeFromTheCountedTwin(t *testing.T) {
	folder := load(t, "unshaped")
	folder.Counted = load(t, "instructions")
	found := Of(folder)
	if want := Of(folder.Counted)[0]; found[0].Lead != want.Lead || found[0].Text != want.Text {
		t.Errorf("the first finding is %+v", found[0])
	}
	says(t, found, "RC) has # times the goodput (# to #), in a stream of 64 KiB messages (event mode), at the emulator's speed.")
	for _, unwanted := range []string{"µs of CPU", "led by", "Count instructions"} {
		if text := fmt.Sprint(found); strings.Contains(text, unwanted) || strings.Count(text, "mainly the CRC") != 1 {
			t.Errorf("the wall clock gave a cost or a cause, such as %q: %s", unwanted, text)
		}
	}
}
