package results

import (
	"cmp"
	"slices"
)

// DoubtKind is a reason to trust a run less.
type DoubtKind string

// The kinds of doubt.
const (
	Emulation        DoubtKind = "emulation"
	FewRoundTrips    DoubtKind = "few_round_trips"
	FewSamples       DoubtKind = "few_samples"
	LostSamples      DoubtKind = "lost_samples"
	SamplesDisagree  DoubtKind = "samples_disagree"
	CoarseBusyTime   DoubtKind = "coarse_busy_time"
	Retransmits      DoubtKind = "retransmits"
	StealTime        DoubtKind = "steal_time"
	BusyWhenIdle     DoubtKind = "busy_when_idle"
	SharedCPU        DoubtKind = "shared_cpu"
	ProbeMissing     DoubtKind = "probe_missing"
	KernelWarning    DoubtKind = "kernel_warning"
	ReceiverNotReady DoubtKind = "receiver_not_ready"
	SlowSetUp        DoubtKind = "slow_setup"
	ShortRun         DoubtKind = "short_run"
	CrowdedHost      DoubtKind = "crowded_host"
	BusyHost         DoubtKind = "busy_host"
	CoarseSeries     DoubtKind = "coarse_series"
	NoRXETraffic     DoubtKind = "no_rxe_traffic"
	StartUp          DoubtKind = "start_up"
	StagesDisagree   DoubtKind = "stages_disagree"
)

var doubtWords = map[DoubtKind]struct{ brief, meaning string }{
	Emulation:        {"emulated CPUs", "the CPUs were emulated, so times are not those of real hardware"},
	FewRoundTrips:    {"few round trips", "there were under 100 round trips, so the 99th percentile is only the slowest of them"},
	FewSamples:       {"few samples", "a node had under 100 samples, so the shares of that one run are rough"},
	LostSamples:      {"lost samples", "the sampler had no room for some stacks"},
	SamplesDisagree:  {"samples that do not add up to the busy time", "the samples add up to over 10% more or less than the busy time, so the split by cause is less sure than the total"},
	CoarseBusyTime:   {"a busy time that is too short to measure well", "the kernel counts idle time in steps that are over 5% of the busy time, so run longer"},
	Retransmits:      {"packets that were sent again", "packets were sent again, and their cost is included"},
	StealTime:        {"CPU time that the hypervisor took away", "the hypervisor took the CPU away for over 2% of the time that counts as busy"},
	BusyWhenIdle:     {"other work on a node", "the node was at work before the sweep began, and that work is counted"},
	SharedCPU:        {"a poller that shared its CPU", "a poller and rxe's kernel worker shared one CPU"},
	ProbeMissing:     {"a probe that is missing", "a probe could not attach, or the driver bypasses the function that it watches"},
	KernelWarning:    {"a warning of the kernel", "the kernel logged a warning"},
	ReceiverNotReady: {"a receiver that was not ready", "messages found no receive posted, and were sent again after a pause (RNR)"},
	SlowSetUp:        {"a set-up that slows the link", "the doctor warned of something that slows the link"},
	ShortRun:         {"too short a duration", "starting and ending the run took over 5% of its window, and that CPU is counted, so run longer"},
	CrowdedHost:      {"too few host CPUs for the guests", "the guests needed more CPUs than this machine has, so they waited for each other, which makes them look slower and dearer: use a larger machine, or count the CPU of event mode with --clock instructions"},
	BusyHost:         {"a busy host", "a guest waited for a CPU of this machine for over a third of its time, which makes it look slower and dearer: stop other work, or count the CPU of event mode with --clock instructions"},
	CoarseSeries:     {"intervals with few messages", "an interval held under 10 messages, so part of the spread and of the stalls is rounding: lengthen --interval"},
	NoRXETraffic:     {"no traffic over Soft-RoCE", "the programs sent nothing over rxe, although they opened its device, or they sent nothing at all"},
	StartUp:          {"much CPU outside the traffic", "over a fifth of the client's CPU went before or after its traffic, and that is counted: do more operations in a run, or move work to --client-setup"},
	StagesDisagree:   {"stages that do not add up", "the stages add up to over 10% more or less than the round trip without probes, so the machine's speed varied or the probes disturbed it"},
}

// Meaning says what a kind of doubt means for the figures.
func (k DoubtKind) Meaning() string { return doubtWords[k].meaning }

// Brief names a kind of doubt in a few words, which can follow "the runs had".
func (k DoubtKind) Brief() string { return cmp.Or(doubtWords[k].brief, string(k)) }

// Doubt is something that a reader of a run's figures should know.
type Doubt struct {
	Kind   DoubtKind `json:"kind"`
	Side   Side      `json:"side,omitzero"` // empty if it is about both
	Detail string    `json:"detail,omitzero"`
}

// DoubtKinds lists the kinds of doubt that a cell's runs have, each once.
func (g Group) DoubtKinds() (kinds []DoubtKind) {
	for _, run := range g.OK {
		for _, doubt := range run.Doubts {
			if !slices.Contains(kinds, doubt.Kind) {
				kinds = append(kinds, doubt.Kind)
			}
		}
	}
	return kinds
}

// Doubted counts the runs and traced passes of a folder that share a kind of doubt.
type Doubted struct {
	Kind  DoubtKind
	Runs  int
	Cells []Cell
	First Doubt
}

// Doubts counts the folder's doubts by kind.
func (f *Folder) Doubts() []Doubted {
	var all []Doubted
	add := func(cell Cell, doubts []Doubt) {
		for i, doubt := range doubts {
			if slices.ContainsFunc(doubts[:i], func(d Doubt) bool { return d.Kind == doubt.Kind }) {
				continue
			}
			at := slices.IndexFunc(all, func(d Doubted) bool { return d.Kind == doubt.Kind })
			if at < 0 {
				at, all = len(all), append(all, Doubted{Kind: doubt.Kind, First: doubt})
			}
			all[at].Runs++
			all[at].Cells = append(all[at].Cells, cell)
		}
	}
	for _, group := range f.Groups() {
		for _, run := range group.OK {
			add(run.Cell, run.Doubts)
		}
	}
	for _, trace := range f.Traces {
		add(trace.Cell, trace.Doubts)
	}
	for i := range all {
		all[i].Cells = slices.Compact(all[i].Cells)
	}
	return all
}
