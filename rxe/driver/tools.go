package driver

import (
	"errors"
	"fmt"
	"regexp"

	"rxelab/internal/distro"
)

const building = "building the driver"

// These programs take part in a build. Each is asked for only when it is needed, so that
// a module in the cache takes none of them.
var (
	makeTool    = distro.Program{Name: "make", From: distro.Named("make")}
	patchTool   = distro.Program{Name: "patch", From: distro.Named("patch")}
	objcopyTool = distro.Program{Name: "objcopy", From: distro.Named("binutils")}
	paholeTool  = distro.Program{Name: "pahole", From: distro.Package{Apt: "pahole", DNF: "dwarves", Pacman: "pahole"}}
)

// builtBy matches the program that built a kernel, and in it the name of a package such as gcc-12.
var builtBy = regexp.MustCompile(`(?m)^CONFIG_CC_VERSION_TEXT="(\S*?(gcc(?:-\d+)?)) `)

// compilerOf returns the compiler that a kernel's configuration names.
func compilerOf(config []byte) (compiler distro.Program, named bool) {
	match := builtBy.FindSubmatch(config)
	if match == nil {
		return compiler, false
	}
	compiler = distro.Program{Name: string(match[1]), From: distro.Package{Apt: string(match[2])}}
	if compiler.From.Apt == "gcc" {
		compiler.From = distro.Named("gcc")
	}
	return compiler, true
}

// needCompiler explains a build that failed for want of the kernel's own compiler,
// which a distribution's headers insist on. No other may stand in for it, because a comparison
// with the stock module would then compare the compilers too.
func needCompiler(config []byte) error {
	compiler, named := compilerOf(config)
	if !named {
		return nil
	}
	err := compiler.NeedFor(building)
	if err != nil && compiler.From.Apt != "gcc" {
		return fmt.Errorf("%w. That compiler built the kernel, and the kernel's headers accept no other. If you cannot install it, use --kernel with a tree that you built", err)
	}
	return err
}

// withOtherTools adds to the error of one missing program a command that installs all that
// are missing. The user would otherwise learn of them one build at a time.
func withOtherTools(err error, config []byte) error {
	first, ok := errors.AsType[distro.MissingError](err)
	if !ok {
		return err
	}
	tools := []distro.Program{distro.XZ, patchTool, makeTool, objcopyTool, paholeTool}
	if compiler, named := compilerOf(config); named {
		tools = append(tools, compiler)
	}
	all := first.From
	for _, tool := range tools {
		if tool != first.Program && !tool.Installed() {
			all = all.And(tool.From)
		}
	}
	if all == first.From {
		return err
	}
	return fmt.Errorf("%w\nThe build lacks other programs too. To get all of them, run %s", err, all.Command())
}
