package agent

import (
	"context"
	"net/netip"
	"os"
	"os/exec"
	"slices"

	"github.com/klauspost/cpuid/v2"

	"rxelab/lab/results"
	"rxelab/rxe"
)

// Survey is what a node has, before anything is changed.
type Survey struct {
	BootID      string // the same for two nodes only if they share a kernel
	Hypervisor  string // as the CPU names it; empty on bare metal
	Accelerator results.Accelerator
	Netdevs     []rxe.Netdev
	Devices     []rxe.Device
	CPUs        []int         // the CPUs that are online
	NUMANodes   map[int][]int // the CPUs of each NUMA node
}

var (
	survey = method[nothing, nothing, Survey]("survey")
	ways   = method[[]netip.Addr, nothing, map[netip.Addr]rxe.Way]("ways")
	lacks  = method[[]string, nothing, []string]("lacks")
)

// Survey looks at the node. It first waits for up to three minutes if a sweep that was cut off is putting the node back.
func (c *Client) Survey(ctx context.Context) (Survey, error) { return survey.ask(ctx, c, nothing{}) }

// Ways tells how the node reaches each address that it has a route to.
func (c *Client) Ways(ctx context.Context, to []netip.Addr) (map[netip.Addr]rxe.Way, error) {
	return ways.ask(ctx, c, to)
}

// Lacks returns those of some programs that are not on the node's PATH.
func (c *Client) Lacks(ctx context.Context, programs []string) ([]string, error) {
	return lacks.ask(ctx, c, programs)
}

func findLacking(_ context.Context, programs []string, x exchange[nothing, []string]) error {
	return x.emit(slices.DeleteFunc(programs, func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	}))
}

func takeSurvey(ctx context.Context, _ nothing, x exchange[nothing, Survey]) error {
	if err := awaitPutBack(ctx); err != nil {
		return err
	}
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return err
	}
	s := Survey{BootID: string(boot)}
	s.CPUs, s.NUMANodes = topology()
	if cpuid.CPU.VM() {
		s.Hypervisor = cpuid.CPU.HypervisorVendorString
	}
	switch cpuid.CPU.HypervisorVendorID {
	case cpuid.QEMU:
		s.Hypervisor, s.Accelerator = "QEMU", results.TCG
	case cpuid.KVM:
		s.Hypervisor, s.Accelerator = "KVM", results.KVM
	}
	if s.Netdevs, err = rxe.Netdevs(); err != nil {
		return err
	}
	if s.Devices, err = rxe.List(); err != nil {
		return err
	}
	return x.emit(s)
}

func findWays(_ context.Context, to []netip.Addr, x exchange[nothing, map[netip.Addr]rxe.Way]) error {
	found := map[netip.Addr]rxe.Way{}
	for _, address := range to {
		if way, err := rxe.WayTo(address); err == nil {
			found[address] = way
		}
	}
	return x.emit(found)
}
