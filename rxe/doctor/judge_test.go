package doctor

import (
	"net/netip"
	"testing"
)

func TestTCPIsNotBlamedWhenNothingPassesOneWay(t *testing.T) {
	for name, c := range map[string]struct {
		clientsTCP string
		warnings   int
	}{
		"nothing gets to the server": {"timed out", 0},
		"two faults":                 {"", 1},
	} {
		client := Account{Node: "client", Address: netip.MustParseAddr("192.0.2.2"), Captured: true, In: []Flow{{Packets: 1, Received: true}}, NoTCP: c.clientsTCP}
		client.Out = []Flow{{Packets: 30, From: netip.AddrPortFrom(client.Address, 49152)}}
		server := Account{Node: "server", Address: netip.MustParseAddr("192.0.2.1"), Captured: true, In: []Flow{{}}, Out: []Flow{{Packets: 1}}, NoTCP: "timed out"}
		if found := Judge(client, server); len(With(Fail, found)) != 1 || len(With(Warn, found)) != c.warnings {
			t.Errorf("%s: got %v", name, found)
		}
	}
}
