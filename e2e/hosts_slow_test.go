//go:build slow

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"rxelab/internal/category"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// TestSlowSweepWithoutApt is on a host such as Fedora's: it has no apt, no dpkg, no
// Debian source and an empty cache. First it has no debootstrap either.
func TestSlowSweepWithoutApt(t *testing.T) {
	alone(t)
	for _, name := range []string{"RXELAB_MIRROR", "RXELAB_SECURITY_MIRROR"} {
		t.Setenv(name, "")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	out := t.TempDir()
	sweepWithout := func(programs string) outcome {
		return shell(t, t.TempDir(), fmt.Sprintf(`unshare --map-root-user --mount bash -ec '
			for dir in /etc/apt /var/lib/apt /var/lib/dpkg /usr/lib/apt; do mount -t tmpfs none $dir; done
			for program in %s; do mount --bind /dev/null $program; done
			exec %s run --out %s %s6.12'`, programs, binary, out, smallSweep))
	}
	const tools = "/usr/bin/apt* /usr/bin/dpkg*"
	sweepWithout(tools+" /usr/sbin/debootstrap").want(t, statusFailed, "Set RXELAB_MIRROR", "dnf install debootstrap", "pacman -S debootstrap")
	sweepWithout(tools).want(t, 0, "Downloading Debian's kernel 6.12", "Report: ")
	checkProbes(t, loaded(t, out))
}

// TestSlowDebian13 runs in a new root of that system, whose iperf3 sends from a
// thread and whose cc is not the compiler that 6.12's headers name.
func TestSlowDebian13(t *testing.T) {
	builder, _ := filepath.Abs("../.ci/debian-root")
	dir := t.TempDir()
	shell(t, dir, builder+` root trixie $(go env GOARCH) base-files bash dash coreutils findutils grep sed gawk diffutils tar xz-utils \
			debian-archive-keyring debootstrap qemu-system-x86 iperf3 make gcc-12 binutils patch pahole libelf1t64
		cp /etc/resolv.conf /etc/hosts root/etc; cp `+binary+` root/usr/bin; ln -s gawk root/usr/bin/awk`).want(t, 0)
	// A process under chroot could not make the namespace of the guests' link.
	inRoot := func(command string) outcome {
		return shell(t, dir, `unshare --map-root-user --mount bash -ec '
			mount --bind root root; cd root; mkdir -p old dev proc sys; for dir in dev proc sys; do mount --rbind /$dir $dir; done
			/usr/sbin/pivot_root . old; cd /
			exec env -i HOME=/root PATH=/usr/sbin:/usr/bin RXELAB_MIRROR="$RXELAB_MIRROR" `+command+`'`)
	}
	const build = "rxelab driver build --patches optimized -o /optimized.ko"
	shell(t, dir, "mkdir away; mv root/usr/bin/*gcc-12 away").want(t, 0)
	inRoot(build).want(t, 0, "and its compiler into the cache")
	shell(t, dir, "mv away/* root/usr/bin").want(t, 0)
	inRoot("rxelab driver build -o /unpatched.ko").want(t, 0, "Downloading linux-headers-")

	inRoot("rxelab run --clock instructions --reps 1 --transports tcp,iperf3 --tests stream --sizes 64K --duration 300ms --out /out").want(t, 0, "Report: ")
	groups := loaded(t, dir+"/root/out").Groups()
	ours, theirs := groups[0], groups[1]
	between(t, "iperf3's bytes on the link to its payload", onTheLink(t, theirs.OK[0]), 0.97, 1.15)
	between(t, "iperf3's cost to ours", cost(theirs)/cost(ours), 0.7, 1.6)
	between(t, "iperf3's own share, which a sender that spins would raise", share(theirs, category.User), 0, 0.1)
}

// TestSlowRecipesOnIPv6 wants each recipe to run over IPv6, or to say why it cannot.
func TestSlowRecipesOnIPv6(t *testing.T) {
	up(t, "")
	const flags = "--address 2001:db8::1,2001:db8::2 --reps 1 --no-profile --sizes 16K --duration 500ms --timeout 1m "
	for side, n := range map[results.Side]string{results.Server: "1", results.Client: "2"} {
		in(t, side, "ip address add 2001:db8::"+n+"/64 dev eth0 nodad").want(t, 0)
	}
	const pingPongs = flags + "--tests pingpong --modes poll --transports "
	said := rxelab(t, strings.Fields("run --out "+t.TempDir()+" "+pingPongs+"libfabric")...)
	if !strings.Contains(said.stdout, "skipped: the link is IPv6, and libfabric would send over the IPv4 address") {
		t.Errorf("beside an IPv4 address, got %+v", said)
	}
	for _, side := range results.Sides {
		in(t, side, "ip -4 address flush dev eth0").want(t, 0)
	}
	canPerftest := strings.Contains(shell(t, "/", "ib_send_bw --help").stdout, "--ipv6-addr")
	runs := sweep(t, flags+"--tests stream --modes event --transports iperf3").Runs
	for _, run := range append(runs, sweep(t, pingPongs+"perftest,libfabric,rsockets,mpi").Runs...) {
		if run.Cell.Transport == axis.MPI || run.Cell.Transport == axis.Perftest && !canPerftest {
			if run.Status != results.Skipped || !strings.Contains(run.Error, "the link is IPv6") {
				t.Errorf("%s was %s: %s", run.ID, run.Status, run.Error)
			}
		} else if onTheLink(t, &run) < 0.9 {
			t.Errorf("%s: %+v beside %+v", run.ID, run.Traffic, run.Server)
		}
	}
}
