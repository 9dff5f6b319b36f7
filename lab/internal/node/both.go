package node

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"rxelab/internal/echo"
	"rxelab/lab/agent"
	"rxelab/lab/results"
)

// OnBoth does something on both nodes at once. When it fails on one, the other
// gets a moment to give its own account before it is cancelled. The failures are joined
// in the order in which they came, except that one which only echoes the other is last.
// If one guest's death has lost both nodes, that guest's console is shown once.
func OnBoth(ctx context.Context, deadline time.Duration, do func(context.Context, results.Side) error) error {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	var mutex sync.Mutex
	var causes, echoes []error
	var group sync.WaitGroup
	for _, side := range results.Sides {
		group.Go(func() {
			err := do(ctx, side)
			if err == nil {
				return
			}
			time.AfterFunc(3*time.Second, cancel)
			mutex.Lock()
			defer mutex.Unlock()
			switch {
			case len(causes) > 0 && oneLoss(causes[0], err):
			case echo.Is(err):
				echoes = append(echoes, fmt.Errorf("%s: %w", side, err))
			case len(causes)+len(echoes) == 0 || !errors.Is(err, context.Canceled):
				causes = append(causes, fmt.Errorf("%s: %w", side, err))
			}
		})
	}
	group.Wait()
	return errors.Join(append(causes, echoes...)...)
}

// oneLoss reports whether two errors are of lost nodes, and give the same evidence below their first lines.
func oneLoss(a, b error) bool {
	_, first, hasEvidence := strings.Cut(a.Error(), "\n")
	_, second, _ := strings.Cut(b.Error(), "\n")
	return errors.Is(a, agent.ErrLost) && errors.Is(b, agent.ErrLost) && hasEvidence && first == second
}
