package kernel

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"rxelab/internal/buildtool"
	"rxelab/internal/cache"
	"rxelab/internal/distro"
)

// Changes holds the files of a source that differ from Debian's, by their paths in the tree.
// A file that is deleted is nil.
type Changes map[string][]byte

// CompileError holds the words of a compiler or a linker that refused the source.
type CompileError string

func (e CompileError) Error() string { return string(e) }

// Build returns a folder that holds a kernel of a name with a flavor, built from Debian's source
// with some changes. The folder serves wherever a built tree does, and never changes.
//
// Each source and flavor has one place in which it is compiled, so a build compiles only
// what its changes, and those of the build before it, touch.
func (a Arch) Build(ctx context.Context, name string, changes Changes, progress io.Writer) (string, error) {
	debianName, flavor := SplitFlavor(name)
	if a != Native {
		return "", fmt.Errorf("the kernel %s would be built by this machine's compiler, for %s, and the guests are %s", name, Native, a)
	}
	debian, err := a.Resolve(ctx, debianName, progress)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	fmt.Fprint(sum, flavor.options())
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		fmt.Fprintf(sum, "%s %t %d\n%s", path, changes[path] == nil, len(changes[path]), changes[path])
	}
	return cache.Entry{
		Name:  fmt.Sprintf("kernel-built-%s%s-%.6x", debian.Release, flavor, sum.Sum(nil)),
		Check: hasNoRecord,
		Fill: func(into string) error {
			if err := needBuildTools(); err != nil {
				return err
			}
			source, err := debian.WholeSource(ctx, debianName, progress)
			if err != nil {
				return err
			}
			return cache.Resumable(ctx, "kernel-work-"+debian.Release+string(flavor), func(dir string) error {
				return workshop{dir, a, flavor}.build(ctx, source, changes, into, progress)
			})
		},
	}.Folder(ctx, progress)
}

func hasNoRecord(string) error { return errors.New("it has no record of its files") }

// needBuildTools names all that is missing at once.
func needBuildTools() error {
	var names []string
	var packages distro.Package
	for _, name := range []string{"make", "gcc", "flex", "bison", "bc"} {
		if _, err := exec.LookPath(name); err != nil {
			names, packages = append(names, name), packages.And(distro.Named(name))
		}
	}
	if firstThatExists([]string{"/usr/include/libelf.h"}) == "" {
		names = append(names, "the headers of libelf")
		packages = packages.And(distro.Package{Apt: "libelf-dev", DNF: "elfutils-libelf-devel", Pacman: "libelf"})
	}
	if names == nil {
		return nil
	}
	return fmt.Errorf("building a kernel needs %s: %s", strings.Join(names, ", "), packages.Advice())
}

// workshop is the folder in which one source is compiled in one flavor.
type workshop struct {
	dir    string
	arch   Arch
	flavor Flavor
}

func (w workshop) source() string  { return filepath.Join(w.dir, "source") }
func (w workshop) objects() string { return filepath.Join(w.dir, "objects") }

func (w workshop) build(ctx context.Context, pristine string, changes Changes, into string, progress io.Writer) error {
	if strings.ContainsAny(w.dir, " :") {
		return fmt.Errorf("the kernel's makefiles accept no path with a space or a colon, and so cannot build in %s: set XDG_CACHE_HOME to move the cache", w.dir)
	}
	if firstThatExists([]string{filepath.Join(w.objects(), "vmlinux")}) == "" {
		fmt.Fprintf(progress, "Building the whole %s kernel, which takes about half an hour of CPU. If you interrupt it, the next command goes on from there.\n", w.flavor[1:])
	} else {
		fmt.Fprintf(progress, "Building what has changed in the %s kernel\n", w.flavor[1:])
	}
	if err := w.change(ctx, pristine, changes); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(w.dir, "options"), []byte(w.flavor.options()), 0o644); err != nil {
		return err
	}
	if err := w.make(ctx, "KCONFIG_ALLCONFIG="+filepath.Join(w.dir, "options"), "allnoconfig"); err != nil {
		return err
	}
	if err := w.make(ctx, filepath.Base(treeImages[w.arch]), "modules"); err != nil {
		return err
	}
	return w.export(ctx, into)
}

func (w workshop) make(ctx context.Context, args ...string) error {
	// -g1 gives the files and lines of a trace, and costs little. The rest keeps this machine's names out of the kernel's banner.
	flags := []string{"--silent", "--jobs", strconv.Itoa(runtime.NumCPU()), "-C", w.source(), "O=" + w.objects(), "KCFLAGS=-g1", "KBUILD_BUILD_USER=rxelab", "KBUILD_BUILD_HOST=rxelab"}
	said, err := buildtool.Run(ctx, w.dir, "make", append(flags, args...)...)
	if _, ran := errors.AsType[*exec.ExitError](err); ran && ctx.Err() == nil {
		return CompileError(strings.ReplaceAll(said, w.source()+"/", ""))
	}
	return err
}

// export copies the kernel, its modules, the two drivers' source and all that building a module takes.
func (w workshop) export(ctx context.Context, into string) error {
	order, err := os.ReadFile(filepath.Join(w.objects(), "modules.order"))
	if err != nil {
		return err
	}
	arch, _, _ := strings.Cut(treeImages[w.arch], "/boot/")
	built := []string{".config", "Module.symvers", "modules.*", "vmlinux", treeImages[w.arch], "include", arch + "/include", "scripts", "tools/objtool/objtool"}
	for module := range strings.FieldsSeq(string(order)) {
		built = append(built, strings.TrimSuffix(module, filepath.Ext(module))+".ko")
	}
	for from, patterns := range map[string][]string{
		w.source():  {"Makefile", "include", arch + "/Makefile*", arch + "/include", "scripts", RXEDir, SIWDir},
		w.objects(): built,
	} {
		for _, pattern := range patterns {
			paths, _ := fs.Glob(os.DirFS(from), pattern)
			for _, path := range paths {
				if err := merge(ctx, filepath.Join(from, path), filepath.Join(into, path)); err != nil {
					return fmt.Errorf("keep the built kernel: %w", err)
				}
			}
		}
	}
	return nil
}

// merge copies a file, or adds a folder's files to another folder.
func merge(ctx context.Context, from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if said, err := buildtool.Run(ctx, filepath.Dir(to), "cp", "--archive", "--no-target-directory", from, to); err != nil {
		return fmt.Errorf("%w: %s", err, said)
	}
	return nil
}
