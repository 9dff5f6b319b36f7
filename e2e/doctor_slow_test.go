//go:build slow

package e2e

import (
	"slices"
	"strings"
	"testing"

	"rxelab/lab/results"
	"rxelab/rxe/doctor"
)

const (
	providerDir = "$(dirname " + provider + ")"
	// hideProviders covers their folder with a copy in /tmp/p.
	hideProviders = "dir=" + providerDir + "; cp -rL $dir /tmp/p; mount --bind /tmp/p $dir; cd /tmp/p; "
	showProviders = "umount $(awk '/libibverbs/ {print $2}' /proc/mounts); rm -r /tmp/p"
)

func TestSlowDoctorOnOneNode(t *testing.T) {
	const server, client = results.Server, results.Client
	up(t, "--cpus 2")
	user := place{user: asUser}
	for _, f := range []fault{
		{name: "module not loaded", on: server, alone: true, inject: unloadRXE, id: "module", detail: "not loaded, though", fix: "sudo modprobe rdma_rxe", rounds: 1},
		{name: "no provider", on: server, alone: true, inject: "rm /etc/libibverbs.d/rxe.driver", id: "provider", status: doctor.Warn, detail: "rxe.driver"},
		{name: "MTUs differ", on: client, inject: "ip link set eth0 mtu 9000", id: "mtu", detail: "MTU 9000 on the client, and eth0 has 1500 on the server", fix: "eth0 mtu 1500"},
		{
			name: "module absent", on: client, alone: true, inject: unloadRXE + "; mv " + moduleDir + "rdma_rxe.ko /tmp", id: "module", detail: "has no rdma_rxe",
			fix: "CONFIG_RDMA_RXE", mend: "mv /tmp/rdma_rxe.ko " + moduleDir + "; " + addDevice,
		},
		{name: "no rdma_cm", on: client, alone: true, inject: "rmmod rdma_ucm", id: "rdma_cm", status: doctor.Warn, detail: "/dev/infiniband/rdma_cm is missing"},
		{
			name: "GID of another subnet", on: client, alone: true, flags: "--peer 192.0.2.1 -g 2", inject: "ip address add 198.51.100.2/24 dev eth0",
			undo: "ip address del 198.51.100.2/24 dev eth0", id: "gid", detail: "leaves by eth0 from 192.0.2.2", fix: "-g 1",
		},
		{
			name: "address gone", on: server, inject: "ip address del 192.0.2.1/24 dev eth0", id: "gid", detail: "eth0 has no address",
			fix: "ip address add", blanks: []string{"ADDRESS/PREFIX", "192.0.2.1/24"},
		},
		{
			name: "dropped out", on: client, inject: rule("filter", "output", "udp dport 4791 drop"), undo: noRules,
			id: "reachability", detail: "client drops outgoing", fix: "inet faults c udp dport 4791 accept",
		},
		{name: "path MTU above the link's", on: server, alone: true, flags: "-m 4096", id: "mtu", detail: "path MTU 4096 needs 4176", fix: "-m 1024"},
		{
			name: "port taken by a tunnel", on: server, alone: true, inject: unloadRXE + "; ip link add tunnel up type vxlan id 5 dstport 4791; ! " + addDevice + " 2>/tmp/said; grep 'interface tunnel has it' /tmp/said",
			undo: "ip link del tunnel", id: "module", detail: "the VXLAN interface tunnel has it", fix: "ip link set tunnel down", rounds: 1,
		},
		{
			name: "provider of another ABI", on: client, alone: true, inject: hideProviders + "mv librxe-rdmav*.so librxe-rdmav25.so", mend: showProviders,
			id: "provider", detail: "librxe-rdmav25.so is for another ABI", fix: "ibverbs-providers",
		},
		{
			name: "provider of another driver", on: client, inject: hideProviders + "cp libsiw-rdmav*.so librxe-rdmav*.so", mend: showProviders,
			id: "provider", detail: "ibv_devices does not list rxe0", fix: "ibverbs-providers",
		},
		{
			name: "provider that only root can read", on: client, alone: true, place: user, inject: hideProviders + "chmod 600 librxe-*", undo: showProviders,
			id: "provider", detail: "user 1000 cannot read", fix: "chmod a+rX",
		},
		{name: "rdma_cm of mode 600", on: client, alone: true, place: user, inject: "chmod 600 /dev/infiniband/rdma_cm", id: "rdma_cm", detail: "user 1000 cannot open it"},
		{
			name: "stale device file", on: server, alone: true, id: "permission", detail: "is not the kernel's device", fix: "sudo rm ",
			place: place{unshare: "--mount", prelude: "mount -t tmpfs none /dev/infiniband; mknod /dev/infiniband/uverbs0 c 231 199"},
		},
		{
			name: "soft limit", on: client, alone: true, place: place{prelude: "ulimit -S -l 0", user: asUser},
			id: "memlock", detail: "the buffers need 1 MiB", fix: "ulimit -S -l",
		},
		{
			name: "root of a user namespace", on: client, alone: true, place: place{prelude: "ulimit -l 0", user: "unshare --map-root-user "},
			id: "memlock", detail: "user 0 cannot register", fix: "prlimit",
		},
		{
			name: "more than the trial pins", on: client, alone: true, flags: "-s 100G", place: place{prelude: "ulimit -l 1000000", user: asUser},
			id: "memlock", detail: "the buffers need 100 GiB", fix: "prlimit",
		},
		{
			name: "slow CRC", on: client, alone: true, inject: "rxelab link del rxe0; rmmod crc32_pclmul; " + addDevice,
			id: "crc", status: doctor.Warn, detail: "crc32-generic", fix: "modprobe crc32_pclmul",
		},
		{name: "only root's", on: client, alone: true, inject: "chmod 600 /dev/infiniband/uverbs0", id: "permission", status: doctor.Warn, detail: "only root can open it"},
		{
			name: "bare machine", on: client, alone: true, inject: "rxelab link del rxe0; ip address del 192.0.2.2/24 dev eth0", id: "device",
			detail: "no interface is up with an address", blanks: []string{"INTERFACE", "eth0", "ADDRESS/PREFIX", "192.0.2.2/24"},
		},
		{name: "no such GID", on: client, alone: true, flags: "-g 5", id: "gid", detail: "there is no GID 5", fix: "-g 1"},
		{
			name: "no route", on: client, alone: true, flags: "--peer 192.0.2.1", inject: "ip route del 192.0.2.0/24", undo: "ip route add 192.0.2.0/24 dev eth0; ip route del 192.0.2.1",
			id: "gid", detail: "no route to 192.0.2.1", blanks: []string{"via GATEWAY", ""},
		},
		{
			name: "route by another interface", on: client, alone: true, flags: "--peer 192.0.2.1 --netdev eth0", undo: "ip link del other; ip route del 192.0.2.1",
			inject: "ip link add other up type dummy; ip address add 198.51.100.2/24 dev other; ip route add 192.0.2.1 dev other", id: "gid", detail: "leaves by other", fix: "ip route replace",
		},
		{name: "MTU too small", on: client, alone: true, inject: "ip link set eth0 mtu 300", id: "mtu", detail: "RoCE needs 336"},
	} {
		t.Run(f.name, f.check)
	}
	wantHealth(t, "")
}

