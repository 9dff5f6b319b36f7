// Package findings says in a few sentences what a sweep shows. It makes no finding that the data cannot support.
//
// A fixed rule picks the cell that a finding is about, so that chance does not favour the most
// striking one. Only the findings on losses, on stalls and on the difference between sweeps name an
// extreme cell.
package findings

import (
	"cmp"
	"slices"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// Kind is the question that a finding answers.
type Kind string

// The kinds.
const (
	Question   Kind = "question"   // the plan's own
	Difference Kind = "difference" // between two sweeps
	Ratio      Kind = "ratio"      // of one transport to another
	Storage    Kind = "storage"    // NVMe or NFS over RDMA against the same over TCP
	Commands   Kind = "commands"   // what the user's own programs cost
	CRC        Kind = "crc"
	Limit      Kind = "limit"
	MTU        Kind = "mtu"
	Polling    Kind = "polling"
	Loss       Kind = "loss"
	Setting    Kind = "setting" // what any other axis changes
	Next       Kind = "next"    // what to try
)

// Finding answers one question, in sentences that include the figures. A range in brackets is a 95% interval.
type Finding struct {
	Kind    Kind
	Lead    string // the answer in a few words
	Text    string
	Command string // of what to try next
	Anchor  string // the part of the report that shows it, after the # of its address
	// Doubts are those of the runs on which the finding rests. Emulation is left out, as the report states
	// it once for all findings.
	Doubts []results.DoubtKind
	Cells  []results.Cell // on which it rests; between two sweeps, the first's and then the second's

	weight weight
}

// Caveat returns a sentence on the finding's doubts, with a leading space. It returns "" if there are none.
func (f Finding) Caveat() string {
	if f.Doubts == nil {
		return ""
	}
	words := make([]string, len(f.Doubts))
	for i, kind := range f.Doubts {
		words[i] = kind.Brief()
	}
	return " Its runs had " + figure.List(words) + "."
}

// weight ranks findings. Those with the highest weight are shown first.
type weight int

const (
	advice weight = iota
	minor
	detail
	cause
	answer
	warning // that bears on all the others
	asked   // by the plan
)

// Of returns a folder's findings, the most important first. If the folder has a second sweep on the
// instruction clock, the findings on costs and causes come from that sweep.
func Of(folder *results.Folder) []Finding {
	s := newSweepData(folder)
	storage, patched := s.storage(), s.patched()
	found, mtu := slices.Concat(s.commands(), storage, patched, s.ratios(), s.crc(), s.limits()), s.mtu()
	if patched == nil {
		found = append(found, s.question()...)
	}
	var answered []*axis.Axis
	if mtu != nil {
		answered = append(answered, axis.LinkMTU)
	}
	if storage != nil && s.rxe == "" {
		answered = append(answered, axis.Transports, axis.Tests)
	}
	found = slices.Concat(found, mtu, s.idleQueues(), s.settings(answered...), s.sizes(), s.polling(), s.losses())
	if folder.Counted == nil {
		found = append(found, s.next()...)
	} else {
		found = append(Of(folder.Counted), found...)
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(b.weight, a.weight) })
	return found
}

// restingOn returns the finding with some cells added, and their doubts.
func (f Finding) restingOn(groups ...results.Group) Finding {
	for _, group := range groups {
		f.Cells = append(slices.Clip(f.Cells), group.Cell)
		for _, kind := range group.DoubtKinds() {
			// FewSamples is about a single run, whereas a finding pools the samples of all repeats.
			if kind != results.Emulation && kind != results.FewSamples && !slices.Contains(f.Doubts, kind) {
				f.Doubts = append(f.Doubts, kind)
			}
		}
	}
	return f
}

func anchor(section string, cell results.Cell) string {
	if !axis.Tests.Applies(cell) {
		return section
	}
	return section + "-" + string(cell.Test)
}
