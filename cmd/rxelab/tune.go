//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rxelab/internal/choice"
	"rxelab/internal/typed"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/plan"
	"rxelab/lab/results"
	"rxelab/lab/tune"
)

type tuneFlags struct {
	planFlags
	task tune.Task
	out  string
}

func tuneCommand() *cobra.Command {
	f := &tuneFlags{task: tune.Task{Goal: compare.CPU, Budget: 8 * time.Minute}}
	command := &cobra.Command{
		Use:   "tune",
		Short: "Find the best settings for a workload",
		Long: `Searches these settings: ` + strings.Join(tune.Knobs(), ", ") + `.
One that is given a value stays at it, and one that is given a list is searched
within that. The other flags describe the workload, which by default is an rc
stream of 64K, or for --goal latency a ping-pong of 64 bytes.`,
		Example: `  rxelab tune --goal cpu --sizes 64K
  rxelab tune --sizes 64 --link-mtu 1500 --from depth=1,signal-every=1`,
		Args: cobra.NoArgs, PreRunE: f.complete,
		RunE: work(func(command *cobra.Command, _ []string) error {
			outcome, err := tune.Run(command.Context(), f.task, f.out, command.ErrOrStderr())
			if err == nil {
				printOutcome(command.OutOrStdout(), f.task, outcome)
			}
			if outcome != nil && outcome.Confirmation != nil {
				err = errors.Join(err, writeReport(command, filepath.Join(outcome.Confirmation.Dir, reportFile), outcome.Confirmation))
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.SortFlags = false
	choiceFlag(flags, &f.task.Goal, "goal", "cpu (for each message), goodput or latency", compare.CPU, compare.Goodput, compare.Latency)
	flags.Var(&parsed{kind: "duration", text: f.task.Budget.String(), parse: func(text string) (err error) {
		f.task.Budget, err = typed.Duration(text)
		return err
	}}, "budget", "the time for the search and the confirmation together")
	flags.Var(&parsed{kind: "settings", parse: f.parseFrom}, "from", "where the search starts, such as depth=1,signal-every=1")
	f.add(flags, slices.Concat(axis.Flags(), []string{"duration"}, sourceKeys, guestKeys, placementKeys)...)
	withoutDefault(flags, append(axis.Flags(), "duration")...)
	flags.Lookup("duration").Usage = "length of a run (default 500ms, or 100ms on the instruction clock)"
	flags.Lookup("clock").DefValue = "instructions for --goal cpu, where the guests allow it"
	flags.StringVar(&f.out, "out", "", "the folder for the results, new or empty (default results/DATE-TIME)")
	return command
}

var aroundEquals = regexp.MustCompile(`\s*=\s*`)

func (f *tuneFlags) parseFrom(text string) error {
	for setting := range strings.SplitSeq(aroundEquals.ReplaceAllString(text, "="), ",") {
		name, value, _ := strings.Cut(setting, "=")
		flag, err := choice.Of(strings.ReplaceAll(name, "_", "-"), tune.Knobs()...)
		if err != nil {
			return err
		}
		values, err := plan.ParseValues(axis.Named(flag), nil, value)
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		f.task.From = f.task.From.With(axis.Named(flag), values)
	}
	return nil
}

func (f *tuneFlags) complete(command *cobra.Command, _ []string) error {
	f.task.Plan, f.out = f.given.Plan, orNewFolder(f.out)
	if err := f.task.Complete(command.Context()); err != nil {
		return err
	}
	for _, note := range f.given.Notes {
		command.PrintErrln(note)
	}
	return results.CheckUnused(f.out)
}

func printOutcome(out io.Writer, task tune.Task, o *tune.Outcome) {
	if o.Change != nil {
		fmt.Fprint(out, "In fresh runs, A is the start and B the search's winner. ")
		printChanges(out, &compare.Comparison{Measure: task.Goal, Clock: task.Plan.Clock, Changes: []compare.Change{*o.Change}})
		fmt.Fprintln(out)
	}
	if o.Gain == 0 {
		fmt.Fprintf(out, "Nothing better found than %s, in %d runs.\n", o.Start, o.Runs)
	} else {
		better := map[compare.Measure]string{compare.CPU: "cheaper", compare.Goodput: "the goodput", compare.Latency: "quicker"}[task.Goal]
		fmt.Fprintf(out, "Found settings that are %.2f times %s, in %d runs:\n\n", o.Gain, better, o.Runs)
		for _, s := range o.Settings {
			fmt.Fprintf(out, "  %s=%s, from %s: %s.\n", s.Flag, s.To, s.From, s.How)
		}
		fmt.Fprintf(out, "\nTo measure them again:\n\n  %s\n", o.Command)
	}
	fmt.Fprintln(out)
	if o.OutOfTime {
		fmt.Fprintln(out, "The budget ended the search before it had tried everything.")
	}
	if o.KeptMTU {
		fmt.Fprintln(out, "The MTU was left alone. To have it searched, give a list such as --link-mtu 1500,9000.")
	}
	for _, line := range o.Conditions {
		fmt.Fprintf(out, "%s.\n", line)
	}
	if o.Confirmation != nil {
		printDoubts(out, "", o.Confirmation.Doubts())
	}
}
