package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"rxelab/internal/build"
	"rxelab/lab/agent"
	"rxelab/lab/results"
)

// upPair is the pair that is up, as another command than its keeper sees it.
type upPair struct {
	state     stateDir
	spec      spec
	keeperPID int
}

// stoppedAdvice follows the error that names a stopped process of the pair that is up.
const stoppedAdvice = "continue it with `kill -CONT`, or end the pair with `rxelab down`"

// attach connects to the pair that is up, if it fits the options.
func attach(ctx context.Context, options Options) (*Pair, error) {
	state, err := openStateDir()
	if err != nil {
		return nil, err
	}
	defer state.close()
	up := upPair{state: state}
	if up.keeperPID, err = state.keeper(); err != nil {
		return nil, err
	}
	if up.spec, err = state.spec(); err != nil {
		return nil, err
	}
	id, err := build.ID()
	if err != nil {
		return nil, err
	}
	u, err := findUserland()
	if err != nil {
		return nil, err
	}
	if err := up.spec.fits(options, id, u); err != nil {
		return nil, err
	}
	for _, side := range results.Sides {
		if err := checkRunning(up.processes(side)...); err != nil {
			return nil, fmt.Errorf("the pair that is up cannot answer, because %w: %s", err, stoppedAdvice)
		}
	}
	pair, err := up.spec.connect(ctx, up.dial)
	if errors.Is(err, agent.ErrLost) {
		return nil, fmt.Errorf("%w\nThe pair that is up does not answer: end it with `rxelab down`", err)
	}
	return pair, err
}

// processes returns the processes through which one side's agent is reached.
func (u upPair) processes(side results.Side) []hostProcess {
	return []hostProcess{qemuOf(side, u.spec.Processes[side]), {"the pair's keeper", u.keeperPID}}
}

// dial is a dialer. It leaves a stopped QEMU as it is, so the pair can be continued.
func (u upPair) dial(side results.Side) (io.ReadWriteCloser, func() string, error) {
	socket, err := net.Dial("unix", u.state.socket(side))
	if err != nil {
		return nil, nil, err
	}
	conn := watchForStop(socket, socket.Close, u.processes(side)...)
	evidence := func() string {
		if err := conn.stopped(); err != nil {
			return fmt.Sprintf(", because %v: %s", err, stoppedAdvice)
		}
		switch died, ended := u.state.end(); {
		case !ended || died == side:
			return u.consoleTail(side)
		case died == "":
			return ", because the pair was ended, as by `rxelab down`"
		default:
			return fmt.Sprintf(", because the %s has died, which ends the pair%s", died, u.consoleTail(died))
		}
	}
	return conn, evidence, nil
}

func (u upPair) consoleTail(side results.Side) string {
	console, err := os.Open(u.state.console(side))
	if err != nil {
		return ""
	}
	defer console.Close()
	return consoleTail(side, console)
}