func TestSlowDoctorBetweenNodes(t *testing.T) {
	const server, client = results.Server, results.Client
	up(t, "--cpus 2")
	const ends = "--address 192.0.2.1,192.0.2.2"
	bond := joinTo("bond", "link set eth0 down")
	for _, f := range []fault{
		{name: "member of a bond", on: server, inject: bond, undo: leaveTop, flags: ends, id: "device", detail: "a member of top", fix: "link add rxe0 --netdev top"},
		{
			name: "member and master", on: server, alone: true, inject: bond + "; rxelab link add rxe1 --netdev top", id: "device", detail: "rxe0 is on eth0, a member of top",
			fix: "sudo rxelab link del rxe0", undo: strings.Replace(leaveTop, "del rxe0", "del rxe1", 1),
		},
		{
			name: "macvlan above another device", on: server, alone: true, flags: "--netdev upper", id: "rdma_cm", detail: "rdma_cm takes rxe0 for 192.0.2.7, and not rxe1",
			inject: "ip link add upper link eth0 up type macvlan; ip address add 192.0.2.7/32 dev upper; rxelab link add rxe1 --netdev upper",
			undo:   "rxelab doctor --netdev upper; rxelab link del rxe1; ip link del upper",
		},
		{
			name: "iptables", on: server, inject: "iptables -A INPUT -p udp -j DROP", undo: "nft flush ruleset",
			id: "reachability", detail: "server drops incoming", fix: "sudo iptables -t filter -I INPUT",
		},
		{
			name: "NAT on a node", on: client, inject: rule("nat", "postrouting", "udp dport 4791 snat ip to 192.0.2.9"), undo: "nft flush ruleset",
			id: "reachability", detail: "NAT on the client", fix: "notrack",
		},
		{
			name: "TCP dropped", on: server, inject: rule("filter", "input", "tcp flags syn / syn,ack drop"), undo: noRules,
			id: "reachability", status: doctor.Warn, detail: "cannot open a TCP connection", fix: "ip saddr 192.0.2.2 accept",
		},
		{
			name: "long packets dropped", on: server, inject: rule("filter", "input", "udp dport 4791 meta length gt 600 drop"), undo: noRules,
			id: "mtu", detail: "a filter on the server drops them", fix: "inet faults c udp dport 4791 accept",
		},
		{
			name: "wrong MAC address", on: client, inject: "ip neigh replace 192.0.2.1 lladdr 52:54:00:aa:bb:cc dev eth0 nud permanent", mend: "ip neigh del 192.0.2.1 dev eth0",
			id: "reachability", node: doctor.Path, detail: "neither RoCE nor TCP gets to the server", fix: "ip neigh",
		},
		{
			name: "packets for QP 1 dropped", on: server, inject: rule("filter", "input", "udp dport 4791 @th,104,24 1 drop"), mend: noRules,
			id: "rdma_cm", node: doctor.Path, detail: "RoCE passes, but", fix: "look for a firewall",
		},
	} {
		t.Run(f.name, f.check)
	}
	wantHealth(t, "")

	routeRoCE(t)
	v4 := "--address " + routedIPv4
	for _, f := range []fault{
		{
			name: "NAT", on: server, inject: inRouter + rule("nat", "postrouting", "oifname near udp dport 4791 snat ip to 198.51.100.254"), undo: inRouter + "nft flush ruleset",
			flags: v4, peer: "203.0.113.2", id: "reachability", node: doctor.Path, detail: "NAT on the path", fix: "on the router",
		},
		{
			name: "no forwarding", on: server, inject: inRouter + "sh -c 'echo 0 >/proc/sys/net/ipv4/ip_forward'", flags: v4, peer: "203.0.113.2", id: "reachability", node: doctor.Path,
			detail: "neither RoCE nor TCP", fix: "routes, forwarding", mend: inRouter + "sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'",
		},
		{
			name: "link-local GID", on: client, alone: true, flags: "--peer 198.51.100.1 -g 0", peer: "198.51.100.1",
			id: "gid", detail: "passes no router", fix: "give the program -g",
		},
	} {
		t.Run(f.name, f.check)
	}
}

