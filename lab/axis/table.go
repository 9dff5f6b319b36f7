package axis

import (
	"slices"
	"time"

	"rxelab/internal/bytesize"
)

// The limits of the numeric axes.
const (
	MaxSize      = 8 * bytesize.MiB // the largest message of rxe in Linux 6.1
	MaxDepth     = 1024
	MinLinkMTU   = 68 // the least that IPv4 allows
	MaxLinkMTU   = 9216
	MaxQPs       = 64
	MaxFragments = 1024
	MaxInline    = 512
	MaxBuffers   = 1 << 16
	MaxValues    = 2000 // in one list
	MaxPin       = 1024

	maxLossPercent = 50
	maxDelay       = 100 * time.Millisecond
)

// Default holds each axis's default. Stored results rely on these values, so
// they never change.
var Default = Cell{
	Transport: RC, Test: PingPong, Mode: Poll, Size: 4096,
	LinkMTU: 1500, Offloads: On, Depth: 8, Kernel: "6.12", CRC: AutoCRC, Module: Stock, ServerModule: Same,
	QPs: 1, CQ: SharedCQ, Fragments: 1, Inline: MaxInline, Memory: RegisterOnce, CacheEntries: 128, Connection: Reused,
	PinServer: None, PinClient: None, NUMAServer: None, NUMAClient: None, Loss: None, Delay: None,
}

