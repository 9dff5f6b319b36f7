package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"rxelab/internal/cputime"
	"rxelab/lab/agent"
	"rxelab/lab/axis"
	"rxelab/lab/internal/node"
	"rxelab/lab/results"
	"rxelab/lab/testbed"
	"rxelab/probes"
	"rxelab/rxe"
	"rxelab/rxe/doctor"
	"rxelab/rxe/driver"
)

const fakeRelease = "6.12.1"

// fakePair stands for two nodes. It makes no traffic: it notes what the runner asks of
// it, and fails where a test tells it to.
type fakePair struct {
	server, client *fakeNode
	ssh            map[results.Side][]netip.Addr
	disposable     bool
	// fault, if set, sees each call first. If it returns an error, the call fails with it.
	fault func(context.Context, call) error
	// program, if set, adds to the report of a job that runs a program.
	program func(*agent.Program, *agent.Report)

	mutex    sync.Mutex
	calls    []call
	requests []node.Request
	open     int // connections
}

// call is one thing that was asked of a node, and the state that the node was in.
type call struct {
	Side   results.Side
	Method string
	Boot   int
	State  state
	Job    agent.Job
}

// state is what the runner can change on a node.
type state struct {
	Provisioned bool
	Driver      string
	Settings    agent.Settings
}

type fakeNode struct {
	lacksUSO bool
	pair     *fakePair
	side     results.Side
	survey   agent.Survey
	hostname string
	findings []doctor.Finding
	lacks    []string
	state    state
	lost     bool
}

// newFakePair returns nodes with two CPUs, whose link is eth1.
func newFakePair() *fakePair {
	p := &fakePair{}
	newNode := func(side results.Side, address string) *fakeNode {
		return &fakeNode{pair: p, side: side, hostname: string(side), survey: agent.Survey{
			BootID: string(side), CPUs: []int{0, 1}, NUMANodes: map[int][]int{0: {0}, 1: {1}},
			Netdevs: []rxe.Netdev{{Name: "eth1", Base: "eth1", MTU: 1500, Ethernet: true, Addresses: []netip.Addr{netip.MustParseAddr(address)}}},
		}}
	}
	p.server, p.client = newNode(results.Server, "10.0.0.1"), newNode(results.Client, "10.0.0.2")
	return p
}

func (p *fakePair) nodes() []*fakeNode { return []*fakeNode{p.server, p.client} }

func (p *fakePair) runner() Runner {
	return Runner{p.connect, func(_ context.Context, name axis.Module, _ driver.Recipe, _ io.Writer) (module, error) {
		return module{image: []byte(name), release: fakeRelease, buildID: string(name)}, nil
	}}
}

func (p *fakePair) connect(_ context.Context, request node.Request, _ io.Writer) (node.Connection, error) {
	p.requests = append(p.requests, request)
	p.open++
	for _, n := range p.nodes() {
		if n.lost || p.disposable {
			n.state, n.lost = state{}, false
		}
	}
	return node.Connection{
		Nodes:       map[results.Side]node.Node{results.Server: p.server, results.Client: p.client},
		Environment: results.Environment{Accelerator: results.KVM, Clock: request.Guests.Clock},
		Disposable:  p.disposable, SSH: p.ssh,
		WatchHost: new(testbed.Pair).WatchHost,
		Close:     func() { p.open-- },
	}, nil
}

// asked returns the calls of one method on one side.
func (p *fakePair) asked(side results.Side, method string) []call {
	return slices.DeleteFunc(slices.Clone(p.calls), func(c call) bool { return c.Side != side || c.Method != method })
}

// failAt makes some calls of a method fail on one side. They are counted from 1.
func (p *fakePair) failAt(side results.Side, method string, err error, numbers ...int) {
	p.fault = func(_ context.Context, c call) error {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if c.Side == side && c.Method == method && slices.Contains(numbers, len(p.asked(side, method))) {
			return err
		}
		return nil
	}
}

// checkPutBack fails a test if a node is left changed, or a connection open.
func (p *fakePair) checkPutBack(t *testing.T) {
	t.Helper()
	for _, n := range p.nodes() {
		if !n.lost && n.state != (state{}) {
			t.Errorf("the %s was left as %+v", n.side, n.state)
		}
	}
	if p.open != 0 {
		t.Errorf("%d connections were left open", p.open)
	}
}

// errGone is the fault that takes a node away until the next connection.
var errGone = fmt.Errorf("%w: it has gone", agent.ErrLost)

func (n *fakeNode) note(ctx context.Context, method string, job agent.Job) error {
	p := n.pair
	p.mutex.Lock()
	c := call{Side: n.side, Method: method, Boot: len(p.requests), State: n.state, Job: job}
	p.calls = append(p.calls, c)
	p.mutex.Unlock()
	if n.lost {
		return errGone
	}
	if p.fault == nil {
		return ctx.Err()
	}
	err := p.fault(ctx, c)
	n.lost = err == errGone //nolint:errorlint // only this very value takes a node away
	return cmp.Or(err, ctx.Err())
}

