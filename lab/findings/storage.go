package findings

import (
	"fmt"
	"slices"
	"strings"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

var storagePairs = []transportPair{{axis.NVMeRDMA, axis.NVMeTCP, answer}, {axis.NFSRDMA, axis.NFSTCP, answer}}

// storage says, for NVMe and for NFS, whether RDMA or TCP is cheaper in the typical cell, and why. It
// goes on to the other loads, and to what other drivers change.
func (s *sweepData) storage() (found []Finding) {
	for _, pair := range storagePairs {
		var all []compare.Change // each cell over RDMA against the same over TCP, the most typical first
		for _, group := range s.groups {
			tcp, has := s.counterpart(group.Cell, axis.Transports, string(pair.theirs))
			if group.Cell.Transport != pair.ours || !has {
				continue
			}
			if change, known := s.compareCells(group, tcp, compare.CPU); known {
				all = append(all, change)
			}
		}
		if all == nil {
			continue
		}
		first := all[0]
		f := Finding{Kind: Storage, Lead: s.storageHeadline(first), Anchor: anchor("breakdown", first.B.Cell), weight: pair.weight}
		f.Text = strings.Join(s.storageEvidence(first), " ")
		if others := s.ofDriver(all[1:], s.driverName(first.B.Cell)); others != nil {
			f.Text += " Against TCP, it also has " + figure.List(others) + "."
		}
		found = slices.Concat(found, []Finding{f.restingOn(first.A, first.B)}, s.otherDrivers(all))
	}
	return found
}

// driverName names the RDMA driver of a cell.
func (s *sweepData) driverName(c results.Cell) string {
	number, isStep := strings.CutPrefix(string(c.Module), "patch")
	isStep = isStep && !c.Module.IsFile()
	switch {
	case c.Provider == axis.SIW:
		return "siw"
	case c.ModuleOnServer() != c.Module:
		return fmt.Sprintf("Soft-RoCE with the module %s on the client and %s on the server", c.Module, c.ServerModule)
	case c.Module == axis.Stock:
		return "the kernel's Soft-RoCE"
	case c.Module == axis.Built && s.Manifest.Plan.Patches == "optimized":
		return "Soft-RoCE with rxelab's experimental series"
	case c.Module == axis.Built && s.Manifest.Plan.Patches != "":
		return "Soft-RoCE with the patches"
	case isStep && s.Manifest.Plan.Patches == "optimized":
		return "Soft-RoCE with rxelab's experimental series up to patch " + number
	case isStep:
		return "Soft-RoCE with the patches up to number " + number
	default:
		return "Soft-RoCE with the module " + string(c.Module)
	}
}

var driverAxes = []*axis.Axis{axis.Modules, axis.ServerModules, axis.Providers}

// overDriver names a cell's transport together with its driver, as in "NVMe over siw".
func (s *sweepData) overDriver(c results.Cell) string {
	return strings.Replace(name(c.Transport), "RDMA", s.driverName(c), 1)
}

func (s *sweepData) storageHeadline(c compare.Change) string {
	return verdictOn(measured{c, compare.CPU}, s.overDriver(c.B.Cell), s.baselineName(c.A), s.describeLoad(c.B.Cell, driverAxes...))
}

// storageEvidence gives both costs, and then the causes of the difference.
func (s *sweepData) storageEvidence(c compare.Change) []string {
	sentences := s.evidence(measured{c, compare.CPU})
	if c.Verdict == compare.TooNoisy {
		return sentences
	}
	if ours, theirs := c.B.Summary(results.IOPS), c.A.Summary(results.IOPS); ours.Repeats > 0 && theirs.Repeats > 0 {
		sentences = append(sentences, fmt.Sprintf("It reaches %s IOPS, against %s.", figure.Rounded(ours.Median), figure.Rounded(theirs.Median)))
	}
	dearer, cheaper, ways := c.B, c.A, [2]string{"RDMA", "TCP"}
	if c.Verdict == compare.Better {
		dearer, cheaper, ways = c.A, c.B, [2]string{"TCP", "RDMA"}
	}
	if many, few := dearer.Summary(packetsSent).Median, cheaper.Summary(packetsSent).Median; differs(c) && many > 2*few && few > 0 {
		sentences = append(sentences, fmt.Sprintf("Over %s an I/O passes %s packets through the IP stack where %s passes %s, and each packet has a cost of its own.",
			ways[0], figure.Plain(many), ways[1], figure.Plain(few)))
	}
	// Sampling error would swamp the categories of a small difference.
	if extra := extraCosts(dearer, cheaper); extra != nil && max(c.Low, 1/c.High) >= 1.5 {
		sentences = append(sentences, fmt.Sprintf("The extra CPU of %s goes first to %s.", ways[0], shares(extra, 4)))
	} else if ours := costs(c.B, results.Sides...); ours != nil {
		sentences = append(sentences, fmt.Sprintf("Over RDMA the CPU goes first to %s.", shares(ours, 4)))
	}
	return sentences
}

// ofDriver lists how the cells with one driver compare with TCP, for up to maxValues loads.
func (s *sweepData) ofDriver(all []compare.Change, driver string) (clauses []string) {
	for _, c := range all {
		if s.driverName(c.B.Cell) == driver && len(clauses) < maxValues {
			clauses = append(clauses, describeChange(c, compare.CPU)+" in "+s.describeLoad(c.B.Cell, driverAxes...))
		}
	}
	return clauses
}

// otherDrivers makes a finding for each driver that has run the first cell's load too.
func (s *sweepData) otherDrivers(all []compare.Change) (found []Finding) {
	first := all[0]
	for _, other := range all[1:] {
		change, known := s.compareCells(other.B, first.B, compare.CPU)
		if other.A.Cell != first.A.Cell || !known || len(found) == maxValues {
			continue
		}
		driver := s.driverName(other.B.Cell)
		f := Finding{Kind: Storage, Anchor: anchor("breakdown", other.B.Cell), weight: answer}.restingOn(first.B, other.B)
		f.Lead = verdictOn(measured{change, compare.CPU}, s.overDriver(other.B.Cell), s.overDriver(first.B.Cell), s.describeLoad(other.B.Cell, driverAxes...))
		f.Text = fmt.Sprintf("%s Against TCP, it has %s.", s.bothCosts(change), figure.List(s.ofDriver(all, driver)))
		found = append(found, f)
	}
	return found
}
