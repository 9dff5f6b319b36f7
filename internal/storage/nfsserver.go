package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"rxelab/internal/bytesize"
	"rxelab/internal/wholefile"
)

const (
	controlDir = root + "/nfsd"
	exportDir  = root + "/export"
	// savedSettings holds how the server was set before. While it exists, the server is ours.
	savedSettings = root + "/nfsd-settings"
	fileName      = "memory"
	cachesDir     = "/proc/net/rpc"
	nobody        = 65534
)

// ownSettings are those that outlast the server's threads.
var ownSettings = []setting{
	// Version 3 would start lockd, and need rpcbind and mountd.
	{controlDir + "/versions", "-3 +4 +4.2"},
	// The server would otherwise record its client in /var/lib/nfs, and drop the records there. Newer kernels have neither setting.
	{controlDir + "/nfsv4recoverydir", exportDir + "/clients"},
	{"/sys/module/nfsd/parameters/cltrack_prog", "/nonexistent"},
	// This is the shortest grace period that the kernel takes, in seconds.
	{controlDir + "/nfsv4gracetime", "10"},
}

var ownWarnings = regexp.MustCompile(`^NFSD: (Using ` + exportDir + `|Unable to initialize client recovery tracking|Is nfsdcld running)`)

// Causes reports whether a line of the kernel's log only says how we set up the NFS server, which logs that as a warning.
func Causes(line string) bool { return ownWarnings.MatchString(line) }

var runningThreads = regexp.MustCompile(`(?m)^th [1-9]`)

func exportNFS(ctx context.Context, f Fabric, size int) error {
	if err := needModules("nfsd"); err != nil {
		return err
	}
	if f.RDMA {
		if err := needModules("rpcrdma"); err != nil {
			return err
		}
	}
	// This is seen without a mount of nfsd, whose unmounting can stop a server.
	if statistics, _ := os.ReadFile(cachesDir + "/nfsd"); runningThreads.Match(statistics) {
		return UnfitError{errors.New("this machine runs an NFS server, and the kernel has only one: stop it, or use another machine")}
	}
	err := makeExport(size)
	if err == nil {
		err = takeServer()
	}
	if err == nil {
		err = apply(controlDir, setting{"portlist", fmt.Sprint(f.transport(), " ", f.Server.Port())}, setting{"threads", "8"})
	}
	if err == nil {
		err = admit(f)
	}
	if err == nil {
		err = endGrace(ctx)
	}
	if err != nil {
		return fmt.Errorf("set up the NFS server: %w", err)
	}
	return nil
}

func makeExport(size int) error {
	if err := mount("tmpfs", exportDir, "tmpfs", "mode=755,size="+strconv.Itoa(size+bytesize.MiB)); err != nil {
		return err
	}
	file := exportDir + "/" + fileName
	return errors.Join(fill(file, os.O_CREATE, size), os.Chown(file, nobody, nobody), os.Mkdir(exportDir+"/clients", 0o700))
}

// takeServer saves the server's settings, and gives it ours.
func takeServer() error {
	if err := mount("nfsd", controlDir, "nfsd", ""); err != nil {
		return err
	}
	var before, wanted []setting
	for _, s := range ownSettings {
		if value, err := readSetting(s.Path); err == nil {
			before, wanted = append(before, setting{s.Path, value}), append(wanted, s)
		}
	}
	saved, err := json.Marshal(before)
	if err == nil {
		err = wholefile.Write(savedSettings, saved)
	}
	if err != nil {
		return err
	}
	return apply("/", wanted...)
}

// admit does the work of mountd. It puts into the kernel's caches the answers to the three things that
// the server will ask: who the client is, which folder is the root, and what the client may do there.
func admit(f Fabric) error {
	// These are from linux/nfsd/export.h: any port, every user is nobody, no check of subtrees, and a given fsid.
	const flags = 0x2 | 0x4 | 0x8 | 0x400 | 0x2000
	const client = "rxelab"
	expiry := time.Now().AddDate(0, 1, 0).Unix()
	return apply(cachesDir,
		setting{"auth.unix.ip/channel", fmt.Sprintf("nfsd %s %d %s", f.Client, expiry, client)},
		setting{"nfsd.export/channel", fmt.Sprintf("%s %s %d %d %d %[5]d 0", client, exportDir, expiry, flags, nobody)},
		setting{"nfsd.fh/channel", fmt.Sprintf(`%s 1 \x00000000 %d %s`, client, expiry, exportDir)})
}

// endGrace returns once the server's grace period is over. Until then it opens no file, so that earlier clients can reclaim theirs.
// There are none. But a kernel that keeps no record of clients refuses to end the period early, and then we wait for its end.
func endGrace(ctx context.Context) error {
	const file = controlDir + "/v4_end_grace"
	if err := apply("/", setting{file, "Y"}); err != nil && !errors.Is(err, unix.EBUSY) {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("its grace period did not end within a minute"))
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if ended, err := readSetting(file); err != nil || ended == "Y" {
			return err
		}
	}
	return context.Cause(ctx)
}

func withdrawNFS() error {
	saved, err := os.ReadFile(savedSettings)
	if err == nil {
		err = giveServerBack(saved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(unmount(controlDir), unmount(exportDir), removeIfThere(savedSettings, savedSettings+wholefile.Partial))
}

func giveServerBack(saved []byte) error {
	var before []setting
	if err := json.Unmarshal(saved, &before); err != nil {
		return err
	}
	if err := apply(controlDir, setting{"threads", "0"}); err != nil {
		return err
	}
	return errors.Join(
		apply(cachesDir, setting{"auth.unix.ip/flush", "1"}, setting{"nfsd.fh/flush", "1"}, setting{"nfsd.export/flush", "1"}),
		apply("/", before...))
}
