//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"rxelab/internal/typed"
	"rxelab/lab"
	"rxelab/lab/plan"
	"rxelab/lab/results"
	"rxelab/lab/testbed"
	"rxelab/rxe/doctor"
)

type doctorFlags struct {
	planFlags
	target doctor.Target
	json   bool
}

func doctorCommand() *cobra.Command {
	f := &doctorFlags{}
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Find what breaks or slows Soft-RoCE, and name the fix",
		Long: `Takes the steps that an RDMA program would take on this machine, with your
rights. It loads the provider, opens each device, registers memory, sends a
message and connects through rdma_cm.

With --testbed it does so on both nodes, with the rights of the user who logs
in, and then between the nodes. It says what it did not try, changes
nothing, and exits 1 if a check fails.`,
		Example: "  rxelab doctor --peer 192.0.2.1 -g 1 -s 1M\n  rxelab doctor --testbed ssh --server lab1 --client lab2",
		Args:    cobra.NoArgs,
		PreRunE: func(command *cobra.Command, _ []string) error { return f.check(command.Flags().Changed) },
		RunE:    work(func(command *cobra.Command, _ []string) error { return f.run(command) }),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.json, "json", false, "print a list of {id, node, status, detail, fix}")
	f.add(flags, placementKeys...)
	withoutDefault(flags, "testbed") // without one, only this machine is checked
	flags.Var(&parsed{kind: "IP", parse: func(text string) (err error) {
		f.target.Peer, err = typed.Address(text)
		return err
	}}, "peer", "without --testbed, the address that this machine is to reach, which may be its own")
	flags.IntVarP(&f.target.GIDIndex, "gid-idx", "g", 0, "the GID index that your program is given")
	flags.IntVarP(&f.target.PathMTU, "mtu", "m", 0, "the path MTU that it is given")
	f.target.BufferBytes = 1 << 20
	sizeFlag(flags, &f.target.BufferBytes, "the memory that it registers", 1<<40)
	return command
}

func (f *doctorFlags) check(given func(flag string) bool) error {
	f.target.HasGIDIndex = given("gid-idx")
	switch alone := f.given.Plan.Testbed == ""; {
	case alone && (len(f.given.Plan.Netdevs) > 1 || given("address")):
		return errors.New("without --testbed the doctor checks only this machine: give one interface to --netdev, or an address to --peer")
	case !alone && given("peer"):
		return errors.New("with --testbed, give both nodes' addresses to --address instead of --peer")
	}
	return cmp.Or(checkPath(given, f.target.PathMTU, f.target.GIDIndex), plan.CheckPlacement(f.given.Plan.Placement))
}

func (f *doctorFlags) run(command *cobra.Command) error {
	findings, err := f.examine(command)
	if len(findings) == 0 {
		return err
	}
	out := command.OutOrStdout()
	if f.json {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = errors.Join(err, encoder.Encode(findings))
	} else {
		printFindings(out, findings)
	}
	if failed := len(doctor.With(doctor.Fail, findings)); failed > 0 {
		err = errors.Join(err, fmt.Errorf("%d of %d checks failed", failed, len(slices.DeleteFunc(findings, isUntried))))
	}
	return err
}

func (f *doctorFlags) examine(command *cobra.Command) (_ []doctor.Finding, err error) {
	if f.given.Plan.Testbed != "" {
		return lab.Diagnose(command.Context(), f.given.Plan.Placement, testbed.Options{}, f.target, command.ErrOrStderr())
	}
	if f.target.Node, err = os.Hostname(); err != nil {
		return nil, err
	}
	f.target.Netdev = f.given.Plan.Netdev(results.Server)
	return doctor.Examine(f.target)
}

func isUntried(f doctor.Finding) bool { return f.ID == doctor.Untried }

// printFindings prints the worst findings last, so that they stay on the screen.
func printFindings(out io.Writer, findings []doctor.Finding) {
	var rows, notes [][]string
	for _, f := range doctor.With(doctor.OK, findings) {
		if isUntried(f) {
			notes = append(notes, []string{"note", f.Node, f.ID, f.Detail})
		} else {
			rows = append(rows, []string{string(f.Status), f.Node, f.ID, f.Detail})
		}
	}
	rows = append(rows, notes...)
	for _, status := range []doctor.Status{doctor.Warn, doctor.Fail} {
		for _, f := range doctor.With(status, findings) {
			rows = append(rows, []string{string(f.Status), f.Node, f.ID, f.Detail})
			if f.Fix != "" {
				rows = append(rows, []string{"", "", "", "Fix: " + f.Fix})
			}
		}
	}
	printTable(out, rows)
}
