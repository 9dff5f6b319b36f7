//go:build boot

package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"

	"rxelab/lab/results"
)

const longSweep = "run --transports rc --tests stream --modes event --sizes 64 --reps 30 --duration 200ms --no-profile --out "

// sweepUnderWay starts a long sweep, and returns its QEMU processes once it measures.
func sweepUnderWay(t *testing.T, out string, attributes *syscall.SysProcAttr) (*exec.Cmd, procfs.Procs) {
	alone(t)
	run := command(t, strings.Fields(longSweep+out)...)
	run.SysProcAttr = attributes
	progress, err := run.StderrPipe()
	if err != nil || run.Start() != nil {
		t.Fatal("cannot start the sweep")
	}
	for lines := bufio.NewScanner(progress); lines.Scan() && !strings.HasPrefix(lines.Text(), "Run 1 of"); {
		t.Log(lines.Text())
	}
	await(t, "a finished run", func() bool { folder, err := results.Load(out); return err == nil && len(folder.Runs) > 0 })
	guests := childrenOf(run.Process)
	if len(guests) != 2 {
		t.Fatalf("the sweep has %d children", len(guests))
	}
	return run, guests
}

// startSleeper returns once a command is under way in a guest. That command does not end by itself.
func startSleeper(t *testing.T, side results.Side) (wait func() outcome) {
	t.Helper()
	wait = startIn(t, side, "touch /tmp/begun; sleep 500")
	in(t, side, "until [ -e /tmp/begun ]; do sleep 0.1; done").want(t, 0)
	return wait
}

func TestBootInterruptAndResume(t *testing.T) {
	out := t.TempDir()
	run, guests := sweepUnderWay(t, out, nil)
	rxelab(t, "run", "--resume", "--out", out).want(t, statusFailed, "another command is writing to it")
	_ = run.Process.Signal(os.Interrupt)
	_ = run.Wait()
	awaitEnd(t, guests)
	if _, err := os.Stat(filepath.Join(out, reportFile)); err != nil || run.ProcessState.ExitCode() != statusInterrupted {
		t.Errorf("%s; the report: %v", run.ProcessState, err)
	}

	up(t, "")
	in(t, results.Server, "hostname other").want(t, 0)
	rxelab(t, "run", "--resume", "--out", out).want(t, statusFailed, `the server's "Host name" was "server", and is now "other"`)
	in(t, results.Server, "hostname server").want(t, 0)

	// A limit on a file's size cuts a line short as a full disk does.
	before := storedLines(t, out)
	shell(t, out, "ulimit -f $(($(stat -c %s runs.jsonl) / 1024 + 4)); "+binary+" run --resume --out .").
		want(t, statusFailed, "store the results", "The sweep lacks ", " runs. To finish it: rxelab run --resume --out .")
	rxelab(t, strings.Fields(longSweep+out+" --resume")...).want(t, 0)
	checkResumed(t, out, before, 30)

	cutOff := startSleeper(t, results.Server)
	rxelab(t, "down").want(t, 0)
	cutOff().want(t, statusFailed, "because the pair was ended")
}

// An earlier test has filled the cache, so this one needs no network.
func TestBootOfflineAndKilled(t *testing.T) {
	run, guests := sweepUnderWay(t, t.TempDir(), &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	})
	_ = run.Process.Kill()
	_ = run.Wait()
	awaitEnd(t, guests)
}

func TestBootAgainAfterAGuestCrashes(t *testing.T) {
	up(t, "")
	out := t.TempDir()
	wait := start(t, command(t, strings.Fields(longSweep+out)...))
	await(t, "a finished run", func() bool { folder, err := results.Load(out); return err == nil && len(folder.Runs) > 0 })
	bystander := startSleeper(t, results.Server)
	in(t, results.Client, "echo c > /proc/sysrq-trigger").want(t, statusFailed, "The client's console ends with", "Kernel panic")
	bystander().want(t, statusFailed, "because the client has died", "The client's console ends with", "Kernel panic")
	wait().want(t, statusFailed, "1 of 30 runs failed")
	folder := loaded(t, out)
	if last := folder.Runs[len(folder.Runs)-1]; folder.Count(results.OK) != 29 || last.Boot != 2 {
		t.Errorf("%d runs are ok, and the last was in boot %d", folder.Count(results.OK), last.Boot)
	}
	if cause := folder.Groups()[0].Others[0].Error; strings.Count(cause, "Kernel panic") != 1 || !strings.Contains(cause, "sysrq_handle_crash") {
		t.Errorf("the run was not stored with one copy of the oops: %s", cause)
	}
}
