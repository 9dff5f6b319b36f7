//go:build driver

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"rxelab/lab/axis"
	"rxelab/lab/results"
)

const (
	everyTest = "--tests pingpong,stream,write,write-imm,write-send,read,bulk-write,bulk-read"
	verified  = " --verify --no-profile --reps 1 --patches optimized "
	// Patched with patched, and with stock at either end.
	everyPairing = "--rxe-module stock,built --server-module stock,built"
)

// debugPair boots guests that check every slab object and freed page, and fails
// the test if either kernel complains.
func debugPair(t *testing.T, flags string) (shared string) {
	shared = t.TempDir()
	rxelab(t, "driver", "build", "--patches", "optimized", "-o", filepath.Join(shared, "optimized.ko")).want(t, 0)
	upWith(t, append(strings.Fields("--cpus 2 "+flags), "--share", shared, "--boot-args", "slub_debug=FZPU page_poison=1")...)
	t.Cleanup(func() {
		for _, side := range results.Sides {
			in(t, side, "grep -x 1 /sys/kernel/slab/skbuff_head_cache/poison; echo 1 | tee /sys/kernel/slab/*/validate >/dev/null").want(t, 0)
			log := in(t, side, "dmesg").want(t, 0, "page_poison=1").stdout
			if at := regexp.MustCompile(`WARNING:|BUG|Oops|Call Trace|refcount_t|memory corruption|bad offload`).FindStringIndex(log); at != nil {
				t.Errorf("the %s's kernel complained:\n%s", side, log[at[0]:])
			}
		}
	})
	return shared
}

// onBothUntilDone runs a script on both guests, and another when the test ends.
func onBothUntilDone(t *testing.T, script, undo string) {
	for _, side := range results.Sides {
		in(t, side, script).want(t, 0)
		t.Cleanup(func() { in(t, side, undo).want(t, 0) })
	}
}

// seriesPair boots a debugPair, and loads the series on both guests.
func seriesPair(t *testing.T) {
	shared := debugPair(t, "")
	for _, side := range results.Sides {
		in(t, side, swapTo(filepath.Join(shared, "optimized.ko"))).want(t, 0)
	}
}

// delivers runs a sweep of that many runs, in which every message must arrive intact.
func delivers(t *testing.T, runs int, flags string) *results.Folder {
	t.Helper()
	folder := verifies(t, runs, flags)
	for _, run := range folder.Runs {
		if run.Status == results.OK && run.Traffic.Lost > 0 {
			t.Errorf("%s lost %d", run.ID, run.Traffic.Lost)
		}
	}
	return folder
}

// verifies is like delivers, but lets UC and UD lose messages.
func verifies(t *testing.T, runs int, flags string) *results.Folder {
	t.Helper()
	folder := sweep(t, "--modes event"+verified+flags)
	between(t, "verified runs", float64(folder.Count(results.OK)), float64(runs), float64(runs))
	for _, run := range folder.Runs {
		if run.Status == results.OK && run.Cell.Transport == axis.RC && run.Traffic.Messages != folder.Manifest.Plan.Count {
			t.Errorf("%s: %+v", run.ID, run.Traffic)
		}
	}
	return folder
}

func TestDriverExchanges(t *testing.T) {
	debugPair(t, "")
	const bulky = "--transports rc,uc --tests stream,write,read --sizes 100000 --count 12 "
	t.Run("every test", func(t *testing.T) {
		// rc has 8 tests and uc 4, at each size. ud has 2, at the first.
		delivers(t, 4*(12*3+2), "--transports rc,uc,ud --sizes 1023,1025,200K --count 6 "+everyTest+" "+everyPairing)
	})
	t.Run("every length of the ICRC's odd bytes", func(t *testing.T) {
		var sizes []string
		for size := 1; size <= 68; size += 4 {
			sizes = append(sizes, strconv.Itoa(size))
		}
		delivers(t, 17, "--transports rc --tests pingpong --count 3 --server-module stock --sizes "+strings.Join(sizes, ","))
	})
	t.Run("queues and fragments", func(t *testing.T) {
		delivers(t, 3*2*3, "--transports rc --tests stream,write,read --sizes 64,1M --count 24 --depth 16 --qps 4 --fragments 1,7,32")
	})
	t.Run("MTUs and offloads", func(t *testing.T) { delivers(t, 5*3*2, bulky+"--link-mtu 400,1500,9000 --offloads on,off") })
	t.Run("polling", func(t *testing.T) { delivers(t, 2*5, bulky+"--modes poll") })
	t.Run("beside a capture, which clones the trains", func(t *testing.T) {
		onBothUntilDone(t, `setsid python3 -c 'import socket, time; s = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0x300); time.sleep(300)' >/dev/null 2>&1 &
			echo $! >/tmp/capture; until grep -q ' 0003 ' /proc/net/packet; do sleep 0.2; done`, "kill $(cat /tmp/capture)")
		delivers(t, 5, bulky)
	})
}

