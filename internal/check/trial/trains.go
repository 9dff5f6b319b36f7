package trial

import (
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"runtime"
	"time"

	"github.com/prometheus/procfs"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"

	"rxelab/rxe/verbs"
)

// trains has the cases for a driver that sends and receives several packets in one buffer, as the series "optimized" does.
// They ask for what that series promises, which is more than verbs demand.
func trains(n *Node) {
	n.within("", n.refusedPackets)
	n.within("", n.duplicates)
	n.runCase("a rewrite of the DSCP reaches every packet", n.rewriteDSCP)
	n.runCase("long READs in one doorbell keep to the window", n.keepToWindow)
	n.unsignalled()
	n.runCase("GRO repays a sender over veth", func() {
		if !n.Server {
			n.repaySender()
		}
	})
}

// shell runs a script, and another at the end of the case or the group of cases.
func (n *Node) shell(script, undo string) {
	run := func(script string) error {
		if said, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", script, err, said)
		}
		return nil
	}
	try(run(script))
	n.later(func() error { return run(undo) })
}

// filter adds a firewall rule for RoCE's packets at a hook, until the end of the case or the group of cases.
func (n *Node) filter(hook, rule string) {
	n.shell(fmt.Sprintf(`nft 'add table ip check; add chain ip check rules { type filter hook %s priority 0; }
		add rule ip check rules udp dport %d %s'`, hook, rocePort, rule), "nft delete table ip check")
}

// refusedPackets has the sender's firewall drop a request. To a connected queue pair that is a loss on the link.
func (n *Node) refusedPackets() {
	const rule = "meta length > 1000 drop"
	b := n.newBuffers()
	n.runCase("UD SEND that the firewall drops, in a burst", func() {
		if !n.Server {
			n.filter("output", rule)
		}
		n.failAmong(b, verbs.UD, send.from(b.region, 0, mtu), localError, 3, 64)
	})
	n.retryingAfter(50 * time.Millisecond)
	n.runCase("RC WRITE that the firewall drops for a while", func() {
		if e := n.connect(verbs.RC, b.region); !n.Server {
			n.within("", func() {
				n.filter("output", rule)
				e.ring(write.from(b.region, 0, mtu))
				time.Sleep(settling)
				e.expect()
			})
			e.expect(success)
		}
	})
}

// rewriteDSCP has the server drop any packet that the client's rule has missed. No timeout makes up for that.
func (n *Node) rewriteDSCP() {
	if n.Server {
		n.filter("input", "ip dscp != 26 drop")
	} else {
		n.filter("output", "ip dscp set 26")
	}
	const length = 64 * mtu
	memory := n.register(make([]byte, length), allAccess)
	if e := n.connect(verbs.RC, memory); !n.Server {
		fill(memory.bytes, payloadByte)
		e.complete(write.from(memory, 0, length))
	}
	n.meet()
	if !holdsOnly(memory.bytes, payloadByte) {
		n.failf("the WRITE's data did not arrive")
	}
}

// keepToWindow posts READs that get no answer. Each fills the window of PSNs, so only the first may leave.
func (n *Node) keepToWindow() {
	if n.Server {
		n.filter("input", "drop")
	}
	memory := n.register(make([]byte, longRead), allAccess)
	if e := n.connect(verbs.RC, memory); !n.Server {
		long, before := read.from(memory, 0, longRead), counted("sent_pkts")
		e.ring(long, long, long)
		n.await(func() bool { return counted("sent_pkts") > before })
		time.Sleep(settling)
		if sent := counted("sent_pkts") - before; sent != 1 {
			n.failf("%d requests were sent", sent)
		}
	}
	n.meet()
}

// repaySender sends datagrams that look like RoCE's from an ordinary socket, and checks that the socket gets back
// just the memory that it was charged. They cross a veth, because that hands GRO packets that still have their sender.
func (n *Node) repaySender() {
	const datagrams = 200
	// A veth leaves a packet to GRO only if its sender cannot do TSO.
	n.shell(`ip netns add far; ip link add near up type veth peer name far netns far
		ip address add 198.51.100.1/24 dev near; ethtool -K near gro on; echo 20000000 >/sys/class/net/near/gro_flush_timeout
		ip netns exec far sh -ec 'ip address add 198.51.100.2/24 dev far; ip link set far up; ethtool -K far tso off'`,
		"ip link del near; ip netns del far")
	fd := socketIn("far")
	n.later(func() error { return unix.Close(fd) })
	delivered := func() float64 { return *must(must(procfs.Self()).Snmp()).Udp.InDatagrams }
	before := delivered()
	try(unix.Connect(fd, &unix.SockaddrInet4{Addr: netip.MustParseAddr("198.51.100.1").As4(), Port: rocePort}))
	for range datagrams {
		must(unix.Write(fd, make([]byte, 64)))
	}
	charged := func() int32 { return int32(must(unix.IoctlGetInt(fd, unix.SIOCOUTQ))) }
	if !n.await(func() bool { return charged() == 0 }) {
		n.failf("the socket is still charged %d bytes", charged())
	}
	// UDP counts a train as one, so fewer than were sent shows that GRO gathered some.
	if got := delivered() - before; got < 1 || got >= datagrams {
		n.failf("GRO gathered nothing: UDP counted %v of %d datagrams", got, datagrams)
	}
}

// socketIn opens a UDP socket in another network namespace.
func socketIn(name string) int {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	own, other := must(netns.Get()), must(netns.GetFromName(name))
	defer func() { try(errors.Join(netns.Set(own), own.Close(), other.Close())) }()
	try(netns.Set(other))
	return must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0))
}
