package trial

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

const rocePort = 4791

// capture keeps the packets that arrive. It does not see those that leave, which would keep a driver
// from using their buffers again.
type capture struct {
	fd     int
	buffer []byte
}

func (n *Node) startCapture() capture {
	n.without("rx-gro") // or the driver could gather packets before the capture sees them
	c := keep(n, capture{must(unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)), make([]byte, 1<<16)})
	try(unix.SetsockoptInt(c.fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, 32<<20))
	protocol := uint16(unix.ETH_P_IP)
	if n.local.Is6() {
		protocol = unix.ETH_P_IPV6
	}
	protocol = binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, protocol))
	try(unix.Bind(c.fd, &unix.SockaddrLinklayer{Protocol: protocol, Ifindex: nic().Attrs().Index}))
	return c
}

func (c capture) Close() error { return unix.Close(c.fd) }

// packets returns the RoCE packets that have arrived since the last call.
func (c capture) packets() (packets []datagram) {
	if drops := must(unix.GetsockoptTpacketStats(c.fd, unix.SOL_PACKET, unix.PACKET_STATISTICS)).Drops; drops > 0 {
		try(fmt.Errorf("the capture dropped %d packets", drops))
	}
	for {
		length, err := unix.Read(c.fd, c.buffer)
		if errors.Is(err, unix.EAGAIN) {
			return packets
		}
		try(err)
		d := datagram(c.buffer)
		protocol, udp := d[9], d[d.ipBytes():]
		if d.is6() {
			protocol = d[6]
		}
		if protocol != unix.IPPROTO_UDP || binary.BigEndian.Uint16(udp[2:]) != rocePort {
			continue
		}
		end := d.ipBytes() + int(binary.BigEndian.Uint16(udp[4:]))
		if end > length || end < d.ipBytes()+udpBytes+bthBytes+icrcBytes {
			try(fmt.Errorf("a packet of %d bytes has the UDP length %d", length, end-d.ipBytes()))
		}
		packets = append(packets, bytes.Clone(d[:end]))
	}
}
