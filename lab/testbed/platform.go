package testbed

import (
	"errors"
	"fmt"
	"strings"

	"rxelab/internal/distro"
	"rxelab/internal/kernel"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// platform is the virtual machine of one architecture.
type platform struct {
	qemu    string
	install distro.Package
	machine string
	cpu     func(spec) string
	// parameters returns what only this platform has on the kernel's command line.
	parameters func(spec) []string
}

var platforms = map[kernel.Arch]platform{
	kernel.AMD64: {
		qemu:    "qemu-system-x86_64",
		install: distro.Package{Apt: "qemu-system-x86", DNF: "qemu-kvm", Pacman: "qemu-system-x86"},
		machine: "q35,sata=off,smbus=off", cpu: x86CPU, parameters: x86Parameters,
	},
	kernel.ARM64: {
		qemu:    "qemu-system-aarch64",
		install: distro.Package{Apt: "qemu-system-arm", DNF: "qemu-kvm", Pacman: "qemu-system-aarch64"},
		machine: "virt,gic-version=max", cpu: armCPU, parameters: armParameters,
	},
}

// checkPlatform refuses options that guests of an architecture cannot have.
func checkPlatform(arch kernel.Arch, options Options) error {
	switch {
	case platforms[arch].qemu == "":
		return errors.New("the built-in guests are amd64 or arm64, and their rxelab is built for " + string(arch) + ": use --testbed ssh")
	case options.MemoryMiB != 0 && options.MemoryMiB < leastMemoryMiB:
		return fmt.Errorf("a guest needs at least %d MiB of memory, and --guest-memory gives it %d MiB", leastMemoryMiB, options.MemoryMiB)
	case arch != kernel.Native && options.Accel == results.KVM:
		return errors.New("KVM cannot run " + string(arch) + " guests on this machine: use --accel tcg")
	case arch == kernel.ARM64 && options.CRC == axis.GenericCRC:
		return errors.New("--crc generic is for x86-64 guests: QEMU cannot take the CRC instructions from an arm64 CPU")
	}
	return nil
}

// emulatedX86 has the features of QEMU 7.2's "max", by name. "max" itself gains
// some with each release, and the kernel then runs other code: given fsrs, its
// memset is one string instruction, which counts once for each byte. It leaves out cmpxchg16b,
// which corrupts the flags in QEMU 7.2 and crashes guests at random.
const emulatedX86 = "qemu64,model-id=QEMU TCG CPU version 2.5+,-cx16," +
	"+3dnow,+3dnowext,+abm,+acpi,+adx,+aes,+arat,+avx,+avx2,+bmi1,+bmi2,+clflushopt,+clwb,+cr8legacy,+erms,+f16c,+fma," +
	"+fsgsbase,+la57,+mmxext,+monitor,+movbe,+pclmulqdq,+pdpe1gb,+pks,+pku,+popcnt,+rdrand,+rdtscp,+smap,+smep,+ss," +
	"+sse4.1,+sse4.2,+sse4a,+ssse3,+umip,+vaes,+xgetbv1,+xsave,+xsaveopt"

// x86CPU relies on QEMU taking features away after it has added them.
func x86CPU(s spec) string {
	cpu := []string{emulatedX86}
	if s.Accel == results.KVM {
		cpu = []string{"host"}
	}
	if s.CRC == axis.GenericCRC {
		cpu = append(cpu, "-pclmulqdq") // Every kernel's fast CRC-32 needs this instruction.
	}
	if s.Clock == results.Instructions {
		cpu = append(cpu, "-erms,-la57") // With fast string instructions a copy would be counted byte by byte.
	}
	return strings.Join(cpu, ",")
}

func x86Parameters(s spec) []string {
	parameters := []string{"console=ttyS0", "i8042.noaux", "i8042.nokbd"}
	if s.Accel == results.TCG {
		// On a busy host the kernel's checks of its timers fail. It would then
		// panic, or take a clock that costs a system call to read.
		parameters = append(parameters, "tsc=reliable", "no_timer_check")
	}
	if s.hasSpareCPU() {
		parameters = append(parameters, "possible_cpus=1") // Otherwise the kernel would pay for locks against a CPU that never comes.
	}
	if s.Clock == results.Instructions {
		parameters = append(parameters, "tsc_early_khz=1000000") // An error in calibration would distort every cost.
	}
	return parameters
}

// armCPU names a fixed model for emulation. QEMU's "max" gains features with
// each release, and since 8.2 copies any amount of memory in three instructions.
func armCPU(s spec) string {
	if s.Accel == results.KVM {
		return "host"
	}
	return "cortex-a57"
}

func armParameters(s spec) []string {
	if s.Accel == results.KVM {
		return []string{"console=ttyAMA0"}
	}
	// With page-table isolation QEMU would flush its TLB twice in each system
	// call. The emulated x86 CPU goes without it too.
	return []string{"console=ttyAMA0", "kpti=0"}
}
