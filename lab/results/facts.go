package results

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rxelab/lab/axis"
)

// Fact is one property of an environment, as it is shown to a reader.
type Fact struct {
	Name, Value string
}

// Facts lists what the nodes have in common.
func (e Environment) Facts() []Fact {
	return []Fact{
		{"Testbed", e.Testbed}, {"Hypervisor", e.Hypervisor}, {"Accelerator", string(e.Accelerator)},
		{"Clock", string(e.Clock)}, {"Link", e.Link}, {"Added boot arguments", cmp.Or(e.BootArgs, "none")},
	}
}

// Facts lists what is known of a node, always in the same order.
func (n Node) Facts() []Fact {
	end, rate := n.Netdev, "unknown"
	if n.Mbits > 0 {
		rate = strconv.Itoa(n.Mbits) + " Mbit/s"
	}
	if n.Address.IsValid() {
		end += ", " + n.Address.String()
	}
	driver, build := cmp.Or(n.ModuleName, string(axis.Stock)), n.Module
	if n.Provider == axis.SIW {
		driver, build = "replaced by siw", "siw "+n.Module
	}
	return []Fact{
		{"Host name", n.Hostname}, {"Kernel", n.Kernel}, {"Kernel build", n.KernelBuild},
		{"rdma_rxe", driver},
		{"rdma_rxe build", build}, {"Patches", cmp.Or(strings.Join(n.Patches, ", "), "none by rxelab")}, {"CRC-32", n.CRC},
		{"CPU", n.CPU}, {"CPUs", strconv.Itoa(n.CPUs)}, {"Interface", end}, {"NIC", n.NIC}, {"Line rate", rate},
		{"Offloads", cmp.Or(strings.Join(n.Offloads, ", "), "none")},
	}
}

// Conditions describes the environments in a few lines. They hold what should be quoted together with a figure.
func (m Manifest) Conditions() []string {
	var lines []string
	offloads := map[string][]string{} // for each beginning of a line
	for _, e := range m.Environments {
		kernels := slices.Compact([]string{e.Client.Kernel, e.Server.Kernel})
		line := fmt.Sprintf("Linux %s %s, on the %s clock. The link was %s, with ",
			strings.Join(kernels, " and "), e.machines(), strings.TrimSuffix(string(e.Clock), "s"), e.Link)
		offloads[line] = append(offloads[line], e.offloads())
		if e.BootArgs != "" {
			lines = append(lines, "The guests were booted with "+e.BootArgs)
		}
	}
	for line, kinds := range offloads {
		slices.Sort(kinds)
		lines = append(lines, line+strings.Join(slices.Compact(kinds), ", or with "))
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	if slices.ContainsFunc(m.Environments, func(e Environment) bool { return e.Client.ModuleName+e.Server.ModuleName != "" }) {
		lines = append(lines, "Some runs used a build of the driver other than the kernel's own")
	}
	if slices.ContainsFunc(m.Environments, func(e Environment) bool { return e.Client.Provider == axis.SIW }) {
		lines = append(lines, "Some runs had siw in rxe's place, which by default computes no CRC and relies on TCP's checksum")
	}
	if m.Plan.Verify && slices.ContainsFunc(m.Plan.Named(axis.Transports), func(t string) bool { return axis.Transport(t).Storage() }) {
		lines = append(lines, "With --verify each write of storage is read back, and its IOPS and CPU include that read")
	}
	if slices.ContainsFunc(m.Plan.Named(axis.Losses), func(loss string) bool { return loss != axis.None }) {
		lines = append(lines, "With a loss, also of 0%, netem is on the link and TCP has no segmentation offload")
	}
	return lines
}

// machines says where the kernels ran, in words that follow their names.
func (e Environment) machines() string {
	switch {
	case e.Accelerator == TCG:
		return "in emulated guests (TCG)"
	case e.Accelerator != "":
		return "in guests under " + strings.ToUpper(string(e.Accelerator))
	case e.Hypervisor != "":
		return "under the hypervisor " + e.Hypervisor
	default:
		return "with no hypervisor that rxelab could see"
	}
}

func (e Environment) offloads() string {
	switch {
	case e.Client.HasOffloads() != e.Server.HasOffloads():
		return "offloads at one end only"
	case e.Client.SegmentsUDP() && e.Server.SegmentsUDP():
		return "offloads and UDP segmentation"
	case e.Client.HasOffloads():
		return "offloads"
	default:
		return "no offloads"
	}
}

// Emulated reports whether times were taken on emulated CPUs.
func (m Manifest) Emulated() bool {
	return slices.ContainsFunc(m.Environments, func(e Environment) bool { return e.Accelerator == TCG && e.Clock == Wall })
}
