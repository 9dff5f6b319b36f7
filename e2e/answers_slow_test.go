//go:build slow

package e2e

import (
	"math"
	"slices"
	"testing"

	"rxelab/internal/category"
	"rxelab/lab/axis"
	"rxelab/lab/results"
	"rxelab/rxe/driver"
)

// knownAnswers holds each study to what docs/studies.md says of it. The bounds are
// wide on the wall clock, whose figures repeat poorly.
var knownAnswers = map[string]func(*testing.T, *results.Folder){
	"softroce": checkSoftRoCE, "bulk": checkBulk, "mr-cache": checkCache, "copy-or-register": checkCopyOrRegister,
	"pipeline": checkPipeline, "stability": checkStability, "stacks": checkStacks, "loss": checkLoss, "optimize": checkOptimize,
	"storage": checkStorage,
}

// groupsWhere returns the groups of some cells. It ends the test if there are none.
func groupsWhere(t *testing.T, folder *results.Folder, wanted func(results.Cell) bool) []results.Group {
	t.Helper()
	groups := slices.DeleteFunc(folder.Groups(), func(g results.Group) bool { return !wanted(g.Cell) })
	if len(groups) == 0 {
		t.Fatal("the study lacks a cell that its answer needs")
	}
	return groups
}

// onClient is a category's cost there for each message.
func onClient(group results.Group, name results.Category) float64 {
	return group.Breakdown(results.Client).PerMessage[name]
}

func clientCost(group results.Group) float64 {
	return group.Summary(results.CPU(results.Client).PerMessage()).Median
}

func goodput(group results.Group) float64 { return group.Summary(results.Goodput).Median }

// countPerMessage is how far one of the client's counters rose for each message.
func countPerMessage(group results.Group, counter string) float64 {
	count := results.Metric(func(r *results.Run) (float64, bool) { return float64(r.Client.Counters[counter]), true })
	return group.Summary(count.PerMessage()).Median
}

func checkSoftRoCE(t *testing.T, folder *results.Folder) {
	stream := func(transport axis.Transport, mtu int) results.Group {
		return groupsWhere(t, folder, func(c results.Cell) bool {
			return c.Transport == transport && c.LinkMTU == mtu && c.Test == axis.Stream && c.Mode == axis.Event && c.Size == 1<<20
		})[0]
	}
	rc, jumbo, tcp := stream(axis.RC, 1500), stream(axis.RC, 9000), stream(axis.TCP, 1500)
	between(t, "the CRC's share of RC", share(rc, category.CRC), 0.08, 0.4)
	between(t, "the CRC's share of TCP", share(tcp, category.CRC), 0, 0)
	between(t, "RC's cost without the CRC to TCP's", cost(rc)*(1-share(rc, category.CRC))/cost(tcp), 1.8, math.Inf(1))
	between(t, "RC's cost at MTU 9000 to that at 1500", cost(jumbo)/cost(rc), 0.2, 0.8)
	between(t, "packets in a message at MTU 1500", countPerMessage(rc, "rxe.sent_pkts"), 1024, 1.5*1024)
	between(t, "packets in a message at MTU 9000", countPerMessage(jumbo, "rxe.sent_pkts"), 256, 1.5*256)
}

func checkBulk(t *testing.T, folder *results.Folder) {
	// A busy host causes retransmits in any cell. They only add cost, so the cheapest runs are compared.
	leastCost := func(groups ...results.Group) float64 {
		least := math.Inf(1)
		for _, group := range groups {
			least = min(least, slices.Min(group.Values(results.CPU(results.Sides...).PerMessage())))
		}
		return least
	}
	for test, instructions := range map[axis.Test]float64{axis.BulkWrite: 17.3e6, axis.BulkRead: 16.6e6} {
		group := func(memory axis.Memory, cq axis.Sharing) results.Group {
			return groupsWhere(t, folder, func(c results.Cell) bool { return c.Test == test && c.Memory == memory && c.CQ == cq })[0]
		}
		pages, pagesCQEach := group(axis.RegisterOnce, axis.SharedCQ), group(axis.RegisterOnce, axis.CQEach)
		mapped, mappedCQEach := group(axis.RegisterEach, axis.SharedCQ), group(axis.RegisterEach, axis.CQEach)
		between(t, string(test)+": cost to the manual's", leastCost(pages)/instructions, 0.9, 1.1)
		between(t, string(test)+": cost when mapped on demand to that of pages", leastCost(mapped, mappedCQEach)/leastCost(pages, pagesCQEach), 1.005, 1.06)
		between(t, string(test)+": mr's share when mapped on demand", share(mapped, category.MR), 0.003, 0.06)
		between(t, string(test)+": cost with a CQ for each QP to that with one", leastCost(pagesCQEach)/leastCost(pages), 0.98, 1.02)
	}
}

