//go:build bench

package e2e

import (
	"path/filepath"
	"testing"

	"rxelab/lab/axis"
	"rxelab/lab/results"
)

const seriesPlan = `clock = "instructions"
reps = 1
duration = "300ms"
no-profile = true
patches = "optimized"
rxe-module = "built"
offloads = "all"
transports = "rc"
tests = "stream"
sizes = "64K"

[[sweep]]
transports = "rc,tcp"
sizes = "48K,64K,100000,1M"

[[sweep]]
transports = "perftest"

[[sweep]]
tests = "write,read"

[[sweep]]
offloads = "on"
rxe-module = "unpatched,built"

[[sweep]]
transports = "rc,tcp"
tests = "pingpong"
sizes = 64

[[sweep]]
transports = "nvme-rdma,nvme-tcp"
tests = "read"
depth = 1
`

// seriesTarget returns the transport and the test against which a cell of the series is held, and the most that it may cost of theirs.
func seriesTarget(cell results.Cell) (axis.Transport, axis.Test, float64) {
	switch {
	case cell.Offloads == axis.On:
		return axis.RC, axis.Stream, 1 / 2.5
	case cell.Transport == axis.NVMeRDMA:
		return axis.NVMeTCP, axis.Read, 1
	case cell.Test == axis.PingPong:
		return axis.TCP, axis.PingPong, 1.35
	case cell.Test != axis.Stream:
		return axis.TCP, axis.Stream, 2.5
	case cell.Transport != axis.RC || cell.Size != 64<<10:
		return axis.TCP, axis.Stream, 2.3
	default:
		return axis.TCP, axis.Stream, 2
	}
}

// BenchmarkSeries holds the series against TCP, and against the unpatched source, in one boot of each kernel.
func BenchmarkSeries(b *testing.B) {
	alone(b)
	plan := filepath.Join(b.TempDir(), "plan.toml")
	writeFile(b, plan, seriesPlan)
	for _, kernel := range []string{"latest", "6.12"} {
		b.Run(kernel, func(b *testing.B) { reportSeries(b, sweep(b, plan+" --kernel "+kernel).Groups()) })
	}
}

// BenchmarkUpstream holds the patches that a maintainer could take against TCP. They change UDP, so they run on a small kernel,
// where TCP costs less than on Debian's. On Debian's kernel, patch 7 of the series optimized stands in for that change.
func BenchmarkUpstream(b *testing.B) {
	alone(b)
	const flags = "--clock instructions --offloads all --transports rc,tcp --tests stream --modes event --sizes 64K --reps 3 --duration 300ms --no-profile "
	for _, build := range []struct{ name, flags string }{
		{"debian", "--patches optimized --rxe-module patch7"},
		{"small", "--patches upstream --rxe-module built"},
	} {
		for _, kernel := range []string{"latest", "6.12"} {
			b.Run(build.name+"/"+kernel, func(b *testing.B) {
				costs := map[axis.Transport]float64{}
				for _, group := range sweep(b, flags+build.flags+" --kernel "+kernel).Groups() {
					costs[group.Cell.Transport] = cost(group)
				}
				report(b, costs[axis.RC], costs[axis.TCP], 3)
			})
		}
	}
}

// BenchmarkSoftroceWithTheSeries looks for a cell of that study in which the series costs more than the unpatched source.
// A poller's instructions mean nothing, so its cells run on the wall clock, where only ranges that lie apart count.
func BenchmarkSoftroceWithTheSeries(b *testing.B) {
	alone(b)
	const flags = "softroce --transports rc,uc --patches optimized --rxe-module unpatched,built --no-profile "
	for _, clock := range []string{"--modes event --clock instructions --reps 1 --duration 50ms", "--modes poll --reps 5 --duration 200ms"} {
		groups := sweep(b, flags+clock).Groups()
		costs := map[results.Cell]results.Summary{}
		for _, group := range groups {
			costs[group.Cell] = group.Summary(results.CPU(results.Sides...).PerMessage())
		}
		for _, group := range groups {
			unpatched := group.Cell
			if unpatched.Module = axis.Unpatched; unpatched == group.Cell {
				continue
			}
			b.Run(group.Cell.ID(), func(b *testing.B) {
				with, without := costs[group.Cell], costs[unpatched]
				b.ReportMetric(with.Median/without.Median, "ratio")
				if !(with.Low <= without.High) {
					b.Errorf("the series costs at least %.0f, and the unpatched source at most %.0f", with.Low, without.High)
				}
			})
		}
	}
}

func reportSeries(b *testing.B, groups []results.Group) {
	type load struct {
		transport axis.Transport
		test      axis.Test
		size      int
	}
	references := map[load]float64{}
	var patched []results.Group
	for _, group := range groups {
		if count, _ := group.Cell.Module.Patches(1); count > 0 {
			patched = append(patched, group)
		} else {
			references[load{group.Cell.Transport, group.Cell.Test, group.Cell.Size}] = cost(group)
		}
	}
	for _, group := range patched {
		transport, test, most := seriesTarget(group.Cell)
		b.Run(group.Cell.ID(), func(b *testing.B) { report(b, cost(group), references[load{transport, test, group.Cell.Size}], most) })
	}
}
