package testbed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"rxelab/lab/results"
)

const (
	keeperName  = "rxelab-pair" // the keeper's argv[0]
	keeperReady = "ready"       // all that the keeper writes to standard error if the pair comes up
)

// runKeeper is the process that holds the pair that is up. It joins each connection
// to a side's socket with a new agent session, until it is told to stop or a
// guest dies. The consoles stay in the state folder until the next boot.
func runKeeper() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	var options Options
	if err := json.Unmarshal([]byte(os.Args[1]), &options); err != nil {
		return err
	}
	state, err := openStateDir()
	if err != nil {
		return err
	}
	lock, err := state.claim()
	if err != nil {
		return err
	}
	defer lock.Close()
	for _, stale := range []string{state.path("spec.json"), state.endFile(), state.socket(results.Server), state.socket(results.Client)} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	openConsole := func(side results.Side) (*os.File, error) { return os.Create(state.console(side)) }
	g, err := launch{sides: results.Sides, openConsole: openConsole, progress: os.Stdout}.boot(ctx, options)
	if err != nil {
		return err
	}
	defer g.stop()
	ended := make(chan struct{})
	for side, m := range g.machines {
		listener, err := net.Listen("unix", state.socket(side))
		if err != nil {
			return err
		}
		defer listener.Close()
		go m.relay(listener, ended)
	}
	if err := publish(state, g.spec); err != nil {
		return err
	}
	var died results.Side
	select {
	case <-ctx.Done():
	case <-g.machines[results.Server].streams.CloseChan():
		died = results.Server
	case <-g.machines[results.Client].streams.CloseChan():
		died = results.Client
	}
	defer close(ended)
	return state.recordEnd(died)
}

// publish describes the pair to later commands. It then closes the output, which lets the command
// that started the keeper return.
func publish(state stateDir, s spec) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.WriteFile(state.path("spec.partial"), data, 0o600); err != nil {
		return err
	}
	if err := os.Rename(state.path("spec.partial"), state.path("spec.json")); err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, keeperReady)
	const stdin = 0 // the null device
	return errors.Join(unix.Dup3(stdin, 1, 0), unix.Dup3(stdin, 2, 0))
}

// relay keeps the connections to a guest that has died open until the pair's end is on record. A sweep
// that loses a node looks for a pair again at once, and must not find this one.
func (m *machine) relay(listener net.Listener, ended <-chan struct{}) {
	hangUp := func(conn net.Conn) {
		if m.streams.IsClosed() {
			<-ended
		}
		_ = conn.Close()
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		stream, err := m.open()
		if err != nil {
			hangUp(conn)
			continue
		}
		go func() {
			_, _ = io.Copy(stream, conn)
			_ = stream.Close()
		}()
		go func() {
			_, _ = io.Copy(conn, stream)
			hangUp(conn)
			_, _ = io.Copy(io.Discard, stream) // Otherwise the guest would block on output that nobody reads.
		}()
	}
}
