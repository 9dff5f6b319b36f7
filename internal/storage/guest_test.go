//go:build guest

package storage

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestGuestUnmountWaitsForAFileToCloseButNotForEver(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mount")
	if err := mount("tmpfs", dir, "tmpfs", ""); err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(filepath.Join(dir, "file"))
	if err != nil {
		t.Fatal(err)
	}
	if err := unmount(dir); !errors.Is(err, unix.EBUSY) {
		t.Errorf("with a file that stays open, unmount gave %v", err)
	}
	time.AfterFunc(100*time.Millisecond, func() { _ = file.Close() })
	if err := unmount(dir); err != nil || exists(dir) {
		t.Errorf("with a file that is about to close, unmount gave %v", err)
	}
}
