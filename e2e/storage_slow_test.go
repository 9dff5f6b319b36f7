//go:build slow

package e2e

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rxelab/lab/results"
)

func TestSlowStorageVerifies(t *testing.T) {
	alone(t)
	for name, flags := range map[string]string{
		"stock and the series": "--transports nvme-rdma,nfs-rdma --rxe-module stock,built --patches optimized --sizes 256K --depth 8 --count 64",
		"siw":                  "--transports nvme-rdma,nfs-rdma --provider siw --tests write --sizes 64K --duration 1s",
		"Linux 6.1":            allStorage + "--kernel 6.1 --tests read --sizes 4K --count 100",
	} {
		t.Run(name, func(t *testing.T) {
			for _, run := range sweep(t, flags+" --verify --reps 1 --no-profile").Runs {
				checkCrossedTheLink(t, &run)
			}
		})
	}
}

const briefStorage = " --sizes 64K --reps 1 --no-profile "

// storageUnderWay returns a sweep whose fio has started.
func storageUnderWay(t *testing.T, flags string) (*exec.Cmd, func() outcome) {
	run := command(t, strings.Fields("run"+briefStorage+"--tests write --duration 1m --out "+t.TempDir()+" "+flags)...)
	wait := start(t, run)
	await(t, "fio's first mark", func() bool { return in(t, results.Client, "ls /run/rxelab/storage/scratch/*prerun*").status == 0 })
	return run, wait
}

// The server's end is taken away while the client is stopped, so the client wakes with I/O that nobody will answer.
func TestSlowStorageIsAbandonedWhenItsServerIsGone(t *testing.T) {
	up(t, "")
	qemus, _ := processesOfThePair(t)
	for _, transport := range []string{"nfs-rdma", "nfs-tcp", "nvme-rdma", "nvme-tcp"} {
		t.Run(transport, func(t *testing.T) {
			_, wait := storageUnderWay(t, "--transports "+transport)
			in(t, results.Client, "dmesg --clear; sleep 2").want(t, 0)
			_ = syscall.Kill(qemus[results.Client], syscall.SIGSTOP)
			wait().want(t, statusFailed, "is stopped by a signal")
			_ = syscall.Kill(qemus[results.Client], syscall.SIGCONT)
			checkCrossedTheLink(t, &sweep(t, briefStorage+"--tests read --count 50 --transports "+transport).Runs[0])
			in(t, results.Client, "! dmesg | grep 'not responding, timed out'").want(t, 0)
		})
	}
}

func TestSlowStorageOnBorrowedNodes(t *testing.T) {
	up(t, "")
	ssh := sshLab(t)
	// The server has a target of its own, which must stay as it is.
	in(t, results.Server, "modprobe nvmet-tcp; cd /sys/kernel/config/nvmet; mkdir subsystems/theirs ports/1").want(t, 0)
	state := func() string { return inBoth(t, "set +e; "+storageLeft) + condition(t) }
	before := state()
	wantPutBack := func(t *testing.T) {
		t.Helper()
		if difference := cmp.Diff(before, state()); difference != "" {
			t.Errorf("the nodes are not as they were:\n%s", difference)
		}
	}

	t.Run("at the end", func(t *testing.T) {
		for _, run := range sweep(t, ssh+allStorage+briefStorage+"--tests read --count 50").Runs {
			checkCrossedTheLink(t, &run)
		}
		wantPutBack(t)
	})
	t.Run("after Ctrl-C", func(t *testing.T) {
		run, wait := storageUnderWay(t, ssh+"--transports nvme-rdma")
		_ = run.Process.Signal(syscall.SIGINT)
		wait().want(t, statusInterrupted)
		wantPutBack(t)
	})
	t.Run("at the next start, after the agents are killed", func(t *testing.T) {
		run, wait := storageUnderWay(t, ssh+"--transports nfs-tcp")
		inBoth(t, "kill -STOP "+agentPID) // An agent that sees the other die takes its own storage away.
		inBoth(t, killAgent)
		_ = run.Process.Kill()
		wait()
		in(t, results.Server, "grep rxelab/storage /proc/mounts").want(t, 0)
		rxelab(t, strings.Fields("doctor "+ssh)...).want(t, 0)
		wantPutBack(t)
	})
	t.Run("wrong data fails a run that verifies", func(t *testing.T) {
		_, wait := storageUnderWay(t, ssh+"--transports nvme-rdma --verify")
		in(t, results.Server, "while dd if=/dev/zero of=/dev/rxelab_memory bs=4M count=1 oflag=direct conv=nocreat; do sleep 0.2; done").want(t, 0)
		wait().want(t, statusFailed, "verify: bad magic header")
		wantPutBack(t)
	})
	t.Run("an NFS server that runs is left alone", func(t *testing.T) {
		in(t, results.Server, "mkdir /tmp/nfsd; mount -t nfsd nfsd /tmp/nfsd; cd /tmp/nfsd; echo -3 >versions; echo tcp 2049 >portlist; echo 2 >threads").want(t, 0)
		if run := sweep(t, ssh+briefStorage+"--tests read --transports nfs-tcp").Runs[0]; run.Status != results.Skipped || !strings.Contains(run.Error, "runs an NFS server") {
			t.Errorf("the run is %s: %s", run.Status, run.Error)
		}
		in(t, results.Server, "cat /tmp/nfsd/portlist; echo threads $(cat /tmp/nfsd/threads)").want(t, 0, "tcp 2049", "threads 2")
	})
}

// These make a disk as a user would, with nvme-cli.
const (
	exportDisk = `modprobe nvmet-rdma; truncate -s 8M /tmp/disk; cd /sys/kernel/config/nvmet; mkdir subsystems/mine subsystems/mine/namespaces/1 ports/1
		echo 1 >subsystems/mine/attr_allow_any_host
		(cd subsystems/mine/namespaces/1; echo 1 >buffered_io; echo /tmp/disk >device_path; echo 1 >enable)
		cd ports/1; echo rdma >addr_trtype; echo ipv4 >addr_adrfam; echo 192.0.2.1 >addr_traddr; echo 4420 >addr_trsvcid
		ln -s /sys/kernel/config/nvmet/subsystems/mine subsystems`
	connectDisk = "modprobe nvme-rdma; nvme connect -t rdma -a 192.0.2.1 -s 4420 -n mine"
)

func TestSlowADriverIsNotReplacedUnderADisk(t *testing.T) {
	up(t, "")
	in(t, results.Server, exportDisk).want(t, 0)
	in(t, results.Client, connectDisk).want(t, 0)
	const run = "run --transports rc --tests stream --modes event --sizes 4K --count 5 --reps 1 --no-profile --patches optimized --out "
	rxelab(t, strings.Fields(run+t.TempDir())...).want(t, statusFailed, "rxe0 cannot be replaced while nvme_rdma has connections")
	in(t, results.Client, "dd if=/dev/nvme0n1 of=/dev/null bs=4k count=1 iflag=direct; nvme disconnect -n mine").want(t, 0)
	rxelab(t, strings.Fields(run+t.TempDir())...).want(t, 0)
}
