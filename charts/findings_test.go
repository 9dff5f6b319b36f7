package charts

import (
	"io"
	"slices"
	"strings"
	"testing"

	"rxelab/lab/findings"
	"rxelab/lab/results"
)

func TestAStudyOfStorageLeadsWithItsTransports(t *testing.T) {
	kinds := func(folders ...*results.Folder) (all []findings.Kind) {
		found, err := Write(io.Discard, folders...)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range found {
			all = append(all, f.Kind)
		}
		return slices.Compact(all)
	}
	storage := withoutProfiles(load(t, "../../findings/testdata/storage")) // They were not kept.
	if got := kinds(storage); got[0] != findings.Storage || got[1] != findings.Difference {
		t.Errorf("one sweep has the findings %v", got)
	}
	if got := kinds(storage, storage); got[0] != findings.Difference {
		t.Errorf("two sweeps have the findings %v", got)
	}
}

func TestAStudyOfASeriesOpensWithTheSeries(t *testing.T) {
	d := newDataset([]*results.Folder{withoutProfiles(load(t, "../../findings/testdata/optimize"))})
	if first := d.findings()[0]; !strings.Contains(first.Lead, "as much CPU as TCP") || !strings.Contains(first.Lead, "series") {
		t.Errorf("it opens with %q", first.Lead)
	}
	var drawn []string
	for _, c := range d.overviewCells(d.findings()) {
		drawn = append(drawn, c.Cell.ID())
	}
	const stream = "-stream-event-65536-offloads=all"
	if want := []string{"rc" + stream + "-rxe_module=unpatched", "rc" + stream + "-rxe_module=patch12", "tcp" + stream}; !slices.Equal(drawn, want) {
		t.Errorf("the first picture has %v", drawn)
	}
	if lines := d.sources()[0].Conditions; len(lines) != 3 || !strings.HasSuffix(lines[0], "with no offloads, or with offloads, or with offloads and UDP segmentation") {
		t.Errorf("the conditions are %q", lines)
	}
}

func TestEachSweepsAnswerLeadsToItsOwnView(t *testing.T) {
	folder := load(t, "instructions")
	folder.Manifest.Plan.Question, folder.Manifest.Plan.Views = "What does it cost?", []results.View{{Against: "sizes", Show: []string{"cpu"}}}
	d := newDataset([]*results.Folder{folder, folder})
	var answers []string
	for _, f := range d.findings() {
		if f.Kind == findings.Question {
			answers = append(answers, f.Anchor)
		}
	}
	if views := d.views(); len(views) != 2 || views[0].ID == views[1].ID || !slices.Equal(answers, []string{views[0].ID, views[1].ID}) {
		t.Errorf("the answers lead to %v", answers)
	}
}
