package results

import (
	"fmt"
	"math"
	"slices"

	"rxelab/internal/category"
)

// Quantity is a metric with the unit in which it is shown.
type Quantity struct {
	Key         string // its name in a plan
	Title, Unit string
	Metric      Metric
	Scale       float64
	// categories, if set, picks those that the quantity adds up.
	categories func(Category) bool
}

// Quantities lists what a view can show on a clock.
func Quantities(clock Clock) []Quantity {
	unit, perByte, scale := "µs", "ns", 1e-3
	if clock == Instructions {
		unit, perByte, scale = "instructions", "instructions", 1
	}
	cost := func(key, title string, metric Metric) Quantity {
		return Quantity{Key: key, Title: title + " per message", Unit: unit, Metric: metric.PerMessage(), Scale: scale}
	}
	plain := func(key, title, unit string, metric Metric, scale float64) Quantity {
		return Quantity{Key: key, Title: title, Unit: unit, Metric: metric, Scale: scale}
	}
	all := []Quantity{
		plain("goodput", "Goodput", "Mbit/s", Goodput, 1e-6),
		plain("iops", "IOPS", "I/Os a second", IOPS, 1),
		plain("operation-rate", "Operations", "a second", OperationRate, 1),
		plain("rtt-mean", "Round trip, mean", "µs", RoundTripMean, 1),
		plain("rtt-p50", "Round trip, median", "µs", RoundTripP50, 1),
		plain("rtt-p99", "Round trip, 99th percentile", "µs", RoundTripP99, 1),
		plain("lost", "Messages lost", "%", lostFraction, 100),
		plain("retransmits", "Retransmits", "per 1000 messages", Metric(retransmitted).PerMessage(), 1000),
		plain("spread", "Spread of goodput", "% of the mean", Spread, 100),
		plain("stalls", "Stalls", "intervals", Stalls, 1),
		plain("hit-rate", "Cache hits", "%", HitRate, 100),
		plain("cpu-per-byte", "CPU per byte", perByte, CPU(Sides...).PerByte(), 1),
		cost("cpu", "CPU", CPU(Sides...)), cost("client-cpu", "Client's CPU", CPU(Client)), cost("server-cpu", "Server's CPU", CPU(Server)),
		cost("memory-time", "Buffer set-up", memoryTime),
	}
	for _, c := range category.All {
		with := cost(string(c.Name), "CPU in "+string(c.Name), CPU(Sides...))
		without := cost("without-"+string(c.Name), "CPU without "+string(c.Name), CPU(Sides...))
		with.categories = func(name Category) bool { return name == c.Name }
		without.categories = func(name Category) bool { return name != c.Name }
		all = append(all, with, without)
	}
	return all
}

// QuantityOf returns the quantity that has a key, and reports whether there is one.
func QuantityOf(key string, clock Clock) (Quantity, bool) {
	all := Quantities(clock)
	if i := slices.IndexFunc(all, func(q Quantity) bool { return q.Key == key }); i >= 0 {
		return all[i], true
	}
	return Quantity{}, false
}

// Heading is the title with the unit.
func (q Quantity) Heading() string { return fmt.Sprintf("%s (%s)", q.Title, q.Unit) }

// Of summarises the quantity over a cell's repeats. If the quantity covers only some categories, the
// summary of the total is multiplied by their share of the pooled samples, as in Breakdown.
func (q Quantity) Of(g Group) Summary {
	s := g.Summary(q.Metric)
	s.Median, s.Low, s.High = s.Median*q.Scale, s.Low*q.Scale, s.High*q.Scale
	if q.categories == nil {
		return s
	}
	share := g.Share(q.categories)
	if share.Repeats == 0 {
		return Summary{}
	}
	s.Median, s.Low, s.High, s.Sampled = s.Median*share.Median, s.Low*share.Low, s.High*share.High, true
	return s
}

// Share returns the fraction of both nodes' CPU that some categories took, estimated from the pooled
// samples. Low and High allow for the sampling error.
func (g Group) Share(picked func(Category) bool) Summary {
	var part, whole, samples, coarsest float64
	for _, side := range Sides {
		if slices.ContainsFunc(g.OK, func(r *Run) bool { return r.Usage(side).Samples == nil }) {
			return Summary{}
		}
		var ours, all float64
		breakdown := g.Breakdown(side)
		for _, c := range category.All {
			all += breakdown.PerMessage[c.Name]
			if picked(c.Name) {
				ours += breakdown.PerMessage[c.Name]
			}
		}
		if all > 0 {
			each := all / float64(breakdown.Samples)
			part, whole, samples, coarsest = part+ours, whole+all, samples+ours/each, max(coarsest, each)
		}
	}
	if whole == 0 {
		return Summary{}
	}
	// The bounds are two standard errors of a binomial count. A count under ten gets Poisson's upper limit.
	share := part / whole
	chance := 2 * math.Sqrt((1-share)/max(samples, 1))
	low, high := share*(1-chance), share*(1+chance)
	if samples < 9.5 {
		low, high = 0, min(1, (samples+2*math.Sqrt(samples)+3)*coarsest/whole)
	}
	return Summary{Repeats: len(g.OK), Median: share, Low: low, High: high, Sampled: true}
}
