package findings

import (
	"testing"

	"rxelab/lab/results"
)

// testdata/storage is a real run of the study storage, without its profiles and logs.
func TestStorageSaysWhichIsCheaperAndWhyAndWhatTheSeriesChanges(t *testing.T) {
	folder, err := results.Load("testdata/storage")
	if err != nil {
		t.Fatal(err)
	}
	costs := costsByID(folder)
	const stock, series, tcp = "nvme-rdma-read-event-65536-depth=1", "nvme-rdma-read-event-65536-depth=1-rxe_module=built", "nvme-tcp-read-event-65536-depth=1"
	found := Of(folder)
	first := says(t, found[:1], "NVMe over the kernel's Soft-RoCE takes # times as much CPU as NVMe over TCP with offloads …, in reads of 64 KiB (depth=1). "+
		"… passes # packets through the IP stack where TCP passes #, … The extra CPU of RDMA goes first to Soft-RoCE's protocol logic")
	near(t, "stock to TCP", first[0], costs[stock]/costs[tcp], 0.005)
	near(t, "packets", first[1], 64+5, 0.01)
	second := says(t, found[1:2], "NVMe over Soft-RoCE with rxelab's experimental series takes # times as much CPU as NVMe over the kernel's Soft-RoCE … Against TCP, it has # times the CPU")
	near(t, "the series to stock", second[0], costs[series]/costs[stock], 0.005)
	near(t, "the series to TCP", second[1], costs[series]/costs[tcp], 0.005)
	says(t, found[2:3], "NFS over the kernel's Soft-RoCE takes # times as much CPU as NFS over TCP")
}
