package node

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"rxelab/lab/internal/ownership"
	"rxelab/lab/results"
)

// Pair is two nodes, with the link that has been chosen for them and the rules that apply to them.
type Pair struct {
	Connection
	Link  Link
	Rules ownership.Rules
}

// Open connects to two nodes and chooses their link. It changes nothing on them.
func Open(ctx context.Context, connect Connector, request Request, progress io.Writer) (*Pair, error) {
	connection, err := connect(ctx, request, progress)
	if err != nil {
		return nil, err
	}
	p := &Pair{Connection: connection, Rules: ownership.Of(request.Placement.Testbed)}
	if p.Link, err = p.findLink(ctx, request.Placement); err != nil {
		p.Close()
		return nil, err
	}
	if !p.Rules.Boots {
		p.describeFromSurveys()
	} else if p.Link.routed() {
		p.Environment.Link += ", through a router"
	}
	return p, nil
}

// Ping returns an error that wraps agent.ErrLost if a node has died or hangs.
func (p *Pair) Ping(ctx context.Context) error {
	return OnBoth(ctx, time.Minute, func(ctx context.Context, side results.Side) error { return p.Nodes[side].Ping(ctx) })
}

func (p *Pair) findLink(ctx context.Context, placement results.Placement) (Link, error) {
	sites := map[results.Side]*site{}
	for _, side := range results.Sides {
		sites[side] = &site{side: side, ssh: p.SSH[side]}
	}
	// This must outlast the three minutes for which Survey may wait, so that the node's own error is the one reported.
	err := OnBoth(ctx, 4*time.Minute, func(ctx context.Context, side results.Side) (err error) {
		sites[side].Survey, err = p.Nodes[side].Survey(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = OnBoth(ctx, time.Minute, func(ctx context.Context, side results.Side) (err error) {
		sites[side].ways, err = p.Nodes[side].Ways(ctx, slices.Concat(sites[PeerOf(side)].addresses(), p.SSH[side]))
		return err
	})
	if err != nil {
		return nil, err
	}
	return chooseLink(placement, sites[results.Server], sites[results.Client])
}

// describeFromSurveys fills in what a testbed can know only of nodes that it has booted.
func (p *Pair) describeFromSurveys() {
	server, client, e := p.Link[results.Server].site, p.Link[results.Client].site, &p.Environment
	if server.Hypervisor != "" || client.Hypervisor != "" {
		e.Hypervisor = strings.Join(slices.Compact([]string{cmp.Or(client.Hypervisor, "none"), cmp.Or(server.Hypervisor, "none")}), " and ")
	}
	switch {
	case server.Accelerator == results.TCG, client.Accelerator == results.TCG:
		e.Accelerator = results.TCG
	case server.Accelerator == client.Accelerator:
		e.Accelerator = server.Accelerator
	}
	e.Link = "one subnet"
	if p.Link.routed() {
		e.Link = "through a router"
	}
}
