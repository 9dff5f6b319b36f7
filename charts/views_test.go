package charts

import (
	"slices"
	"testing"

	"rxelab/lab/axis"
	"rxelab/lab/results"
)

func TestLinesOfOneTransportFadeInTheirOrder(t *testing.T) {
	var view results.Comparison
	for _, transport := range []axis.Transport{axis.RC, axis.TCP, axis.RC, axis.RC, axis.TCP, axis.RC, axis.RC} {
		view.Lines = append(view.Lines, results.Line{Points: []results.Point{{Cell: results.Cell{Transport: transport}}}})
	}
	var got []string
	for _, look := range lineStyles(view) {
		got = append(got, look.Colour)
	}
	if want := []string{"#d55e00", "#0072b2", "#d55e00d4", "#d55e00a8", "#0072b2a8", "#d55e007c", "#d55e0050"}; !slices.Equal(got, want) {
		t.Errorf("the colours are %v, and not %v", got, want)
	}
}
