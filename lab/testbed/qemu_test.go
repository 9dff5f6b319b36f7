package testbed

import (
	"slices"
	"strings"
	"testing"

	"rxelab/internal/kernel"
	"rxelab/lab/results"
)

func TestALoneEmulatedCPUKeepsItsBarriers(t *testing.T) {
	for _, row := range []struct {
		arch    kernel.Arch
		options Options
		smp     string
		hidden  bool // whether the kernel is told to ignore the empty slot
	}{
		{kernel.AMD64, Options{Accel: results.TCG, CPUs: 1}, "1,maxcpus=2", true},
		{kernel.ARM64, Options{Accel: results.TCG, CPUs: 1}, "1,maxcpus=2", false},
		{kernel.AMD64, Options{Accel: results.TCG, CPUs: 2}, "2", false},
		{kernel.AMD64, Options{Accel: results.KVM, CPUs: 1}, "1", false},
		{kernel.AMD64, Options{Accel: results.TCG, CPUs: 1, Clock: results.Instructions}, "1", false},
	} {
		s := spec{Options: row.options}
		s.Userland.Arch = row.arch
		arguments := qemuArguments(results.Client, s, "image")
		smp := arguments[slices.Index(arguments, "-smp")+1]
		if hidden := strings.Contains(kernelParameters(results.Client, s), "possible_cpus=1"); smp != row.smp || hidden != row.hidden {
			t.Errorf("%s, %+v: got -smp %s, hidden %t", row.arch, row.options, smp, hidden)
		}
	}
}
