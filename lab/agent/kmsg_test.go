package agent

import (
	"fmt"
	"slices"
	"testing"
)

func TestAFaultOfTheKernelIsReportedWithItsTraceAlone(t *testing.T) {
	for _, title := range []string{
		"WARNING: CPU: 0 PID: 9 at rxe_cq.c:90 rxe_cq_post+0x1/0x2 [rdma_rxe]",
		"WARNING: rxe_cq.c:90 at rxe_cq_post+0x1/0x2 [rdma_rxe], CPU#0: kworker/9",
		"WARNING: possible circular locking dependency detected",
		"BUG: KASAN: slab-use-after-free in rxe_rcv+0x1/0x2",
		"BUG kmalloc-64 (Not tainted): Poison overwritten",
		"UBSAN: array-index-out-of-bounds in rxe_req.c:1:2",
	} {
		lines := logLines{"before", title, "Modules linked in: a b", "Call Trace:", " do_task", "---[ end trace 0 ]---", "after"}
		if got, want := fmt.Sprint(lines.report()), "the kernel reported a fault: "+title+"\n  Call Trace:\n   do_task"; got != want {
			t.Errorf("got %q", got)
		}
	}
	if err := (logLines{"BUG: at the very end"}).report(); err == nil {
		t.Error("a report without a trace was missed")
	}
}

func TestOtherWarningsAreDoubtsUnlessTheyAreHarmless(t *testing.T) {
	doubtful := []string{"WARNING: a disk is old", "net_ratelimit: 5 callbacks suppressed"}
	lines := append(logLines{"hrtimer: interrupt took 1200 ns", "rdma_rxe: loading out-of-tree module taints kernel.",
		"rxe_create_qp: 8 callbacks suppressed", "block device autoloading is deprecated and will be removed."}, doubtful...)
	if got := lines.warnings(); !slices.Equal(got, doubtful) || lines.report() != nil {
		t.Errorf("got %q and %v", got, lines.report())
	}
}
