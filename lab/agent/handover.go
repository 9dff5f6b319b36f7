package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// endingLock is shared by the sessions that have lost their controller, until they have put the node back.
func endingLock() *flock.Flock {
	return flock.New(filepath.Dir(journalPath), flock.SetFlag(os.O_RDONLY))
}

const (
	// noticingTime is for a session to notice that its controller has just gone.
	noticingTime = 10 * time.Second
	// endingPatience is for it to put the node back. That may have to wait for the timeouts of NFS.
	endingPatience = 3 * time.Minute
)

// announceEnding tells the next session that the journal is worth waiting for, until done is called.
func announceEnding() (done func()) {
	lock := endingLock()
	_ = lock.RLock() // This fails where there has never been a journal.
	return func() { _ = lock.Close() }
}

func isAnyEnding() bool {
	lock := endingLock()
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

// takeJournal waits for a session that is putting the node back, but not for one that measures.
func takeJournal(ctx context.Context) (*journal, error) {
	j, err := openJournal(ctx, noticingTime)
	if !errors.Is(err, errTaken) {
		return j, err
	}
	if !isAnyEnding() {
		return openJournal(ctx, 0) // It may have ended this moment.
	}
	if j, err = openJournal(ctx, endingPatience); errors.Is(err, errTaken) {
		return nil, fmt.Errorf("a sweep that was cut off has not put this node back after %s: try again later, or restart the node", endingPatience)
	}
	return j, err
}
