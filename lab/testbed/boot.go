package testbed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"rxelab/internal/build"
	"rxelab/internal/kernel"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// guests is a pair of running machines, or one of them.
type guests struct {
	spec     spec
	machines map[results.Side]*machine
	stopPeer func() // for a guest that was booted alone
}

// consoleOpener makes the empty file that takes a guest's console.
type consoleOpener func(side results.Side) (*os.File, error)

// launch says which guests to boot, and from what.
type launch struct {
	sides       []results.Side
	openConsole consoleOpener
	progress    io.Writer

	qemu    qemu
	kernel  kernel.Kernel
	modules *moduleStore
	images  map[results.Accelerator]string // KVM unpacks a kernel as fast as the host would.
}

// withDefaults fills in all but the CPUs, which depend on the accelerator that works.
func (o Options) withDefaults(ctx context.Context, arch kernel.Arch) Options {
	if o.Kernel == "" {
		o.Kernel = arch.Default(ctx)
	}
	o.Module = cmp.Or(o.Module, axis.Stock)
	o.CRC = cmp.Or(o.CRC, axis.Default.CRC)
	o.MemoryMiB = cmp.Or(o.MemoryMiB, defaultMemoryMiB)
	o.Clock = cmp.Or(o.Clock, results.Wall)
	if o.Clock == results.Instructions || arch != kernel.Native {
		o.Accel = results.TCG
	}
	if o.NUMANodes > 1 {
		o.CPUs = cmp.Or(o.CPUs, o.NUMANodes)
	}
	return o
}

func (l launch) boot(ctx context.Context, options Options) (*guests, error) {
	s, err := l.prepare(ctx, options)
	if err != nil {
		return nil, err
	}
	booting, ready := "two guests", "pair"
	if len(l.sides) == 1 {
		booting, ready = "the "+string(l.sides[0]), string(l.sides[0])
	}
	began := time.Now()
	fmt.Fprintf(l.progress, "Booting %s on Linux %s\n", booting, l.kernel.Release)
	g, err := withAccelerator(ctx, s.Accel, l.progress, func(accel results.Accelerator) (*guests, error) {
		attempt := s
		attempt.Accel, attempt.FromSnapshot = accel, accel == results.TCG && len(l.sides) == 1
		if accel == results.KVM {
			attempt.CPUs = cmp.Or(s.CPUs, 2)
		}
		attempt.CPUs = cmp.Or(attempt.CPUs, 1)
		return l.start(ctx, attempt)
	})
	if err == nil {
		fmt.Fprintf(l.progress, "The %s is ready after %.1f s (%s)\n", ready, time.Since(began).Seconds(), g.spec.Accel)
	}
	return g, err
}

// prepare finds QEMU, the kernel and its modules.
func (l *launch) prepare(ctx context.Context, options Options) (s spec, err error) {
	if s.Userland, err = findUserland(); err != nil {
		return s, err
	}
	arch := s.Userland.Arch
	if err := checkPlatform(arch, options); err != nil {
		return s, err
	}
	s.Options = options.withDefaults(ctx, arch)
	if s.Build, err = build.ID(); err != nil {
		return s, err
	}
	if l.qemu, err = findQEMU(ctx, arch); err != nil {
		return s, err
	}
	if s.UDPSegmentation && !l.qemu.hasUSO {
		switch newer, err := fetchQEMU(ctx, arch, l.progress); {
		case err == nil:
			l.qemu = newer
		case ctx.Err() != nil:
			return s, err
		default:
			s.NoUDPSegmentation = fmt.Sprintf("UDP segmentation takes QEMU 8.2 or later, this machine has %s, and Debian's cannot be used: %v", l.qemu.version, err)
		}
	}
	s.Hypervisor = l.qemu.version
	if l.kernel, err = arch.Resolve(ctx, s.Kernel, l.progress); err != nil {
		return s, err
	}
	if lacks := l.kernel.Lacks; len(lacks) > 0 {
		fmt.Fprintf(l.progress, "Some probes will not attach, as the kernel lacks %s\n", strings.Join(lacks, ", "))
	}
	noShares := whyNoShares(l.qemu, l.kernel)
	if noShares != "" && len(s.Shares) > 0 {
		return s, fmt.Errorf("the guests cannot share %s, as %s", s.Shares[0], noShares)
	}
	if why := cmp.Or(noShares, s.Userland.whyNoUsr()); why != "" {
		s.NoUsr = "the guests have no /usr, as " + why
		fmt.Fprintf(l.progress, "Only rxelab's own programs will run: %s\n", s.NoUsr)
	}
	if l.modules, err = openModuleStore(ctx, l.kernel, s.Module, l.progress); err != nil {
		return s, err
	}
	s.ModuleID = l.modules.driver.BuildID
	l.images = map[results.Accelerator]string{results.KVM: l.kernel.Image}
	l.images[results.TCG], err = l.kernel.UnpackedImage(ctx, l.progress)
	return s, err
}

