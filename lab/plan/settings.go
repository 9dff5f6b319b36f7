package plan

import (
	"net/netip"
	"slices"
	"time"

	"rxelab/internal/shellword"
	"rxelab/internal/typed"
	"rxelab/lab/results"
)

// setting is a key of a plan that is not an axis.
type setting struct {
	key, help string
	fallback  string // the default, as it would be typed
	value
	guestsOnly bool // only nodes that rxelab boots can have another value than the default
	ofCommands bool // it is about the user's commands, and a variant may have its own value
	incidental bool // it changes nothing that is measured, so a resumed sweep may differ in it
}

// settings gives the flags of run, the keys of a plan file, their defaults, and
// the ways in which two plans can differ.
var settings = []setting{
	{key: "reps", fallback: "7", value: number(func(r *Request) *int { return &r.Plan.Reps }),
		help: "repeats of each cell"},
	{key: "duration", fallback: "1s", value: duration(func(r *Request) *time.Duration { return &r.Plan.Duration }),
		help: "length of a run; on the instruction clock, 1ms is a million instructions and the default is 200ms"},
	{key: "count", value: number(func(r *Request) *int64 { return &r.Plan.Count }),
		help: "messages in a run, instead of a duration"},
	{key: "interval", value: duration(func(r *Request) *time.Duration { return &r.Plan.Interval }),
		help: "record the goodput over time, in steps of this length"},
	{key: "verify", value: boolean(func(r *Request) *bool { return &r.Plan.Verify }),
		help: "check every payload, which costs CPU"},
	{key: "no-profile", value: boolean(func(r *Request) *bool { return &r.Plan.NoProfile }),
		help: "do not sample the CPUs; the report then cannot say where the CPU goes"},
	{key: "trace", value: boolean(func(r *Request) *bool { return &r.Plan.Trace }),
		help: "after each run, make a pass that counts rxe's calls exactly"},
	{key: "pcap", value: boolean(func(r *Request) *bool { return &r.Plan.Pcap }),
		help: "make a short pass that captures each cell's packets for Wireshark"},
	{key: "server-cmd", ofCommands: true, value: text(func(r *Request) *string { return &r.Plan.ServerCommand }),
		help: "a shell `command` that is started on the server first"},
	{key: "client-cmd", ofCommands: true, value: text(func(r *Request) *string { return &r.Plan.ClientCommand }),
		help: "a shell `command` to run on the client, and to profile on both nodes"},
	{key: "server-setup", ofCommands: true, value: text(func(r *Request) *string { return &r.Plan.ServerSetup }),
		help: "a `command` that the server runs before each --server-cmd; it is not measured"},
	{key: "client-setup", ofCommands: true, value: text(func(r *Request) *string { return &r.Plan.ClientSetup }),
		help: "a `command` that the client runs before each --client-cmd; it is not measured"},
	{key: "client-teardown", ofCommands: true, value: text(func(r *Request) *string { return &r.Plan.ClientTeardown }),
		help: "a `command` that the client runs after each --client-cmd, also after a failure"},
	{key: "server-teardown", ofCommands: true, value: text(func(r *Request) *string { return &r.Plan.ServerTeardown }),
		help: "a `command` that the server runs last in each run, also after a failure"},
	{key: "operations", ofCommands: true, value: single("int", parseOperations, func(r *Request) *int64 { return &r.Plan.Operations }),
		help: "how many messages one run of --client-cmd counts as (default 1)"},
	{key: "timeout", value: duration(func(r *Request) *time.Duration { return &r.Plan.Timeout }),
		help: "how long another program may run (default 10m, and twice the duration)"},
	{key: "source", value: single("dir", parseSource, func(r *Request) *string { return &r.Plan.DriverSource }),
		help: "build rxe from this kernel tree, or this copy of its folder (default the kernel's own source)"},
	{key: "patches", value: single("series", CanonicalPatches, func(r *Request) *string { return &r.Plan.Patches }),
		help: "build rxe with a patch, a mailbox or a folder of patches, or with one of rxelab's series: optimized, upstream, fixes"},
	{key: "boots", fallback: "1", guestsOnly: true, value: number(func(r *Request) *int { return &r.Plan.Boots }),
		help: "divide the repeats among this many boots of the guests"},
	{key: "cpus", guestsOnly: true, value: single("int", parseCPUs, func(r *Request) *int { return &r.Plan.CPUs }),
		help: "virtual CPUs of each guest (default 1 under emulation, else 2)"},
	{key: "numa-nodes", guestsOnly: true, value: number(func(r *Request) *int { return &r.Plan.NUMANodes }),
		help: "NUMA nodes of each guest, which gets a CPU for each unless --cpus says more"},
	{key: "guest-memory", guestsOnly: true, value: single("size", parseGuestMemory, func(r *Request) *string { return &r.Plan.GuestMemory }),
		help: "memory of each guest (default 1G)"},
	{key: "accel", fallback: "auto", guestsOnly: true,
		value: word(func(r *Request) *results.Accelerator { return &r.Plan.Accel }, results.Auto, results.KVM, results.TCG),
		help:  "QEMU's accelerator: auto, kvm or tcg (emulation)"},
	{key: "clock", fallback: "wall", guestsOnly: true,
		value: word(func(r *Request) *results.Clock { return &r.Plan.Clock }, results.Wall, results.Instructions),
		help:  "wall (real time), or instructions (counted, so that costs repeat closely)"},
	{key: "share", guestsOnly: true, value: several("dir", parseShare, func(r *Request) *[]string { return &r.Plan.Shares }),
		help: "a folder that the guests may read and write, at the same path (repeatable)"},
	{key: "testbed", fallback: "qemu",
		value: word(func(r *Request) *results.Testbed { return &r.Plan.Testbed }, results.QEMU, results.SSH, results.Vagrant),
		help:  "where the nodes come from: qemu (the built-in guests), ssh or vagrant"},
	{key: "server", value: single("host", parseHost, func(r *Request) *string { return &r.Plan.Server }),
		help: "the server of --testbed ssh, as ssh takes it"},
	{key: "client", value: single("host", parseHost, func(r *Request) *string { return &r.Plan.Client }),
		help: "the client of --testbed ssh (default this machine)"},
	{key: "ssh-config", value: text(func(r *Request) *string { return &r.Plan.SSHConfig }),
		help: "a configuration `file` for ssh, instead of yours"},
	{key: "netdev", value: withCommas(several("IF[,IF]", verbatim, func(r *Request) *[]string { return &r.Plan.Netdevs })),
		help: "the data interface of both nodes, or the server's and the client's (default found)"},
	{key: "address", value: withCommas(several("IP,IP", typed.Address, func(r *Request) *[]netip.Addr { return &r.Plan.Addresses })),
		help: "the server's and the client's address on the data link (default found)"},
	{key: "seed", value: number(func(r *Request) *uint32 { return &r.Plan.Seed }),
		help: "seed of the order of runs (default random)"},
	{key: "label", incidental: true, value: text(func(r *Request) *string { return &r.Plan.Label }),
		help: "a name for the results"},
	{key: "out", incidental: true, value: text(func(r *Request) *string { return &r.Out }),
		help: "the results folder, new or empty (default results/DATE-TIME)"},
}

// settingNamed returns the setting that has a key, or nil.
func settingNamed(key string) *setting {
	if i := slices.IndexFunc(settings, func(s setting) bool { return s.key == key }); i >= 0 {
		return &settings[i]
	}
	return nil
}

func settingKeys() (keys []string) {
	for _, s := range settings {
		keys = append(keys, s.key)
	}
	return keys
}

// of returns a plan's value for the setting, as it would be typed. A field that was left zero has the default.
func (s setting) of(p results.Plan) string {
	shown := s.show(&Request{Plan: p})
	if shown == "" && s.kind == wordKind {
		return s.fallback
	}
	return shown
}

// flag returns the setting as a command would give it.
func (s setting) flag(value string) string {
	if s.kind == boolKind {
		return "--" + s.key
	}
	return "--" + s.key + " " + shellword.Quote(value)
}
