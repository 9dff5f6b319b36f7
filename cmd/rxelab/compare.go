package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"rxelab/internal/figure"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

// statusCannotTell makes `git bisect run` skip a commit.
const statusCannotTell = 125

func compareCommand() *cobra.Command {
	measure := compare.CPU
	var tolerance, floor *float64
	command := &cobra.Command{
		Use:   "compare DIR_A [DIR_B]",
		Short: "Say whether and where the cost differs between two sweeps, or two builds of the driver",
		Args:  cobra.RangeArgs(1, 2),
		RunE: work(abandonable(func(command *cobra.Command, args []string) error {
			comparison, err := compareFolders(args, measure)
			if err != nil && tolerance != nil {
				return exitError{status: statusCannotTell, cause: err}
			}
			if err != nil {
				return err
			}
			if len(args) == 1 && (len(comparison.Changes) == 0 || measure != compare.CPU) {
				return exitError{status: statusUsage, cause: errors.New("name a second sweep: a single sweep can be compared only if it ran several modules, and only by CPU")}
			}
			if floor != nil {
				comparison.SetFloor(*floor)
			}
			printComparison(command.OutOrStdout(), comparison)
			if tolerance == nil {
				return nil
			}
			return gate(comparison, *tolerance)
		})),
	}
	flags := command.Flags()
	choiceFlag(flags, &measure, "measure", "what to compare: cpu (per message), goodput or latency", compare.CPU, compare.Goodput, compare.Latency)
	flags.Var(percentage(&tolerance), "fail-above", "exit with 1 if a cell is surely worse by more than this, and with 125 if the data cannot tell")
	flags.Var(percentage(&floor), "noise-floor", "how far two sweeps on your machines differ with nothing changed (default by the clock)")
	return command
}

// percentage is a flag that sets a share, which stays nil if it is not given.
func percentage(share **float64) *parsed {
	return &parsed{kind: "percent", parse: func(text string) error {
		number, hasSign := strings.CutSuffix(strings.TrimSpace(text), "%")
		percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil || !hasSign || !(percent >= 0) || math.IsInf(percent, 0) {
			return fmt.Errorf("%q is not a percentage, like 5%%", text)
		}
		*share = new(percent / 100)
		return nil
	}}
}

func compareFolders(dirs []string, measure compare.Measure) (*compare.Comparison, error) {
	folders, err := loadFolders(dirs)
	if err != nil {
		return nil, err
	}
	if len(folders) == 1 {
		return compare.Modules(folders[0])
	}
	return compare.Folders(folders[0], folders[1], measure)
}

func gate(c *compare.Comparison, tolerance float64) error {
	switch outcome, cells := c.Gate(tolerance); outcome {
	case compare.Regressed:
		return fmt.Errorf("more than %g%% worse: %s", 100*tolerance, listCells(cells))
	case compare.CannotTell:
		reasons := slices.Clone(c.Gaps)
		if slices.ContainsFunc(c.Changes, func(change compare.Change) bool {
			return change.Floor >= tolerance && slices.Contains(cells, change.B.Cell)
		}) {
			reasons = append(reasons, "the noise floor exceeds the tolerance, so `run --boots` or --noise-floor is needed for "+listCells(cells))
		} else if len(cells) > 0 {
			reasons = append(reasons, "more repeats or boots are needed for "+listCells(cells))
		}
		if len(c.OnlyA) > 0 {
			reasons = append(reasons, "B lacks "+listCells(c.OnlyA))
		}
		if len(c.Changes) == 0 {
			reasons = append(reasons, "the folders have no cell in common")
		}
		return exitError{status: statusCannotTell, cause: errors.New("cannot tell: " + strings.Join(reasons, "; "))}
	default:
		return nil
	}
}

func listCells(cells []results.Cell) string {
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = cell.String()
	}
	return strings.Join(names, ", ")
}

func printComparison(out io.Writer, c *compare.Comparison) {
	for _, caution := range c.Cautions {
		fmt.Fprintf(out, "%s\n\n", caution)
	}
	printChanges(out, c)
	if slices.ContainsFunc(c.Changes, func(change compare.Change) bool { return change.Floor > 0 && change.Verdict != compare.TooFewRepeats }) {
		fmt.Fprintln(out, "\nWhere a sweep has one boot, the interval includes the noise floor between boots. `run --boots N` measures that instead.")
	}
	printMoves(out, c)
	printContext(out, c)
}

