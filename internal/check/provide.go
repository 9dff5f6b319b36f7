package check

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"rxelab/internal/check/trial"
	"rxelab/internal/distro"
	"rxelab/internal/kmod"
)

// rdmaCoreTests is where Debian, Fedora and Arch put rdma-core's tests. Debian compresses the longer files.
const rdmaCoreTests = "/usr/share/doc/rdma-core/tests"

var pyverbs = distro.Package{Apt: "python3-pyverbs ibverbs-providers", DNF: "python3-pyverbs", Pacman: "rdma-core"}

// provide names at once all that some trials need and this machine lacks, and puts rdma-core's tests into the shared folder.
func provide(trials []trial.Trial, shared string) error {
	var lacking, unfit []string
	var packages distro.Package
	for _, t := range trials {
		before := len(lacking)
		for _, program := range t.Programs {
			if !program.Installed() {
				lacking, packages = append(lacking, program.Name), packages.And(program.From)
			}
		}
		if t.Name == trial.RDMACore {
			if _, err := os.Stat(rdmaCoreTests); err != nil {
				lacking, packages = append(lacking, "rdma-core's tests"), packages.And(pyverbs)
			} else if err := unpackTests(filepath.Join(shared, "tests")); err != nil {
				return fmt.Errorf("copy rdma-core's tests: %w", err)
			}
		}
		if len(lacking) > before {
			unfit = append(unfit, t.Name)
		}
	}
	if lacking == nil {
		return nil
	}
	return fmt.Errorf("the check needs %s: run %s, or leave those trials out with --skip %s", strings.Join(lacking, " and "), packages.Command(), strings.Join(unfit, ","))
}

// forOtherDevices matches the tests of vendors' own interfaces, which would take a minute to skip themselves.
var forOtherDevices = regexp.MustCompile(`^test_(mlx5|efa|cuda)`)

func unpackTests(into string) error {
	return fs.WalkDir(os.DirFS(rdmaCoreTests), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || forOtherDevices.MatchString(name) {
			return err
		}
		if entry.IsDir() {
			return os.Mkdir(filepath.Join(into, name), 0o755)
		}
		text, err := os.ReadFile(filepath.Join(rdmaCoreTests, name))
		plain, packed := strings.CutSuffix(name, ".gz")
		if err == nil && packed {
			text, err = kmod.Decompress(".gz", text)
		}
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(into, plain), text, 0o644)
	})
}