func TestDriverWithoutCarrylessMultiplication(t *testing.T) {
	debugPair(t, "--crc generic")
	delivers(t, 2*3, "--crc generic --transports rc --tests stream,write,read --sizes 100000 --count 12 --server-module stock,built")
}

func TestDriverOnABadLink(t *testing.T) {
	debugPair(t, "")
	const load = "--transports rc --tests stream,write,read --sizes 40K --count 80 --qps 2 " + everyPairing
	retried := func(t *testing.T, folder *results.Folder) {
		var retries int64
		for _, run := range folder.Runs {
			if run.Cell.Module == axis.Built {
				retries += *run.Traffic.Retransmits
			}
		}
		between(t, "retries", float64(retries), 1, 1e6)
	}
	t.Run("1% of packets lost", func(t *testing.T) { retried(t, delivers(t, 12, load+" --loss 1%")) })
	t.Run("long READs, which are asked for again before they end", func(t *testing.T) {
		retried(t, delivers(t, 1, "--transports rc --tests read --sizes 1M --count 16 --qps 4 --loss 0.1%"))
	})
	// netem takes a train for one packet, unless the interface allows no trains.
	for name, netem := range map[string]string{
		"trains lost":       "loss 3%",
		"trains reordered":  "delay 1ms reorder 5%",
		"trains corrupted":  "corrupt 5%",
		"packets reordered": "delay 1ms reorder 1%; ip link set eth0 gso_max_segs 1",
		"packets corrupted": "corrupt 1%; ip link set eth0 gso_max_segs 1",
	} {
		t.Run(name, func(t *testing.T) {
			onBothUntilDone(t, "tc qdisc add dev eth0 root netem "+netem, "tc qdisc del dev eth0 root; ip link set eth0 gso_max_segs 65535")
			retried(t, delivers(t, 12, load))
		})
	}
	t.Run("a long READ through a slow link's short queue", func(t *testing.T) {
		onBothUntilDone(t, "tc qdisc add dev eth0 root tbf rate 50mbit burst 128k limit 512k", "tc qdisc del dev eth0 root")
		delivers(t, 1, "--transports rc --tests read --sizes 8M --count 2 --depth 1")
		in(t, results.Server, "tc -s qdisc show dev eth0").want(t, 0, "tbf", "(dropped 0,")
	})
	t.Run("bits flipped on UC", dropsFlippedBits)
}

// UC sends nothing again, so a damaged message is either lost or delivered. The sender is stock rxe, whose packets
// have no UDP checksum. The series' packets have one, which would catch the damage before the ICRC could.
func dropsFlippedBits(t *testing.T) {
	in(t, results.Client, "ip link set eth0 gso_max_segs 1; tc qdisc add dev eth0 root netem corrupt 2%").want(t, 0)
	const load = "--transports uc --tests stream --sizes 16K --count 300 --rxe-module stock --server-module built"
	run := verifies(t, 1, load).Runs[0]
	between(t, "messages lost", float64(run.Traffic.Lost), 40, 200)

	// The same must fail with a driver that takes single packets unchecked.
	patches := copyOfSeries(t)
	writePatch(t, patches, "9999-unchecked.patch", "rxe_recv.c", "\tif (!(pkt->mask & RXE_RUN_MASK) && unlikely(rxe_icrc_check(skb, pkt)))", "\tif (0)")
	rxelab(t, strings.Fields("run --modes event --verify --no-profile --reps 1 "+load+" --out "+t.TempDir()+" --patches "+patches)...).want(t, 1, "is wrong at byte")
}

