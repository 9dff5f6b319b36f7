//go:build bench

package charts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"rxelab/lab/results"
)

func rxelab(b *testing.B, args string) (seconds, megabytes float64) {
	command, began := exec.CommandContext(b.Context(), "../bin/rxelab", strings.Fields(args)...), time.Now()
	if said, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, said)
	}
	return time.Since(began).Seconds(), float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// growth returns how many times as long the large folder's report takes as the small one's. A shared
// host's speed drifts, so each large report is set against five small ones before it and five after it.
func growth(b *testing.B, small, large string) (ratio, largeMegabytes float64) {
	meanOfSmall := func() (mean float64) {
		for range 5 {
			seconds, _ := rxelab(b, "report "+small)
			mean += seconds / 5
		}
		return mean
	}
	var ratios [3]float64
	before := meanOfSmall()
	for i := range ratios {
		seconds, megabytes := rxelab(b, "report "+large)
		after := meanOfSmall()
		b.Logf("the large report took %.1f s, between small ones of %.2f s and %.2f s", seconds, before, after)
		ratios[i], largeMegabytes, before = 2*seconds/(before+after), max(largeMegabytes, megabytes), after
	}
	slices.Sort(ratios[:])
	return ratios[1], largeMegabytes
}

// replicate makes a new folder of copies of a folder's runs, in cells of so many repeats.
func replicate(b *testing.B, folder *results.Folder, runs, reps int) (dir string) {
	dir = b.TempDir()
	if err := os.CopyFS(dir, os.DirFS(folder.Dir)); err != nil {
		b.Fatal(err)
	}
	if err := os.Truncate(filepath.Join(dir, "runs.jsonl"), 0); err != nil {
		b.Fatal(err)
	}
	writer, err := results.Extend(&results.Folder{Dir: dir, Manifest: folder.Manifest})
	if err != nil {
		b.Fatal(err)
	}
	defer writer.Close()
	groups := folder.Groups()
	for i := range runs {
		cell := i / reps
		run := *groups[cell%len(groups)].OK[i%len(groups[0].OK)]
		copies := cell / len(groups)
		run.Cell.Size, run.Cell.LinkMTU = 64<<(copies%16), 1500+copies/16
		run.Rep = 1 + i%reps
		if err := writer.Append(run); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

func BenchmarkReport(b *testing.B) {
	b.Setenv("XDG_RUNTIME_DIR", b.TempDir())
	dir := b.TempDir()
	rxelab(b, "run --sizes 64K --modes event --out "+dir)
	folder, err := results.Load(dir)
	if err != nil {
		b.Fatal(err)
	}
	for _, reps := range []int{7, 1} {
		b.Run(fmt.Sprint("reps=", reps), func(b *testing.B) {
			atMost := func(unit string, got, target float64) {
				b.ReportMetric(got, unit)
				if got > target {
					b.Errorf("%.3g %s misses the target of %v", got, unit, target)
				}
			}
			small := replicate(b, folder, 1000, reps)
			seconds, megabytes := rxelab(b, "report "+small)
			atMost("s", seconds, 10)
			atMost("MB-memory", megabytes, 500)
			info, err := os.Stat(filepath.Join(small, "report.html"))
			if err != nil {
				b.Fatal(err)
			}
			atMost("MB-file", float64(info.Size())/1e6, 10)
			shown, _ := strconv.ParseFloat(screen{start: startChromium, width: 1400}.open(b, filepath.Join(small, "report.html")).value(`new Promise(done =>
				requestAnimationFrame(() => setTimeout(() => done(document.querySelector(".chart svg path") ? performance.now() : Infinity))))`), 64)
			atMost("s-to-first-chart", shown/1000, 2)

			ratio, moreMegabytes := growth(b, small, replicate(b, folder, 10_000, reps))
			atMost("time-growth", ratio, 12)
			atMost("memory-growth", moreMegabytes/megabytes, 12)
			b.ReportMetric(0, "ns/op")
		})
	}
}