// The axes.
var (
	Transports = &Axis{
		Flag: "transports", Column: "transport", Basic: true, Swept: "rc,tcp,udp",
		Help: "rc, uc, ud, tcp, udp, the programs perftest, iperf3, libfabric, rsockets, mpi, or the storage nvme-rdma, nvme-tcp, nfs-rdma, nfs-tcp",
		field: oneOf(func(c *Cell) *Transport { return &c.Transport },
			RC, UC, UD, TCP, UDP, Perftest, Iperf3, Libfabric, Rsockets, MPI, NVMeRDMA, NVMeTCP, NFSRDMA, NFSTCP, Command),
	}
	Tests = &Axis{
		Flag: "tests", Column: "test", Basic: true, Swept: "pingpong,stream", applies: isTrafficKnown,
		Help:  "pingpong, stream, write, write-imm, write-send, read, bulk-write, bulk-read",
		field: oneOf(func(c *Cell) *Test { return &c.Test }, PingPong, Stream, Write, WriteImm, WriteSend, Read, BulkWrite, BulkRead),
	}
	Modes = &Axis{
		Flag: "modes", Column: "mode", Tunable: true, Basic: true, Swept: "poll,event", applies: isTrafficKnown,
		Help:  "how the program waits: poll (in a loop) or event (asleep)",
		field: oneOf(func(c *Cell) *Mode { return &c.Mode }, Poll, Event),
	}
	Sizes = &Axis{
		Flag: "sizes", Column: "size", Basic: true, Swept: "64..1M", applies: isTrafficKnown,
		Help:  "message sizes from 1 to 8M, as a list (64,4K) or in steps of four (64..1M)",
		field: size(func(c *Cell) *int { return &c.Size }, 1, MaxSize),
	}
	LinkMTU = &Axis{
		Flag: "link-mtu", Column: "link_mtu", Tunable: true, Switching: Reconfigure,
		Help:  "MTU of the data link in bytes",
		field: number(func(c *Cell) *int { return &c.LinkMTU }, MinLinkMTU, MaxLinkMTU),
	}
	Offloads = &Axis{
		Flag: "offloads", Column: "offloads", Switching: Reconfigure,
		Help:  "the NIC's checksum and segmentation offloads: on, off, or all, which adds UDP segmentation",
		field: oneOf(func(c *Cell) *Switch { return &c.Offloads }, On, Off, AllOffloads),
	}
	Depth = &Axis{
		Flag: "depth", Column: "depth", Tunable: true, applies: isPipelined,
		Help:  "messages in flight, in all tests but pingpong",
		field: number(func(c *Cell) *int { return &c.Depth }, 1, MaxDepth),
	}
	Kernel = &Axis{
		Flag: "kernel", Column: "kernel", Switching: Reboot,
		Help:  "the guests' kernel: 6.12, 6.1 or latest, one of these with -debug or -small, host, a built tree or a folder of packages",
		field: text(func(c *Cell) *string { return &c.Kernel }),
	}
	CRCs = &Axis{
		Flag: "crc", Column: "crc", Switching: Reboot,
		Help:  "rxe's CRC-32: auto, or generic for the slow one",
		field: oneOf(func(c *Cell) *CRC { return &c.CRC }, AutoCRC, GenericCRC),
	}
	Modules = &Axis{
		Flag: "rxe-module", Column: "rxe_module", Switching: Reload, applies: mayUseRXE,
		Help:  "builds of the driver: stock, a .ko file, original (the kernel's source), or from --source and --patches: unpatched, built, patchN, each-patch",
		field: module(func(c *Cell) *Module { return &c.Module }, EachPatch),
	}
	ServerModules = &Axis{
		Flag: "server-module", Column: "server_module", Switching: Reload, applies: mayUseRXE,
		Help:  "the server's build of the driver, where it is not the same as the client's",
		field: module(func(c *Cell) *Module { return &c.ServerModule }, Same),
	}

	QPs = &Axis{
		Flag: "qps", Column: "qps", Tunable: true, applies: func(c Cell) bool { return usesVerbs(c) && c.Connection == Reused },
		Help:  "queue pairs, which take the messages in turn",
		field: number(func(c *Cell) *int { return &c.QPs }, 1, MaxQPs),
	}
	CQs = &Axis{
		Flag: "cq", Column: "cq", applies: func(c Cell) bool { return c.QPs > 1 },
		Help:  "completion queues: shared, or one for each queue pair",
		field: oneOf(func(c *Cell) *Sharing { return &c.CQ }, SharedCQ, CQEach),
	}
	Fragments = &Axis{
		Flag: "fragments", Column: "fragments", applies: usesVerbs,
		Help:  "SGEs that a message is cut into, 32 to a work request",
		field: number(func(c *Cell) *int { return &c.Fragments }, 1, MaxFragments),
	}
	Inline = &Axis{
		Flag: "inline", Column: "inline", Tunable: true,
		applies: func(c Cell) bool {
			return usesVerbs(c) && c.Fragments == 1 && c.Memory == RegisterOnce && c.Test != Read && !isBulk(c)
		},
		Help:  "the largest message that is sent inline, from 0 to 512 bytes",
		field: size(func(c *Cell) *int { return &c.Inline }, 0, MaxInline),
	}
	Signalling = &Axis{
		Flag: "signal-every", Column: "signal_every", Tunable: true, applies: func(c Cell) bool { return usesVerbs(c) && c.Connection == Reused && !isBulk(c) },
		Help:  "messages of a queue pair that share one send completion, or auto",
		field: amount(func(c *Cell) *Amount { return &c.SignalEvery }, MaxDepth),
	}
	Batch = &Axis{
		Flag: "batch", Column: "batch", Tunable: true, applies: func(c Cell) bool { return isPipelined(c) && !c.Transport.Program() && !isBulk(c) },
		Help:  "messages that are posted together, or auto",
		field: amount(func(c *Cell) *Amount { return &c.Batch }, MaxDepth),
	}
	Buffers = &Axis{
		Flag: "buffers", Column: "buffers", applies: usesVerbs,
		Help:  "buffers that the messages use in turn, or auto",
		field: amount(func(c *Cell) *Amount { return &c.Buffers }, MaxBuffers),
	}
	Memories = &Axis{
		Flag: "memory", Column: "memory", applies: usesVerbs,
		Help:  "when buffers are registered: once, each (for each transfer), cache, or copy (into a registered buffer)",
		field: oneOf(func(c *Cell) *Memory { return &c.Memory }, RegisterOnce, RegisterEach, Cache, Copy),
	}
	CacheEntries = &Axis{
		Flag: "cache-entries", Column: "cache_entries", applies: func(c Cell) bool { return c.Memory == Cache },
		Help:  "registrations that --memory cache keeps",
		field: number(func(c *Cell) *int { return &c.CacheEntries }, 1, MaxBuffers),
	}
	Connections = &Axis{
		Flag: "connection", Column: "connection", applies: func(c Cell) bool { return !c.Transport.Program() },
		Help:  "reused, or each: a new connection for each message",
		field: oneOf(func(c *Cell) *Connection { return &c.Connection }, Reused, ConnectionEach),
	}

	PinServer = &Axis{
		Flag: "pin-server", Column: "pin_server", Tunable: true, Help: "the server's CPU, a span such as 2-3, or none",
		field: pin(func(c *Cell) *Pin { return &c.PinServer }),
	}
	PinClient = &Axis{
		Flag: "pin-client", Column: "pin_client", Tunable: true, Help: "the client's CPU, a span, or none",
		field: pin(func(c *Cell) *Pin { return &c.PinClient }),
	}
	NUMAServer = &Axis{
		Flag: "numa-server", Column: "numa_server", Help: "the NUMA node of the server's memory and, unless it is pinned, of its CPUs, or none",
		field: pin(func(c *Cell) *Pin { return &c.NUMAServer }),
	}
	NUMAClient = &Axis{
		Flag: "numa-client", Column: "numa_client", Help: "the NUMA node of the client's memory and, unless it is pinned, of its CPUs, or none",
		field: pin(func(c *Cell) *Pin { return &c.NUMAClient }),
	}
	Losses = &Axis{
		Flag: "loss", Column: "loss", Switching: Reconfigure, Help: "packets that netem drops in each direction, such as 0.5%, or none",
		field: optional(func(c *Cell) *Loss { return &c.Loss }, "a percentage with its sign, from 0% to 50%", parseLoss),
	}
	Delays = &Axis{
		Flag: "delay", Column: "delay", Switching: Reconfigure, Help: "what netem adds in each direction, such as 5ms, or none",
		field: optional(func(c *Cell) *Delay { return &c.Delay }, "a time with its unit, of up to 100ms and in whole microseconds", parseDelay),
	}

	Providers = &Axis{
		Flag: "provider", Column: "provider", Switching: Reload, applies: mayUseRDMA,
		Help:  "the software RDMA driver under recipes, storage and your commands: rxe, siw",
		field: provider(func(c *Cell) *Provider { return &c.Provider }),
	}
	Variants = &Axis{
		Flag: "variant", Column: "variant", applies: func(c Cell) bool { return !isTrafficKnown(c) },
		Help:  "which of a plan file's variants of your commands to run (default all)",
		field: name(func(c *Cell) *string { return &c.Variant }),
	}
)

