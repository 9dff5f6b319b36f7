package findings

import (
	"fmt"
	"strings"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/internal/ownership"
	"rxelab/lab/results"
)

// transportPair is two transports whose comparison has a finding of its own.
type transportPair struct {
	ours, theirs axis.Transport
	weight       weight
}

func (s *sweepData) transportPairs() []transportPair {
	return []transportPair{{s.rxe, axis.TCP, answer}, {s.rxe, axis.UDP, detail}, {axis.UC, axis.RC, detail}}
}

func (s *sweepData) ratios() (found []Finding) {
	for _, r := range s.transportPairs() {
		if f := s.ratio(r.ours, r.theirs); f.Lead != "" {
			f.weight = r.weight
			if !s.reportsCosts {
				f.weight = minor // it has only an emulator's speeds
			}
			found = append(found, f)
		}
	}
	return found
}

// ratio compares two transports, in the typical bulk cell and in the typical ping-pong.
func (s *sweepData) ratio(ours, theirs axis.Transport) Finding {
	f := Finding{Kind: Ratio}
	var sentences []string
	for _, pingPong := range []bool{false, true} {
		group, has := s.typical(ours, func(g results.Group) bool {
			_, has := s.counterpart(g.Cell, axis.Transports, string(theirs))
			return has && (g.Cell.Test == axis.PingPong) == pingPong
		})
		baseline, _ := s.counterpart(group.Cell, axis.Transports, string(theirs))
		changes := s.differences(group, baseline)
		if !has || changes == nil {
			continue
		}
		f = f.restingOn(group, baseline)
		if f.Lead != "" {
			sentences = append(sentences, fmt.Sprintf("In %s, it has %s.", s.describeLoad(group.Cell), changes))
			continue
		}
		first := changes[0]
		f.Lead, f.Anchor = s.headline(first), anchor(sectionOf[first.measure], group.Cell)
		sentences = append(sentences, s.evidence(first)...)
		if len(changes) > 1 {
			sentences = append(sentences, fmt.Sprintf("It has %s.", changes[1:]))
		}
	}
	f.Text = strings.Join(sentences, " ")
	return f
}

// headline gives the answer on two transports in one sentence.
func (s *sweepData) headline(c measured) string {
	ours, theirs, load := fullName(c.B.Cell.Transport), s.baselineName(c.A), s.describeLoad(c.B.Cell)
	if c.A.Cell.Transport.Verbs() {
		ours = name(c.B.Cell.Transport)
	}
	if !s.reportsCosts {
		load += ", at the emulator's speed"
	}
	return verdictOn(c, ours, theirs, load)
}

// verdictOn compares two things that have been named, in one sentence.
func verdictOn(c measured, ours, theirs, load string) string {
	switch {
	case c.Verdict == compare.TooNoisy:
		return fmt.Sprintf("The runs are too noisy to compare the %s of %s with that of %s, in %s.", measureNames[c.measure], ours, theirs, load)
	case c.measure == compare.CPU && differs(c.Change):
		return fmt.Sprintf("%s takes %s times as much CPU as %s (%s times), in %s.", ours, figure.Plain(c.Ratio), theirs, bounds(c.Change), load)
	default:
		return fmt.Sprintf("Against %s, %s has %s, in %s.", theirs, ours, describeChange(c.Change, c.measure), load)
	}
}

// evidence returns the sentences that support a headline. They give the costs with their unit and, in
// a comparison with TCP, the causes.
func (s *sweepData) evidence(c measured) (sentences []string) {
	if c.Verdict == compare.TooNoisy {
		return []string{fmt.Sprintf("The ratio may be anywhere from %s. %s", bounds(c.Change), s.noiseAdvice(c))}
	}
	if c.measure == compare.CPU {
		sentences = append(sentences, s.bothCosts(c.Change))
	}
	if c.A.Cell.Transport != axis.TCP {
		return sentences
	}
	if c.measure == compare.CPU {
		sentences = append(sentences, extraCPU(c.Change)...)
	}
	if s.lacksOffloads(c.A) {
		sentences = append(sentences, "Most real links have offloads, with which TCP is several times cheaper for large messages.")
	}
	return sentences
}

