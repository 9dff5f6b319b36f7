//go:build pair

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"rxelab/internal/category"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// runCommands makes one run of a user's programs.
func runCommands(t *testing.T, server, client string, flags ...string) (said outcome, out string) {
	out = t.TempDir()
	return rxelab(t, append([]string{"run", "--kernel", os.Getenv("RXELAB_TEST_KERNEL"), "--reps", "1", "--out", out,
		"--server-cmd", server, "--client-cmd", client}, flags...)...), out
}

func TestPairCommands(t *testing.T) {
	t.Run("an application is profiled on both nodes", func(t *testing.T) {
		said, out := runCommands(t, steadyRping+"rping -s -S 30000 -C 60 -a $RXELAB_SERVER", steadyRping+"rping -c -V -S 30000 -C 60 -a $RXELAB_SERVER && echo all done")
		said.want(t, 0, "Report: ")
		group := loaded(t, out).Groups()[0]
		run := group.OK[0]
		// Each ping is read and written back, in 30 packets each way.
		if packets := run.Server.Counters["rxe.rcvd_pkts"]; packets < 60*30 || !strings.HasSuffix(run.Client.Output, "all done\n") || doubted(run, results.NoRXETraffic) {
			t.Errorf("%d packets, the output %q, and the doubts %v", packets, run.Client.Output, run.Doubts)
		}
		if share(group, category.RXE) == 0 || run.Server.Samples.Count == 0 {
			t.Errorf("got %+v", run.Server.Samples)
		}
	})
	t.Run("what is left running is ended, and a baseline over TCP is not doubted", func(t *testing.T) {
		said, out := runCommands(t, "trap '' TERM; sleep 777 & iperf3 -D -s -p $RXELAB_PORT; sleep 777", "iperf3 -n 1M -c $RXELAB_SERVER -p $RXELAB_PORT", "--no-profile")
		said.want(t, 0)
		if doubted(&loaded(t, out).Runs[0], results.NoRXETraffic) {
			t.Error("it is doubted")
		}
		in(t, results.Server, "! grep -xE 'sleep|iperf3' /proc/[0-9]*/comm").want(t, 0)
	})
	for name, c := range map[string]struct{ server, client, want string }{
		"a failing client": {"", "echo no luck >&2; exit 3", "no luck"},
		"an absent server": {"absent", "true", "absent: not found"},
		"a hang":           {"", "sleep 777", "raise --timeout"},
	} {
		t.Run(name, func(t *testing.T) {
			said, _ := runCommands(t, c.server, c.client, "--timeout", "2s", "--no-profile")
			said.want(t, statusFailed, c.want)
		})
	}
}

// On the wall clock the counters are read well outside so short a window, so the
// instruction clock's test has the upper bound.
func TestPairRecipesUseTheLink(t *testing.T) {
	for _, run := range onPair(t, "--transports libfabric,rsockets --tests pingpong --modes poll --sizes 16K --duration 300ms --verify --no-profile").Runs {
		if onTheLink(t, &run) < 0.9 || run.Server.Counters["rxe.rcvd_pkts"] == 0 {
			t.Errorf("%s: %+v beside %+v", run.ID, run.Traffic, run.Server)
		}
	}
}

func TestPairAMissingProgramIsSkipped(t *testing.T) {
	in(t, results.Client, "mount --bind /dev/null /usr/bin/fi_pingpong").want(t, 0)
	t.Cleanup(func() { in(t, results.Client, "umount /usr/bin/fi_pingpong").want(t, 0) })
	runs := onPair(t, "--transports libfabric --tests pingpong --modes poll --sizes 64 --no-profile").Runs
	if !slices.ContainsFunc(runs, func(r results.Run) bool {
		return r.Cell.Transport == axis.Libfabric && r.Status == results.Skipped && strings.Contains(r.Error, "libfabric-bin`")
	}) {
		t.Errorf("got %+v", runs)
	}
}
