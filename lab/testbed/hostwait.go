package testbed

import (
	"strings"

	"github.com/prometheus/procfs"

	"rxelab/internal/cputime"
	"rxelab/lab/results"
)

// Contention is how the built-in guests competed for the host's CPUs.
type Contention struct {
	// Wait is the share of each guest's runnable time that it spent waiting for a host CPU. Where the
	// host's kernel does not tell, a guest is left out.
	Wait map[results.Side]float64
	// Guests is the share of the host's busy time that went to the guests. It is 0 if that is not known.
	Guests float64
}

// WatchHost begins to watch how the host treats the built-in guests. The function that
// it returns says what has happened since.
func (p *Pair) WatchHost() (since func() Contention) {
	if len(p.qemus) == 0 {
		return func() Contention { return Contention{} }
	}
	before := map[results.Side]procfs.ProcSchedstat{}
	for side, pid := range p.qemus {
		before[side] = readSchedstat(pid)
	}
	meter, notStarted := cputime.Start()
	return func() Contention {
		c := Contention{Wait: map[results.Side]float64{}}
		var guests float64
		for side, pid := range p.qemus {
			now, then := readSchedstat(pid), before[side]
			if now.RunningNanoseconds > then.RunningNanoseconds && now.WaitingNanoseconds >= then.WaitingNanoseconds {
				waiting, running := float64(now.WaitingNanoseconds-then.WaitingNanoseconds), float64(now.RunningNanoseconds-then.RunningNanoseconds)
				c.Wait[side] = waiting / (waiting + running)
				guests += running
			}
		}
		if notStarted != nil {
			return c
		}
		if host, err := meter.Stop(); err == nil && guests > 0 {
			c.Guests = guests / max(guests, float64(host.Total())) // The host's figure is rounded.
		}
		return c
	}
}

// readSchedstat adds up the scheduler's statistics of QEMU's main loop, which runs the timers and the
// NIC, and the guest's CPUs. Its other threads come and go.
func readSchedstat(pid int) (sum procfs.ProcSchedstat) {
	threads, _ := procfs.AllThreads(pid) // A QEMU that has ended fails its run anyway.
	for _, thread := range threads {
		name, _ := thread.Comm()
		if thread.PID != pid && !strings.HasPrefix(name, "CPU ") {
			continue
		}
		times, _ := thread.Schedstat()
		sum.RunningNanoseconds += times.RunningNanoseconds
		sum.WaitingNanoseconds += times.WaitingNanoseconds
	}
	return sum
}