// bothCosts returns a sentence with the CPU of a cell and of its baseline.
func (s *sweepData) bothCosts(c compare.Change) string {
	after, unit := s.cost(c.After.Median)
	before, _ := s.cost(c.Before.Median)
	return fmt.Sprintf("The two machines together spend %s %s on each %s, against %s.", after, unit, messageName(c.B), before)
}

// noiseAdvice says what to do about a comparison that is too noisy. It names the instruction clock only if that can measure the same thing.
func (s *sweepData) noiseAdvice(c measured) string {
	if s.wall && ownership.Of(s.Manifest.Plan.Testbed).Boots && c.measure == compare.CPU && inEventMode(c.A) && inEventMode(c.B) {
		return "Run on a quieter host or with more --reps, or count instructions with --clock instructions."
	}
	return "Run with more --reps or a longer --duration, while the machines do nothing else."
}

// sectionOf names the section of the report that draws each measure.
var sectionOf = map[compare.Measure]string{compare.CPU: "cost", compare.Goodput: "goodput", compare.Latency: "latency"}

// baselineName names a cell's transport. For TCP it also says whether there were offloads, which
// change its cost several times over.
func (s *sweepData) baselineName(g results.Group) string {
	switch c, e := g.Cell, s.Manifest.Environments[g.OK[0].Environment]; {
	case !c.Transport.OverTCP() || c.Transport == axis.Iperf3:
		return name(c.Transport)
	case e.Client.HasOffloads() != e.Server.HasOffloads():
		return name(c.Transport) + " with offloads at one end only"
	case c.Offloads == axis.Off:
		return name(c.Transport) + " on a link without offloads"
	case s.lacksOffloads(g):
		return name(c.Transport) + " without segmentation offload"
	default:
		return name(c.Transport) + " with offloads"
	}
}

// lacksOffloads reports whether a cell ran without segmentation offload on either node.
func (s *sweepData) lacksOffloads(g results.Group) bool {
	e := s.Manifest.Environments[g.OK[0].Environment]
	return g.Cell.Offloads == axis.Off || g.Cell.Loss != axis.None || !e.Client.HasOffloads() || !e.Server.HasOffloads()
}

// extraCPU says in which categories a cell spends more CPU than TCP. It returns nil unless the cell
// clearly spends more.
func extraCPU(c compare.Change) []string {
	extra := extraCosts(c.B, c.A)
	if c.Verdict != compare.Worse || c.Low < 1.5 || extra == nil {
		return nil // sampling error would swamp the categories of a small difference
	}
	sentences := []string{"The extra CPU goes first to " + shares(extra, 4) + "."}
	if many, few := c.B.Summary(packetsSent).Median, c.A.Summary(packetsSent).Median; many > 2*few && few > 0 {
		sentences = append(sentences, fmt.Sprintf("For each message, Soft-RoCE passes %s packets through the IP stack where TCP passes %s.", figure.Plain(many), figure.Plain(few)))
	}
	return sentences
}

// extraCosts returns what one cell spends beyond another, in the categories in which it spends more. It returns nil if either has too few samples.
func extraCosts(dearer, cheaper results.Group) map[results.Category]float64 {
	extra, baseline := costs(dearer, results.Sides...), costs(cheaper, results.Sides...)
	if baseline == nil {
		return nil
	}
	for category := range extra {
		extra[category] -= baseline[category]
		if extra[category] <= 0 {
			delete(extra, category)
		}
	}
	return extra
}

// packetsSent is how many packets both nodes handed to IP per message. A packet that GSO or the NIC
// splits later counts as one.
var packetsSent = results.Metric(func(r *results.Run) (float64, bool) {
	return float64(r.Client.Counters["ip.OutRequests"] + r.Server.Counters["ip.OutRequests"]), true
}).PerMessage()
