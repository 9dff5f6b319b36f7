package testbed

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rxelab/lab/results"
	"rxelab/lab/testbed/internal/guest"
)

// The descriptors that QEMU inherits.
const (
	initramfsFD = 3 + iota
	linkFD
	portFD
	modulePortFD
	monitorFD
	counterFD // This exists only under the instruction clock.
)

func qemuArguments(side results.Side, s spec, image string) []string {
	p := platforms[s.Userland.Arch]
	netdev := "socket"
	// rxe asks the NIC for its speed.
	nic := fmt.Sprintf("virtio-net-pci,netdev=link,romfile=,speed=10000,duplex=full,rx_queue_size=1024,mac=52:54:00:00:00:%02x",
		guest.Address(side).Addr().As4()[3])
	if s.Tapped {
		netdev = "tap,vhost=off"
	}
	if s.BigBuffers {
		nic += ",mrg_rxbuf=off"
	}
	var counting []string
	if s.Clock == results.Instructions {
		counting = []string{
			"-icount", "shift=0,sleep=on",
			"-chardev", fmt.Sprintf("socket,id=counter,fd=%d", counterFD), "-device", "virtserialport,chardev=counter,name=" + guest.CounterName,
			// The driver spins until its writes are taken, which must not wait for a turn.
			"-global", "virtio-serial-pci.ioeventfd=off",
		}
		// A timer on the guest's clock runs in its CPU's thread (see turns.go).
		nic += ",ioeventfd=off,tx=timer,x-txtimer=1"
	}
	arguments := []string{
		"-name", "rxelab-" + string(side) + ",debug-threads=on", "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none",
		"-machine", p.machine, "-accel", string(s.Accel), "-cpu", p.cpu(s), "-smp", cpuTopology(s), "-m", strconv.Itoa(s.MemoryMiB),
		"-kernel", image, "-initrd", fmt.Sprintf("/dev/fd/%d", initramfsFD), "-append", kernelParameters(side, s),
		"-serial", "stdio",
		"-chardev", fmt.Sprintf("socket,id=monitor,fd=%d", monitorFD), "-mon", "chardev=monitor,mode=control",
		"-netdev", fmt.Sprintf("%s,id=link,fd=%d", netdev, linkFD), "-device", nic,
		"-chardev", fmt.Sprintf("socket,id=port,fd=%d", portFD),
		"-device", "virtio-serial-pci,max_ports=4", "-device", "virtserialport,chardev=port,name=" + guest.PortName,
		"-chardev", fmt.Sprintf("socket,id=modules,fd=%d", modulePortFD), "-device", "virtserialport,chardev=modules,name=" + guest.ModulePortName,
	}
	if s.NoUsr == "" {
		arguments = append(arguments, "-virtfs", s.usrDevice()+",mount_tag="+guest.UsrTag)
	}
	for i, device := range s.shareDevices() {
		arguments = append(arguments, "-virtfs", device+",mount_tag="+guest.ShareTag(i))
	}
	return slices.Concat(arguments, counting, numaArguments(s))
}

// hasSpareCPU reports whether the machine gets a second slot for a CPU, which stays empty. With only one
// slot, TCG leaves out the guest's memory barriers, although QEMU serves the devices in another thread.
// The guest and a device can then each wait for the other, and the link is dead for good.
// Under the instruction clock TCG leaves them out in any case, but there the threads take turns.
func (s spec) hasSpareCPU() bool {
	return s.Accel == results.TCG && s.CPUs == 1 && s.Clock != results.Instructions
}

func cpuTopology(s spec) string {
	if s.hasSpareCPU() {
		return "1,maxcpus=2"
	}
	return strconv.Itoa(s.CPUs)
}

// A guest's memory holds its kernel and its root file system.
const (
	defaultMemoryMiB = 1024
	leastMemoryMiB   = 256
)

// numaArguments makes each node a socket, since Linux objects to CPUs that share a cache across nodes.
func numaArguments(s spec) []string {
	if s.NUMANodes < 2 {
		return nil
	}
	each := s.CPUs / s.NUMANodes
	arguments := []string{"-smp", fmt.Sprintf("sockets=%d,cores=%d,threads=1", s.NUMANodes, each)}
	for node := range s.NUMANodes {
		memoryMiB := (s.MemoryMiB + node) / s.NUMANodes // These add up to the whole, where that does not divide evenly.
		arguments = append(arguments,
			"-object", fmt.Sprintf("memory-backend-ram,id=node%d,size=%dM", node, memoryMiB),
			"-numa", fmt.Sprintf("node,memdev=node%d,cpus=%d-%d", node, node*each, (node+1)*each-1))
	}
	return arguments
}

func shareDevice(dir string) string {
	return "local,security_model=none,multidevs=remap,path=" + strings.ReplaceAll(dir, ",", ",,")
}

func (s spec) usrDevice() string {
	return shareDevice(filepath.Join(s.Userland.Root, "usr")) + ",readonly=on"
}

// shareDevices fills the slots that a snapshot has to spare with what the guest sees anyway.
func (s spec) shareDevices() (devices []string) {
	for _, dir := range s.Shares {
		devices = append(devices, shareDevice(dir))
	}
	for s.FromSnapshot && s.NoUsr == "" && (len(devices) == 0 || len(devices)%shareSlots != 0) {
		devices = append(devices, s.usrDevice())
	}
	return devices
}

func kernelParameters(side results.Side, s spec) string {
	parameters := []string{
		"loglevel=5", "panic=-1", "oops=panic", "rxelab_node=" + string(side),
		"noautogroup", // Otherwise a program of `exec`, in its own session, would pay more for scheduling than a generator.
		"cryptomgr.notests",
		"damon_stat.enabled=0", // Debian's newest kernels would keep a thread sampling memory, and each run would pay for it.
	}
	return strings.Join(slices.Concat(parameters, platforms[s.Userland.Arch].parameters(s), []string{s.BootArgs}), " ")
}