func checkCache(t *testing.T, folder *results.Folder) {
	few, many := folder.Groups()[0], folder.Groups()[1]
	between(t, "hits with 20 buffers", few.Summary(results.HitRate).Median, 0.99, 1)
	between(t, "hits with 1000", many.Summary(results.HitRate).Median, 0, 0.01)
	between(t, "the rise of mr to that of the client's cost",
		(onClient(many, category.MR)-onClient(few, category.MR))/(clientCost(many)-clientCost(few)), 0.6, 1.4)
}

func checkCopyOrRegister(t *testing.T, folder *results.Folder) {
	memoryTime, _ := results.QuantityOf("memory-time", results.Instructions)
	bounds := map[int][2]float64{4 << 10: {15, 30}, 64 << 10: {3, 6}, 1 << 20: {1.05, 1.8}}
	for _, registered := range groupsWhere(t, folder, func(c results.Cell) bool { return c.Memory == axis.RegisterEach }) {
		size := registered.Cell.Size
		copied := groupsWhere(t, folder, func(c results.Cell) bool { return c.Memory == axis.Copy && c.Size == size })[0]
		bound, quoted := bounds[size]
		if !quoted {
			bound = [2]float64{1, 30}
		}
		between(t, registered.Cell.String()+": registering to copying", memoryTime.Of(registered).Median/memoryTime.Of(copied).Median, bound[0], bound[1])
	}
}

func checkPipeline(t *testing.T, folder *results.Folder) {
	// 4 KiB are four packets. The done message is a fifth.
	for test, packets := range map[axis.Test]float64{axis.Stream: 4, axis.WriteImm: 4, axis.WriteSend: 5} {
		atDepth := func(depth int) results.Group {
			return groupsWhere(t, folder, func(c results.Cell) bool {
				return c.Test == test && c.Connection != axis.ConnectionEach && c.Depth == depth
			})[0]
		}
		reconnecting := groupsWhere(t, folder, func(c results.Cell) bool { return c.Test == test && c.Connection == axis.ConnectionEach })[0]
		between(t, string(test)+": packets in a message", countPerMessage(atDepth(1), "rxe.sent_pkts"), packets, 1.1*packets)
		between(t, string(test)+": goodput at depth 32 to that at 1", goodput(atDepth(32))/goodput(atDepth(1)), 1.5, 32)
		between(t, string(test)+": cost when reconnecting to that at depth 1", cost(reconnecting)/cost(atDepth(1)), 2.5, 40)
	}
}

// How steady the goodput is depends on the host. What is known is that each series accounts for its run's traffic.
func checkStability(t *testing.T, folder *results.Folder) {
	for _, run := range folder.Runs {
		if _, has := results.Spread(&run); !has {
			t.Errorf("%s has no spread: %+v", run.ID, run.Traffic)
			continue
		}
		intervals, sum := run.Traffic.Series.Goodputs(), 0.0
		for _, interval := range intervals {
			sum += interval
		}
		whole, _ := results.Goodput(&run)
		between(t, run.ID+": the mean of the intervals to the run's goodput", sum/float64(len(intervals))/whole, 0.7, 1.4)
		if pinned := run.Client.Pinned != nil && slices.Equal(run.Client.Pinned.CPUs, []int{1}); pinned != (run.Cell.PinClient == "1") {
			t.Errorf("%s ran on %+v", run.ID, run.Client.Pinned)
		}
	}
}

// How long a round trip takes depends on the host. What is known is that each stack's payload crosses rxe.
func checkStacks(t *testing.T, folder *results.Folder) {
	for _, group := range groupsWhere(t, folder, func(c results.Cell) bool { return c.Transport.Program() }) {
		for _, run := range group.OK {
			if onTheLink(t, run) < 0.9 || run.Server.Counters["rxe.rcvd_pkts"] == 0 {
				t.Errorf("%s: %+v beside %+v", run.ID, run.Traffic, run.Server)
			}
		}
	}
}

