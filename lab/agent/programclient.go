package agent

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"rxelab/internal/storage"
)

// drainingTime is how long the I/O of a run that is cut off may wait for the server.
const drainingTime = 3 * time.Second

func runClientProgram(ctx context.Context, a assignment, w *window, conn net.Conn) error {
	server := converse(conn)
	defer server.hangUp()
	r, err := newProgramRun(a, w, a.Server, false)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	go func() {
		<-server.hungUp
		stop(errOtherProgram)
	}()
	if r.Program.Storage != "" {
		context.AfterFunc(ctx, func() { time.AfterFunc(drainingTime, storage.Abandon) })
	}
	r.betweenSteps(ctx, func() error {
		if err := r.attachStorage(); err != nil {
			return err
		}
		if r.Program.Marks {
			return r.measureBetweenMarks(ctx, server)
		}
		return r.measureWhole(ctx, server)
	})
	if r.report.Failure == "" {
		r.fail(server.say())
	}
	return nil
}

func (r *programRun) attachStorage() error {
	if r.Program.Storage == "" {
		return nil
	}
	file, err := storage.Attach(r.fabric)
	r.env, r.Program.Dir = append(r.env, "RXELAB_FILE="+file), storage.ScratchDir
	return err
}

// measureWhole has the window last as long as the program, or as its gauge says.
func (r *programRun) measureWhole(ctx context.Context, server *conversation) error {
	m, err := newProgramWindow(r.assignment, r.window)
	if err != nil {
		return err
	}
	if err := server.ask(); err != nil {
		return err
	}
	began := time.Now()
	p, finish, err := r.start(ctx, step{name: programStep, script: r.Program.Script})
	if err != nil {
		return err
	}
	defer finish()
	if r.Program.Gauge == nil {
		r.report.StartUp = followProgress(r.Link, began, p.ended).startUp()
	}
	if err := cmp.Or(m.during(p.ended), p.failure()); err != nil {
		return err
	}
	r.window.report.Messages, r.window.report.Elapsed = 1, p.endedAt.Sub(began)
	return cmp.Or(server.ask(), m.finish())
}

// measureBetweenMarks has the program wait while the windows open, and again while they close.
func (r *programRun) measureBetweenMarks(ctx context.Context, server *conversation) error {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "marks"), os.NewFile(uintptr(fds[1]), "marks")
	defer ours.Close()
	p, finish, err := r.start(ctx, step{name: programStep, script: r.Program.Script, files: []*os.File{theirs}})
	_ = theirs.Close()
	if err != nil {
		return err
	}
	defer finish()
	go func() {
		<-p.ended
		_ = unix.Shutdown(fds[0], unix.SHUT_RD) // A child that outlives the program would keep its end open.
	}()
	marks := bufio.NewScanner(ours)
	for _, move := range []func() error{r.window.Open, r.window.Close} {
		if !marks.Scan() {
			return cmp.Or(p.failure(), errors.New("the program ended without marking its traffic"+p.outputTail()))
		}
		if err := move(); err != nil {
			return err
		}
		if err := server.ask(); err != nil {
			return err
		}
		if _, err := ours.WriteString("\n"); err != nil {
			return cmp.Or(p.failure(), err)
		}
	}
	return p.failure()
}
