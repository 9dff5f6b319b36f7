//go:build pair

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"rxelab/lab/results"
)

func TestPairModprobe(t *testing.T) {
	in(t, results.Server, `has() { grep -q "^$1 " /proc/modules; }
		lacks() { if has $1; then exit 1; fi; }
		set -x
		modprobe -n nvmet-rdma; lacks nvmet
		modprobe nvmet-rdma; has nvmet; test -d /sys/kernel/config/nvmet/ports
		modprobe -r nvmet-rdma; lacks nvmet; has rdma_cm
		/sbin/modprobe null_blk nr_devices=2; test -b /dev/nullb1
		modprobe -r null_blk
		modprobe -a tcp_cubic fs-proc-is-no-module 2>&1 | grep -x 'modprobe: this kernel has no module fs-proc-is-no-module'
		modprobe -na tcp_cubic nvme-rdma nvme-tcp nvmet-tcp fs-nfsd nfsv4 rpcrdma crypto-wp512
		test -z "$(modprobe -q absent 2>&1 && echo succeeded)"
		modprobe -r ib_core 2>&1 | grep 'in use'
		unshare --net ip link add probe type ifb; has ifb
		modprobe -r ifb`).want(t, 0)
}

func TestPairHasNoThreadThatScansMemory(t *testing.T) {
	in(t, results.Server, "test $(cat /sys/kernel/mm/transparent_hugepage/khugepaged/scan_sleep_millisecs) -gt 86400000").want(t, 0)
	if threads := in(t, results.Server, "grep -hs . /proc/[0-9]*/comm; true").want(t, 0, "kthreadd").stdout; strings.Contains(threads, "kdamond") {
		t.Errorf("DAMON runs:\n%s", threads)
	}
}

func TestPairEtc(t *testing.T) {
	const identity = "cd /etc; cat hostname machine-id nvme/hostid nvme/hostnqn"
	server, client := strings.Fields(in(t, results.Server, identity).want(t, 0).stdout), in(t, results.Client, identity).want(t, 0).stdout
	for _, name := range server {
		if len(server) != 4 || strings.Contains(client, name) {
			t.Errorf("the server is %q, and the client %q", server, client)
		}
	}
	in(t, results.Server, `set -x
		getent passwd nobody sshd; getent hosts client; touch /var/tmp/probe; rm /var/tmp/probe
		grep -x 'driver siw' /etc/libibverbs.d/siw.driver
		grep -w configfs /etc/mtab; grep -w debugfs /etc/mtab; grep -w tracefs /etc/mtab`).want(t, 0)
}

func TestPairOrdinaryPrograms(t *testing.T) {
	const ucxPort = 13337
	t.Run("rping under tcpdump", func(t *testing.T) {
		wait := serveCM(t, steadyRping+"rping -s -C 3")
		in(t, results.Client, steadyRping+`said=$(mktemp); tcpdump -c 1 -i eth0 udp port 4791 2>$said & tcpdump=$!
			until grep -q listening $said; do kill -0 $tcpdump || { cat $said; exit 1; }; sleep 0.1; done
			rping -c -v -V -C 3 -a server; wait $tcpdump`).want(t, 0, "rdma-ping-2", "> server.4791: UDP")
		wait().want(t, 0)
	})
	for _, c := range []struct {
		server, client string
		port           int
		want           string
	}{
		{"ib_send_bw --use-srq -n 20", "", defaultPort, "BW average"},
		{"ucx_perftest", "-t am_lat -x rc_verbs -d rxe0:1 -n 20 -w 2", ucxPort, "Final:"},
		// The manual says why UCX takes no datagram from rxe without this variable.
		{"UCX_UD_VERBS_ETH_DGID_CHECK=n UCX_TLS=rc ucx_perftest", "-t tag_lat -n 20 -w 2", ucxPort, "Final:"},
	} {
		t.Run(c.server, func(t *testing.T) {
			wait := serve(t, c.server, c.port)
			in(t, results.Client, fmt.Sprint(c.server, " server ", c.client)).want(t, 0, c.want)
			wait().want(t, 0)
		})
	}
}

func TestPairExecPassesVariablesOnRequest(t *testing.T) {
	t.Setenv("ASKED", "a b")
	t.Setenv("UNASKED", "secret")
	rxelab(t, "exec", "server", "--env", "ASKED", "--env", "GIVEN=$x=1,2", "--env", "NOT_SET", "--",
		"sh", "-c", `echo "$ASKED|$GIVEN|${UNASKED-unset}|${NOT_SET-unset}"`).want(t, 0, "a b|$x=1,2|unset|unset\n")
}