func TestSlowDoctorWithBothEndsOnOneHost(t *testing.T) {
	up(t, "--cpus 2")
	ask := func(p place, flags string) []doctor.Finding {
		return findingsOf(t, p.run(t, results.Client, p.user+"rxelab doctor --json "+flags))
	}
	want := func(f fault, flags string) {
		t.Helper()
		f.on = results.Client
		f.wantNamed(t, ask(place{}, flags))
	}
	wantCalm(t, ask(place{}, "-s 100G"), "the kernel's limit allows 100 GiB", "not tried: the rights of any user but root")
	wantCalm(t, ask(place{prelude: "PATH=/rxelab/bin"}, ""), "the dynamic loader loaded", "not tried: whether libibverbs lists")
	wantCalm(t, ask(place{unshare: "--mount", prelude: "mount -t tmpfs none /usr"}, ""), "not tried: loading libibverbs' provider", "rdma_cm was made")
	wantCalm(t, ask(place{}, "--peer fe80::5054:ff:fe00:1%eth0"), "need -g 0")
	want(fault{id: "rdma_cm", status: doctor.Warn, detail: "no device has a GID for 127.0.0.1", fix: "the address 192.0.2.2"}, "--peer 127.0.0.1")
	in(t, results.Client, rpingHere("192.0.2.2")).want(t, 0, pinged)

	in(t, results.Client, "rxelab link add onlo --netdev lo").want(t, 0)
	onLo := fault{on: results.Client, id: "rdma_cm", status: doctor.Warn, detail: "a device on lo", blanks: []string{"ADDRESS/PREFIX", "203.0.113.1/24"}}
	findings := ask(place{}, "--peer 127.0.0.1")
	onLo.wantNamed(t, findings)
	onLo.run(t, results.Client, onLo.commands(t, findings)+"\n"+rpingHere("203.0.113.1")).want(t, 0, pinged)
	in(t, results.Client, "rxelab link del onlo; rxelab link del rxe1; ip link del rxedummy").want(t, 0)

	in(t, results.Client, "ip link add own up type dummy; ip address add 198.51.100.1/24 dev own; ip address add 2001:db8::1/64 dev own nodad").want(t, 0)
	want(fault{id: "device", detail: "no rxe device on own", fix: "link add rxe1 --netdev own"}, "--peer 198.51.100.1")
	in(t, results.Client, "rxelab link add rxe1 --netdev own").want(t, 0)
	wantCalm(t, ask(place{}, "--peer 2001:db8::1"), "from 2001:db8::1 to 2001:db8::1")
	wantCalm(t, ask(place{}, "--peer 198.51.100.1 -g 0"), "with GID 0")
	want(fault{id: "loopback", detail: "from 192.0.2.2 on rxe0 to 198.51.100.1 on rxe1", fix: "-d rxe1"}, "--peer 198.51.100.1 --netdev eth0")
	in(t, results.Client, "ip link set own carrier off").want(t, 0)
	want(fault{id: "link", detail: "own is up without a carrier"}, "")
}

