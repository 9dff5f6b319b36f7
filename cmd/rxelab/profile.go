//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"rxelab/internal/category"
	"rxelab/internal/cputime"
	"rxelab/internal/exitstatus"
	"rxelab/internal/leaves"
	"rxelab/probes"
)

type profileFlags struct {
	output string
	period time.Duration
}

func profileCommand() *cobra.Command {
	f := &profileFlags{}
	command := &cobra.Command{
		Use:   "profile [-o FILE] -- COMMAND...",
		Short: "Profile this whole machine while a command runs",
		Long: `Samples every CPU while the command runs, prints where the busy time went,
writes a pprof profile, and exits with the command's status. It takes root.`,
		Example: "  sudo rxelab profile -- ib_send_bw -e",
		Args:    cobra.MinimumNArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			if f.period < 10*time.Microsecond {
				return fmt.Errorf("--period: %s is below the kernel's minimum of 10us", f.period)
			}
			return nil
		},
		RunE: work(f.run),
	}
	flags := command.Flags()
	flags.SetInterspersed(false) // the flags after the command's name are its own
	flags.StringVarP(&f.output, "output", "o", "profile.pb.gz", "the profile to write")
	flags.DurationVar(&f.period, "period", time.Millisecond, "mean time between two samples of a CPU")
	return command
}

func (f *profileFlags) run(command *cobra.Command, args []string) error {
	child := exec.Command(args[0], args[1:]...)
	child.Stdin, child.Stdout, child.Stderr = command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr()
	if child.Err != nil {
		return exitError{status: exitstatus.NotStarted(child.Err), cause: child.Err}
	}
	sampler, err := probes.NewSampler(f.period)
	if err != nil {
		return err
	}
	defer sampler.Close()
	// The file is opened first, so that a long command is not run for nothing.
	file, err := os.OpenFile(f.output, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	usage, err := sample(sampler, child)
	if err != nil {
		return err
	}
	recording, err := sampler.Collect()
	if err != nil {
		return err
	}
	recording.Instructions = usage.Instructions
	printProfile(command.OutOrStdout(), usage, recording)
	_ = file.Truncate(0) // A device, such as /dev/null, cannot be truncated and need not be.
	if err := errors.Join(recording.Profile().Write(file), file.Close()); err != nil {
		return err
	}
	fmt.Fprintln(command.OutOrStdout(), "\nProfile:", f.output)
	return passOn(exitstatus.Of(child.ProcessState))
}

// sample runs child to its end. A terminal's Ctrl-C reaches it by itself, and
// SIGTERM is passed on.
func sample(sampler *probes.Sampler, child *exec.Cmd) (cputime.Usage, error) {
	defer sampler.Follow()()
	terminate := make(chan os.Signal, 1)
	signal.Notify(terminate, syscall.SIGTERM)
	defer close(terminate)
	defer signal.Stop(terminate)
	if err := sampler.Gate().Open(); err != nil {
		return cputime.Usage{}, err
	}
	meter, err := cputime.Start()
	if err != nil {
		return cputime.Usage{}, err
	}
	if err := child.Start(); err != nil {
		return cputime.Usage{}, exitError{status: exitstatus.NotStarted(err), cause: err}
	}
	go func() {
		for s := range terminate {
			_ = child.Process.Signal(s)
		}
	}()
	notWaited := child.Wait()
	if child.ProcessState == nil {
		return cputime.Usage{}, notWaited
	}
	usage, err := meter.Stop()
	return usage, errors.Join(err, sampler.Gate().Close())
}

func printProfile(out io.Writer, usage cputime.Usage, recording *probes.Recording) {
	busy, samples := usage.Total(), recording.Samples()
	cost := func(count int64) string { return fmt.Sprintf("%.3f s", busy.Seconds()*float64(count)/float64(samples)) }
	if usage.Instructions {
		cost = func(count int64) string { return fmt.Sprintf("%.0f", float64(busy)*float64(count)/float64(samples)) }
		fmt.Fprintf(out, "\nBusy: %d instructions", busy)
	} else {
		fmt.Fprintf(out, "\nBusy: %.3f s in %.3f s on %d CPUs", busy.Seconds(), usage.Window.Seconds(), len(usage.Busy))
	}
	fmt.Fprintf(out, ", %d samples, %d lost\n", samples, recording.Lost)
	if samples == 0 {
		return
	}
	row := func(name string, count int64) []string {
		return []string{name, fmt.Sprintf("%.1f%%", 100*float64(count)/float64(samples)), cost(count)}
	}
	rows := [][]string{{}, {"category", "share", "CPU"}}
	categories := recording.Categories()
	for _, name := range largest(categories, len(category.All)) {
		rows = append(rows, row(string(name), categories[name]))
	}
	rows = append(rows, []string{}, []string{"function", "share", "CPU"})
	functions := leaves.Count(recording.Profile())
	for _, name := range largest(functions, 10) {
		rows = append(rows, row(name, functions[name]))
	}
	printTable(out, rows)
}
