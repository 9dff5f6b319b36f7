//go:build linux

package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"rxelab/lab/plan"
	"rxelab/lab/results"
)

// complete makes the plan, and checks that its folder can take it.
func (f *runFlags) complete(command *cobra.Command, args []string) error {
	if f.resume && f.dryRun {
		return errors.New("give --resume or --dry-run, not both")
	}
	name := ""
	if len(args) == 1 {
		if name = args[0]; name == "" {
			return errors.New("the plan's name is empty")
		}
	}
	if out := f.given.Out; f.resume && name == "" && out != "" && (len(f.overrides) == 1 || results.CheckUnused(out) != nil) {
		return f.takeStoredPlan()
	}
	request, err := plan.Load(command.Context(), name, f.overrides...)
	if err != nil {
		return err
	}
	for _, note := range request.Notes {
		command.PrintErrln(note)
	}
	if f.resume && request.Out == "" {
		return errors.New("--resume needs the --out folder of the sweep")
	}
	f.plan, f.out = request.Plan, orNewFolder(request.Out)
	inUse := results.CheckUnused(f.out)
	if f.dryRun {
		if inUse != nil {
			command.PrintErrln("The real run would be refused:", inUse)
		}
		return nil
	}
	if inUse == nil || !f.resume {
		return inUse
	}
	earlier, err := results.Load(f.out)
	if err == nil && !command.Flags().Changed("seed") {
		f.plan.Seed = earlier.Manifest.Plan.Seed
	}
	return err
}

// takeStoredPlan applies the flags to the plan in the folder, so that a refusal names only what they change.
func (f *runFlags) takeStoredPlan() error {
	f.out = f.given.Out
	earlier, err := results.Load(f.out)
	if err != nil && results.CheckUnused(f.out) == nil {
		return fmt.Errorf("%w\nIf the sweep had not begun, give its flags again", err)
	}
	if err != nil {
		return err
	}
	f.plan = earlier.Manifest.Plan
	if len(f.overrides) == 1 {
		return nil
	}
	request, err := plan.Amend(f.plan, f.overrides...)
	if err == nil {
		f.plan = request.Plan
	}
	return err
}
