package doctor

import (
	"cmp"
	"fmt"
	"slices"

	"rxelab/rxe"
)

// Path is the Node of a finding about what lies between two nodes.
const Path = "path"

// Judge says what two nodes' accounts of one Probe show.
func Judge(a, b Account) []Finding {
	findings := CompareMTUs(End{a.Node, a.Netdev, a.LinkMTU}, End{b.Node, b.Netdev, b.LinkMTU})
	if a.Address.Is4() != b.Address.Is4() {
		return append(findings, fail(fmt.Sprintf("that index is %s on the %s and %s on the %s, which are of different families", a.Address, a.Node, b.Address, b.Node),
			"give each node's program its own index from `rxelab link list`, with -g").about("gid", Path))
	}
	if a.NoPath != "" || b.NoPath != "" {
		return append(findings, unresolved(a, b))
	}
	for _, way := range []direction{{a, b}, {b, a}} {
		small := way.judgeSmall()
		findings = append(findings, small)
		if small.Status == OK {
			findings = append(findings, way.judgeLarge()...)
			findings = append(findings, way.judgeTCP()...)
		}
		findings = append(findings, way.judgeCM()...)
	}
	if !a.TriedCM {
		findings = append(findings, untried(Path, "a connection through rdma_cm between the nodes. That takes a working rdma_cm on both, and probes that pass both ways from the nodes' own addresses"))
	}
	return findings
}

// End is one end of a link.
type End struct {
	Node, Netdev string
	LinkMTU      int
}

// CompareMTUs finds nothing if the MTUs of a link's two ends are equal.
func CompareMTUs(a, b End) []Finding {
	if a.LinkMTU == b.LinkMTU {
		return nil
	}
	if a.LinkMTU < b.LinkMTU {
		a, b = b, a
	}
	detail := fmt.Sprintf("%s has MTU %d on the %s, and %s has %d on the %s", a.Netdev, a.LinkMTU, a.Node, b.Netdev, b.LinkMTU, b.Node)
	fix := fmt.Sprintf("%s  # or on the %s: %s", setMTU(a.Netdev, b.LinkMTU), b.Node, setMTU(b.Netdev, a.LinkMTU))
	larger, smaller := rxe.PathMTU(a.LinkMTU), rxe.PathMTU(b.LinkMTU)
	if larger == smaller {
		return []Finding{warn(fmt.Sprintf("%s; both carry path MTU %d", detail, larger), fix).about("mtu", a.Node)}
	}
	return []Finding{fail(fmt.Sprintf("%s, so their path MTUs are %d and %d: small messages pass, and large ones hang", detail, larger, smaller), fix).about("mtu", a.Node)}
}

func unresolved(a, b Account) Finding {
	node := Path
	if a.NoPath == "" {
		a, b, node = b, a, b.Node
	} else if b.NoPath == "" {
		node = a.Node
	}
	return fail(fmt.Sprintf("the %s cannot resolve the next hop to %s: %s", a.Node, b.Address, a.NoPath),
		fmt.Sprintf("check the cables, VLANs and gateway until this works on the %s: ping -I %s %s", a.Node, a.Netdev, b.Address)).about("reachability", node)
}

// direction is the probes from one node to the other.
type direction struct{ from, to Account }

func (d direction) captured() bool { return d.from.Captured && d.to.Captured }

// counts describes how far the packets of a probe came, which the receiver's rxe did not take.
func (d direction) counts(i int) string {
	if !d.captured() {
		return fmt.Sprintf("the %s's rxe took none, and the %s counted %d send errors", d.to.Node, d.from.Node, d.from.SendErrors)
	}
	return fmt.Sprintf("%d left the %s, %d reached the %s, and its rxe took none", d.from.Out[i].Packets, d.from.Node, d.to.In[i].Packets, d.to.Node)
}

