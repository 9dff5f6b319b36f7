package kernel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rxelab/internal/cache"
	"rxelab/internal/debian"
	"rxelab/internal/distro"
)

// The places of the two software RDMA drivers in a kernel's source.
const (
	RXEDir = "drivers/infiniband/sw/rxe"
	SIWDir = "drivers/infiniband/sw/siw"
)

var headersPackage = regexp.MustCompile(`^linux-(headers|kbuild)-\d`)

// Headers returns the folder in which make builds modules for the kernel that
// Resolve gave for a name.
func (k Kernel) Headers(ctx context.Context, name string, progress io.Writer) (dir string, err error) {
	own := "linux-headers-" + k.Release
	s, isSeries := k.Arch.seriesNamed(name)
	switch packages := packagesIn(name, headersPackage); {
	case k.Tree != "":
		dir = k.Tree
	case isSeries:
		dir, err = k.unpackHeaders(ctx, own, progress, func(into string) error {
			fmt.Fprintf(progress, "Downloading %s into the cache\n", own)
			return s.fetchHeaders(ctx, own, into, progress)
		})
	case name == Host:
		dir = filepath.Join("/lib/modules", k.Release, "build")
	case len(packages) > 0:
		if name, err = contentName("linux-headers", packages); err == nil {
			dir, err = k.unpackHeaders(ctx, name, progress, func(into string) error { return unpack(ctx, packages, into) })
		}
	default:
		dir = name
	}
	if _, lacking := os.Stat(filepath.Join(dir, "Module.symvers")); err == nil && lacking != nil {
		err = fmt.Errorf("no module can be built for %s, as %s has no Module.symvers: add its package %s, or run `make modules` in its tree", k.Release, dir, own)
	}
	return dir, err
}

// unpackHeaders makes Debian's headers work outside /usr/src, which their Makefile names.
func (k Kernel) unpackHeaders(ctx context.Context, name string, progress io.Writer, fill func(into string) error) (string, error) {
	root, err := cache.Entry{Name: name, Check: k.checkHeaders, Fill: func(into string) error {
		if err := fill(into); err != nil {
			return err
		}
		makefile := filepath.Join(into, k.headersDir(), "Makefile")
		text, err := os.ReadFile(makefile)
		if err != nil {
			return fmt.Errorf("the packages hold no headers of %s: %w", k.Release, err)
		}
		return os.WriteFile(makefile, []byte(strings.ReplaceAll(string(text), "/usr/src/", "../")), 0o644)
	}}.Folder(ctx, progress)
	return filepath.Join(root, k.headersDir()), err
}

// headersDir is where Debian's packages put the kernel's headers.
func (k Kernel) headersDir() string { return "usr/src/linux-headers-" + k.Release }

// Source returns a tree that has that kernel's RXEDir, SIWDir and scripts/checkpatch.pl.
func (k Kernel) Source(ctx context.Context, name string, progress io.Writer) (string, error) {
	if s, isSeries := k.Arch.seriesNamed(name); isSeries {
		return cache.Entry{Name: "rxe-source-" + k.Release, Check: checkSource, Fill: func(into string) error {
			fmt.Fprintf(progress, "Downloading the source of %s, about 150 MB, to keep its rxe and siw in the cache\n", k.Release)
			return s.fetchSource(ctx, k.Release, into, progress, RXEDir, SIWDir, "scripts/checkpatch.pl", "scripts/spelling.txt", "scripts/const_structs.checkpatch")
		}}.Folder(ctx, progress)
	}
	tree := cmp.Or(k.Tree, name)
	trees := []string{tree, filepath.Join(tree, "source")} // An O= folder has a link to its source.
	if name == Host {
		trees = []string{filepath.Join("/lib/modules", k.Release, "source"), filepath.Join("/lib/modules", k.Release, "build")}
	}
	if i := slices.IndexFunc(trees, func(tree string) bool { return firstThatExists([]string{filepath.Join(tree, RXEDir, "rxe.c")}) != "" }); i >= 0 {
		return trees[i], nil
	}
	return "", fmt.Errorf("the kernel %s comes without its source: name a tree with --source", k.Release)
}

// WholeSource returns all the source of one of Debian's kernels, which nobody may change.
func (k Kernel) WholeSource(ctx context.Context, name string, progress io.Writer) (string, error) {
	s, _ := k.Arch.seriesNamed(name)
	return cache.Entry{Name: "linux-source-" + k.Release, Check: hasNoRecord, Fill: func(into string) error {
		fmt.Fprintf(progress, "Downloading the source of %s into the cache, where it takes about 2 GB\n", k.Release)
		return s.fetchSource(ctx, k.Release, into, progress)
	}}.Folder(ctx, progress)
}

func (s series) fetchHeaders(ctx context.Context, name, into string, progress io.Writer) error {
	index, err := s.index(ctx, progress)
	if err != nil {
		return err
	}
	headers, err := index.Newest(name)
	if err != nil {
		return s.outdated(name, err)
	}
	needed, err := index.Needs(headers, headersPackage.MatchString)
	if err != nil {
		return s.outdated(name, err)
	}
	return index.Fetch(ctx, append(needed, headers), into)
}

var releaseSeries = regexp.MustCompile(`^\d+\.\d+`)

// fetchSource unpacks these files and folders of the source, or all of it if none is named.
func (s series) fetchSource(ctx context.Context, release, into string, progress io.Writer, kept ...string) error {
	const task = "unpacking the kernel's source"
	if err := cmp.Or(distro.Program{Name: "tar", From: distro.Named("tar")}.NeedFor(task), distro.XZ.NeedFor(task)); err != nil {
		return err
	}
	index, err := s.index(ctx, progress)
	if err != nil {
		return err
	}
	name := "linux-source-" + releaseSeries.FindString(release)
	headers, err := index.Newest("linux-headers-" + release)
	if err != nil {
		return s.outdated(name, err)
	}
	source, err := index.Exactly(name, headers.Version)
	if err != nil {
		return s.outdated(name, err)
	}
	unpacked := filepath.Join(into, "package")
	defer os.RemoveAll(unpacked)
	if err := os.Mkdir(unpacked, 0o755); err != nil {
		return err
	}
	if err := index.Fetch(ctx, []*debian.Package{source}, unpacked); err != nil {
		return err
	}
	tar := exec.CommandContext(ctx, "tar", "--extract", "--no-same-owner", "--strip-components=1", "--directory", into, "--file", filepath.Join(unpacked, "usr/src", name+".tar.xz"))
	for _, path := range kept {
		tar.Args = append(tar.Args, name+"/"+path)
	}
	tar.Env = append(os.Environ(), "LC_ALL=C") // The cache knows a full disk by tar's words.
	if said, err := tar.CombinedOutput(); err != nil {
		return fmt.Errorf("unpack %s: %w: %s", name, err, bytes.TrimSpace(said))
	}
	return nil
}

// outdated explains a package that the mirror lacks. A mirror keeps only the latest releases of each kernel.
func (s series) outdated(name string, cause error) error {
	return errors.Join(fmt.Errorf("the mirror has no %s that fits the cached kernel: delete %s from rxelab's cache to get the current one", name, s.cacheName()), cause)
}
