package findings

import (
	"slices"
	"testing"

	"rxelab/lab/axis"
	"rxelab/lab/results"
)

func asking(folder *results.Folder, view results.View) *results.Folder {
	folder.Manifest.Plan.Question, folder.Manifest.Plan.Views = "What does it cost?", []results.View{view}
	return folder
}

func only(a *axis.Axis, value string) results.Sweep { return results.Sweep{}.With(a, []string{value}) }

func TestAPlansQuestionIsAnsweredFirst(t *testing.T) {
	folder := asking(varying(t, axis.Depth, "1,4,16", nil), results.View{Against: "depth", Show: []string{"cpu", "crc"}, Baseline: only(axis.Depth, "1")})
	found := Of(folder)
	near(t, "the ratio", says(t, found[:1], "With 16 messages in flight, the CPU per message came to # times that with one message in flight. In a stream of 64 KiB messages (event mode) over RC, "+
		"the CPU per message came to …instructions, against …; the CPU in crc per message came to")[0], 1.2, 0.01)
	if cells := found[0].Cells; len(cells) != 2 || cells[0].Depth != 16 || cells[1].Depth != 1 {
		t.Errorf("it rests on %v", cells)
	}

	folder.Manifest.Plan.Views[0] = results.View{Against: "depth", Show: []string{"client-cpu"}}
	says(t, Of(folder)[:1], "With 16 messages in flight, the client's CPU per message came to … instructions. In a stream")
}

func TestAnAnswerNamesItsLinesInWords(t *testing.T) {
	for client, want := range map[axis.Pin]string{"1": "programs that are pinned to CPU 1", "0": "a server on CPU 1 and a client on CPU 0"} {
		folder := varying(t, axis.Depth, "1,4", nil)
		for _, run := range folder.Runs {
			run.Cell.PinServer, run.Cell.PinClient = "1", client
			folder.Runs = append(folder.Runs, run)
		}
		found := Of(asking(folder, results.View{Against: "depth", Show: []string{"cpu"}}))[:1]
		says(t, found, "instructions for unpinned programs")
		says(t, found, "instructions for "+want)
	}
}

func TestACrossoverIsAnsweredWithBothEnds(t *testing.T) {
	folder := asking(load(t, "mtu"), results.View{Against: "sizes", Show: []string{"cpu"}, Only: only(axis.Transports, "rc"), Baseline: only(axis.LinkMTU, "1500"), Crossover: true})
	ratios := says(t, Of(folder)[:1], "No crossover was found. With an MTU of 9000, the CPU per message came to # times that with an MTU of 1500 at 1 KiB, and to # times at 256 KiB.")
	near(t, "a message of one packet", ratios[0], 1, 0.05)
	costs := costsByID(folder)
	near(t, "a large one", ratios[1], costs["rc-stream-event-262144-link_mtu=9000"]/costs["rc-stream-event-262144"], 0.005)

	view := &folder.Manifest.Plan.Views[0]
	view.Baseline, view.Waterfall = nil, true
	says(t, Of(folder)[:1], "With messages of 256 KiB, the CPU per message came to")
}

func TestAnAnswerSaysWhenItMayBeNoise(t *testing.T) {
	folder := varying(t, axis.Depth, "1", nil)
	for _, run := range folder.Runs {
		run.Cell.Depth = 2
		folder.Runs = append(folder.Runs, run)
	}
	says(t, Of(asking(folder, results.View{Against: "depth", Show: []string{"cpu"}, Baseline: only(axis.Depth, "1")}))[:1], "1.00 times that with one message in flight (which may be noise).")

	// UC's three repeats all lie below its baseline's, but by less than their spread.
	lossy := asking(load(t, "loss"), results.View{Against: "loss", Show: []string{"goodput"}, Baseline: only(axis.Losses, "0%")})
	says(t, Of(lossy)[:1], "With 2% of packets dropped, the goodput came to 0.910 times that with no loss for RC (which may be noise), 0.874 times for UC (which may be noise) and")
}

func TestAQuestionIsLeftToOtherFindings(t *testing.T) {
	unasked := asking(varying(t, axis.Depth, "1,4", nil), results.View{Against: "depth", Show: []string{"cpu"}})
	unasked.Manifest.Plan.Question = ""
	for name, folder := range map[string]*results.Folder{
		"two repeats": load(t, "study"),
		"against TCP": asking(load(t, "instructions"), results.View{Against: "sizes", Show: []string{"cpu"}, Baseline: only(axis.Transports, "tcp")}),
		"no question": unasked,
	} {
		if slices.Contains(kinds(Of(folder)), Question) {
			t.Errorf("%s: it has an answer", name)
		}
	}
}