func (d direction) judgeSmall() Finding {
	const id = "reachability"
	out, in := d.from.Out[0], d.to.In[0]
	packets := fmt.Sprintf("RoCE packets from %s to %s", d.from.Address, d.to.Address)
	evidence := packets + ": " + d.counts(0)
	switch {
	case in.Received:
		return ok(fmt.Sprintf("%s reach the %s's rxe", packets, d.to.Node)).about(id, Path)
	case out.Packets == 0 && (d.from.Captured || d.from.SendErrors > 0):
		return fail(fmt.Sprintf("the %s drops outgoing UDP port %d, with send_err up by %d. %s", d.from.Node, rocePort, d.from.SendErrors, evidence),
			cmp.Or(d.from.Remedies.AllowOut, findFilter)).about(id, d.from.Node)
	case out.Packets > 0 && out.From.Addr() != d.from.Address:
		return fail(fmt.Sprintf("NAT on the %s rewrites the source to %s, which breaks the ICRC. %s", d.from.Node, out.From.Addr(), evidence), exemptFromNAT("output")).about(id, d.from.Node)
	case in.Packets == 0 && d.from.NoTCP != "":
		return fail(fmt.Sprintf("neither RoCE nor TCP gets to the %s. %s; TCP: %s", d.to.Node, evidence, d.from.NoTCP),
			fmt.Sprintf("check the next hop's MAC address in `ip neigh`, and the routes, forwarding and firewalls on the way, until this works on the %s: ping -I %s %s",
				d.from.Node, d.from.Address, d.to.Address)).about(id, Path)
	case in.Packets == 0 && d.to.Remedies.HardwareRoCE.Status != "":
		card := d.to.Remedies.HardwareRoCE
		return fail(fmt.Sprintf("%s. %s", card.Detail, evidence), card.Fix).about(id, d.to.Node)
	case in.Packets == 0:
		return fail(fmt.Sprintf("UDP port %d is dropped on the way to the %s. %s", rocePort, d.to.Node, evidence),
			"on the routers and firewalls between the nodes: "+allowForwarding).about(id, Path)
	case in.From.Addr() != d.from.Address || out.Packets > 0 && in.From != out.From:
		return fail(fmt.Sprintf("NAT on the path rewrites the source, which breaks the ICRC: the %s sees %s. %s", d.to.Node, in.From, evidence),
			"on the router: "+exemptFromNAT("prerouting")).about(id, Path)
	default:
		return fail(fmt.Sprintf("the %s drops incoming UDP port %d. %s", d.to.Node, rocePort, evidence), cmp.Or(d.to.Remedies.AllowIn, findFilter)).about(id, d.to.Node)
	}
}

func (d direction) judgeLarge() []Finding {
	largest := probeBytes[len(d.to.In)-1]
	i := slices.IndexFunc(d.to.In, func(f Flow) bool { return !f.Received })
	if i < 0 {
		return []Finding{ok(fmt.Sprintf("full packets of path MTU %d pass from the %s to the %s", largest, d.from.Node, d.to.Node)).about("mtu", Path)}
	}
	lost := fmt.Sprintf("the links carry path MTU %d, but packets of %d bytes from the %s are lost while those of %d pass (%s)",
		largest, probeBytes[i], d.from.Node, probeBytes[i-1], d.counts(i))
	if d.to.In[i].Packets > 0 { // They fitted every link on the way, so a larger MTU would not help.
		return []Finding{fail(fmt.Sprintf("%s: a filter on the %s drops them after they arrive", lost, d.to.Node), cmp.Or(d.to.Remedies.AllowIn, findFilter)).about("mtu", d.to.Node)}
	}
	node, cause := Path, "a router or switch on the way has a smaller MTU, or a filter there drops long packets"
	if d.from.Captured && d.from.Out[i].Packets == 0 {
		node, cause = d.from.Node, fmt.Sprintf("send_err rose by %d, so its route has a smaller MTU (`ip route get %s` shows it), or its firewall drops long packets", d.from.SendErrors, d.to.Address)
	}
	fix := fmt.Sprintf("raise the MTU all the way to %d", d.from.LinkMTU)
	if i > 1 {
		fix += fmt.Sprintf(", or give the program -m %d, or lower both nodes' links, as in: %s", probeBytes[i-1], setMTU(d.from.Netdev, linkMTUFor(probeBytes[i-1])))
	}
	return []Finding{fail(lost+": "+cause, fix).about("mtu", node)}
}

func (d direction) judgeTCP() []Finding {
	// TCP needs the way back too. If nothing at all passes that way, its own finding says so.
	if d.from.NoTCP == "" || d.from.In[0].Packets == 0 && !d.from.In[0].Received && d.to.NoTCP != "" {
		return nil
	}
	return []Finding{warn(fmt.Sprintf("RoCE passes, but the %s cannot open a TCP connection to the %s, as rxelab and the stock programs do to meet: %s", d.from.Node, d.to.Node, d.from.NoTCP),
		cmp.Or(d.to.Remedies.AllowPeer, "allow TCP between the nodes, in every firewall on the way")).about("reachability", d.to.Node)}
}

func (d direction) judgeCM() []Finding {
	switch {
	case !d.from.TriedCM:
		return nil
	case d.from.NoCM == "":
		return []Finding{ok(fmt.Sprintf("the %s connected to the %s through rdma_cm", d.from.Node, d.to.Node)).about("rdma_cm", Path)}
	default:
		return []Finding{fail(fmt.Sprintf("RoCE passes, but the %s cannot connect to the %s through rdma_cm, as rping does: %s", d.from.Node, d.to.Node, d.from.NoCM),
			fmt.Sprintf("on the %s: %s  # If that is not enough, look for a firewall that drops some RoCE packets", d.to.Node, d.to.Remedies.AddAgain)).about("rdma_cm", Path)}
	}
}
