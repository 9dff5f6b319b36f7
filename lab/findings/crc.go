package findings

import (
	"fmt"

	"rxelab/internal/category"
	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

// crc makes a finding for each CRC implementation that was run. It uses a typical cell with large
// messages, as any CRC is cheap for a small one.
func (s *sweepData) crc() (found []Finding) {
	for _, implementation := range []axis.CRC{axis.AutoCRC, axis.GenericCRC} {
		group, has := s.typicalLarge(s.rxe, func(g results.Group) bool {
			return s.reportsCosts && g.Cell.CRC == implementation && inEventMode(g) && costs(g, results.Sides...) != nil
		})
		if !has {
			continue
		}
		if f, has := s.crcIn(group); has {
			found = append(found, f)
		}
	}
	return found
}

func (s *sweepData) crcIn(group results.Group) (Finding, bool) {
	share := group.Share(func(c results.Category) bool { return c == category.CRC })
	if share.Repeats == 0 || share.High >= 1 {
		return Finding{}, false
	}
	f := Finding{Kind: CRC, Lead: "The cost is not mainly the CRC.", Anchor: anchor("breakdown", group.Cell), weight: cause}.restingOn(group)
	switch {
	case share.Low > 0.5:
		f.Lead = "The cost is mostly the CRC."
	case share.High > 1.0/3:
		f.Lead = "The cost is partly the CRC."
	}
	size := fmt.Sprintf("%s (%s to %s)", percent(share.Median), percent(share.Low), percent(share.High))
	if share.OnlyBounded() {
		size = "under " + percent(share.High)
	}
	f.Text = fmt.Sprintf("It takes %s of %s's CPU in %s, with %s. A CRC that cost nothing would make that at most %s times cheaper",
		size, name(s.rxe), s.describeLoad(group.Cell), s.implementation(group), figure.Plain(1/(1-share.High)))
	if tcp, has := s.counterpart(group.Cell, axis.Transports, string(axis.TCP)); has {
		if change, known := s.compareCells(group, tcp, compare.CPU); known && change.Verdict != compare.TooNoisy {
			f.Text += fmt.Sprintf(". By the best estimate, it would still take %s times the CPU of %s", figure.Plain(change.Ratio*(1-share.Median)), s.baselineName(tcp))
		}
	}
	f.Text += "."
	return f, true
}

func (s *sweepData) implementation(group results.Group) string {
	e := s.Manifest.Environments[group.OK[0].Environment]
	switch {
	case e.Client.ModuleName+e.Server.ModuleName != "":
		return "a module that rxelab loaded"
	case e.Client.CRC != e.Server.CRC:
		return e.Client.CRC + " and " + e.Server.CRC
	default:
		return e.Client.CRC
	}
}
