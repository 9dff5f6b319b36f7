//go:build linux

package main

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"rxelab/lab/axis"
	"rxelab/lab/compare"
	"rxelab/lab/results"
)

const stored = "../../lab/results/testdata/"

// outcome is how a command ended.
type outcome struct {
	status         int
	stdout, stderr string
}

// inProcess runs a command that needs no guests. It could find neither QEMU nor
// a cached kernel if it tried.
func inProcess(t *testing.T, args ...string) outcome {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var stdout, stderr bytes.Buffer
	status := execute(t.Context(), args, nil, &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func (o outcome) want(t testing.TB, status int, texts ...string) outcome {
	t.Helper()
	if o.status != status {
		t.Fatalf("exit status %d, want %d\n%s%s", o.status, status, o.stdout, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			t.Errorf("the output lacks %q:\n%s%s", text, o.stdout, o.stderr)
		}
	}
	return o
}

func loaded(t testing.TB, dir string) *results.Folder {
	t.Helper()
	folder, err := results.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestReportSaysThatAFileNamedForMarkdownHoldsHTML(t *testing.T) {
	const hint = "add --format markdown"
	dir := t.TempDir()
	inProcess(t, "report", stored+"wall", "-o", dir+"/out.MD").want(t, 0, hint)
	if said := inProcess(t, "report", stored+"wall", "-o", dir+"/out.html").want(t, 0); strings.Contains(said.stderr, hint) {
		t.Errorf("a name for HTML got the hint: %s", said.stderr)
	}
}

func TestCompareSaysWhenNoCategoryCanBeNamed(t *testing.T) {
	comparison, err := compare.Folders(loaded(t, stored+"instructions"), loaded(t, stored+"generic-crc"), compare.CPU)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []bool{false, true} {
		var out strings.Builder
		printComparison(&out, comparison)
		if strings.Contains(out.String(), "too few samples to name the category") != want {
			t.Errorf("want the remark: %v, got:\n%s", want, &out)
		}
		for i := range comparison.Changes {
			comparison.Changes[i].Categories = nil
		}
	}
}

func TestCompareAdvisesTheInstructionClockOnlyForCPUTime(t *testing.T) {
	wall := loaded(t, stored+"wall")
	comparison, err := compare.Folders(wall, wall, compare.CPU)
	if err != nil {
		t.Fatal(err)
	}
	comparison.Changes[0].Verdict = compare.TooNoisy
	for _, c := range []struct {
		measure compare.Measure
		clock   results.Clock
		advised bool
	}{{compare.CPU, results.Wall, true}, {compare.CPU, results.Instructions, false}, {compare.Goodput, results.Wall, false}, {compare.Latency, results.Wall, false}} {
		comparison.Measure, comparison.Clock = c.measure, c.clock
		var out strings.Builder
		printComparison(&out, comparison)
		if !strings.Contains(out.String(), "use a quieter machine") || strings.Contains(out.String(), "--clock instructions") != c.advised {
			t.Errorf("%+v:\n%s", c, &out)
		}
	}
}

func TestCompareSaysWhatAIsAmongBuilds(t *testing.T) {
	comparison, err := compare.Folders(loaded(t, stored+"instructions"), loaded(t, stored+"repeat"), compare.CPU)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		a, b            axis.Module
		baseline, steps bool
	}{{axis.Stock, axis.Stock, false, false}, {axis.Stock, axis.Built, true, false}, {axis.Unpatched, axis.Patched(4), true, true}} {
		comparison.Changes[0].A.Cell.Module, comparison.Changes[0].B.Cell.Module = c.a, c.b
		var out strings.Builder
		printComparison(&out, comparison)
		if strings.Contains(out.String(), "A is the same cell with rxe_module="+string(c.a)+".") != c.baseline || strings.Contains(out.String(), "the patches 1 to N") != c.steps {
			t.Errorf("%+v:\n%s", c, &out)
		}
	}
}

func TestCompareSaysWhatAIsWhenOnlyTheServersBuildDiffers(t *testing.T) {
	for server, want := range map[axis.Module]string{axis.Same: "rxe_module=stock.", axis.Unpatched: "rxe_module=stock (unpatched on the server)."} {
		var change compare.Change
		change.A.Cell = results.Cell{Module: axis.Stock, ServerModule: server}
		change.B.Cell = results.Cell{Module: axis.Stock, ServerModule: axis.Built}
		if got := explainModules([]compare.Change{change}); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
