package findings

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"rxelab/internal/category"
	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
)

// Between summarises a comparison of CPU between the sweeps named a and b. It reports false if no cell
// has enough repeats in both.
func Between(c *compare.Comparison, a, b string) (Finding, bool) {
	f := Finding{Kind: Difference, Anchor: "comparison"}
	verdicts, judged := map[compare.Verdict]int{}, 0
	var largest compare.Change
	var widest float64
	sureBy := func(c compare.Change) float64 { return math.Max(c.Low, 1/c.High) }
	for _, change := range c.Changes {
		if change.Verdict == compare.TooFewRepeats {
			continue
		}
		judged++
		if judged == 1 || sureBy(change) > sureBy(largest) {
			largest = change
		}
		verdicts[change.Verdict]++
		widest = max(widest, change.High-1, 1-change.Low)
	}
	cautions := strings.Join(c.Cautions, " ")
	noisy := verdicts[compare.TooNoisy]
	if verdicts[compare.NoDifference] == judged {
		f.Lead = fmt.Sprintf("No difference was found between %s and %s.", a, b)
		f.Text = strings.TrimSpace(fmt.Sprintf("In %s, any change in CPU is within %s. %s", figure.Count(judged, "cell"), percent(widest), cautions))
		return f, judged > 0
	}
	if verdicts[compare.NoDifference]+noisy == judged {
		f.Lead = fmt.Sprintf("The runs are too noisy to tell %s from %s in %d of %s.", a, b, noisy, figure.Count(judged, "cell"))
		f.Text = strings.TrimSpace(fmt.Sprintf("The CPU may have changed by up to %s. Make more repeats, use a quieter machine, or count instructions. %s", percent(widest), cautions))
		return f, true
	}
	var named []*axis.Axis
	if before, after := largest.A.Cell.Module, largest.B.Cell.Module; before != after {
		named = []*axis.Axis{axis.Modules}
		// The names that were given cannot tell many builds apart.
		if slices.ContainsFunc(c.Changes, func(c compare.Change) bool { return c.A.Cell.Module != before || c.B.Cell.Module != after }) {
			a, b = "the module "+path.Base(string(before)), "the module "+path.Base(string(after))
		}
	}
	f.Lead = fmt.Sprintf("%s takes %s CPU than %s, in %s.", capitalised(b), moreOrLess(largest), a, new(sweepData).describeLoad(largest.B.Cell, named...))
	f.Text = fmt.Sprintf("The transport is %s.", name(largest.B.Cell.Transport))
	if judged > 1 {
		f.Text = fmt.Sprintf("The transport is %s, and this is the clearest change of %d cells. %s",
			name(largest.B.Cell.Transport), judged, tally(verdicts[compare.Worse], verdicts[compare.Better]))
	}
	if len(largest.Categories) > 0 && largest.Categories[0].Before > 0 {
		move := largest.Categories[0]
		f.Text += fmt.Sprintf(" The largest change is in %s, which costs %s times as much.", category.Brief(category.Name(move.Name)), figure.Plain(move.After/move.Before))
	}
	if noisy > 0 {
		f.Text += fmt.Sprintf(" In %s the runs are too noisy to tell.", figure.Count(noisy, "cell"))
	}
	f.Text = strings.TrimSpace(f.Text + " " + cautions)
	return f.restingOn(largest.A, largest.B), true
}

// tally says in how many cells the cost rose, and in how many it fell. It did one or the other in at least one.
func tally(rose, fell int) string {
	switch {
	case fell == 0:
		return fmt.Sprintf("The cost rose in %d of them, and fell in none.", rose)
	case rose == 0:
		return fmt.Sprintf("The cost fell in %d of them, and rose in none.", fell)
	}
	return fmt.Sprintf("The cost rose in %d of them, and fell in %d.", rose, fell)
}

// moreOrLess describes a sure change, as in "3.4% (0.6% to 6.2%) more".
func moreOrLess(c compare.Change) string {
	if c.Ratio < 1 {
		return fmt.Sprintf("%.1f%% (%.1f%% to %.1f%%) less", 100*(1-c.Ratio), 100*(1-c.High), 100*(1-c.Low))
	}
	return fmt.Sprintf("%.1f%% (%.1f%% to %.1f%%) more", 100*(c.Ratio-1), 100*(c.Low-1), 100*(c.High-1))
}

// capitalised begins a sentence with a description. A folder's name, which has no article, stays as it is.
func capitalised(words string) string {
	if strings.HasPrefix(words, "the ") || strings.HasPrefix(words, "another ") {
		return strings.ToUpper(words[:1]) + words[1:]
	}
	return words
}
