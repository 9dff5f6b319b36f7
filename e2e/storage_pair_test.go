//go:build pair

package e2e

import (
	"testing"

	"rxelab/internal/category"
	"rxelab/lab/results"
)

func TestPairStorage(t *testing.T) {
	left := func() string {
		return in(t, results.Server, "set +e; "+storageLeft).stdout + in(t, results.Client, "set +e; "+storageLeft).stdout
	}
	before := left()
	for _, group := range onPair(t, allStorage+"--tests write --sizes 64K --depth 4 --count 64 --verify").Groups() {
		for _, run := range append(group.OK, group.Others...) {
			checkCrossedTheLink(t, run)
			for _, doubt := range run.Doubts {
				if doubt.Kind == results.KernelWarning {
					t.Errorf("%s has the doubt %+v", run.ID, doubt)
				}
			}
		}
		run := group.OK[0]
		iops, _ := results.IOPS(run)
		if latency := run.Traffic.RoundTrip; run.Traffic.Messages != 64 || iops == 0 || latency.P50 == 0 || latency.P99 < latency.P50 || share(group, category.Storage) == 0 {
			t.Errorf("%s: %+v and %+v, with %v of storage", run.ID, run.Traffic, latency, share(group, category.Storage))
		}
	}
	if after := left(); after != before {
		t.Errorf("the nodes had\n%s\nand now have\n%s", before, after)
	}
}
