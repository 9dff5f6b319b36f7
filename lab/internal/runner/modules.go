package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"rxelab/internal/kmod"
	"rxelab/internal/srclines"
	"rxelab/lab/axis"
	"rxelab/lab/internal/load"
	"rxelab/lab/internal/node"
	"rxelab/lab/internal/ownership"
	"rxelab/lab/plan"
	"rxelab/lab/results"
	"rxelab/rxe/driver"
)

// siwModule stands for siw among the builds of rdma_rxe, as a node has one or the other. No plan can name a module so.
const siwModule axis.Module = "siw"

// module is a build of rdma_rxe, or of siw. The zero value is the kernel's own.
type module struct {
	image    []byte
	release  string // of the kernel that it is for
	buildID  string
	sourceID string
	kernel   string             // that must be booted for it, if that is not the cell's
	patches  []string           // their names
	lines    *srclines.Resolver // nil unless rxelab built it
}

// moduleSet holds the modules of one kernel. They are all made before the first run,
// so an edit during a sweep changes nothing in it.
type moduleSet map[axis.Module]module

// moduleBuilder builds the module that a plan names, or reads it from its file.
type moduleBuilder func(ctx context.Context, name axis.Module, recipe driver.Recipe, progress io.Writer) (module, error)

// buildModules returns the modules of each kernel that the plan names.
func buildModules(ctx context.Context, p results.Plan, build moduleBuilder, progress io.Writer) (map[string]moduleSet, error) {
	patches, err := plan.Patches(p)
	if err != nil {
		return nil, err
	}
	cells, err := p.Cells(plan.MaxRuns)
	if err != nil {
		return nil, err
	}
	if named := p.Named(axis.Modules); patches == nil && slices.Contains(named, string(axis.Unpatched)) && slices.Contains(named, string(axis.Built)) {
		fmt.Fprintln(progress, "Without --patches, unpatched and built are the same module. To compare your --source with the kernel's own, use --rxe-module original,built.")
	}
	sets := map[string]moduleSet{}
	for _, cell := range cells {
		if sets[cell.Kernel] == nil {
			sets[cell.Kernel] = moduleSet{axis.Stock: {}}
		}
		for _, side := range results.Sides {
			name := moduleOn(side, cell)
			// Other machines than the guests bring their own siw.
			unneeded := name == siwModule && (!ownership.Of(p.Testbed).Boots || load.For(p).Objection(cell) != nil)
			if _, has := sets[cell.Kernel][name]; !has && !unneeded {
				recipe := driver.Recipe{Kernel: cell.Kernel, Source: sourceOf(name, p), Patches: patches}
				if sets[cell.Kernel][name], err = build(ctx, name, recipe, progress); err != nil {
					return nil, err
				}
			}
		}
	}
	for kernel, set := range sets {
		own := slices.DeleteFunc(slices.Clone(cells), func(cell results.Cell) bool { return cell.Kernel != kernel })
		if err := set.checkKernels(own); err != nil {
			return nil, err
		}
		set.moveBaselines(own)
	}
	return sets, nil
}

// sourceOf returns the folder that a module is built from, or "" for the kernel's own source.
func sourceOf(name axis.Module, p results.Plan) string {
	if name == axis.Original {
		return ""
	}
	return p.DriverSource
}

// checkKernels refuses a cell whose two modules need different kernels.
func (set moduleSet) checkKernels(cells []results.Cell) error {
	for _, cell := range cells {
		if set[moduleOn(results.Client, cell)].kernel != set[moduleOn(results.Server, cell)].kernel {
			return fmt.Errorf("the modules %s and %s need different kernels, as a patch touches a file outside the driver, and both guests boot the same one: leave out --server-module",
				cell.Module, cell.ModuleOnServer())
		}
	}
	return nil
}

