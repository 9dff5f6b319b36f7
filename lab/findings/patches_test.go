package findings

import (
	"slices"
	"strings"
	"testing"

	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

// testdata/optimize is a real run of that study, without its profiles.
func loadOptimize(t *testing.T) *results.Folder {
	folder, err := results.Load("testdata/optimize")
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestASeriesIsComparedWithTCPAndItsBestPatchIsNamed(t *testing.T) {
	folder := loadOptimize(t)
	costs := costsByID(folder)
	const stream = "-stream-event-65536"
	got := says(t, Of(folder)[:1], "Soft-RoCE with rxelab's experimental series up to patch 12 takes # times as much CPU as TCP with offloads …(event mode, offloads=all)."+
		"…Without the patches, the machines spend 1,082,000.…In a stream of 64 KiB messages (event mode, offloads=on), patch 7 saves most, which is #% …In a ping-pong of 64 B messages (event mode, offloads=on), patch 8 saves most")
	near(t, "the series to TCP", got[0], costs["rc"+stream+"-offloads=all-rxe_module=patch12"]/costs["tcp"+stream+"-offloads=all"], 0.005)
	near(t, "patch 7", got[1]/100, 1-costs["rc"+stream+"-rxe_module=patch7"]/costs["rc"+stream+"-rxe_module=patch6"], 0.02)

	folder.Runs = slices.DeleteFunc(folder.Runs, func(r results.Run) bool { return r.Cell.Module == axis.Patched(3) })
	if found := newSweepData(folder).patched(); strings.Contains(found[0].Text, "saves most") {
		t.Errorf("a step is missing, and it says %q", found[0].Text)
	}
}

func TestAmongManyBuildsTheTwoThatAreComparedAreNamed(t *testing.T) {
	folder := loadOptimize(t)
	for _, run := range folder.Runs {
		run.Client.Samples, run.Server.Samples = nil, nil
	}
	comparison, err := compare.Modules(folder)
	if err != nil {
		t.Fatal(err)
	}
	f, _ := Between(comparison, "some build", "some build")
	says(t, []Finding{f}, "The module patch12 takes #% (#% to #%) less CPU than the module unpatched, in a stream of 64 KiB messages (event mode, offloads=all).")
}
