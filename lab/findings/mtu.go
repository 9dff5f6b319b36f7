package findings

import (
	"fmt"
	"strconv"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

// mtu says how much CPU the largest MTU saves, and what that implies for the cost of a packet.
func (s *sweepData) mtu() []Finding {
	var largest int
	for _, group := range s.groups {
		if group.Cell.Transport == s.rxe {
			largest = max(largest, group.Cell.LinkMTU)
		}
	}
	small, has := s.typicalLarge(s.rxe, func(g results.Group) bool {
		_, has := s.counterpart(g.Cell, axis.LinkMTU, strconv.Itoa(largest))
		return has && inEventMode(g)
	})
	large, _ := s.counterpart(small.Cell, axis.LinkMTU, strconv.Itoa(largest))
	change, known := s.compareCells(large, small, compare.CPU)
	if !has || !known {
		return nil
	}
	f := Finding{Kind: MTU, Anchor: anchor("cost", small.Cell), weight: cause}.restingOn(small, large)
	effect := map[compare.Verdict]string{
		compare.Better:       fmt.Sprintf("saves %s of %s's CPU", percent(1-change.Ratio), name(s.rxe)),
		compare.Worse:        fmt.Sprintf("costs %s more CPU", name(s.rxe)),
		compare.NoDifference: "makes little or no difference to " + name(s.rxe),
		compare.TooNoisy:     "has an effect on " + name(s.rxe) + " that the runs are too noisy to tell",
	}[change.Verdict]
	f.Lead = fmt.Sprintf("MTU %d %s at %s.", largest, effect, axis.Sizes.Display(small.Cell))
	f.Text = fmt.Sprintf("In %s, against MTU %d, it has %s.", s.describeLoad(small.Cell, axis.LinkMTU), small.Cell.LinkMTU, describeChange(change, compare.CPU))
	if change.Verdict == compare.TooNoisy {
		f.Text += " " + s.noiseAdvice(measured{change, compare.CPU})
	}
	points := s.sizesAndMTUs(small.Cell)
	if parts, fits := fit(points); fits {
		unit := s.Manifest.Plan.Clock.Unit()
		f.Text += fmt.Sprintf(" Fitted to %d cells, both nodes spend %s %s a message, %s a packet and %s a byte.",
			len(points), parts[perMessage], unit, parts[perPacket], parts[perByte])
	}
	return []Finding{f}
}

// sizesAndMTUs returns a point for each cell that differs from like only in size and MTU. The packets
// are those that rxe counted, including ACKs. A ping-pong's bytes count in both directions.
func (s *sweepData) sizesAndMTUs(like results.Cell) (points []point) {
	packets := results.Metric(func(r *results.Run) (float64, bool) {
		return float64(r.Client.Counters["rxe.sent_pkts"] + r.Server.Counters["rxe.sent_pkts"]), true
	}).PerMessage()
	for _, group := range s.groups {
		cell, bytes := group.Cell, float64(group.Cell.Size)
		if cell.Test == axis.PingPong {
			bytes *= 2
		}
		cost := group.Summary(compare.CPU.Metric())
		cell.Size, cell.LinkMTU = like.Size, like.LinkMTU
		if cell == like && cost.Repeats >= minRepeats && cost.Median > 0 {
			points = append(points, point{vector{1, group.Summary(packets).Median, bytes}, cost.Median})
		}
	}
	return points
}

func (e estimate) String() string {
	if e.value <= e.margin {
		return "under " + figure.Plain(max(0, e.value)+e.margin)
	}
	return figure.Plain(e.value) + " ± " + figure.Plain(e.margin)
}
