//go:build bench

package e2e

import (
	"testing"
	"time"

	"rxelab/lab/results"
)

// BenchmarkStages holds the stages of a round trip against the round trip without probes. It adds up several passes, because on a shared
// host the wall clock's noise in one pass is nearly as large as the limit.
func BenchmarkStages(b *testing.B) {
	const passes = 5
	alone(b)
	var cells []results.Cell
	staged, untraced := map[results.Cell]time.Duration{}, map[results.Cell]time.Duration{}
	for range passes {
		var ratios []float64
		cells = nil
		for _, trace := range sweep(b, "--transports rc,tcp --tests pingpong --modes poll,event --sizes 64 --reps 1 --no-profile --trace").SortedTraces() {
			if trace.Stages == nil {
				b.Fatalf("%s has no stages: %v", trace.Cell, trace.Doubts)
			}
			cells, ratios = append(cells, trace.Cell), append(ratios, float64(trace.Stages.Sum())/float64(trace.Stages.Untraced))
			staged[trace.Cell] += trace.Stages.Sum()
			untraced[trace.Cell] += trace.Stages.Untraced
		}
		b.Logf("the ratios of one pass: %.3f", ratios)
	}
	if len(cells) != 4 {
		b.Fatalf("the cells with stages are %v, want four", cells)
	}
	for _, cell := range cells {
		between(b, cell.String()+": the stages to the round trip", float64(staged[cell])/float64(untraced[cell]), 0.9, 1.1)
	}
}