func printChanges(out io.Writer, c *compare.Comparison) {
	cpu := cpuUnitOf(c.Clock)
	heading, scale := fmt.Sprintf("CPU of both nodes, in %s a message", cpu.name), cpu.scale
	switch c.Measure {
	case compare.Goodput:
		heading, scale = "Goodput in Mbit/s", 1e-6
	case compare.Latency:
		heading, scale = "Median round trip in µs", 1
	}
	fmt.Fprintf(out, "%s.\n%s\n", heading, explainModules(c.Changes))
	rows := [][]string{{"cell", "A", "B", "change", "95% interval", "verdict"}}
	for _, change := range c.Changes {
		row := []string{change.B.Cell.String(), median(change.Before, scale), median(change.After, scale), "-", "-", string(change.Verdict)}
		if change.Before.Median > 0 && change.After.Repeats > 0 {
			row[3] = figure.Change(change.Ratio)
		}
		if change.Verdict != compare.TooFewRepeats {
			row[4] = figure.Change(change.Low) + " to " + figure.Change(change.High)
		}
		rows = append(rows, row)
	}
	printTable(out, rows)
	if slices.ContainsFunc(c.Changes, func(change compare.Change) bool { return change.Verdict == compare.TooNoisy }) {
		fmt.Fprintln(out, "\nWhere it is too noisy to tell, the two may well differ. Make more repeats or boots, or use a quieter machine.")
		if c.Measure == compare.CPU && c.Clock != results.Instructions {
			fmt.Fprintln(out, "In the built-in guests, --clock instructions counts the CPU of event mode, and its counts repeat closely.")
		}
	}
}

// explainModules has lines that say what A is, if the changes are between builds of the driver. A row names only B.
func explainModules(changes []compare.Change) (lines string) {
	var baselines []string
	cumulative := false
	for _, change := range changes {
		a, b := change.A.Cell, change.B.Cell
		if a.Module == b.Module && a.ModuleOnServer() == b.ModuleOnServer() {
			continue
		}
		baseline := string(a.Module)
		if a.ModuleOnServer() != a.Module {
			baseline += fmt.Sprintf(" (%s on the server)", a.ModuleOnServer())
		}
		patches, _ := b.Module.Patches(0)
		baselines, cumulative = append(baselines, baseline), cumulative || patches > 1
	}
	slices.Sort(baselines)
	if baselines != nil {
		lines = fmt.Sprintf("B is the row's cell, and A is the same cell with rxe_module=%s.\n", strings.Join(slices.Compact(baselines), " or "))
	}
	if cumulative {
		lines += "The module patchN has the patches 1 to N, so its change is that of all of them together.\n"
	}
	return lines
}

func printMoves(out io.Writer, c *compare.Comparison) {
	cpu := cpuUnitOf(c.Clock)
	for _, change := range c.Changes {
		if len(change.Categories)+len(change.Functions)+len(change.Lines) > 0 {
			fmt.Fprintf(out, "\nWhat moved in %s, in %s a message:\n", change.B.Cell, cpu.name)
			printTable(out, slices.Concat(moveRows("category", change.Categories, cpu.scale), moveRows("function", change.Functions, cpu.scale), moveRows("line", change.Lines, cpu.scale)))
		}
		changed := change.Verdict == compare.Better || change.Verdict == compare.Worse
		profiled := changed && change.A.Breakdown(results.Client).Samples > 0 && change.B.Breakdown(results.Client).Samples > 0
		if c.Measure == compare.CPU && profiled && len(change.Categories) == 0 {
			fmt.Fprintf(out, "\nThere are too few samples to name the category that moved in %s. Profile more repeats or longer runs.\n", change.B.Cell)
		}
	}
}

func moveRows(kind string, moves []compare.Move, scale float64) (rows [][]string) {
	const most = 5
	for _, move := range moves[:min(most, len(moves))] {
		sign := ""
		if move.After > move.Before {
			sign = "+"
		}
		rows = append(rows, []string{
			"  " + kind, move.Name, sign + figure.Plain(scale*(move.After-move.Before)),
			"from " + figure.Plain(scale*move.Before) + " to " + figure.Plain(scale*move.After),
		})
	}
	return rows
}

func printContext(out io.Writer, c *compare.Comparison) {
	if len(c.Differences) > 0 {
		rows := [][]string{{"The conditions differ in", "A", "B"}}
		for _, d := range c.Differences {
			rows = append(rows, []string{"  " + d.Name, d.A, d.B})
		}
		fmt.Fprintln(out)
		printTable(out, rows)
	}
	notes := slices.Clone(c.Gaps)
	if len(c.OnlyA) > 0 {
		notes = append(notes, "only in A: "+listCells(c.OnlyA))
	}
	if len(c.OnlyB) > 0 {
		notes = append(notes, "only in B: "+listCells(c.OnlyB))
	}
	for _, note := range notes {
		fmt.Fprintf(out, "\nNote: %s.\n", note)
	}
	if len(c.DoubtsA)+len(c.DoubtsB) > 0 {
		fmt.Fprintln(out)
		printDoubts(out, " of A", c.DoubtsA)
		printDoubts(out, " of B", c.DoubtsB)
	}
}
