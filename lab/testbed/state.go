package testbed

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"rxelab/lab/results"
)

var errNotUp = errors.New("no pair is up")

// stateDir is where the pair that is up can be found. Its keeper holds a lock
// on the file "lock", so the files of a keeper that was killed are known to be stale.
type stateDir struct {
	dir *os.File
}

func openStateDir() (stateDir, error) {
	path := filepath.Join(os.TempDir(), fmt.Sprintf("rxelab-%d", os.Geteuid()))
	if runtimeDir := os.Getenv("XDG_RUNTIME_DIR"); unix.Access(runtimeDir, unix.W_OK) == nil {
		path = filepath.Join(runtimeDir, "rxelab")
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return stateDir{}, err
	}
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return stateDir{}, err
	}
	var info unix.Stat_t
	if err := unix.Fstat(int(dir.Fd()), &info); err != nil || int(info.Uid) != os.Geteuid() || info.Mode&0o077 != 0 {
		return stateDir{}, errors.Join(fmt.Errorf("%s must belong to this user alone", path), err, dir.Close())
	}
	return stateDir{dir}, nil
}

func (s stateDir) close() { _ = s.dir.Close() }

// path goes through the descriptor, as a socket's path may have only 107 bytes.
func (s stateDir) path(name string) string {
	return fmt.Sprintf("/proc/self/fd/%d/%s", s.dir.Fd(), name)
}

func (s stateDir) socket(side results.Side) string { return s.path(string(side) + ".sock") }

func (s stateDir) console(side results.Side) string {
	return filepath.Join(s.dir.Name(), string(side)+".console")
}

// endFile, like a console, can still be read after close.
func (s stateDir) endFile() string { return filepath.Join(s.dir.Name(), "ended") }

// recordEnd withdraws the pair, and notes which guest has died. None has if the keeper was told to end.
func (s stateDir) recordEnd(died results.Side) error {
	return errors.Join(os.WriteFile(s.endFile(), []byte(died), 0o600), os.Remove(s.path("spec.json")))
}

// end returns what recordEnd has noted.
func (s stateDir) end() (died results.Side, ended bool) {
	side, err := os.ReadFile(s.endFile())
	return results.Side(side), err == nil
}

// claim makes this process the keeper until it ends or closes the file. It takes
// a record lock and not flock(2), because only that kind tells who holds it.
func (s stateDir) claim() (*os.File, error) {
	lock, err := os.OpenFile(s.path("lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.FcntlFlock(lock.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err != nil {
		return nil, errors.Join(errors.New("another `rxelab up` is still starting its guests"), lock.Close())
	}
	return lock, nil
}

// keeper returns the keeper's process ID.
func (s stateDir) keeper() (int, error) {
	lock, err := os.Open(s.path("lock"))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, errNotUp
	}
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	holder := unix.Flock_t{Type: unix.F_WRLCK}
	if err := unix.FcntlFlock(lock.Fd(), unix.F_GETLK, &holder); err != nil {
		return 0, err
	}
	if holder.Type == unix.F_UNLCK {
		return 0, errNotUp
	}
	return int(holder.Pid), nil
}

// spec describes the pair that is up. It is stale unless there is a keeper.
func (s stateDir) spec() (spec, error) {
	data, err := os.ReadFile(s.path("spec.json"))
	if _, ended := s.end(); ended {
		return spec{}, mismatchError("it is ending")
	}
	if errors.Is(err, fs.ErrNotExist) {
		return spec{}, mismatchError("it is still booting")
	}
	var up spec
	if err == nil {
		err = json.Unmarshal(data, &up)
	}
	return up, err
}
