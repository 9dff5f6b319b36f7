package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"rxelab/internal/check/verdict"
	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

// mailColumns is the width that the kernel's mailing lists ask for.
const mailColumns = 72

// mail is a patch's verdict as plain text, in paragraphs. It names no folder, as it is meant for others.
type mail struct{ strings.Builder }

func (m *mail) paragraph(indent, format string, args ...any) {
	if m.Len() > 0 && indent == "" {
		m.WriteString("\n")
	}
	for line := range strings.Lines(wordwrap.WrapString(fmt.Sprintf(format, args...), uint(mailColumns-len(indent))) + "\n") {
		m.WriteString(indent + line)
	}
}

// mailOf takes one sweep of several modules or two sweeps, and a check. Either kind may be left out.
func mailOf(dirs []string) (string, error) {
	checks := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !verdict.IsIn(dir) })
	sweeps, err := loadFolders(slices.DeleteFunc(slices.Clone(dirs), verdict.IsIn))
	if err != nil {
		return "", err
	}
	if len(checks) > 1 || len(sweeps) > 2 {
		return "", errors.New("--format text takes one or two sweeps, and one check")
	}
	var m mail
	if len(sweeps) > 0 {
		if err := m.costs(sweeps); err != nil {
			return "", err
		}
	}
	if len(checks) == 0 {
		m.paragraph("", "Check: not run.")
		return m.String(), nil
	}
	checked, err := verdict.Load(checks[0])
	if err != nil {
		return "", err
	}
	sameSource := func(e results.Environment) bool { return e.Client.SourceID == checked.SourceID }
	if len(sweeps) > 0 && !slices.ContainsFunc(sweeps[len(sweeps)-1].Manifest.Environments, sameSource) {
		return "", fmt.Errorf("%s checked a source that %s did not measure: give both commands the same --kernel, --source and --patches",
			checks[0], sweeps[len(sweeps)-1].Dir)
	}
	m.paragraph("", "Check: %s", checked.Summary())
	return m.String(), nil
}

func (m *mail) costs(sweeps []*results.Folder) error {
	comparison, err := compare.Modules(sweeps[0])
	if len(sweeps) == 2 {
		comparison, err = compare.Folders(sweeps[0], sweeps[1], compare.CPU)
	}
	if err != nil {
		return err
	}
	if len(comparison.Changes) == 0 {
		return errors.New("--format text gives the verdict on a change, and there is nothing to compare: " +
			"run with --patches and --rxe-module unpatched,built, or with --source and --rxe-module original,built, or name two sweeps")
	}
	var kernels, conditions []string
	lacking := 0
	for _, sweep := range sweeps {
		lacking += sweep.Count(results.Failed) + sweep.Unfinished()
		for _, e := range sweep.Manifest.Environments {
			kernels, conditions = append(kernels, e.Client.Kernel, e.Server.Kernel), append(conditions, machinesOf(e))
		}
	}
	m.paragraph("", "Kernel: Linux %s.", strings.Join(distinct(kernels), " and "))
	cpu := cpuUnitOf(comparison.Clock)
	m.paragraph("", "Method: rxelab, on %s. A cost is the CPU of both ends for each message, in %s, as the median of its runs. The range is a 95%% interval.%s",
		strings.Join(distinct(conditions), ", and on "), cpu.name, blindSpot(comparison.Clock))
	m.paragraph("", "Costs, before and after:")
	for _, change := range comparison.Changes {
		if len(distinct(kernels)) == 1 { // The mail has named it, and not by rxelab's word for it.
			change.B.Cell.Kernel = axis.Default.Kernel
		}
		m.WriteString("\n")
		m.change(change, cpu.scale)
	}
	if lacking > 0 {
		m.paragraph("", "Of the planned runs, %d failed or were not made.", lacking)
	}
	return nil
}

func (m *mail) change(c compare.Change, scale float64) {
	a, b := c.A.Cell, c.B.Cell
	modules := ""
	if a.Module != b.Module {
		modules = fmt.Sprintf(", %s against %s", moduleWords(b.Module), moduleWords(a.Module))
	}
	b.Module = axis.Default.Module
	m.paragraph("  ", "%s%s, %s", b, modules, figure.Count(min(c.Before.Repeats, c.After.Repeats), "run"))
	outcome := string(c.Verdict)
	if c.Verdict == compare.NoDifference { // A reader without the manual would take that for a proof.
		outcome = "within the noise"
	}
	if c.Verdict != compare.TooFewRepeats {
		outcome = fmt.Sprintf("%s (%s to %s), %s", figure.Change(c.Ratio), figure.Change(c.Low), figure.Change(c.High), outcome)
	}
	m.paragraph("    ", "%s -> %s: %s", median(c.Before, scale), median(c.After, scale), outcome)
}

func moduleWords(module axis.Module) string {
	switch {
	case module == axis.Built:
		return "patched"
	case module.IsFile():
		return filepath.Base(string(module))
	default:
		return string(module)
	}
}

func machinesOf(e results.Environment) string {
	machines := "two machines"
	if e.Accelerator != "" {
		machines = fmt.Sprintf("two QEMU guests (%s)", e.Accelerator)
	}
	offloads := map[bool]string{true: "on", false: "off"}[e.Client.HasOffloads()]
	if e.Client.SegmentsUDP() {
		offloads += " and UDP segmentation"
	}
	return fmt.Sprintf("%s with %s each, over %s with offloads %s", machines, figure.Count(e.Client.CPUs, "CPU"), e.Client.NIC, offloads)
}

func blindSpot(clock results.Clock) string {
	if clock == results.Instructions {
		return " A count of instructions sees no cache miss, and says nothing of speed."
	}
	return ""
}

func distinct(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }
