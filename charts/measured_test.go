package charts

import (
	"slices"
	"strings"
	"testing"

	"rxelab/lab/axis"
	"rxelab/lab/results"
)

func TestTheOpeningSaysWhatWasMeasured(t *testing.T) {
	d := newDataset([]*results.Folder{withoutProfiles(load(t, "../../findings/testdata/storage"))})
	opensWith := func(wants ...string) {
		t.Helper()
		for _, want := range wants {
			if got := d.measured(); !strings.Contains(got, want) {
				t.Errorf("%q lacks %q", got, want)
			}
		}
	}
	opensWith("Soft-RoCE is the Linux driver", "NVMe disks over RDMA", "It covers writes to storage and reads from storage, with blocks of 4 KiB to 64 KiB.")
	d.cells[0].Cell.Transport, d.cells[0].Cell.Test = axis.RC, axis.Write
	opensWith("It covers remote writes, writes to storage and reads from storage, with messages of 4 KiB to 64 KiB.")
}

func TestTheConditionsGiveTheMTU(t *testing.T) {
	folder := load(t, "mtu")
	for _, want := range []string{"The link's MTU was 1500 or 9000 bytes", "The link's MTU was 1500 bytes"} {
		if lines := newDataset([]*results.Folder{folder}).sources()[0].Conditions; !slices.Contains(lines, want) {
			t.Errorf("%q lacks %q", lines, want)
		}
		for i, run := range folder.Runs {
			if run.Cell.LinkMTU == 9000 {
				folder.Runs[i].Status = results.Skipped
			}
		}
	}
}