// All lists the axes in the order of columns.
var All = []*Axis{
	Transports, Tests, Modes, Sizes, LinkMTU, Offloads, Depth, Kernel, CRCs, Modules, ServerModules,
	Connections, QPs, CQs, Memories, CacheEntries, Buffers, Fragments, Inline, Signalling, Batch,
	PinServer, PinClient, NUMAServer, NUMAClient, Losses, Delays, Providers, Variants,
}

// Named returns the axis that has a flag, or nil.
func Named(flag string) *Axis {
	if i := slices.IndexFunc(All, func(a *Axis) bool { return a.Flag == flag }); i >= 0 {
		return All[i]
	}
	return nil
}

// Flags lists the flags of all axes.
func Flags() []string {
	flags := make([]string, len(All))
	for i, a := range All {
		flags[i] = a.Flag
	}
	return flags
}

// isTrafficKnown reports whether rxelab knows the test, mode and size of a cell's traffic.
func isTrafficKnown(c Cell) bool { return c.Transport != Command }

func mayUseRDMA(c Cell) bool { return !c.Transport.OverTCP() && c.Transport != UDP }

func mayUseRXE(c Cell) bool { return mayUseRDMA(c) && c.Provider == RXE }

func usesVerbs(c Cell) bool { return c.Transport.Verbs() }

func isBulk(c Cell) bool { return c.Test == BulkWrite || c.Test == BulkRead }

func isPipelined(c Cell) bool {
	return c.Test != PingPong && (c.Transport == Perftest || c.Transport.Storage() || !c.Transport.Program() && c.Connection == Reused)
}
