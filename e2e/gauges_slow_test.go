//go:build slow

package e2e

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/procfs"

	"rxelab/lab/results"
)

// gauge is something that a leak would raise.
type gauge struct {
	name  string
	slack float64 // the share by which it may rise
}

// memorySlack allows for garbage that has not been collected, and for caches.
const memorySlack = 0.15

// gauges holds each gauge's readings, in their order.
type gauges map[gauge][]int

func (g gauges) add(name string, slack float64, reading int) {
	g[gauge{name, slack}] = append(g[gauge{name, slack}], reading)
}

func (g gauges) readProcess(t *testing.T, name string, pid int, memory bool) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		t.Fatal(err)
	}
	descriptors, err := process.FileDescriptorsLen()
	if err != nil {
		t.Fatal(err)
	}
	g.add(name+": descriptors", 0, descriptors)
	if memory {
		status, err := process.NewStatus()
		if err != nil {
			t.Fatal(err)
		}
		g.add(name+": KiB", memorySlack, int(status.RssAnon>>10))
	}
}

// readPair reads the pair that is up, from outside and from inside.
func (g gauges) readPair(t *testing.T) {
	// The shell counts by itself, as the processes of a pipeline would be counted by chance.
	const script = `echo 3 >/proc/sys/vm/drop_caches; set -- /proc/[0-9]*/fd/*; echo $#
		count=0; for program in /proc/[0-9]*/exe; do test -e $program && count=$((count + 1)); done; echo $count
		awk '/^MemTotal/ { total = $2 } /^MemAvailable/ { print total - $2 }' /proc/meminfo`
	qemus, keeper := processesOfThePair(t)
	g.readProcess(t, "the keeper", keeper, true)
	for _, side := range results.Sides {
		// A QEMU grows until its guest has touched all of its memory, so the guest's own account is read.
		g.readProcess(t, fmt.Sprintf("the %s's QEMU", side), qemus[side], false)
		var descriptors, processes, used int
		if _, err := fmt.Sscan(in(t, side, script).want(t, 0).stdout, &descriptors, &processes, &used); err != nil {
			t.Fatal(err)
		}
		g.add(fmt.Sprintf("the %s: descriptors", side), 0, descriptors)
		g.add(fmt.Sprintf("the %s: processes", side), 0, processes)
		g.add(fmt.Sprintf("the %s: KiB", side), memorySlack, used)
	}
}

// checkLevel fails for a gauge whose readings in the last third all lie above those in the first third.
func (g gauges) checkLevel(t *testing.T) {
	for _, gauge := range slices.SortedFunc(maps.Keys(g), func(a, b gauge) int { return strings.Compare(a.name, b.name) }) {
		readings := g[gauge]
		third := len(readings) / 3
		if third == 0 {
			t.Fatalf("%d readings are too few", len(readings))
		}
		t.Log(gauge.name, readings)
		early, late := slices.Max(readings[:third]), slices.Min(readings[len(readings)-third:])
		if float64(late) > float64(early)*(1+gauge.slack) {
			t.Errorf("%s rose from %d to %d", gauge.name, early, late)
		}
	}
}

// processesOfTheTest returns the names of the processes that have inherited the runtime folder which alone made.
func processesOfTheTest(t *testing.T) (names []string) {
	all, err := procfs.AllProcs()
	if err != nil {
		t.Fatal(err)
	}
	for _, process := range all {
		if environment, _ := process.Environ(); slices.Contains(environment, "XDG_RUNTIME_DIR="+os.Getenv("XDG_RUNTIME_DIR")) {
			name, _ := process.Comm()
			names = append(names, name)
		}
	}
	return names
}
