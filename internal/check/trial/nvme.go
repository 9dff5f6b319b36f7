package trial

import (
	"context"
	"fmt"
	"net/netip"
	"os/exec"
	"strconv"

	"rxelab/internal/bytesize"
	"rxelab/internal/storage"
)

// diskPart is how much of the disk one case covers. On a slow host a whole disk would take so long that the case would seem to hang.
const diskPart = 4 * bytesize.MiB

// nvme has the kernel's own users of verbs, which alone register memory by work requests. fio checks each block that it wrote.
func nvme(n *Node) {
	size := quickOrLong(n, 1, 16) * diskPart
	fabric := storage.Fabric{RDMA: true, Server: netip.AddrPortFrom(serverAddress, 4420), Client: clientAddress}
	var disk string
	n.runCase("connecting", func() {
		if n.Server {
			try(storage.Export(context.Background(), fabric, size))
		}
		n.meet()
		if !n.Server {
			disk = must(storage.Attach(fabric))
		}
	})
	for offset := 0; offset < size; offset += diskPart {
		n.runCase(fmt.Sprintf("fio reads back what it wrote from %d MiB on", offset/bytesize.MiB), func() {
			if !n.Server {
				n.verifyPart(disk, offset)
			}
		})
	}
	// The target stays. Taking it away makes lockdep report nvmet's own locks, in some runs and not in others.
	n.runCase("disconnecting", func() {
		if !n.Server {
			try(storage.Remove())
		}
	})
}

func (n *Node) verifyPart(disk string, offset int) {
	fio := exec.Command("fio", "--name=check", "--filename="+disk, "--offset="+strconv.Itoa(offset), "--size="+strconv.Itoa(diskPart),
		"--rw=randwrite", "--bsrange=512-64k", "--iodepth=4", "--ioengine=libaio", "--direct=1", "--thread",
		"--verify=crc32c", "--verify_fatal=1", "--verify_state_save=0", "--minimal", "--output=/dev/null",
		"--randseed="+strconv.FormatUint(n.Seed+uint64(offset), 10))
	if said, err := fio.CombinedOutput(); err != nil {
		n.failf("fio failed (%v): %.600s", err, said)
	}
}
