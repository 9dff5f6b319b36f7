//go:build guest

package pingpong

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"rxelab/internal/category"
	"rxelab/internal/guesttest"
	"rxelab/lab/axis"
	"rxelab/probes"
)

var overRXE = []Transport{axis.RC, axis.UC, axis.UD}

func TestGuestEveryMessageArrives(t *testing.T) {
	eachWorkload(t, overRXE, func(t *testing.T, w Workload) {
		w.Count = 70 // past a ping-pong's first signalled send
		checkDelivery(t, guesttest.Address, w, 512, 513)
	})
}

func TestGuestNoAllocationPerMessage(t *testing.T) {
	eachWorkload(t, overRXE, func(t *testing.T, w Workload) {
		if w.Mode == axis.Event {
			checkAllocations(t, guesttest.Address, w)
		}
	})
}

func TestGuestVerifyFailsOnAWrongPayload(t *testing.T) {
	eachWorkload(t, overRXE, func(t *testing.T, w Workload) { checkVerifyFails(t, guesttest.Address, w) })
}

// TestGuestAnyWorkloadThatPassesItsCheckDelivers draws the axes at random.
func TestGuestAnyWorkloadThatPassesItsCheckDelivers(t *testing.T) {
	guesttest.NoLeaks(t)
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(values ...int) int { return values[random.IntN(len(values))] }
	names := slices.Sorted(maps.Keys(tests))
	for tried := 0; tried < 80; {
		w := Workload{
			Transport: overRXE[pick(0, 0, 1, 2)], Test: names[random.IntN(len(names))], Mode: axis.Event,
			Size: pick(40, 1024, 5000), Depth: pick(1, 3, 8), Verify: true, Count: 23,
			Batch: pick(0, 0, 1, 3), Reconnect: pick(0, 0, 0, 1) == 1, QPs: pick(1, 1, 2, 5), CQEach: pick(0, 1) == 1,
			Memory: []Memory{axis.RegisterOnce, axis.RegisterEach, axis.Cache, axis.Copy}[pick(0, 0, 1, 2, 3)], CacheEntries: 8,
			Buffers: pick(0, 12), Fragments: pick(1, 1, 7, 40), Inline: pick(0, 512), SignalEvery: pick(0, 0, 1, 2),
		}
		if w.Check() == nil && (w.Transport != axis.UD || w.Size <= 1024) {
			tried++
			t.Run(fmt.Sprintf("%+v", w), func(t *testing.T) { checkDelivery(t, guesttest.Address, w, w.Size) })
		}
	}
}

// timedGate samples for a while, and then ends the run.
type timedGate struct {
	probes.Gate
	cancel func()
}

func (g timedGate) Open() error {
	time.AfterFunc(1500*time.Millisecond, func() { _ = g.Close(); g.cancel() })
	return g.Gate.Open()
}

func TestGuestPollerWithASilentPeerSpins(t *testing.T) {
	sampler, err := probes.NewSampler(2 * time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	defer sampler.Close()
	for _, transport := range []Transport{axis.RC, axis.UD, axis.TCP, axis.UDP} {
		if spin := spinShare(t, sampler, transport); !(spin >= 0.9) {
			t.Errorf("%s: want 90%%", transport)
		}
	}
}

// spinShare leaves out the timers' interrupts, the probes for lost datagrams and the workers that send those.
// Each of them wakes another CPU, and a busy host then stretches it by running something else.
func spinShare(t *testing.T, sampler *probes.Sampler, transport Transport) float64 {
	ctx, cancel := context.WithCancel(t.Context())
	w := Workload{Transport: transport, Test: axis.PingPong, Mode: axis.Poll, Size: 64, Count: 100}
	if _, err := exchange(ctx, t, guesttest.Address, w, timedGate{sampler.Gate(), cancel}, silence); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	recording, err := sampler.Collect()
	if err != nil {
		t.Fatal(err)
	}
	recording.Stacks = slices.DeleteFunc(recording.Stacks, func(stack probes.Stack) bool {
		return strings.HasPrefix(stack.Command, "kworker/") || slices.ContainsFunc(stack.Frames, func(frame int) bool {
			return strings.HasSuffix(recording.Frames[frame].Function, "(*lossy).signal")
		})
	})
	samples := recording.Categories()
	spin := float64(samples[category.Spin]) / float64(recording.Samples()-samples[category.Sched])
	t.Logf("%s: %.1f%% spin in %v", transport, 100*spin, samples)
	return spin
}