func TestDriverUnderOtherPrograms(t *testing.T) {
	seriesPair(t)
	t.Run("a peer killed mid-stream", func(t *testing.T) {
		for _, program := range []string{"ib_send_bw", "ib_write_bw", "ib_read_bw"} {
			for _, first := range results.Sides {
				killMidStream(t, program, first)
			}
		}
	})
	t.Run("rping", func(t *testing.T) {
		wait := startIn(t, results.Server, steadyRping+"rping -s -V -C 50 -S 65535")
		in(t, results.Server, "until rdma resource show cm_id | grep -q 'LISTEN.*rping'; do sleep 0.1; done").want(t, 0)
		in(t, results.Client, steadyRping+"rping -c -V -C 50 -S 65535 -a 192.0.2.1").want(t, 0)
		wait().want(t, 0)
	})
}

// killMidStream kills one side of a program once its packets flow, and then the
// other. Neither may leave a queue pair behind.
func killMidStream(t *testing.T, program string, first results.Side) {
	const packets = "$(cat /sys/class/infiniband/rxe0/ports/1/hw_counters/rcvd_pkts)"
	load := func(address string) string {
		return "echo $((" + packets + " + 20)) >/tmp/enough; echo $$ >/tmp/load; exec " + program + " -F -x 1 -q 2 -n 1000000" + address
	}
	waits := map[results.Side]func() outcome{results.Server: serve(t, load(""), defaultPort)}
	waits[results.Client] = startIn(t, results.Client, load(toServer))
	in(t, results.Server, "until [ "+packets+" -gt $(cat /tmp/enough) ]; do sleep 0.1; done").want(t, 0)
	in(t, first, "kill -KILL $(cat /tmp/load)").want(t, 0)
	waits[first]().want(t, 128+int(syscall.SIGKILL))
	// The other side has either given up on its peer by now, or waits for it for ever.
	second := map[results.Side]results.Side{results.Server: results.Client, results.Client: results.Server}[first]
	in(t, second, "sleep 2; [ ! -d /proc/$(cat /tmp/load) ] || kill -KILL $(cat /tmp/load)").want(t, 0)
	if said := waits[second](); said.status == 0 {
		t.Errorf("%s succeeded without its peer:\n%s", program, said.stdout)
	}
	for _, side := range results.Sides {
		if left := in(t, side, "rdma resource show qp").want(t, 0, "type GSI").stdout; strings.Contains(left, "type RC") {
			t.Errorf("%s left on the %s:\n%s", program, side, left)
		}
	}
}

func TestDriverGivesItsMemoryBack(t *testing.T) {
	shared := debugPair(t, "")
	cycle := func() {
		for _, side := range results.Sides {
			in(t, side, swapTo(filepath.Join(shared, "optimized.ko"))).want(t, 0)
		}
		wait := serve(t, stock+"-g 1 -e -s 262144 -n 8", defaultPort)
		in(t, results.Client, stock+"-g 1 -e -s 262144 -n 8"+toServer).want(t, 0)
		wait().want(t, 0)
	}
	// The pages of programs count as free, because the agent's heap grows with each command.
	type counts struct{ skbs, objects, freePages float64 }
	count := func() (c counts) {
		said := in(t, results.Server, swapTo("")+`sleep 3; echo 3 >/proc/sys/vm/drop_caches; echo 1 | tee /sys/kernel/slab/*/shrink >/proc/sys/vm/stat_refresh; sleep 1
			awk '/^skbuff/ { skbs += $2 } /^kmalloc/ { objects += $2 } END { print skbs, objects }' /proc/slabinfo
			awk '/pages free/ { free += $3 } /count:|nr_anon_pages/ { free += $2 } END { print free }' /proc/zoneinfo`).want(t, 0).stdout
		if _, err := fmt.Sscan(said, &c.skbs, &c.objects, &c.freePages); err != nil {
			t.Fatal(said, err)
		}
		return c
	}
	cycle() // in which caches fill for good
	cycle()
	before := count()
	for range 20 {
		cycle()
	}
	after := count()
	// A cycle sends and receives 2048 packets.
	t.Logf("before %+v, after %+v", before, after)
	between(t, "more skbs", after.skbs-before.skbs, -200, 150)
	between(t, "more kmalloc objects", after.objects-before.objects, -1000, 300)
	between(t, "fewer free pages", before.freePages-after.freePages, -5000, 500)
}
