//go:build slow

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"

	"rxelab/internal/category"
	"rxelab/lab/axis"
	"rxelab/lab/plan"
	"rxelab/lab/results"
)

func TestSlowStudies(t *testing.T) {
	alone(t)
	for _, study := range plan.Studies() {
		t.Run(study, func(t *testing.T) {
			check := knownAnswers[study]
			if check == nil {
				t.Fatal("this study has no known answer")
			}
			began, out := time.Now(), t.ArtifactDir()
			said := rxelab(t, "run", study, "--out", out).want(t, 0, "Report: ")
			folder := loaded(t, out)
			t.Logf("%d runs in %s\n%s", len(folder.Runs), time.Since(began).Round(time.Second), said.stdout)
			if views := folder.Manifest.Plan.Views; folder.Count(results.OK) != len(folder.Runs) || len(views) == 0 || len(folder.Comparisons()) != len(views) {
				t.Fatalf("%d runs ended well, and %d of %d views have figures", folder.Count(results.OK), len(folder.Comparisons()), len(views))
			}
			check(t, folder)
		})
	}
}

// The copy is too small a part of rxe's cost to be seen as a difference, so its own samples are looked at.
func TestSlowCopyStrategyLandsInCopy(t *testing.T) {
	alone(t)
	out := t.TempDir()
	rxelab(t, append(strings.Fields("run --clock instructions --transports rc --tests write --sizes 64K --depth 1 --link-mtu 9000 --memory copy --duration 4s --reps 1 --out"), out)...).want(t, 0)
	run := loaded(t, out).Runs[0]
	stored, _ := os.ReadFile(filepath.Join(out, run.Client.Samples.Profile))
	profile, err := pprof.ParseData(stored)
	if err != nil {
		t.Fatal(err)
	}
	profile.FilterSamplesByName(regexp.MustCompile(`bounce\)\.acquire|pingpong\.\(\*memory\)\.acquire`), nil, nil, nil)
	var copying int64
	for _, sample := range profile.Sample {
		if sample.HasLabel("category", string(category.Copy)) {
			copying += sample.Value[len(sample.Value)-1]
		}
	}
	between(t, "the strategy's samples in copy to its own account", float64(copying)/float64(run.Traffic.Memory.Time), 0.65, 1.35)
}

func TestSlowEveryTransportAndTestVerifies(t *testing.T) {
	alone(t)
	const tests = "pingpong,stream,write,write-imm,write-send,read,bulk-write,bulk-read"
	// rc has all 8 tests, uc 4, and the others 2. A UD message is at most 1024 bytes.
	const cells = (8+4+2+2)*5 + 2*3
	folder := sweep(t, "--kernel 6.1,6.12 --transports rc,uc,ud,tcp,udp --tests "+tests+" --sizes 1,1023,1024,1025,1M --count 10 --reps 1 --verify --no-profile")
	for _, run := range folder.Runs {
		if run.Status == results.OK && (run.Traffic.Messages != 10 || run.Traffic.PayloadBytes != 10*int64(run.Cell.Size)) ||
			run.Status != results.OK && !strings.Contains(run.Error, "has no test") && !strings.Contains(run.Error, "one packet") {
			t.Errorf("%s: %+v %s", run.ID, run.Traffic, run.Error)
		}
	}
	between(t, "runs in two modes on two kernels", float64(folder.Count(results.OK)), 4*cells, 4*cells)
}

func TestSlowNUMA(t *testing.T) {
	alone(t)
	groups := sweep(t, "--numa-nodes 2 --numa-server 0,1,2 --numa-client 0,1 --transports rc --tests stream --modes event --sizes 1M --buffers 32 --count 32 --reps 1 --no-profile").Groups()
	for _, group := range groups {
		if group.Cell.NUMAServer == "2" {
			if len(group.Others) != 1 || !strings.Contains(group.Others[0].Error, "no NUMA node 2") {
				t.Errorf("%s: got %+v", group.Cell, group.Others)
			}
			continue
		}
		for side, pin := range map[results.Side]axis.Pin{results.Server: group.Cell.NUMAServer, results.Client: group.Cell.NUMAClient} {
			pinned, node := group.OK[0].Usage(side).Pinned, pin.Members()[0]
			t.Logf("%s, the %s: %+v", group.Cell, side, pinned)
			if !slices.Equal(pinned.CPUs, []int{node}) || pinned.Pages[node] < 256 || pinned.Pages[1-node] > 0 {
				t.Error("it strayed")
			}
		}
	}
}
