//go:build slow

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rxelab/lab/results"
)

// runElsewhere names the test that runs the commands which match a pattern.
var runElsewhere = map[string]string{
	`^make (test|build)`:                                       "make test itself",
	`/rxelab-arm64 `:                                           "make test-arm64",
	`^(CGO_ENABLED=0 )?go (mod|run)`:                           "TestBootLibrary",
	`--patches fixes|--format text`:                            "TestDriverFromAnEditToAMail",
	`check .*--patches optimized`:                              "TestDriverSeriesPassTheCheck",
	`--patches upstream`:                                       "BenchmarkUpstream",
	`--testbed ssh`:                                            "TestSlowSSH",
	`-- make test$|^go test -exec`:                             "TestSlowProjectFromAnEmptyCache",
	`^make (install|dist)`:                                     "TestSlowInstalled",
	`vagrant|^scp |^make box`:                                  "TestVagrant",
	`^make (tinyconfig|-j)|^scripts/|^rxelab run --kernel \. `: "TestSlowKernelFromATree",
}

// needsRXE matches the commands for a machine that has it.
var needsRXE = regexp.MustCompile(`^(sudo )?rxelab (doctor($| +#| --peer)|link|pingpong|profile)|# on the server`)

// shortened stands in for rxelab. A later flag overrides an earlier one.
const shortened = `#!/bin/sh
case "$*" in
*--resume*|*--dry-run*) ;;
run*--kernel*) set -- "$@" --duration 50ms ;;
run*) set -- "$@" --duration 30ms --reps 1 --boots 1 ;;
tune*) set -- "$@" --duration 20ms --budget 1m ;;
esac
exec "$RXELAB" "$@"
`

// surroundings makes what the pages take for granted. A folder of packages stands in for a kernel tree.
const surroundings = `chmod +x bin/rxelab
	GOBIN=$PWD/bin go install golang.org/x/perf/cmd/benchstat@$(go -C "$CHECKOUT" list -m -f '{{.Version}}' golang.org/x/perf)
	rxelab driver build -o unpatched.ko; cp -r "$(ls -d "${XDG_CACHE_HOME:-$HOME/.cache}"/rxelab/rxe-source-6.12*/ | tail -1)" linux
	mkdir tree; cd tree; git init -q; printf 'all olddefconfig:\n\t@:\n' >Makefile
	apt-get download $(apt-cache depends linux-image-6.12-amd64 | awk '/Depends: linux-image/ { print $2 }')
	for tag in GOOD middle BAD; do git -c user.name=test -c user.email=test@example.invalid commit -q --allow-empty -m $tag; git tag $tag; done`

func commandsOf(t *testing.T, page string) (here, inGuests []string) {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	text = regexp.MustCompile("(?s)```.*?```").ReplaceAll(text, nil) // A fenced block is a file, or a sketch.
lines:
	for _, match := range regexp.MustCompile(`(?m)^    (\S.*)`).FindAllStringSubmatch(string(text), -1) {
		for pattern, test := range runElsewhere {
			if regexp.MustCompile(pattern).MatchString(match[1]) {
				t.Logf("%s runs: %s", test, match[1])
				continue lines
			}
		}
		if needsRXE.MatchString(match[1]) {
			inGuests = append(inGuests, match[1])
		} else {
			here = append(here, match[1])
		}
	}
	return here, inGuests
}

func TestSlowManual(t *testing.T) {
	alone(t)
	dir := t.TempDir()
	checkout, _ := filepath.Abs("..")
	t.Setenv("CHECKOUT", checkout)
	t.Setenv("RXELAB", binary)
	t.Setenv("KERNEL_TREE", filepath.Join(dir, "tree"))
	t.Setenv("PATH", filepath.Join(dir, "bin")+":"+os.Getenv("PATH"))
	shell(t, dir, "mkdir bin").want(t, 0)
	writeFile(t, filepath.Join(dir, "bin/rxelab"), shortened)
	shell(t, dir, surroundings).want(t, 0)

	// The first two make the results that later pages read.
	pages, _ := filepath.Glob("../docs/*.md")
	first := []string{"../README.md", "../docs/compare.md"}
	var forGuests []string
	for _, page := range append(first, slices.DeleteFunc(pages, func(page string) bool { return slices.Contains(first, page) })...) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			here, inGuests := commandsOf(t, page)
			forGuests = append(forGuests, inGuests...)
			shell(t, dir, "set -x\n"+strings.NewReplacer(
				"make demo", `make --no-print-directory -C "$CHECKOUT" -n -o run-needs -o build demo | sh -e`,
				"rxelab run --clock instructions --transports rc --sizes 64K --reps 3 --kernel . --out /tmp/good",
				"cd tree; rxelab run --clock instructions --transports rc --sizes 64K --reps 3 --kernel . --out "+dir+"/good",
				"/tmp/", dir+"/", "~/", dir+"/",
			).Replace(strings.Join(here, "\n"))).want(t, 0)
		})
	}
	shell(t, dir, "grep -x '# good: .* middle' tree/.git/BISECT_LOG").want(t, 0)

	up(t, "")
	for _, side := range results.Sides {
		in(t, side, "ip link set eth0 mtu 9000").want(t, 0)
	}
	in(t, results.Client, "modprobe dummy; ip link add eth1 up type dummy").want(t, 0)
	for _, line := range forGuests {
		if line = "cd /tmp; " + strings.TrimPrefix(line, "sudo "); strings.Contains(line, "# on the server") {
			wait := serve(t, line, defaultPort)
			defer func() { wait().want(t, 0) }()
		} else {
			in(t, results.Client, line).want(t, 0)
		}
	}
}