func (l launch) start(ctx context.Context, s spec) (*guests, error) {
	link, err := openTaps(ctx)
	s.Tapped = err == nil
	if !s.Tapped {
		fmt.Fprintf(l.progress, "The link is a unix socket without offloads, because no tap could be made: %v\n%s\n",
			err, tapAdvice(err, os.DirFS("/proc/sys"), os.Geteuid() == 0))
		if link, err = socketPair(); err != nil {
			return nil, err
		}
	}
	g, err := l.startMachines(ctx, s, link)
	if err == nil && len(l.sides) == 1 {
		g.stopPeer = g.keepPeerReady(l, link)
	} else {
		link.close()
	}
	return g, err
}

// startMachines returns once the guests answer.
func (l launch) startMachines(ctx context.Context, s spec, link ends) (*guests, error) {
	g, err := l.tryMachines(ctx, s, link)
	if errors.Is(err, errNotRestored) {
		fmt.Fprintf(l.progress, "Booting afresh, as %v\n", err)
		return l.tryMachines(ctx, s, link)
	}
	return g, err
}

func (l launch) tryMachines(ctx context.Context, s spec, link ends) (*guests, error) {
	initramfs, err := makeInitramfs(l.modules, s)
	if err != nil {
		return nil, fmt.Errorf("make the guests' initramfs: %w", err)
	}
	defer initramfs.Close()
	s.Processes = map[results.Side]int{}
	g := &guests{spec: s, machines: map[results.Side]*machine{}}
	for _, side := range l.sides {
		m, err := l.startMachine(side, s, initramfs, link[slices.Index(results.Sides, side)])
		if err != nil {
			g.stop()
			return nil, err
		}
		g.machines[side], g.spec.Processes[side] = m, m.process.Pid
	}
	if s.Clock == results.Instructions {
		go takeTurns([]*loopGate{g.machines[results.Client].gate, g.machines[results.Server].gate})
	}
	timeout := 5 * time.Minute
	if s.Accel == results.KVM {
		timeout = time.Minute
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errors.New("it did not answer within "+timeout.String()))
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for _, m := range g.machines {
		group.Go(func() error { return m.awaitStart(ctx, s.Shares, l.progress) })
	}
	if err := group.Wait(); err != nil {
		g.stop()
		return nil, err
	}
	return g, nil
}

// dial is a dialer. It kills a QEMU that stays stopped, which no later command could use.
func (g *guests) dial(side results.Side) (io.ReadWriteCloser, func() string, error) {
	m := g.machines[side]
	stream, err := m.open()
	if err != nil {
		return nil, nil, err
	}
	conn := watchForStop(stream, m.process.Kill, qemuOf(side, m.process.Pid))
	evidence := func() string {
		if err := conn.stopped(); err != nil {
			return fmt.Sprintf(", because %v", err)
		}
		return consoleTail(side, m.console)
	}
	return conn, evidence, nil
}

func (g *guests) stop() {
	if g.stopPeer != nil {
		g.stopPeer()
	}
	for _, m := range g.machines {
		m.stop()
	}
}
