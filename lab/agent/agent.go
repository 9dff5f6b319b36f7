package agent

import (
	"context"
	"encoding/gob"
	"io"
	"sync"

	"rxelab/internal/build"
	"rxelab/internal/mux"
	"rxelab/internal/stages"
	"rxelab/probes"
)

// session is the state of one client's use of the node.
type session struct {
	lease *lease
	mutex sync.Mutex // held by the calls that measure or change the node
	reservation
}

// reservation lasts from Provision to Release.
type reservation struct {
	journal  *journal
	noted    []string // the keys of the changes that noteOnce has journalled
	link     dataLink
	impaired *qdiscState // how the link was, while it is impaired
	siw      *siwState   // what siw has displaced, while it is the provider
	closers  []io.Closer
	sampler  *probes.Sampler
	tracer   *probes.Tracer
	recorder *stages.Recorder
}

// Serve runs a session until conn ends, and then puts the node back.
func Serve(conn io.ReadWriteCloser) error { return new(session).serve(conn) }

func (s *session) serve(conn io.ReadWriteCloser) error {
	streams, err := mux.Server(conn)
	if err != nil {
		return err
	}
	defer streams.Close()
	handlers := map[string]handler{}
	hello.serve(handlers, greet)
	execute.serve(handlers, runCommand)
	survey.serve(handlers, takeSurvey)
	ways.serve(handlers, findWays)
	lacks.serve(handlers, findLacking)
	examine.serve(handlers, runExamine)
	probe.serve(handlers, runProbe)
	provision.serve(handlers, s.provision)
	prepare.serve(handlers, s.prepare)
	loadDriver.serve(handlers, s.loadDriver)
	useSIW.serve(handlers, s.useSIW)
	configure.serve(handlers, s.configure)
	generate.serve(handlers, s.generate)
	release.serve(handlers, func(context.Context, nothing, exchange[nothing, nothing]) error { return s.release() })

	ctx, cancel := context.WithCancel(context.Background())
	var calls sync.WaitGroup
	for {
		stream, err := streams.Accept()
		if err != nil {
			break
		}
		calls.Go(func() {
			defer stream.Close()
			var name string
			if decoder := gob.NewDecoder(stream); decoder.Decode(&name) == nil && handlers[name] != nil {
				handlers[name](ctx, stream, decoder)
			}
		})
	}
	defer announceEnding()()
	cancel()
	calls.Wait()
	return s.release()
}

func greet(_ context.Context, _ nothing, x exchange[nothing, string]) error {
	id, err := build.ID()
	if err != nil {
		return err
	}
	return x.emit(id)
}
