package charts

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
)

// The transports and the tests, in words for a reader who knows neither.
var (
	transportWords = map[axis.Transport]string{
		axis.RC: "Soft-RoCE's reliable connections (rc)", axis.UC: "Soft-RoCE's unreliable connections (uc)", axis.UD: "Soft-RoCE's datagrams (ud)",
		axis.TCP: "TCP", axis.UDP: "UDP",
		axis.Perftest: "the RDMA benchmark perftest", axis.Iperf3: "the TCP benchmark iperf3", axis.Libfabric: "the RDMA library libfabric",
		axis.Rsockets: "sockets over RDMA (rsockets)", axis.MPI: "MPI", axis.Command: "your own programs",
		axis.NVMeRDMA: "NVMe disks over RDMA", axis.NVMeTCP: "NVMe disks over TCP", axis.NFSRDMA: "NFS over RDMA", axis.NFSTCP: "NFS over TCP",
	}
	testWords = map[axis.Test]string{
		axis.PingPong: "round trips (pingpong)", axis.Stream: "one-way streams", axis.Write: "remote writes", axis.Read: "remote reads",
		axis.WriteImm: "writes that notify the receiver (write-imm)", axis.WriteSend: "writes with a message behind them (write-send)",
		axis.BulkWrite: "writes that first ask for a buffer (bulk-write)", axis.BulkRead: "reads that first ask for a buffer (bulk-read)",
	}
	storageTestWords = map[axis.Test]string{axis.Read: "reads from storage", axis.Write: "writes to storage"}
	axisWords        = map[*axis.Axis]string{
		axis.LinkMTU: "the link's MTU", axis.Offloads: "the network card's offloads", axis.Depth: "the messages in flight", axis.Kernel: "the kernel",
		axis.CRCs: "the routine for the CRC", axis.Modules: "the build of the driver", axis.ServerModules: "the server's build of the driver",
		axis.Connections: "whether each message has a new connection", axis.QPs: "the number of queue pairs", axis.CQs: "whether queue pairs share a completion queue",
		axis.Memories: "how buffers are registered", axis.CacheEntries: "the size of the cache of registrations", axis.Buffers: "the number of buffers",
		axis.Fragments: "the pieces of a message", axis.Inline: "the largest message that is copied into its request",
		axis.Signalling: "how often a send is reported", axis.Batch: "the messages in one system call",
		axis.PinServer: "the server's CPU", axis.PinClient: "the client's CPU", axis.NUMAServer: "the server's NUMA node", axis.NUMAClient: "the client's NUMA node",
		axis.Losses: "the share of packets that are dropped", axis.Delays: "the link's delay", axis.Providers: "the RDMA driver", axis.Variants: "the commands",
	}
)

// measured says what the report is about, in words that need no glossary.
func (d *dataset) measured() string {
	var transports, tests []string
	var sizes []axis.Cell
	rdma, units := false, "blocks"
	for _, c := range d.cells {
		transports, rdma = append(transports, transportWords[c.Cell.Transport]), rdma || axis.Modules.Applies(c.Cell)
		if c.Cell.Transport.Storage() {
			tests, sizes = append(tests, storageTestWords[c.Cell.Test]), append(sizes, c.Cell)
		} else if axis.Tests.Applies(c.Cell) {
			tests, sizes, units = append(tests, testWords[c.Cell.Test]), append(sizes, c.Cell), "messages"
		}
	}
	if transports == nil {
		return "No run has been made yet."
	}
	var sentences []string
	if rdma {
		sentences = append(sentences, "Soft-RoCE is the Linux driver that lets programs use RDMA, the interface of fast storage and HPC networks, without a special card.")
	}
	sentences = append(sentences, fmt.Sprintf("This report measures traffic between two machines with %s.", figure.List(distinct(transports))))
	if sizes != nil {
		least, most := slices.MinFunc(sizes, axis.Sizes.Compare), slices.MaxFunc(sizes, axis.Sizes.Compare)
		sentences = append(sentences, fmt.Sprintf("It covers %s, with %s of %s.",
			figure.List(distinct(tests)), units, strings.Join(distinct([]string{axis.Sizes.Display(least), axis.Sizes.Display(most)}), " to ")))
	}
	var varied []string
	for _, a := range d.varying {
		words := cmp.Or(axisWords[a], "a setting")
		if !strings.HasSuffix(words, a.Column) {
			words += " (" + a.Column + ")"
		}
		varied = append(varied, words)
	}
	if varied != nil {
		sentences = append(sentences, fmt.Sprintf("It also varies %s.", figure.List(varied)))
	}
	return strings.Join(append(sentences, d.patches()...), " ")
}

// patches has a sentence for each patch or series that a driver was built with.
func (d *dataset) patches() (sentences []string) {
	for _, folder := range d.folders {
		var most []string // A sweep can measure each step of a series.
		for _, e := range folder.Manifest.Environments {
			most = slices.MaxFunc([][]string{most, e.Client.Patches, e.Server.Patches}, func(a, b []string) int { return len(a) - len(b) })
		}
		if len(most) == 1 {
			sentences = append(sentences, fmt.Sprintf("The changed driver has the patch %s.", most[0]))
		} else if len(most) > 1 {
			sentences = append(sentences, fmt.Sprintf("The changed driver has %d patches from the series %s.", len(most), path.Base(folder.Manifest.Plan.Patches)))
		}
	}
	return distinct(sentences)
}

// distinct keeps the first of each word.
func distinct(words []string) (kept []string) {
	for _, word := range words {
		if !slices.Contains(kept, word) {
			kept = append(kept, word)
		}
	}
	return kept
}
