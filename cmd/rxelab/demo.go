//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"

	"rxelab/internal/figure"
	"rxelab/internal/kernel"
	"rxelab/internal/shellword"
	"rxelab/internal/wholefile"
	"rxelab/lab"
	"rxelab/lab/axis"
	"rxelab/lab/findings"
	"rxelab/lab/plan"
	"rxelab/lab/results"
)

type demoFlags struct {
	planFlags
	out, kernel string
	again       bool

	plan    results.Plan    // on the wall clock
	earlier *results.Folder // the demo that is in out, if any
}

func demoCommand() *cobra.Command {
	f := &demoFlags{}
	command := &cobra.Command{
		Use:   "demo",
		Short: "Find out how much more CPU Soft-RoCE takes than TCP, and where it goes",
		Long: `Boots two virtual machines, measures Soft-RoCE, TCP and UDP between them, and
writes one report. It takes about five minutes, and needs neither root nor RDMA
hardware. If it is cut off, the same command goes on where it stopped.`,
		Args: cobra.NoArgs, PreRunE: f.complete,
		RunE: work(func(command *cobra.Command, _ []string) error { return f.run(command) }),
	}
	flags := command.Flags()
	flags.StringVar(&f.out, "out", filepath.Join("results", demoLabel), "the results folder")
	flags.BoolVar(&f.again, "again", false, "replace the demo in that folder if it is finished, or if it cannot be resumed")
	kernelFlag(flags, &f.kernel, axis.Kernel.Help)
	f.add(flags, "accel")
	return command
}

// complete makes the plan, and checks that the folder is new, empty or a demo's.
func (f *demoFlags) complete(command *cobra.Command, _ []string) error {
	if strings.TrimSpace(f.out) == "" {
		return errors.New("--out names no folder")
	}
	if f.kernel == "" && kernel.Default(command.Context()) == kernel.Host {
		f.kernel = kernel.Host
	}
	f.plan = demoPlan(f.kernel, cmp.Or(f.given.Plan.Accel, results.Auto))
	if err := plan.Check(f.plan); err != nil {
		return err
	}
	inUse := results.CheckUnused(f.out)
	if inUse == nil {
		return nil
	}
	earlier, err := results.Load(f.out)
	if err != nil || earlier.Manifest.Plan.Label != demoLabel {
		return fmt.Errorf("%w: name another folder with --out", inUse)
	}
	f.earlier = earlier
	if stored := earlier.Manifest.Plan; stored.Demo != nil && !f.again && !command.Flags().Changed(axis.Kernel.Flag) && !command.Flags().Changed("accel") {
		f.plan = stored
	}
	f.plan.Seed = earlier.Manifest.Plan.Seed
	return nil
}

func (f *demoFlags) run(command *cobra.Command) error {
	switch finished := f.earlier != nil && demoIsFinished(f.earlier); {
	case finished && f.again:
		if err := discardDemo(f.out); err != nil {
			return err
		}
	case finished && plan.Change(f.earlier.Manifest.Plan, f.plan) == "":
		command.PrintErrf("The demo in %s is finished, and this is its answer. To measure anew, add --again.\n", f.out)
		return concludeDemo(command, f.earlier)
	}
	err := f.measure(command)
	if errors.Is(err, lab.ErrChanged) && f.again {
		command.PrintErrf("Starting again, as %v\n", err)
		if err = discardDemo(f.out); err == nil {
			err = f.measure(command)
		}
	}
	if errors.Is(err, lab.ErrChanged) {
		return fmt.Errorf("%w\nAdd --again to replace it, or name another folder with --out", err)
	}
	folder, unreadable := results.Load(f.out)
	if unreadable != nil { // Nothing was measured, so there is no folder to read.
		return cmp.Or(err, unreadable)
	}
	if !demoIsFinished(folder) {
		command.PrintErrf("The demo is not finished. To go on with it: rxelab demo --out %s\n", shellword.Quote(f.out))
		if command.Context().Err() != nil || folder.Unfinished() > 0 {
			return err
		}
	}
	return errors.Join(err, concludeDemo(command, folder))
}

// measure makes the runs that the demo's folder lacks.
func (f *demoFlags) measure(command *cobra.Command) error {
	progress := command.ErrOrStderr()
	if results.CheckUnused(f.out) != nil {
		fmt.Fprintf(progress, "Going on with the demo in %s\n", f.out)
	}
	wall, err := lab.Resume(command.Context(), f.plan, f.out, progress)
	if err != nil || !wall.Manifest.Emulated() {
		return err
	}
	fmt.Fprintln(progress, "The speeds are measured. An emulator's times repeat poorly, so the costs are counted in instructions.")
	_, err = lab.Resume(command.Context(), countedPlan(f.plan), filepath.Join(f.out, results.CountedDir), progress)
	return err
}

// discardDemo empties a demo's folder, unless that holds anything else. Its steps
// come in such an order that a folder which is left half way can be used again.
func discardDemo(dir string) error {
	const runs, manifest = "runs.jsonl", "manifest.json"
	ours := []string{results.CountedDir, "profiles", reportFile, manifest}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), wholefile.Partial); name != runs && !slices.Contains(ours, name) {
			return fmt.Errorf("%s holds %s, which is not the demo's: move it away, or name another folder with --out", dir, entry.Name())
		}
	}
	err = os.Truncate(filepath.Join(dir, runs), 0)
	for _, name := range ours {
		err = cmp.Or(err, os.RemoveAll(filepath.Join(dir, name+wholefile.Partial)), os.RemoveAll(filepath.Join(dir, name)))
	}
	return err
}

func demoIsFinished(wall *results.Folder) bool {
	return wall.Unfinished() == 0 && (!wall.Manifest.Emulated() || wall.Counted != nil && wall.Counted.Unfinished() == 0)
}

// concludeDemo writes the report, and ends the output with the first finding and the report's path.
func concludeDemo(command *cobra.Command, wall *results.Folder) error {
	path := filepath.Join(wall.Dir, reportFile)
	found, err := saveReport(command, path, wall)
	if err != nil {
		return err
	}
	costs, failed := wall, wall.Count(results.Failed)
	if wall.Counted != nil {
		costs, failed = wall.Counted, failed+wall.Counted.Count(results.Failed)
	}
	printDemoAnswer(command.OutOrStdout(), found, costs)
	fmt.Fprintln(command.OutOrStdout(), "\nReport:", path)
	if failed > 0 {
		return fmt.Errorf("%s failed, and the report says why", figure.Count(failed, "run"))
	}
	return nil
}

func printDemoAnswer(out io.Writer, found []findings.Finding, costs *results.Folder) {
	paragraph := func(text string) { fmt.Fprintf(out, "\n%s\n", wordwrap.WrapString(text, 80)) }
	measured := "Measured on " + strings.Join(costs.Conditions(), ". ") + "."
	if costs.Manifest.Plan.Clock == results.Instructions {
		measured += " The guests were emulated, so the costs are counts of instructions, and not times."
	}
	paragraph(measured + " A range in brackets is a 95% interval.")
	if i := slices.IndexFunc(found, func(f findings.Finding) bool { return f.Kind == findings.Ratio }); i >= 0 {
		paragraph(found[i].Lead)
		paragraph(found[i].Text + found[i].Caveat())
	}
}
