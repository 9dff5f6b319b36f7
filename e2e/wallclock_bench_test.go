//go:build bench

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"rxelab/lab/results"
)

// The builds of the driver that are timed.
const (
	withoutSeries = "unpatched"
	withFirst     = "first"
	withSeries    = "optimized"
)

const (
	wallRounds = 6
	wallFlags  = "--transports rc --modes event --reps 1 --no-profile --offloads all --cpus 2 "
)

// wallRuns are the runs of one load, for each build.
type wallRuns map[string]*results.Group

func (w wallRuns) add(build string, run *results.Run) {
	if w[build] == nil {
		w[build] = new(results.Group)
	}
	w[build].OK = append(w[build].OK, run)
}

// log prints a figure of each build, and returns them.
func (w wallRuns) log(b *testing.B, name string, figure results.Metric, scale float64) map[string]results.Summary {
	summaries := map[string]results.Summary{}
	for _, build := range []string{withoutSeries, withFirst, withSeries} {
		s := w[build].Summary(figure)
		summaries[build] = s
		name += fmt.Sprintf("; %s %.4g (%.4g to %.4g)", build, scale*s.Median, scale*s.Low, scale*s.High)
	}
	b.Log(name)
	return summaries
}

// BenchmarkSeriesOnTheWallClock times the series beside the unpatched source and beside its own first release, on two CPUs.
// That clock repeats poorly, so a difference counts only where the ranges of the interleaved rounds lie apart.
func BenchmarkSeriesOnTheWallClock(b *testing.B) {
	shared := b.TempDir()
	file := func(build string) string { return filepath.Join(shared, build+".ko") }
	rxelab(b, "driver", "build", "-o", file(withoutSeries)).want(b, 0)
	rxelab(b, "driver", "build", "-o", file(withFirst), "--patches", firstSeries(b)).want(b, 0)
	rxelab(b, "driver", "build", "-o", file(withSeries), "--patches", "optimized").want(b, 0)
	up(b, "--udp-segmentation --cpus 2 --share "+shared)
	streams, pings := map[int]wallRuns{1: {}, 8: {}, 64: {}}, wallRuns{}
	for range wallRounds {
		for _, build := range []string{withoutSeries, withFirst, withSeries} {
			for _, side := range results.Sides {
				in(b, side, swapTo(file(build))).want(b, 0)
			}
			for _, group := range sweep(b, wallFlags+"--tests stream --sizes 64K --qps 1,8,64 --depth 64 --duration 2s").Groups() {
				streams[group.Cell.QPs].add(build, group.OK[0])
			}
			pings.add(build, pingBesideBulk(b))
		}
	}
	for _, qps := range []int{1, 8, 64} {
		goodput := streams[qps].log(b, fmt.Sprintf("%d queue pairs, Mbit/s", qps), results.Goodput, 1e-6)
		if goodput[withSeries].High < goodput[withoutSeries].Low {
			b.Errorf("with %d queue pairs the series is surely slower than the unpatched source", qps)
		}
		if qps == 1 && goodput[withSeries].Low <= goodput[withFirst].High {
			b.Error("the series is not surely faster than its first release")
		}
	}
	for name, figure := range map[string]results.Metric{"median": results.RoundTripP50, "99th percentile": results.RoundTripP99} {
		wait := pings.log(b, "a round trip beside a stream, "+name+" in ms", figure, 1e-3)
		if wait[withSeries].Low > wait[withoutSeries].High {
			b.Errorf("beside a stream, the %s of a round trip is surely longer than with the unpatched source", name)
		}
	}
}

// pingBesideBulk measures a small ping-pong while ib_send_bw streams over the same device.
func pingBesideBulk(b *testing.B) *results.Run {
	const bulk = "ib_send_bw -e -F -x 1 -n 10000000"
	const until = " & until [ -e /tmp/stop ]; do sleep 1; done; kill $!; wait; rm /tmp/stop"
	server, client := serve(b, bulk+until, defaultPort), startIn(b, results.Client, bulk+toServer+until)
	ping := &sweep(b, wallFlags+"--tests pingpong --sizes 64 --duration 4s").Runs[0]
	if packets := ping.Server.Counters["rxe.rcvd_pkts"]; packets < 4*ping.Traffic.Messages {
		b.Fatalf("there was no bulk stream: %d packets for %d round trips", packets, ping.Traffic.Messages)
	}
	for _, side := range results.Sides {
		in(b, side, "touch /tmp/stop").want(b, 0)
	}
	server().want(b, 0)
	client().want(b, 0)
	return ping
}
