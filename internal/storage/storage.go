// Package storage has the kernel export some of its memory over NVMe or NFS, and attach that on
// another machine. It needs neither nvme-cli nor nfs-utils.
//
// All that it makes has a fixed name of its own, so [Remove] needs no record of how far a set-up came,
// and touches nothing else. The caller must keep other users of this package off the machine.
package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"rxelab/internal/bytesize"
	"rxelab/internal/kmod"
)

// Fabric is the way from a client to its server's memory.
type Fabric struct {
	NFS    bool // instead of NVMe
	RDMA   bool // instead of TCP
	Server netip.AddrPort
	Client netip.Addr
}

func (f Fabric) transport() string {
	if f.RDMA {
		return "rdma"
	}
	return "tcp"
}

const (
	root = "/run/rxelab/storage"
	// ScratchDir is an empty folder on a client that has attached storage. Remove deletes it.
	ScratchDir = root + "/scratch"
)

// Modules lists the modules that Export and Attach may load, or make the kernel load.
var Modules = []string{
	"null_blk", "nvmet_rdma", "nvmet_tcp", "nvme_rdma", "nvme_tcp",
	"nfsd", "nfsv4", "rpcrdma", "rpcsec_gss_krb5", "crc32c_intel", "crc32c_generic",
}

// UnfitError says why a machine cannot take part, whatever else is tried.
type UnfitError struct{ error }

// Export offers so many bytes of this machine's memory to the client. They have all been written, as a
// page that never was would be cheaper to read and dearer to write.
func Export(ctx context.Context, f Fabric, size int) error {
	if f.NFS {
		return exportNFS(ctx, f, size)
	}
	return exportNVMe(f, size)
}

// Attach returns the block device or the file that stands for the server's memory.
func Attach(f Fabric) (path string, err error) {
	if err := os.MkdirAll(ScratchDir, 0o700); err != nil {
		return "", err
	}
	if f.NFS {
		return attachNFS(f)
	}
	return attachNVMe(f)
}

// Abandon fails the I/O that waits for a server which may never answer. A process cannot be killed
// while it has such I/O. Whatever Abandon cannot do is left to the I/O's timeout, and to Remove.
func Abandon() {
	abandonNFS()
	_ = detachNVMe()
}

// Remove takes away whatever Export and Attach have made, except for the modules.
func Remove() error {
	err := errors.Join(detachNFS(), detachNVMe(), withdrawNFS(), withdrawNVMe(), os.RemoveAll(ScratchDir))
	if err == nil {
		err = removeIfThere(root)
	}
	if err != nil {
		return fmt.Errorf("take the storage away: %w", err)
	}
	return nil
}

func needModules(modules ...string) error {
	for _, name := range modules {
		if err := kmod.Need(name); err != nil {
			return UnfitError{err}
		}
	}
	return nil
}

// setting is a file of the kernel's, and what to write to it.
type setting struct{ Path, Value string }

// apply writes some settings below a folder, in order. It creates no file.
func apply(dir string, settings ...setting) error {
	for _, s := range settings {
		file, err := os.OpenFile(filepath.Join(dir, s.Path), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = file.WriteString(s.Value + "\n")
		if err = errors.Join(err, file.Close()); err != nil {
			return fmt.Errorf("set %q: %w", s.Value, err)
		}
	}
	return nil
}

func readSetting(path string) (string, error) {
	text, err := os.ReadFile(path)
	return string(bytes.TrimSpace(text)), err
}

// fill writes to all of a file or a device.
func fill(path string, flags, size int) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	chunk := bytes.Repeat([]byte("rxelab: "), bytesize.MiB/8)
	for left := size; left > 0 && err == nil; left -= len(chunk) {
		_, err = file.Write(chunk[:min(left, len(chunk))])
	}
	return errors.Join(err, file.Sync(), file.Close())
}

func mount(source, dir, kind, options string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := unix.Mount(source, dir, kind, unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, options); err != nil {
		return fmt.Errorf("mount %s (%s): %w", source, options, err)
	}
	return nil
}

// unmount also removes the folder. It is no error if nothing is mounted there.
// The kernel's threads leave the closing of their files to a worker, so a mount stays busy for a moment after its last use.
func unmount(dir string) error {
	err := unix.Unmount(dir, unix.MNT_FORCE)
	for deadline := time.Now().Add(5 * time.Second); errors.Is(err, unix.EBUSY) && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
		err = unix.Unmount(dir, unix.MNT_FORCE)
	}
	if err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("unmount %s: %w", dir, err)
	}
	return removeIfThere(dir)
}

func removeIfThere(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