// moveBaselines has cells without rxe, such as TCP's, run on the kernel of the module with the most patches, unless stock rxe runs too.
// That kernel can be a small one, where everything costs less than on Debian's.
func (set moduleSet) moveBaselines(cells []results.Cell) {
	var most module
	for _, cell := range cells {
		if !axis.Modules.Applies(cell) {
			continue
		}
		if cell.Module == axis.Stock || cell.ModuleOnServer() == axis.Stock {
			return
		}
		if m := set[cell.Module]; len(m.patches) >= len(most.patches) {
			most = m
		}
	}
	set[axis.Stock] = module{kernel: most.kernel}
}

// kernelFor returns the kernel that the guests must boot for a cell.
func (s *sweep) kernelFor(cell results.Cell) string {
	return cmp.Or(s.modules[cell.Kernel][moduleOn(results.Client, cell)].kernel, cell.Kernel)
}

// splitByKernel gives the steps whose patches need a kernel of their own a boot of their own.
func (s *sweep) splitByKernel(steps []plan.Step) (boots [][]plan.Step) {
	for _, step := range steps {
		i := slices.IndexFunc(boots, func(boot []plan.Step) bool { return s.kernelFor(boot[0].Cell) == s.kernelFor(step.Cell) })
		if i < 0 {
			i, boots = len(boots), append(boots, nil)
		}
		boots[i] = append(boots[i], step)
	}
	return boots
}

func buildModule(ctx context.Context, name axis.Module, recipe driver.Recipe, progress io.Writer) (m module, err error) {
	var built driver.Module
	switch {
	case name.IsFile():
		_, built.Image, err = kmod.Read(string(name))
	case name == siwModule:
		built, err = driver.BuildSIW(ctx, recipe, progress)
	default:
		count, _ := name.Patches(len(recipe.Patches))
		for _, patch := range recipe.Patches[:count] {
			m.patches = append(m.patches, patch.Name)
		}
		built, err = driver.BuildModule(ctx, recipe.First(count), progress)
		m.sourceID = built.SourceID
		if built.Kernel != recipe.Kernel {
			m.kernel = built.Kernel
		}
	}
	if err != nil || built.Image == nil {
		return m, err
	}
	described, err := kmod.Describe("", built.Image)
	m.image, m.release, m.buildID = built.Image, described.Release, described.BuildID
	if err == nil && built.DebugFile != "" {
		m.lines, err = srclines.Open(built.DebugFile, m.buildID)
	}
	return m, err
}

func moduleOn(side results.Side, cell results.Cell) axis.Module {
	switch {
	case cell.Provider == axis.SIW:
		return siwModule
	case side == results.Server:
		return cell.ModuleOnServer()
	default:
		return cell.Module
	}
}

// checkModules refuses, before any run, a module that is for another kernel than its node's.
func (b *bench) checkModules(steps []plan.Step) error {
	for _, step := range steps {
		for _, side := range results.Sides {
			name, running := moduleOn(side, step.Cell), b.Environment.Node(side).Kernel
			if b.modules[name].kernel != b.modules[moduleOn(side, steps[0].Cell)].kernel {
				return fmt.Errorf("the module %s needs another kernel than the others, as a patch touches a file outside the driver", name)
			}
			if m := b.modules[name]; m.image != nil && m.release != running {
				return fmt.Errorf("the module %s is for Linux %s, and the %s runs %s", name, m.release, side, running)
			}
		}
	}
	return nil
}

// loadModules gives each node the cell's module.
func (b *bench) loadModules(ctx context.Context, cell results.Cell) error {
	if *b.loaded[results.Client] == moduleOn(results.Client, cell) && *b.loaded[results.Server] == moduleOn(results.Server, cell) {
		return nil
	}
	b.settings, b.reloads = nil, b.reloads+1
	return node.OnBoth(ctx, 3*time.Minute, func(ctx context.Context, side results.Side) error {
		name, loaded := moduleOn(side, cell), b.loaded[side]
		if *loaded == name {
			return nil
		}
		*loaded = "" // After a failure, nobody knows which module the node has.
		use := b.Nodes[side].LoadDriver
		if name == siwModule {
			use = b.Nodes[side].UseSIW
		}
		err := use(ctx, b.modules[name].image)
		if err == nil {
			*loaded = name
		}
		return err
	})
}
