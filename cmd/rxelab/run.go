//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"rxelab/internal/figure"
	"rxelab/internal/shellword"
	"rxelab/lab"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/plan"
	"rxelab/lab/results"
)

type runFlags struct {
	planFlags
	dryRun, resume bool

	plan results.Plan
	out  string
}

func runCommand() *cobra.Command {
	f := &runFlags{}
	command := &cobra.Command{
		Use:   "run [PLAN]",
		Short: "Measure traffic between two machines, and write a results folder with report.html",
		Long: `Measures every combination of the values that you give. Each combination is a
cell, and the cells take turns until each has its repeats. A flag of the type
list takes values with commas between them. Sizes are binary: 4K is 4096.

PLAN is a built-in study (see rxelab plans) or a TOML file with the flags' keys,
and flags override it. With no plan, and no transports, tests, modes or sizes,
the study softroce runs.`,
		Example: `  rxelab run --transports rc,tcp --tests stream --modes event --sizes 4K..1M
  rxelab run mr-cache
  rxelab run --clock instructions --transports rc --sizes 64K --rxe-module unpatched --patches optimized
  rxelab run --server-cmd 'rping -s -C 500' --client-cmd 'rping -c -C 500 -a $RXELAB_SERVER'`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.FixedCompletions(plan.Studies(), cobra.ShellCompDirectiveDefault),
		PreRunE: abandonable(f.complete),
		RunE:    work(func(command *cobra.Command, _ []string) error { return f.run(command) }),
	}
	flags := command.Flags()
	flags.SortFlags = false
	for _, key := range plan.Keys() {
		f.add(flags, key.Name)
	}
	flags.BoolVar(&f.resume, "resume", false, "finish the sweep in the --out folder, with the same flags or with none")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the cells and an estimate of the time, and run nothing")
	return command
}

func (f *runFlags) run(command *cobra.Command) error {
	if f.dryRun {
		return abandonable(f.foresee)(command, nil)
	}
	run := lab.Run
	if f.resume {
		run = lab.Resume
	}
	folder, err := run(command.Context(), f.plan, f.out, command.ErrOrStderr())
	if folder == nil || errors.Is(err, lab.ErrChanged) {
		return err
	}
	if lacking := folder.Unfinished(); lacking > 0 {
		defer command.PrintErrf("The sweep lacks %s. To finish it: rxelab run --resume --out %s\n", figure.Count(lacking, "run"), shellword.Quote(f.out))
	}
	if len(folder.Runs) == 0 {
		return err
	}
	// What was measured is shown also when the sweep ended early.
	printSummary(command.OutOrStdout(), folder)
	err = errors.Join(err, printVerdicts(command.OutOrStdout(), folder), writeReport(command, filepath.Join(f.out, reportFile), folder))
	if slices.ContainsFunc(folder.Runs, func(r results.Run) bool { return r.Logs != nil }) {
		command.PrintErrln("What the programs printed is in", filepath.Join(f.out, "logs"))
	}
	if failed := folder.Count(results.Failed); failed > 0 {
		err = errors.Join(err, fmt.Errorf("%d of %d runs failed", failed, len(folder.Runs)))
	}
	if slices.ContainsFunc(folder.Traces, func(t results.Trace) bool { return t.Status == results.Failed }) {
		err = errors.Join(err, errors.New("a pass of the tracer failed"))
	}
	if slices.ContainsFunc(folder.Captures, func(c results.Capture) bool { return c.Status == results.Failed }) {
		err = errors.Join(err, errors.New("a capture failed"))
	}
	return err
}

// printVerdicts says what each module changed, if the sweep had several.
func printVerdicts(out io.Writer, folder *results.Folder) error {
	comparison, err := compare.Modules(folder)
	shown := slices.ContainsFunc(folder.Manifest.Plan.Views, func(v results.View) bool { return v.Against == axis.Modules.Flag })
	if err == nil && len(comparison.Changes) > 0 && !shown {
		fmt.Fprintln(out)
		printChanges(out, comparison)
		if len(comparison.Changes) <= 4 { // More changes are easier to read in the report.
			printMoves(out, comparison)
		}
	}
	return err
}
