package charts

import (
	"slices"

	"rxelab/lab/results"
)

// warning says why a report's figures are not speeds of real hardware.
type warning struct{ ID, Lead, Text string }

func (d *dataset) warnings() (all []warning) {
	if slices.ContainsFunc(d.folders, func(f *results.Folder) bool { return f.Manifest.Emulated() }) {
		all = append(all, warning{
			"emulated", "The two machines were emulated, so the speeds here are not those of real hardware.",
			"The kernel and its drivers are real. Emulation slows some kinds of work more than others, so compare with care.",
		})
	}
	if slices.ContainsFunc(d.cells, func(c cell) bool { return c.clock == results.Instructions }) {
		all = append(all, warning{
			"counted", "Costs on the instruction clock are counts from emulated machines, not speeds of real hardware.",
			"They repeat closely. They are blind to cache misses and lock contention, and say nothing of throughput or latency.",
		})
	}
	return all
}
