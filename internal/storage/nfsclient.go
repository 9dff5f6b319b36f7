package storage

import (
	"fmt"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const mountDir = root + "/mount"

func attachNFS(f Fabric) (string, error) {
	modules := []string{"nfsv4"}
	if f.RDMA {
		modules = append(modules, "rpcrdma")
	}
	if err := needModules(modules...); err != nil {
		return "", err
	}
	source, protocol := f.Server.Addr().String(), f.transport()
	if f.Server.Addr().Is6() {
		source, protocol = "["+source+"]", protocol+"6"
	}
	// The mount is soft, so that I/O fails and does not hang if the server is lost.
	options := fmt.Sprintf("vers=4.2,sec=sys,soft,timeo=300,retrans=1,proto=%s,addr=%s,port=%d,clientaddr=%s", protocol, f.Server.Addr(), f.Server.Port(), f.Client)
	return mountDir + "/" + fileName, mount(source+":/", mountDir, "nfs4", options)
}

func detachNFS() error { return unmount(mountDir) }

func abandonNFS() {
	mounts, _ := procfs.GetMounts()
	for _, mount := range mounts {
		if mount.MountPoint == mountDir {
			// Since Linux 6.5 this fails every request of the mount, and those that its unmounting would make.
			_ = apply("/sys/fs/nfs", setting{mount.MajorMinorVer + "/shutdown", "1"})
		}
	}
	_ = unix.Unmount(mountDir, unix.MNT_FORCE) // This fails the requests in flight, even if the mount is too busy to go.
}
