package agent

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"time"

	"rxelab/internal/storage"
)

// These say how long the server waits.
const (
	// endingTime is for its program to end by itself, and so to fail, once the client is done.
	endingTime = 5 * time.Second
	// clientTeardownTime is for the client's teardown when a run is cancelled, as that may need the server.
	clientTeardownTime = 20 * time.Second
)

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", nil)
	if err != nil {
		return 0, err
	}
	return int(netip.MustParseAddrPort(listener.Addr().String()).Port()), listener.Close()
}

func runServerProgram(ctx context.Context, a assignment, w *window, invite func(Invitation) (net.Conn, error)) (err error) {
	var invitation Invitation
	if invitation.Port, err = freePort(); err != nil {
		return err
	}
	r, err := newProgramRun(a, w, invitation, true)
	if err != nil {
		return err
	}
	r.betweenSteps(ctx, func() error {
		if r.Program.Storage != "" {
			if err := storage.Export(ctx, r.fabric, r.Program.StorageBytes); err != nil {
				return err
			}
		}
		before := listeners(a.Link.Device)
		p, finish, err := r.start(context.WithoutCancel(ctx), step{name: programStep, script: r.Program.Script})
		if err != nil {
			return err
		}
		defer finish()
		if invitation.Relayed, err = p.awaitReady(ctx, r.Program.Relay, func() bool { return before.grownTo(listeners(a.Link.Device)) }); err != nil {
			return err
		}
		conn, err := invite(invitation)
		if err != nil {
			return err
		}
		return r.serve(ctx, p, converse(conn))
	})
	return nil
}

// serve keeps the program running until the client is done, and then judges how it ends.
func (r *programRun) serve(ctx context.Context, p *process, client *conversation) error {
	defer client.hangUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(clientTeardownTime, client.hangUp) })()
	go func() {
		if p.failure() != nil {
			client.hangUp()
		}
	}()
	m, err := r.follow(client)
	switch {
	case err != nil:
		p.stopAfter(time.Second)
	case r.Program.Ends:
		defer context.AfterFunc(ctx, func() { p.stopAfter(0) })()
		p.stopAfter(r.Program.Timeout)
	default:
		p.stopAfter(endingTime)
	}
	if failure := p.failure(); failure != nil {
		return failure
	}
	if err != nil {
		return fmt.Errorf("%w%s", err, p.outputTail())
	}
	return m.finish()
}

// follow opens and closes the window as the client does, and waits for the client's teardown.
func (r *programRun) follow(client *conversation) (*programWindow, error) {
	if err := client.hear(); err != nil {
		return nil, err
	}
	m, err := newProgramWindow(r.assignment, r.window)
	if err = cmp.Or(err, client.say()); err != nil {
		return nil, err
	}
	var atClient error
	over := make(chan struct{})
	go func() {
		atClient = client.hear()
		close(over)
	}()
	if err := m.during(over); err != nil {
		return nil, err
	}
	return m, cmp.Or(atClient, client.ask())
}
