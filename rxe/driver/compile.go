package driver

import (
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"rxelab/internal/buildtool"
	"rxelab/internal/cache"
	"rxelab/internal/kernel"
)

// compile builds in a folder that is kept for each kernel, so that after an
// edit make compiles only what that touches.
func (b builder) compile(ctx context.Context, kit kernel.Kit, source files, into string) error {
	config, err := os.ReadFile(filepath.Join(kit.Headers, ".config"))
	if err != nil {
		return err
	}
	withBTF := bytes.Contains(config, []byte("\nCONFIG_DEBUG_INFO_BTF_MODULES=y"))
	if err := cmp.Or(makeTool.NeedFor(building), objcopyTool.NeedFor(building)); err != nil {
		return err
	}
	if err := paholeTool.NeedFor(building); err != nil && withBTF {
		return err
	}
	return cache.Workspace(ctx, fmt.Sprintf("%s-work-%.4x", b.target.name, b.kernelSum), func(work string) error {
		if err := source.writeTo(work); err != nil {
			return err
		}
		if err := b.runMake(ctx, work, kit); err != nil {
			return err
		}
		if built := filepath.Join(work, b.target.file); withBTF && !hasBTF(built) {
			if err := b.addBTF(ctx, work, built); err != nil {
				return fmt.Errorf("add BTF to %s: %w", b.target.file, err)
			}
		}
		for _, split := range [][2]string{{"--only-keep-debug", debugFile}, {"--strip-debug", b.target.file}} {
			if said, err := buildtool.Run(ctx, work, "objcopy", split[0], b.target.file, filepath.Join(into, split[1])); err != nil {
				return fmt.Errorf("strip %s: %w: %s", b.target.file, err, said)
			}
		}
		return nil
	})
}

// runMake builds the module in the folder work.
func (b builder) runMake(ctx context.Context, work string, kit kernel.Kit) error {
	headers := kit.Headers
	if strings.ContainsAny(work+headers, " :") {
		return fmt.Errorf("the kernel's makefiles accept no path with a space or a colon, and so cannot build in %s for %s: set XDG_CACHE_HOME to move the cache", work, headers)
	}
	args := []string{"--silent", "--jobs", strconv.Itoa(runtime.NumCPU()), "-C", headers, "M=" + work, b.target.option + "=m", "modules"}
	if !bytes.Contains(b.kernel.Config, []byte("\nCONFIG_DEBUG_INFO=y")) {
		args = append(args, "KCFLAGS=-g1") // for the files and lines of profiles and traces
	}
	said, err := buildtool.RunWith(ctx, kit.Env, work, "make", args...)
	if _, ran := errors.AsType[*exec.ExitError](err); ran && ctx.Err() == nil {
		return cmp.Or(needCompiler(b.ownCompiler()), error(kernel.CompileError(strings.ReplaceAll(said, work+"/", ""))))
	}
	return err
}

func hasBTF(module string) bool {
	file, err := elf.Open(module)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Section(".BTF") != nil
}

// addBTF is for headers that lack vmlinux, as Debian's 6.1 do. A module's BTF
// builds on the kernel's, which the boot image has too.
func (b builder) addBTF(ctx context.Context, work, module string) error {
	image, err := os.ReadFile(b.kernel.Image)
	if err != nil {
		return err
	}
	start := bytes.Index(image[:min(len(image), 1<<16)], []byte("\xfd7zXZ\x00"))
	if start < 0 {
		return fmt.Errorf("the headers have no vmlinux, and %s holds none that is packed with xz", b.kernel.Image)
	}
	if err := os.WriteFile(filepath.Join(work, "vmlinux.xz"), image[start:], 0o644); err != nil {
		return err
	}
	for _, command := range [][]string{{"xz", "--decompress", "--single-stream", "--force", "vmlinux.xz"}, {"pahole", "-J", "--btf_base", "vmlinux", module}} {
		if said, err := buildtool.Run(ctx, work, command[0], command[1:]...); err != nil {
			return fmt.Errorf("%s: %w: %s", command[0], err, said)
		}
	}
	return nil
}
