package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"rxelab/internal/storage"
	"rxelab/rxe"
)

// journalPath is on a file system that a reboot empties, because a reboot also undoes the changes.
const journalPath = "/run/rxelab/journal"

// change is a line of the journal: the state of one thing before it was changed. Another build of
// rxelab may read it, so its keys must not change.
type change struct {
	Modules []string      `json:"modules,omitzero"` // the modules that were loaded before
	Device  rxe.Device    `json:"device,omitzero"`  // a device that was added
	Driver  rxe.Device    `json:"driver,omitzero"`  // a device that ran on the kernel's own module
	Netdev  *netdevState  `json:"netdev,omitzero"`
	Qdisc   *qdiscState   `json:"qdisc,omitzero"`
	Storage *storageState `json:"storage,omitzero"`
	SIW     *siwState     `json:"siw,omitzero"`
}

func (c change) undo() error {
	switch {
	case c.Modules != nil:
		return unloadRDMAModules(c.Modules)
	case c.Driver != rxe.Device{}:
		return replaceDriver(c.Driver, nil)
	case c.Storage != nil:
		return unloadNewModules(c.Storage.ModulesBefore, storage.Modules...)
	case c.SIW != nil:
		return c.SIW.restore()
	case c.Qdisc != nil:
		return c.Qdisc.restore()
	case c.Netdev != nil:
		return c.Netdev.restore()
	}
	devices, err := rxe.List()
	if !slices.Contains(devices, c.Device) {
		return err
	}
	return rxe.Delete(c.Device.Name)
}

// journal is the record of a node's changes. The agent that holds it has the node to itself,
// because two sweeps at once would each count the other's work.
type journal struct {
	file *os.File
	lock *flock.Flock
}

var errTaken = errors.New("another sweep is measuring on this node")

// openJournal takes the journal, and undoes what an agent that died left in it.
func openJournal(ctx context.Context, timeout time.Duration) (*journal, error) {
	if err := os.MkdirAll(filepath.Dir(journalPath), 0o755); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	lock := flock.New(journalPath)
	locked, err := lock.TryLock() // TryLockContext makes no attempt without patience.
	if err == nil && !locked {
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil && ctx.Err() != nil {
		return nil, errTaken
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, errors.New("the kernel lacks CONFIG_FILE_LOCKING, which a sweep needs to have the node to itself")
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", journalPath, err)
	}
	file, err := os.OpenFile(journalPath, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	j := &journal{file, lock}
	// A change that cannot be undone at the second attempt is reported and dropped. Otherwise it would
	// block the node until a reboot.
	if _, err := j.undo(); err != nil {
		return nil, errors.Join(fmt.Errorf("undo what an earlier sweep left: %w", err), file.Close(), lock.Close())
	}
	return j, nil
}

// note records a change. It must be called before the change is made.
func (j *journal) note(c change) error {
	if err := json.NewEncoder(j.file).Encode(c); err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	return nil
}

// undo empties the journal, and returns what it could not undo.
func (j *journal) undo() (failed []change, err error) {
	var changes []change
	for decoder := json.NewDecoder(io.NewSectionReader(j.file, 0, 1<<30)); ; {
		var c change
		if decoder.Decode(&c) != nil { // If a line is incomplete, its change was never made.
			break
		}
		changes = append(changes, c)
	}
	// Storage comes and goes with each run, so whatever is left of it is the latest change.
	if i := slices.IndexFunc(changes, func(c change) bool { return c.Storage != nil }); i >= 0 {
		if err = storage.Remove(); err != nil {
			failed, changes = []change{changes[i]}, slices.Delete(changes, i, i+1)
		}
	}
	for _, c := range slices.Backward(changes) {
		if failure := c.undo(); failure != nil {
			failed, err = slices.Insert(failed, 0, c), errors.Join(err, failure)
		}
	}
	return failed, errors.Join(err, j.file.Truncate(0))
}

// Close undoes the changes. Those that fail stay for the next agent to try.
func (j *journal) Close() error {
	failed, err := j.undo()
	for _, c := range failed {
		err = errors.Join(err, j.note(c))
	}
	return errors.Join(err, j.file.Close(), j.lock.Close())
}
