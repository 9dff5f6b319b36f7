package node

import (
	"context"
	"io"
	"net/netip"

	"rxelab/lab/internal/ownership"
	"rxelab/lab/results"
	"rxelab/lab/testbed"
)

// Request says which two nodes are wanted.
type Request struct {
	Placement results.Placement
	// Guests describes the nodes, if rxelab boots them.
	Guests testbed.Options
	// NewBoot says that the pair that is up will not do.
	NewBoot bool
}

// Connection is a session with each of two nodes. [testbed.Pair] describes its fields.
type Connection struct {
	Nodes             map[results.Side]Node
	Environment       results.Environment
	NoOffloads        bool
	NoUDPSegmentation string
	NoUsr             string
	Disposable        bool
	SSH               map[results.Side][]netip.Addr
	WatchHost         func() (since func() testbed.Contention)
	Close             func()
}

// Connector yields two nodes. [Testbed] is the real one.
type Connector func(ctx context.Context, request Request, progress io.Writer) (Connection, error)

// Testbed boots or reaches the nodes of a request.
func Testbed(ctx context.Context, request Request, progress io.Writer) (_ Connection, err error) {
	var pair *testbed.Pair
	switch {
	case !ownership.Of(request.Placement.Testbed).Boots:
		pair, err = testbed.Reach(ctx, request.Placement, progress)
	case request.NewBoot:
		pair, err = testbed.Boot(ctx, request.Guests, progress)
	default:
		pair, err = testbed.Open(ctx, request.Guests, progress)
	}
	if err != nil {
		return Connection{}, err
	}
	return Connection{
		Nodes:       map[results.Side]Node{results.Server: pair.Server, results.Client: pair.Client},
		Environment: pair.Environment, NoOffloads: pair.NoOffloads, NoUDPSegmentation: pair.NoUDPSegmentation, NoUsr: pair.NoUsr, Disposable: pair.Disposable,
		SSH: pair.SSH, WatchHost: pair.WatchHost, Close: pair.Close,
	}, nil
}
