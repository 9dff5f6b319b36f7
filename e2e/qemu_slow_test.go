//go:build slow

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rxelab/internal/kernel"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// debianRoot unpacks packages of one of Debian's releases into a new folder.
func debianRoot(t *testing.T, suite, packages string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), suite)
	shell(t, "..", ".ci/debian-root "+root+" "+suite+" amd64 "+packages).want(t, 0)
	return root
}

// unpackedProgram writes a script that runs a program of root with root's own
// libraries, and puts the script first on the PATH.
func unpackedProgram(t *testing.T, root, program, arguments string) {
	t.Helper()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, filepath.Base(program)), strings.ReplaceAll(`#!/bin/sh
		export QEMU_MODULE_DIR=ROOT/usr/lib/x86_64-linux-gnu/qemu
		exec $(find ROOT/lib/ ROOT/usr/lib/ -maxdepth 2 -type f -name ld-linux-x86-64.so.2 2>/dev/null | head -1) \
			--library-path ROOT/lib/x86_64-linux-gnu:ROOT/usr/lib/x86_64-linux-gnu ROOT`+program+" "+arguments+` "$@"`, "ROOT", root))
	shell(t, dir, "chmod +x *").want(t, 0)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func TestSlowCostsAgreeBetweenQEMUs(t *testing.T) {
	measure := func(suite, version string) (groups []results.Group) {
		t.Run(suite, func(t *testing.T) {
			alone(t)
			unpackedProgram(t, debianRoot(t, suite, "qemu-system-x86"), "/usr/bin/qemu-system-x86_64", "-L ROOT/usr/share/qemu -L ROOT/usr/share/seabios")
			up(t, "--clock instructions")
			const counted = "--clock instructions --transports rc,tcp --reps 1 --duration 100ms "
			for _, cells := range []string{"--tests pingpong --sizes 64,64K", "--tests stream --sizes 64K"} {
				folder := sweep(t, counted+cells)
				if got := folder.Manifest.Environments[0].Hypervisor; !strings.HasPrefix(got, "QEMU "+version) {
					t.Fatalf("the guests ran on %s", got)
				}
				groups = append(groups, folder.Groups()...)
			}
		})
		return groups
	}
	older, newer := measure("bookworm", "7.2."), measure("trixie", "10.")
	if len(older) != 6 || len(newer) != 6 {
		t.Fatalf("there are %d and %d cells of 6", len(older), len(newer))
	}
	for i, group := range newer {
		t.Logf("%s: %.0f and %.0f instructions a message", group.Cell, cost(older[i]), cost(group))
		between(t, group.Cell.String()+": QEMU 10 to 7.2", cost(group)/cost(older[i]), 0.97, 1.03)
	}
}

// asOnRHEL is a script for a user and mount namespace. It leaves a QEMU without
// 9p where RHEL has it and none on the PATH, and forbids further user namespaces.
const asOnRHEL = `qemu=$(command -v qemu-system-x86_64)
	mount -t tmpfs none /usr/libexec
	cat >/usr/libexec/qemu-kvm <<-END
	#!/bin/sh
	case "\$*" in *virtio-9p*|*-virtfs*) echo "no 9p" >&2; exit 1 ;; esac
	exec $qemu "\$@"
	END
	chmod +x /usr/libexec/qemu-kvm
	echo 0 >/proc/sys/user/max_user_namespaces
	rxelab() { PATH=/nowhere "$RXELAB" "$@" || echo "status $?"; }
	exec 2>&1
	rxelab up --share "$PWD"
	trap 'rxelab down' EXIT
	rxelab up
	rxelab exec server -- ibv_devinfo
	rxelab run --out commands --reps 1 --server-cmd true --client-cmd true
	rxelab run --out out --reps 1 --duration 200ms --transports rc,tcp,iperf3 --tests stream --modes event --sizes 4K`

func TestSlowQEMUWithout9PAndNamespaces(t *testing.T) {
	alone(t)
	if _, err := kernel.Resolve(t.Context(), "6.12", os.Stderr); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	t.Setenv("RXELAB", binary)
	writeFile(t, filepath.Join(dir, "script"), asOnRHEL)
	const why = "the guests have no /usr, as /usr/libexec/qemu-kvm was built without 9p"
	t.Log(shell(t, dir, "unshare --map-root-user --mount bash -e script").want(t, 0,
		"cannot share "+dir+", as /usr/libexec/qemu-kvm was built without 9p\nstatus 1",
		"`sudo sysctl -w user.max_user_namespaces=1000`", why+"\nstatus 127", "commands need a shell, and "+why).stdout)
	folder := loaded(t, filepath.Join(dir, "out"))
	if folder.Count(results.OK) != 2 {
		t.Errorf("%d runs of our own two are ok", folder.Count(results.OK))
	}
	shell(t, folder.Dir, "grep iperf3 runs.jsonl").want(t, 0, why)
}

// TestSlowOtherLayoutsOfUsr moves a shell and its libraries to where other distributions have them.
func TestSlowOtherLayoutsOfUsr(t *testing.T) {
	for name, libraries := range map[string]string{"Fedora": "mkdir usr/lib64", "Arch": "ln -s lib usr/lib64"} {
		t.Run(name, func(t *testing.T) {
			alone(t)
			root := t.TempDir()
			shell(t, root, "mkdir -p etc usr/bin usr/lib; ln -s bin usr/sbin; "+libraries+`
				cp /bin/bash usr/bin/sh; cp $(ldd /bin/bash | grep -o '/[^ ]*') usr/lib64
				echo /usr/lib64 >etc/ld.so.conf; /sbin/ldconfig -r .`).want(t, 0)
			t.Setenv("RXELAB_GUEST_ROOT", root)
			rxelab(t, "exec", "server", "--", "/bin/sh", "-c", "/sbin/sh -c 'echo /usr/bin/*'").want(t, 0, "/usr/bin/sh\n")
		})
	}
}

func TestSlowUDPCrossesTheLinkInTrainsWithAllOffloads(t *testing.T) {
	alone(t)
	folder := sweep(t, "--transports udp --tests stream --modes event --sizes 64K --count 40 --reps 1 --no-profile --verify --offloads on,all")
	for _, run := range folder.Runs {
		// A message is 46 datagrams, of which a buffer holds 44.
		least, most := 46.0, 50.0
		if run.Cell.Offloads == axis.AllOffloads {
			least, most = 1, 4
		}
		between(t, run.Cell.String()+": buffers for each message", float64(run.Client.Counters["link.tx_packets"])/40, least, most)
	}
	between(t, "runs", float64(len(folder.Runs)), 2, 2)
}

// Without memory barriers, Linux 6.1 and QEMU each wait for the other after some millions of frames.
func TestSlowTheLinkOfALoneCPUOutlastsAFlood(t *testing.T) {
	dir := t.TempDir()
	flood := filepath.Join(dir, "flood")
	start(t, exec.Command("cc", "-O2", "-o", flood, "testdata/flood.c"))().want(t, 0)
	up(t, "--kernel 6.1 --accel tcg --cpus 1 --share "+dir)
	t.Log(in(t, results.Client, flood+" 90").want(t, 0, "the NIC took").stdout)
}
