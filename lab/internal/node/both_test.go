package node

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"rxelab/lab/agent"
	"rxelab/lab/results"
)

func TestOnlyTheSameConsoleOfLostNodesIsShownOnce(t *testing.T) {
	lost := func(evidence string) error { return fmt.Errorf("%w: EOF%s", agent.ErrLost, evidence) }
	for _, c := range []struct {
		name           string
		server, client error
		lines          int
	}{
		{"one death", lost(", because the client has died\nclient's oops"), lost("\nclient's oops"), 2},
		{"two deaths", lost("\nserver's oops"), lost("\nclient's oops"), 4},
		{"no consoles", lost(""), lost(""), 2},
		{"the same advice", errors.New("no device\nadd one"), errors.New("no address\nadd one"), 4},
	} {
		err := OnBoth(t.Context(), time.Minute, func(_ context.Context, side results.Side) error {
			if side == results.Server {
				return c.server
			}
			return c.client
		})
		if len(strings.Split(err.Error(), "\n")) != c.lines || errors.Is(err, agent.ErrLost) != errors.Is(c.server, agent.ErrLost) {
			t.Errorf("%s: %q", c.name, err)
		}
	}
}
