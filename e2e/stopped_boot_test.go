//go:build boot

package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"rxelab/lab/results"
)

func TestBootAStoppedQEMUIsNamed(t *testing.T) {
	up(t, "")
	qemus, keeper := processesOfThePair(t)
	signal := func(pid int, signal syscall.Signal) {
		t.Helper()
		if err := syscall.Kill(pid, signal); err != nil {
			t.Fatal(err)
		}
	}
	told := []string{"the client's QEMU", "is stopped by a signal", "`rxelab down`"}

	wait := startSleeper(t, results.Client)
	signal(qemus[results.Client], syscall.SIGSTOP)
	t.Log(wait().want(t, statusFailed, told...).stderr)
	t.Log(in(t, results.Server, "true").want(t, statusFailed, told...).stderr)
	rxelab(t, "up").want(t, statusFailed, told...)
	signal(qemus[results.Client], syscall.SIGCONT)

	out := t.TempDir()
	wait = start(t, command(t, strings.Fields(longSweep+out)...))
	await(t, "a finished run", func() bool { return len(storedLines(t, out)) > 0 })
	signal(qemus[results.Client], syscall.SIGSTOP)
	t.Log(wait().want(t, statusFailed, append(told, "rxelab run --resume")...).stderr)

	signal(keeper, syscall.SIGSTOP)
	rxelab(t, "down").want(t, 0)
	for side, pid := range qemus {
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("the %s's QEMU is left", side)
		}
	}
}

func TestBootAgainAfterASweepsOwnQEMUIsStopped(t *testing.T) {
	out := t.TempDir()
	run, guests := sweepUnderWay(t, out, nil)
	if err := syscall.Kill(guests[0].PID, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	await(t, "a run on a new pair", func() bool { return strings.Contains(string(storedLines(t, out)), `"boot":2`) })
	_ = run.Process.Signal(os.Interrupt)
	_ = run.Wait()
	awaitEnd(t, guests)
	if stored := string(storedLines(t, out)); !strings.Contains(stored, "is stopped by a signal") {
		t.Errorf("no run was stored with the cause:\n%s", stored)
	}
}
