package agent

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"rxelab/lab/axis"
	"rxelab/rxe"
)

// End is a node's end of the data link.
type End struct {
	Netdev  string // may be a VLAN
	Address netip.Addr
	Peer    netip.Addr // the address of the other end
}

// dataLink is an End with its RDMA device.
type dataLink struct {
	End
	Device   rxe.Device // It is siw's while that is the provider.
	Provider axis.Provider
}

// gidIndex returns the index of the GID that has the link's address. siw has only one.
func (l dataLink) gidIndex() (int, error) {
	if l.Provider == axis.SIW {
		return 0, nil
	}
	_, gid, err := rxe.Find([]rxe.Device{l.Device}, l.Address)
	return gid.Index, err
}

var (
	provision = method[End, nothing, nothing]("provision")
	release   = method[nothing, nothing, nothing]("release")

	errNotProvisioned = errors.New("the node has not been provisioned")
)

// Provision reserves the node for this session, and adds an rxe device for its
// end of the link unless there is one. It comes before Prepare, Configure and
// Generate.
func (c *Client) Provision(ctx context.Context, end End) error {
	return provision.call(ctx, c, end, nil, nil)
}

// Release puts the node back as it was. The end of the session does that too,
// but cannot report a failure.
func (c *Client) Release(ctx context.Context) error {
	return release.call(ctx, c, nothing{}, nil, nil)
}

func (s *session) provision(ctx context.Context, end End, _ exchange[nothing, nothing]) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.journal, err = openJournal(ctx, noticingTime); err != nil {
		return err
	}
	s.closers = append(s.closers, s.journal)
	netdev, err := rxe.LookupNetdev(end.Netdev)
	if err != nil {
		return err
	}
	devices, err := rxe.List()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(devices, func(d rxe.Device) bool { return d.Netdev == netdev.Base }); i >= 0 {
		s.link = dataLink{End: end, Device: devices[i]}
		return nil
	}
	s.link = dataLink{End: end, Device: rxe.Device{Name: rxe.FreeName(), Netdev: netdev.Base}}
	if err := s.addDevice(); err != nil {
		return err
	}
	_ = s.link.awaitReady(ctx, 3*time.Second) // If the link is not ready, the doctor says why.
	return nil
}

func (s *session) addDevice() error {
	before, err := loadedModuleNames()
	if err != nil {
		return err
	}
	if err := errors.Join(s.journal.note(change{Modules: before}), s.journal.note(change{Device: s.link.Device})); err != nil {
		return err
	}
	_, err = rxe.Add(s.link.Device.Name, s.link.Device.Netdev)
	return err
}

// awaitReady waits for the port to be active, with a GID for the address.
func (l dataLink) awaitReady(ctx context.Context, timeout time.Duration) error {
	for deadline := time.Now().Add(timeout); ; time.Sleep(20 * time.Millisecond) {
		port, err := l.Device.Port()
		if err == nil && !port.Active() {
			err = fmt.Errorf("the port of %s is %s", l.Device.Name, port.State)
		}
		if err == nil {
			_, err = l.gidIndex()
		}
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (s *session) release() (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer.Close())
	}
	s.reservation = reservation{}
	return err
}
