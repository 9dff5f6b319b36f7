//go:build slow

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"rxelab/internal/category"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

func TestSlowACommandCostsWhatOurGeneratorDoes(t *testing.T) {
	alone(t)
	const program = "ibv_rc_pingpong -e -g $RXELAB_GID_INDEX -s 65536 -n 500"
	const costly = "head -c 20M /dev/zero | sha256sum" // about as many instructions as the node's traffic takes
	out := t.TempDir()
	rxelab(t, append(strings.Fields("run --clock instructions --transports rc --tests pingpong --sizes 64K --reps 1 --operations 500 --out "+out),
		"--server-setup", costly, "--client-setup", costly, "--client-teardown", costly, "--server-cmd", program, "--client-cmd", program+" $RXELAB_SERVER")...,
	).want(t, 0, "Your programs take", "The CPU goes first to")
	groups := loaded(t, out).Groups()
	t.Logf("ours takes %.0f instructions, and the command %.0f", cost(groups[0]), cost(groups[1]))
	between(t, "the command's cost to ours", cost(groups[1])/cost(groups[0]), 0.9, 1.1)
	if run := groups[1].OK[0]; doubted(run, results.StartUp) {
		t.Errorf("got %v", run.Doubts)
	}
}

// perftest calibrates its clock for longer than these operations take.
func TestSlowStartUpIsDoubted(t *testing.T) {
	alone(t)
	const program = "ib_atomic_bw -R -e -n 500"
	rxelab(t, "run", "--reps", "1", "--out", t.TempDir(), "--server-cmd", program, "--client-cmd", program+" $RXELAB_SERVER").want(t, 0, "went before or after its traffic")
}

func TestSlowSIW(t *testing.T) {
	up(t, "")
	out := t.TempDir()
	rxelab(t, append(strings.Fields("run --provider siw --transports perftest,rsockets,libfabric --tests pingpong,stream --sizes 16K --duration 300ms --reps 1 --out "+out),
		"--server-cmd", steadyRping+"rping -s -S 30000 -C 60 -a $RXELAB_SERVER",
		"--client-cmd", steadyRping+"ibv_devices; rping -c -V -S 30000 -C 60 -a $RXELAB_SERVER")...).want(t, 0)
	folder := loaded(t, out)
	between(t, "runs", float64(folder.Count(results.OK)), 7, 7)
	for _, group := range folder.Groups() {
		for _, run := range group.OK {
			if e := folder.Manifest.Environments[run.Environment]; e.Server.Provider != axis.SIW || share(group, category.SIW) == 0 || share(group, category.RXE) > 0 {
				t.Errorf("%s ran on %+v, with the samples %v", run.ID, e.Server, run.Server.Samples.Categories)
			}
			if run.Cell.Transport != axis.Command {
				between(t, run.ID+": bytes on the link to payload", onTheLink(t, run), 0.9, 2)
			}
		}
	}
	if left := inBoth(t, "ls /sys/class/infiniband; grep ^siw /proc/modules || true"); left != "rxe0\nrxe0\n" {
		t.Errorf("the nodes are left with %q", left)
	}
}

func TestSlowATeardownRunsAfterCtrlC(t *testing.T) {
	up(t, "")
	run := command(t, "run", "--no-profile", "--out", t.TempDir(), "--server-cmd", "iperf3 -s", "--client-cmd", "touch /tmp/started; sleep 777",
		"--client-teardown", "iperf3 -n 1M -c $RXELAB_SERVER && touch /tmp/torn-down", "--server-teardown", "touch /tmp/torn-down")
	wait := start(t, run)
	await(t, "the client's program", func() bool { return in(t, results.Client, "ls /tmp/started").status == 0 })
	_ = run.Process.Signal(syscall.SIGINT)
	wait().want(t, statusInterrupted)
	inBoth(t, "ls /tmp/torn-down; ! grep -xE 'sleep|iperf3' /proc/[0-9]*/comm")
}

// The controller is stopped after it has started the server, and before it can start the client.
func TestSlowAServerWhoseClientNeverStartsIsPutBack(t *testing.T) {
	up(t, "")
	ssh, before := sshLab(t), condition(t)
	run := command(t, append(strings.Fields("run "+ssh+"--link-mtu 4200 --no-profile --out "+t.TempDir()),
		"--server-setup", "touch /tmp/started; until test -e /tmp/stopped; do sleep 0.1; done", "--server-cmd", "iperf3 -s", "--client-cmd", "true")...)
	run.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	wait := start(t, run)
	defer func() { _ = syscall.Kill(-run.Process.Pid, syscall.SIGKILL); wait() }()
	await(t, "the server's set-up", func() bool { return in(t, results.Server, "ls /tmp/started").status == 0 })
	_ = run.Process.Signal(syscall.SIGSTOP)
	in(t, results.Server, "touch /tmp/stopped").want(t, 0)
	await(t, "the nodes to be put back", func() bool { return condition(t) == before })
}

func TestSlowASweepWaitsOnlyForOneThatWasCutOff(t *testing.T) {
	up(t, "")
	const next = "--transports rc --tests stream --modes event --sizes 4K --count 5 --reps 1 --no-profile"
	// The teardown outlasts the time for which a sweep that measures is waited for.
	run := command(t, "run", "--no-profile", "--out", t.TempDir(), "--link-mtu", "9000", "--server-cmd", "iperf3 -s", "--client-cmd", "touch /tmp/started; sleep 777",
		"--client-teardown", "sleep 30; touch /tmp/torn-down")
	wait := start(t, run)
	await(t, "the client's program", func() bool { return in(t, results.Client, "ls /tmp/started").status == 0 })
	rxelab(t, strings.Fields("run "+next+" --out "+t.TempDir())...).want(t, statusFailed, "another sweep is measuring on this node")
	_ = run.Process.Kill()
	wait()
	between(t, "the MTU that the next sweep found", float64(sweep(t, next).Runs[0].Cell.LinkMTU), 1500, 1500)
	in(t, results.Client, "ls /tmp/torn-down").want(t, 0)
}