func checkLoss(t *testing.T, folder *results.Folder) {
	for _, group := range groupsWhere(t, folder, func(c results.Cell) bool { return c.Loss.Percent() == 1 }) {
		losses := group.Losses()
		if group.Cell.Transport == axis.UC { // 14.9% lack one of their 16 packets, and rxe mostly drops the next message too.
			between(t, "percent lost over uc", 100*float64(losses.Lost)/float64(losses.Lost+losses.Messages), 20, 31)
		} else {
			between(t, group.Cell.String()+": retransmits", float64(*losses.Retransmits), 5, math.Inf(1))
		}
	}
	for _, group := range groupsWhere(t, folder, func(c results.Cell) bool { return c.Loss.Percent() == 0 || c.Transport != axis.UC }) {
		if lost := group.Losses().Lost; lost > 0 {
			t.Errorf("%s lost %d", group.Cell, lost)
		}
	}
}

func checkOptimize(t *testing.T, folder *results.Folder) {
	patches, err := driver.ReadPatches(driver.Optimized)
	if err != nil {
		t.Fatal(err)
	}
	builds := map[string]bool{}
	for _, e := range folder.Manifest.Environments {
		builds[e.Client.Module] = true
	}
	for _, c := range folder.Comparisons()[1:] { // The first has only some of the steps.
		if w := c.Waterfalls[0]; len(w.Steps) != 2+len(patches) || len(builds) != len(w.Steps) || len(w.References) != 2 {
			t.Errorf("%s: %d builds ran for %+v", c.Title, len(builds), w)
		}
	}
	checkSavings(t, folder, axis.Patched(len(patches)))
}

// checkSavings compares the whole series with the unpatched source and with TCP.
func checkSavings(t *testing.T, folder *results.Folder, series axis.Module) {
	of := func(transport axis.Transport, test axis.Test, offloads axis.Switch, module axis.Module) float64 {
		return cost(groupsWhere(t, folder, func(c results.Cell) bool {
			return c.Transport == transport && c.Test == test && c.Offloads == offloads && c.Module == module
		})[0])
	}
	split, whole, pingPong := of(axis.RC, axis.Stream, axis.On, series), of(axis.RC, axis.Stream, axis.AllOffloads, series), of(axis.RC, axis.PingPong, axis.On, series)
	between(t, "the stream's cost unpatched to that with the series", of(axis.RC, axis.Stream, axis.On, axis.Unpatched)/split, 2.3, 2.8)
	between(t, "the stream's cost to TCP's, with UDP segmentation", whole/of(axis.TCP, axis.Stream, axis.AllOffloads, axis.Stock), 1.6, 2.2)
	between(t, "the ping-pong's cost unpatched to that with the series", of(axis.RC, axis.PingPong, axis.On, axis.Unpatched)/pingPong, 1.7, 2.3)
	between(t, "the ping-pong's cost to TCP's with offloads", pingPong/of(axis.TCP, axis.PingPong, axis.On, axis.Stock), 1.1, 1.45)
}

func checkStorage(t *testing.T, folder *results.Folder) {
	read := func(transport axis.Transport, module axis.Module) float64 {
		return cost(groupsWhere(t, folder, func(c results.Cell) bool {
			return c.Transport == transport && c.Module == module && c.Test == axis.Read && c.Size == 64<<10
		})[0])
	}
	between(t, "NVMe over rxe to NVMe over TCP", read(axis.NVMeRDMA, axis.Stock)/read(axis.NVMeTCP, axis.Stock), 2.3, 3.3)
	between(t, "NFS over rxe to NFS over TCP", read(axis.NFSRDMA, axis.Stock)/read(axis.NFSTCP, axis.Stock), 4.7, 6.7)
	between(t, "NVMe with stock rxe to NVMe with the series", read(axis.NVMeRDMA, axis.Stock)/read(axis.NVMeRDMA, axis.Built), 1.65, 2.1)
	between(t, "NFS with stock rxe to NFS with the series", read(axis.NFSRDMA, axis.Stock)/read(axis.NFSRDMA, axis.Built), 1.4, 1.8)
	for _, group := range folder.Groups() {
		checkCrossedTheLink(t, group.OK[0])
		between(t, group.Cell.String()+": share of storage", share(group, category.Storage), 0.02, 0.6)
		between(t, group.Cell.String()+": share of other", share(group, category.Other), 0, 0.05)
	}
}