func (n *fakeNode) Ping(ctx context.Context) error { return n.note(ctx, "Ping", agent.Job{}) }

func (n *fakeNode) Survey(ctx context.Context) (agent.Survey, error) {
	return n.survey, n.note(ctx, "Survey", agent.Job{})
}

// Ways routes each address by the interface that has an address in the same /24.
func (n *fakeNode) Ways(ctx context.Context, to []netip.Addr) (map[netip.Addr]rxe.Way, error) {
	ways := map[netip.Addr]rxe.Way{}
	for _, netdev := range n.survey.Netdevs {
		for _, address := range to {
			if netip.PrefixFrom(netdev.Addresses[0], 24).Contains(address) {
				ways[address] = rxe.Way{Netdev: netdev.Name, Local: address == netdev.Addresses[0]}
			}
		}
	}
	return ways, n.note(ctx, "Ways", agent.Job{})
}

func (n *fakeNode) Lacks(ctx context.Context, _ []string) ([]string, error) {
	return n.lacks, n.note(ctx, "Lacks", agent.Job{})
}

func (n *fakeNode) Examine(ctx context.Context, _ doctor.Target) ([]doctor.Finding, error) {
	return n.findings, n.note(ctx, "Examine", agent.Job{})
}

// Probe loses its packets for as long as the node is set to lose any.
func (n *fakeNode) Probe(ctx context.Context, target doctor.Target, _ chan<- doctor.Note, _ <-chan doctor.Note) (doctor.Account, error) {
	in := doctor.Flow{Received: n.state.Settings.Impairment.LossPercent == 0}
	account := doctor.Account{Node: target.Node, Address: target.Address, LinkMTU: 1500, Out: []doctor.Flow{{}}, In: []doctor.Flow{in}}
	return account, n.note(ctx, "Probe", agent.Job{})
}

func (n *fakeNode) Provision(ctx context.Context, _ agent.End) error {
	return n.change(ctx, "Provision", func(s *state) { s.Provisioned = true })
}

func (n *fakeNode) Prepare(ctx context.Context, _ time.Duration) (agent.Readiness, error) {
	return agent.Readiness{Idle: cputime.Usage{Window: time.Second}}, n.note(ctx, "Prepare", agent.Job{})
}

func (n *fakeNode) LoadDriver(ctx context.Context, image []byte) error {
	return n.change(ctx, "LoadDriver", func(s *state) { s.Driver = string(image) })
}

func (n *fakeNode) UseSIW(ctx context.Context, image []byte) error {
	return n.change(ctx, "UseSIW", func(s *state) { s.Driver = "siw from " + cmp.Or(string(image), "the kernel") })
}

func (n *fakeNode) Configure(ctx context.Context, settings agent.Settings) (results.Node, error) {
	err := n.change(ctx, "Configure", func(s *state) {
		was := s.Settings
		s.Settings = agent.Settings{LinkMTU: cmp.Or(settings.LinkMTU, was.LinkMTU), Offloads: cmp.Or(settings.Offloads, was.Offloads), Impairment: settings.Impairment}
	})
	described := results.Node{Hostname: n.hostname, Kernel: fakeRelease, Module: cmp.Or(n.state.Driver, "stock"), CPUs: 2}
	if n.state.Settings.Offloads != axis.Off {
		described.Offloads = []string{"tx-tcp-segmentation"}
	}
	if n.state.Settings.Offloads == axis.AllOffloads && !n.lacksUSO {
		described.Offloads = append(described.Offloads, "tx-udp-segmentation")
	}
	return described, err
}

func (n *fakeNode) Release(ctx context.Context) error {
	return n.change(ctx, "Release", func(s *state) { *s = state{} })
}

func (n *fakeNode) change(ctx context.Context, method string, apply func(*state)) error {
	err := n.note(ctx, method, agent.Job{})
	if err == nil {
		apply(&n.state)
	}
	return err
}

func (n *fakeNode) Exec(ctx context.Context, _ agent.Command) (int, error) {
	return 0, n.note(ctx, "Exec", agent.Job{})
}

// Generate reports 1000 messages in a second. The client is busy for 30 ms, and the server for 20.
func (n *fakeNode) Generate(ctx context.Context, job agent.Job, listening func(agent.Invitation)) (agent.Report, error) {
	busy := 30 * time.Millisecond
	if n.side == results.Server {
		busy = 20 * time.Millisecond
		listening(agent.Invitation{Port: 7})
	}
	report := agent.Report{Messages: 1000, Elapsed: time.Second, CPU: cputime.Usage{Window: time.Second, Busy: []time.Duration{busy, 0}}}
	if job.Program != nil && n.pair.program != nil {
		n.pair.program(job.Program, &report)
	}
	if job.Trace {
		report.Trace = &probes.Trace{Calls: map[string]int64{"called_on_the_" + string(n.side): 5}}
	}
	return report, n.note(ctx, "Generate", job)
}
