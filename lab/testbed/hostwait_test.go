package testbed

import (
	"os/exec"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"rxelab/lab/results"
)

func TestProcessesOnOneCPUAreSeenToWait(t *testing.T) {
	runtime.LockOSThread() // for good, so that the thread ends with the test
	var allowed, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		t.Fatal(err)
	}
	for cpu := 0; one.Count() == 0; cpu++ {
		if allowed.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	if err := unix.SchedSetaffinity(0, &one); err != nil {
		t.Fatal(err)
	}
	spin := func() int {
		spinner := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -t 30; while :; do :; done")
		if err := spinner.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = spinner.Wait() })
		return spinner.Process.Pid
	}
	pair := &Pair{qemus: map[results.Side]int{results.Server: spin(), results.Client: spin()}}
	spin() // other work, which takes a third of that CPU
	since := pair.WatchHost()
	for deadline := time.Now().Add(time.Minute); readSchedstat(pair.qemus[results.Server]).RunningNanoseconds < 2e8 && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	// Each waits while the others run. More work on the host only adds to the wait, and lowers the share.
	got := since()
	if got.Wait[results.Client] < 0.55 || got.Wait[results.Server] < 0.55 || got.Wait[results.Client] >= 1 {
		t.Errorf("they waited for %v of their time", got.Wait)
	}
	if got.Guests <= 0 || got.Guests > 0.8 {
		t.Errorf("they had %v of the host's busy time", got.Guests)
	}
	if got := new(Pair).WatchHost()(); len(got.Wait) != 0 || got.Guests != 0 {
		t.Errorf("the user's own machines had %+v", got)
	}
}
