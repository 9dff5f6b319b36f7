package results

import (
	"math"
	"testing"
)

// The median of two nodes' sums is not the sum of their medians, and a bar must be as long as its label says.
func TestABreakdownAddsUpToTheMedianCost(t *testing.T) {
	profiled := 0
	for _, name := range []string{"wall", "instructions", "mtu"} {
		folder, err := Load("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for _, group := range folder.Groups() {
			for _, sides := range [][]Side{{Client}, {Server}, Sides} {
				breakdown := group.Breakdown(sides...)
				if breakdown.Samples == 0 {
					continue
				}
				profiled++
				var sum float64
				for _, cost := range breakdown.PerMessage {
					sum += cost
				}
				if want := group.Summary(CPU(sides...).PerMessage()).Median; !(math.Abs(sum/want-1) < 1e-9) {
					t.Errorf("%s, %s, %v: the categories add up to %.0f, want %.0f", name, group.Cell, sides, sum, want)
				}
			}
		}
	}
	if profiled == 0 {
		t.Fatal("no cell has a profile")
	}
}
