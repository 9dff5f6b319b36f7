package agent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// endingPath is locked by each session that has lost its controller, until it has put the node back.
var endingPath = filepath.Dir(journalPath)

const (
	// noticingTime is for a session to notice that its controller has just gone.
	noticingTime = 5 * time.Second
	// endingPatience is for it to put the node back. That may have to wait for the timeouts of NFS.
	endingPatience = 3 * time.Minute
)

// announceEnding tells the next session that the node is worth waiting for, until done is called.
func announceEnding() (done func()) {
	lock := flock.New(endingPath, flock.SetFlag(os.O_RDONLY))
	_ = lock.RLock() // This fails where there has never been a journal.
	return func() { _ = lock.Close() }
}

func isLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

// awaitPutBack waits for a session that is putting the node back, but not for one that measures. Until
// then the node may have that session's MTU, or no driver at all.
func awaitPutBack(ctx context.Context) error {
	for began := time.Now(); isLocked(journalPath) && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		switch waited := time.Since(began); {
		case waited > endingPatience:
			return fmt.Errorf("a sweep that was cut off has not put this node back after %s: try again later, or restart the node", endingPatience)
		case waited > noticingTime && !isLocked(endingPath):
			return nil
		}
	}
	return ctx.Err()
}
