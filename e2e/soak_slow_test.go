//go:build slow

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"rxelab/lab/results"
)

var soakTime = flag.Duration("soak", 2*time.Hour, "how long TestSoak keeps one pair at work")

const (
	soakPair  = "--udp-segmentation"
	soakFlags = "--modes event --duration 300ms --patches optimized --rxe-module stock,built "
)

// soakSweep is a sweep that the soak starts again and again.
type soakSweep struct {
	flags string
	runs  int
}

// soakSweeps are five, and the faults that a pair survives are four, so each sweep meets each fault.
var soakSweeps = []soakSweep{
	{"--transports rc,uc,tcp,udp --tests stream --sizes 64,64K --offloads all --verify --reps 2", 24},
	{"--transports rc --tests write,read --sizes 100000 --qps 1,8 --link-mtu 1500,9000 --verify --reps 1", 16},
	{"--transports nvme-rdma,nfs-rdma,nvme-tcp --tests read,write --sizes 64K --reps 1", 10},
	{"--transports perftest,iperf3 --tests stream --sizes 64K --reps 3", 9},
	{"--transports rc,tcp --tests pingpong --sizes 16K --loss none,0.5% --trace --reps 1", 6},
}

func (s soakSweep) args(out string) []string {
	return strings.Fields("run " + soakFlags + s.flags + " --out " + out)
}

// soakFault starts a sweep, harms it after a pause, and returns once the sweep has ended.
type soakFault struct {
	name   string
	failed int // how many runs it may fail
	strike func(t *testing.T, sweep soakSweep, out string, pause time.Duration)
}

var survivedFaults = []soakFault{
	{"an interrupt", 0, during(func(_ *testing.T, run *os.Process, wait func() outcome) { _ = run.Signal(os.Interrupt); wait() })},
	{"a killed sweep", 0, during(func(_ *testing.T, run *os.Process, wait func() outcome) { _ = run.Kill(); wait() })},
	{"a stopped QEMU", 1, during(func(t *testing.T, _ *os.Process, wait func() outcome) {
		qemus, _ := processesOfThePair(t)
		_ = syscall.Kill(qemus[results.Client], syscall.SIGSTOP)
		defer syscall.Kill(qemus[results.Client], syscall.SIGCONT) //nolint:errcheck // The next sweep fails if it stays stopped.
		wait().want(t, statusFailed, "is stopped by a signal")
	})},
	{"a full disk", 0, onAFullDisk},
}

// killedGuest ends the pair, so the sweep goes on with one of its own.
func killedGuest(side results.Side) soakFault {
	return soakFault{"a killed " + string(side), 1, during(func(t *testing.T, _ *os.Process, wait func() outcome) {
		qemus, _ := processesOfThePair(t)
		_ = syscall.Kill(qemus[side], syscall.SIGKILL)
		wait()
	})}
}

// during makes a fault of what is done to a sweep that has stored a run. No run that it had stored by then may be lost.
func during(harm func(t *testing.T, run *os.Process, wait func() outcome)) func(*testing.T, soakSweep, string, time.Duration) {
	return func(t *testing.T, sweep soakSweep, out string, pause time.Duration) {
		run := command(t, sweep.args(out)...)
		wait := start(t, run)
		await(t, "a finished run", func() bool { return len(storedLines(t, out)) > 0 })
		if own := childrenOf(run.Process); len(own) > 0 {
			t.Fatalf("the sweep has %d children, so it does not use the pair that is up", len(own))
		}
		time.Sleep(pause)
		before := string(storedLines(t, out))
		harm(t, run.Process, wait)
		if !strings.HasPrefix(string(storedLines(t, out)), before) {
			t.Error("a finished run was lost")
		}
	}
}

// onAFullDisk has a sweep write to a small file system of its own, and fills that. It then moves the results to out.
func onAFullDisk(t *testing.T, sweep soakSweep, out string, pause time.Duration) {
	const script = `out=$1 pause=$2; shift 2; mount -t tmpfs -o size=64m tmpfs disk
		"$@" & until [ -s disk/out/runs.jsonl ] || ! kill -0 $!; do sleep 0.1; done
		sleep $pause; cp disk/out/runs.jsonl before; cat /dev/zero >disk/filler
		wait $!; status=$?; cp -a disk/out/. "$out"; cmp -n $(wc -c <before) before disk/out/runs.jsonl && exit $status; exit 9`
	args := []string{"--map-root-user", "--mount", "sh", "-c", script, "sh", out, fmt.Sprint(pause.Seconds()), binary}
	run := exec.CommandContext(t.Context(), "unshare", append(args, sweep.args("disk/out")...)...)
	run.Dir = t.TempDir()
	shell(t, run.Dir, "mkdir disk").want(t, 0)
	start(t, run)().want(t, statusFailed, "no space left on device")
}

// soakRound harms one sweep, and then resumes it.
func soakRound(t *testing.T, sweep soakSweep, fault soakFault, random *rand.Rand) {
	t.Run(fault.name, func(t *testing.T) {
		out, pause := filepath.Join(t.TempDir(), "out"), time.Duration(random.Int64N(int64(3*time.Second)))
		t.Log(sweep.flags, "after", pause)
		fault.strike(t, sweep, out, pause)
		before := storedLines(t, out)
		failed := strings.Count(string(before), `"status":"failed"`)
		between(t, "runs that the fault failed", float64(failed), 0, float64(fault.failed))
		resumed := rxelab(t, "run", "--resume", "--out", out).want(t, min(failed, statusFailed), "Report: ")
		checkKept(t, out, before, sweep.runs, failed)
		if t.Failed() {
			t.Log(resumed.stderr)
		}
	})
}

func TestSoak(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	up(t, soakPair)
	for _, side := range results.Sides {
		if found := processesOfTheTest(t); len(found) < 3 {
			t.Fatalf("the keeper and the QEMUs are not all among %v", found)
		}
		soakRound(t, soakSweeps[random.IntN(len(soakSweeps))], killedGuest(side), random)
		await(t, "every process to end", func() bool { return len(processesOfTheTest(t)) == 0 })
		rxelab(t, "up", soakPair).want(t, 0)
	}
	pair := gauges{}
	for round, end := 0, time.Now().Add(*soakTime); time.Now().Before(end) && !t.Failed(); round++ {
		soakRound(t, soakSweeps[round%len(soakSweeps)], survivedFaults[round%len(survivedFaults)], random)
		if round == len(soakSweeps) {
			t.Run("one long sweep", soakOneSweep)
		}
		if round >= len(soakSweeps) { // What the first sweep of each kind loads and caches is no leak.
			pair.readPair(t)
		}
	}
	pair.checkLevel(t)
	rxelab(t, "down").want(t, 0)
	if left := processesOfTheTest(t); len(left) > 0 {
		t.Errorf("these processes are left: %v", left)
	}
}

// soakOneSweep watches the process of a sweep, which the other rounds keep too short for a leak to show.
func soakOneSweep(t *testing.T) {
	const runs = 12 * 12
	out, sweep := t.TempDir(), soakSweep{flags: "--transports rc,uc,tcp,udp --tests stream --sizes 64,64K --reps 12"}
	run := command(t, sweep.args(out)...)
	wait := start(t, run)
	own := gauges{}
	for stored := runs / 4; stored < runs; stored += runs / 12 {
		await(t, "more runs", func() bool { return strings.Count(string(storedLines(t, out)), "\n") >= stored })
		own.readProcess(t, "the sweep", run.Process.Pid, true)
	}
	wait().want(t, 0)
	own.checkLevel(t)
}
