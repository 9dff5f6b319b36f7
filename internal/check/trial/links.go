package trial

import (
	"net/netip"
	"time"

	"github.com/vishvananda/netlink"

	"rxelab/internal/netem"
	"rxelab/internal/offloads"
	"rxelab/rxe"
)

// The functions here change the link until the end of the case or the group of cases.

func nic() netlink.Link { return must(netlink.LinkByName(guestDevice.Netdev)) }

// moveTo gives an interface this node's address in a network, and uses that.
func (n *Node) moveTo(link netlink.Link, network string) {
	prefix := netip.MustParsePrefix(network)
	local, peer := prefix.Addr().Next(), prefix.Addr().Next().Next()
	if n.local == clientAddress {
		local, peer = peer, local
	}
	address := netip.PrefixFrom(local, prefix.Bits())
	try(rxe.AddAddress(link.Attrs().Name, address))
	oldLocal, oldPeer := n.local, n.peer
	n.later(func() error {
		n.use(oldLocal, oldPeer)
		return netlink.AddrDel(link, must(netlink.ParseAddr(address.String())))
	})
	n.use(local, peer)
	n.meet()
}

func (n *Node) overIPv6() { n.moveTo(nic(), "2001:db8::/64") }

func (n *Node) overVLAN() {
	vlan := &netlink.Vlan{LinkAttrs: netlink.LinkAttrs{Name: "vlan7", ParentIndex: nic().Attrs().Index}, VlanId: 7}
	try(netlink.LinkAdd(vlan))
	n.later(func() error { return netlink.LinkDel(vlan) })
	n.moveTo(vlan, "198.51.100.0/24")
}

// impair puts netem on the packets that leave.
func (n *Node) impair(wanted netlink.NetemQdiscAttrs) {
	link := nic()
	try(netem.Add(link, wanted))
	n.later(func() error { return netlink.QdiscDel(netem.Root(link)) })
}

// singly has a driver that sends several packets in one buffer split them before netem, which would take the buffer for one packet.
func (n *Node) singly() {
	link := nic()
	try(netlink.LinkSetGSOMaxSegs(link, 1))
	n.later(func() error { return netlink.LinkSetGSOMaxSegs(link, int(link.Attrs().GSOMaxSegs)) })
}

// without turns a feature of the NIC off, by ethtool's name for it.
func (n *Node) without(feature string) {
	set := func(on bool) error { return offloads.Request(guestDevice.Netdev, map[string]bool{feature: on}) }
	try(set(false))
	n.later(func() error { return set(true) })
}

// retryingAfter has later queue pairs send their packets again after a timeout.
func (n *Node) retryingAfter(timeout time.Duration) {
	before := n.ackTimeout
	n.ackTimeout = timeout
	n.later(func() error { n.ackTimeout = before; return nil })
}

type badLink struct {
	name  string
	netem netlink.NetemQdiscAttrs
}

// netem reorders by letting some packets overtake those that it delays.
var (
	badLinks = []badLink{
		{"loses packets", netlink.NetemQdiscAttrs{Loss: 4}},
		{"repeats packets", netlink.NetemQdiscAttrs{Duplicate: 6}},
		{"reorders packets", netlink.NetemQdiscAttrs{Latency: 10_000, ReorderProb: 6}},
		{"corrupts packets", netlink.NetemQdiscAttrs{CorruptProb: 4}},
	}
	worstLink = badLink{"does all four", netlink.NetemQdiscAttrs{Loss: 2, Duplicate: 2, Latency: 10_000, ReorderProb: 2, CorruptProb: 2}}
)

// links makes the exchanges over other links than the plain one.
func links(n *Node) {
	n.overOtherLinks()
	if n.Long {
		n.within("with buffers of several packets, ", func() { n.overBadLink(worstLink, 12) })
	}
}

func (n *Node) overOtherLinks() {
	n.within("over IPv6, ", func() {
		n.overIPv6()
		n.exchangeAll(portableOpcodes)
	})
	n.within("over a VLAN, ", func() {
		n.overVLAN()
		n.exchangeAll(portableOpcodes)
	})
	if n.UDPSegmentation {
		n.within("over a link that splits trains, ", n.overSplittingLink)
	}
	for _, link := range badLinks {
		n.within("", func() {
			n.singly()
			n.overBadLink(link, quickOrLong(n, 1, 4))
		})
	}
}

// overSplittingLink has the host's kernel split the trains that the NICs send, as a real NIC would before the wire.
// The host does that for a virtio-net device that takes no large packets.
func (n *Node) overSplittingLink() {
	n.without("rx-gro-hw")
	n.meet()
	framesBefore, packetsBefore := nic().Attrs().Statistics.RxPackets, counted("rcvd_pkts")
	n.meet()
	n.exchangeAll(portableOpcodes)
	n.runCase("each packet arrived in a frame of its own", func() {
		packets := counted("rcvd_pkts") - packetsBefore
		if frames := nic().Attrs().Statistics.RxPackets - framesBefore; frames < packets {
			n.failf("%d packets arrived in %d frames", packets, frames)
		}
	})
}

func (n *Node) overBadLink(link badLink, rounds int) {
	n.within("over a link that "+link.name+", ", func() {
		mended := func() uint64 { return counted("duplicate_request", "out_of_seq_request", "completer_retry_err") }
		before := mended()
		n.impair(link.netem)
		n.retryingAfter(500 * time.Millisecond)
		n.exchangeOverBadLink(rounds)
		n.runCase("the driver met the link's faults", func() {
			if ours := mended() - before; ours+swap(n, ours) == 0 {
				n.failf("neither node counted a retry, a duplicate or a packet out of sequence")
			}
		})
	})
}

// bothDirections makes the exchanges with each node in each role, as the two have different drivers.
func bothDirections(n *Node) {
	for _, direction := range []string{"to the unpatched driver, ", "from the unpatched driver, "} {
		n.within(direction, func() {
			n.exchangeAll(portableOpcodes)
			n.overOtherLinks()
		})
		n.Server = !n.Server
	}
}
