//go:build boot || slow

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/prometheus/procfs"

	"rxelab/lab/results"
)

func childrenOf(parent *os.Process) (children procfs.Procs) {
	all, _ := procfs.AllProcs()
	for _, process := range all {
		if stat, _ := process.Stat(); stat.PPID == parent.Pid {
			children = append(children, process)
		}
	}
	return children
}

// processesOfThePair returns the process IDs of the QEMUs and the keeper of the pair that is up.
func processesOfThePair(t *testing.T) (qemus map[results.Side]int, keeper int) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "rxelab", "spec.json"))
	if err != nil {
		t.Fatal(err)
	}
	var spec struct{ Processes map[results.Side]int }
	if err := json.Unmarshal(data, &spec); err != nil {
		t.Fatal(err)
	}
	qemu, err := procfs.NewProc(spec.Processes[results.Server])
	if err != nil {
		t.Fatal(err)
	}
	stat, err := qemu.Stat()
	if err != nil {
		t.Fatal(err)
	}
	return spec.Processes, stat.PPID
}

func awaitEnd(t *testing.T, guests procfs.Procs) {
	for _, guest := range guests {
		await(t, "QEMU to end", func() bool { stat, err := guest.Stat(); return err != nil || stat.State == "Z" })
	}
}

// storedLines returns those of the runs that have finished.
func storedLines(t *testing.T, out string) []byte {
	lines, err := os.ReadFile(filepath.Join(out, "runs.jsonl"))
	if err != nil && !os.IsNotExist(err) {
		t.Fatal(err)
	}
	return lines[:bytes.LastIndexByte(lines, '\n')+1]
}

// checkResumed wants a folder to begin as it did, and to have each run once, with its profiles.
func checkResumed(t *testing.T, out string, before []byte, runs int) {
	checkKept(t, out, before, runs, 0)
}

// checkKept is checkResumed for a sweep in which some runs failed.
func checkKept(t *testing.T, out string, before []byte, runs, failed int) {
	folder, ids := loaded(t, out), map[string]bool{}
	for _, run := range folder.Runs {
		ids[run.ID] = true
		for _, side := range results.Sides {
			if usage := run.Usage(side); usage != nil && usage.Samples != nil {
				if _, err := folder.Profile(usage.Samples); err != nil {
					t.Error(err)
				}
			}
		}
	}
	if kept := bytes.HasPrefix(storedLines(t, out), before); !kept || len(ids) != runs || len(folder.Runs) != runs || folder.Count(results.OK) != runs-failed {
		t.Errorf("%d runs, of which %d distinct and %d ok, want %d; the earlier ones were kept: %v", len(folder.Runs), len(ids), folder.Count(results.OK), runs, kept)
	}
}
