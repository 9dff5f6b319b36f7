package findings

import (
	"fmt"
	"strings"

	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// saturated is the utilisation from which a CPU or the line counts as the bottleneck.
const saturated = 0.9

// limits names the bottleneck of each transport's typical bulk cell. It leaves out poll mode, in which
// a CPU is always busy, and the instruction clock, which has no rates.
func (s *sweepData) limits() []Finding {
	f := Finding{Kind: Limit, weight: cause}
	var sentences []string
	var said string // the last load
	for _, transport := range []axis.Transport{axis.RC, axis.UC, axis.UD, axis.TCP, axis.UDP} {
		group, has := s.typical(transport, func(g results.Group) bool { return s.wall && inEventMode(g) && g.Cell.Test != axis.PingPong })
		if !has {
			continue
		}
		what, text := s.limit(group)
		if f.Lead == "" {
			f.Lead, f.Anchor = fmt.Sprintf("%s is limited by %s.", name(transport), what), anchor("efficiency", group.Cell)
			if what == "" {
				f.Lead = name(transport) + " is limited neither by a CPU nor by the link, as far as was measured."
			}
		}
		subject := name(transport)
		if load := s.describeLoad(group.Cell); load != said {
			said, subject = load, "In "+load+", "+subject
		}
		if !s.reportsCosts {
			f.weight = minor
		}
		sentences, f = append(sentences, subject+" "+text+"."), f.restingOn(group)
	}
	f.Text = strings.Join(sentences, " ")
	if sentences == nil {
		return nil
	}
	return []Finding{f}
}

// limit returns a cell's bottleneck, or "" if it has none, and a clause with the figures.
func (s *sweepData) limit(group results.Group) (what, text string) {
	// A utilisation well above 1 means that the line rate is only what a virtual NIC claims.
	line := group.Summary(s.lineUse)
	if line.Median >= saturated && line.Median < 1.05 {
		return "the line rate", fmt.Sprintf("fills %s of the line's %d Mbit/s", percent(min(1, line.Median)), s.lineRate(group.OK[0]))
	}
	side, busy := results.Client, group.Summary(busiestCPU(results.Client))
	if server := group.Summary(busiestCPU(results.Server)); server.Median > busy.Median {
		side, busy = results.Server, server
	}
	if busy.Median < saturated {
		text = fmt.Sprintf("keeps no CPU more than %s busy", percent(busy.Median))
		if line.Median >= 0.01 && line.Median < 1 {
			text += fmt.Sprintf(", and fills %s of the line", percent(line.Median))
		}
		return "", text
	}
	what, text = fmt.Sprintf("a CPU of the %s", side), fmt.Sprintf("keeps a CPU of the %s %s busy", side, percent(busy.Median))
	if parts := costs(group, side); parts != nil && s.reportsCosts {
		text += ", led by " + shares(parts, 2)
	}
	return what, text
}

// busiestCPU is the utilisation of a side's busiest CPU. That can be a different CPU in each run.
func busiestCPU(side results.Side) results.Metric {
	return func(r *results.Run) (float64, bool) {
		var most int64
		for _, busy := range r.Usage(side).Busy {
			most = max(most, busy)
		}
		return min(1, float64(most)/float64(r.Traffic.Elapsed)), r.Traffic.Elapsed > 0
	}
}

// lineRate returns the line rate of the slower end in Mbit/s, or 0 if it is unknown.
func (s *sweepData) lineRate(r *results.Run) int {
	e := s.Manifest.Environments[r.Environment]
	return min(e.Client.Mbits, e.Server.Mbits)
}

// lineUse is the utilisation of the line in its busier direction.
func (s *sweepData) lineUse(r *results.Run) (float64, bool) {
	const framing = 24  // bytes of Ethernet's preamble, checksum and gap, which no counter includes
	const headers = 128 // the most bytes of headers in a frame
	var bytes int64
	for _, side := range results.Sides {
		counters := r.Usage(side).Counters
		// Some drivers update their counters only every second or two. A window can then seem to hold more
		// bytes than its traffic had, so the payload gives an upper limit.
		frames := max(counters["ip.InReceives"], r.Traffic.PayloadBytes/int64(max(1, r.Cell.LinkMTU-headers)))
		bytes = max(bytes, min(counters["link.rx_bytes"]+framing*counters["link.rx_packets"], r.Traffic.PayloadBytes+(headers+framing)*frames))
	}
	capacity := 1e6 * float64(s.lineRate(r)) * r.Traffic.Elapsed.Seconds()
	return 8 * float64(bytes) / capacity, capacity > 0
}