// TestSlowDoctorAsTheLoginUser has sshd apply limits.conf, which sudo then overrides.
func TestSlowDoctorAsTheLoginUser(t *testing.T) {
	up(t, "--cpus 2")
	flags := strings.Fields(sshLab(t))
	inBoth(t, `echo 'UsePAM yes' >>/etc/ssh/sshd_config; mkdir -p /etc/security
		echo 'session required pam_limits.so' >>/etc/pam.d/sudo; cp /etc/pam.d/sudo /etc/pam.d/sshd
		echo 'root - memlock unlimited' >/etc/security/limits.conf; echo 'rdma:x:77:user' >>/etc/group
		chgrp rdma /dev/infiniband/*; chmod 660 /dev/infiniband/*`)
	ask := func() []doctor.Finding {
		return findingsOf(t, rxelab(t, append([]string{"doctor", "--json"}, flags...)...))
	}
	for _, f := range []fault{
		{on: results.Server, inject: "chgrp root /dev/infiniband/uverbs0", id: "permission", detail: "user 1000 cannot open it"},
		{on: results.Client, inject: "echo 'user - memlock 64' >>/etc/security/limits.conf", id: "memlock", detail: "limited to 64 KiB", fix: "user - memlock unlimited"},
	} {
		in(t, f.on, f.inject).want(t, 0)
		findings := ask()
		f.wantNamed(t, findings)
		f.run(t, f.on, f.commands(t, findings)).want(t, 0)
	}
	wantCalm(t, ask(), "memlock (server): user 1000 registered", "memlock (client): user 1000 registered", "the client connected to the server")
	config := flags[slices.Index(flags, "--ssh-config")+1]
	listener := listenWithRping(t, results.Server, "192.0.2.1")
	shell(t, ".", "ssh -F "+config+" client \""+rpingTo("192.0.2.1")+"\"").want(t, 0, pinged)
	listener()
}
