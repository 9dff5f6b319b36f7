//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rxelab/lab/axis"
	"rxelab/pingpong"
	"rxelab/rxe"
)

type pingpongFlags struct {
	pingpong.Classic
	port   uint16
	ibPort int
	events bool
}

func pingpongCommand() *cobra.Command {
	f := &pingpongFlags{}
	command := &cobra.Command{
		Use:   "pingpong [HOST]",
		Short: "Ping-pong over rxe with ibv_{rc,uc,ud}_pingpong or another rxelab",
		Long: `Runs one end of a ping-pong. It has the flags, the protocol and the output of
ibv_rc_pingpong, so its Mbit/sec adds both directions. Without HOST it is the
server.`,
		Args:    cobra.MaximumNArgs(1),
		PreRunE: func(command *cobra.Command, _ []string) error { return f.check(command.Flags().Changed) },
		RunE: work(func(command *cobra.Command, args []string) error {
			return f.run(command.Context(), args, command.OutOrStdout(), command.ErrOrStderr())
		}),
	}
	flags := command.Flags()
	flags.SortFlags = false
	f.Transport = axis.RC
	choiceFlag(flags, &f.Transport, "transport", "rc, uc or ud", axis.RC, axis.UC, axis.UD)
	flags.Uint16VarP(&f.port, "port", "p", 18515, "TCP port on which the ends meet")
	flags.StringVarP(&f.Device, "ib-dev", "d", "", "rxe device (default the one that reaches the peer)")
	flags.IntVarP(&f.ibPort, "ib-port", "i", 1, "port of the device")
	f.Size = 4096
	sizeFlag(flags, &f.Size, "size of a message; 1 KiB by default over ud", axis.MaxSize)
	flags.IntVarP(&f.PathMTU, "mtu", "m", 0, "path MTU (default 1024, or less if the link needs it)")
	flags.IntVarP(&f.Receives, "rx-depth", "r", 500, "receives to keep posted")
	flags.Int64VarP(&f.RoundTrips, "iters", "n", 1000, "round trips")
	flags.IntVarP(&f.ServiceLevel, "sl", "l", 0, "service level")
	flags.BoolVarP(&f.events, "events", "e", false, "sleep on completion events (default poll)")
	flags.IntVarP(&f.GIDIndex, "gid-idx", "g", 0, "index of the local GID (default the one that reaches the peer)")
	flags.BoolVarP(&f.Check, "chk", "c", false, "check the received buffer")
	return command
}

func (f *pingpongFlags) check(given func(flag string) bool) error {
	switch {
	case f.port == 0:
		return errors.New("--port: 0 is not a port")
	case f.ibPort != 1:
		return fmt.Errorf("--ib-port: an rxe device has only port 1, not %d", f.ibPort)
	case f.Receives < 1 || f.Receives > pingpong.MaxReceives:
		return fmt.Errorf("--rx-depth: %d is outside 1 to %d", f.Receives, pingpong.MaxReceives)
	case f.Transport == axis.UD && given("mtu"):
		return errors.New("--mtu: a UD message is one packet, and has no path MTU to choose")
	case f.RoundTrips < 1:
		return fmt.Errorf("--iters: %d is less than 1", f.RoundTrips)
	case f.ServiceLevel < 0 || f.ServiceLevel > 15:
		return fmt.Errorf("--sl: %d is outside 0 to 15", f.ServiceLevel)
	}
	if err := checkPath(given, f.PathMTU, f.GIDIndex); err != nil {
		return err
	}
	if f.Transport == axis.UD && !given("size") {
		f.Size = 1024
	}
	if !given("gid-idx") {
		f.GIDIndex = pingpong.AnyGID
	}
	f.Mode = axis.Poll
	if f.events {
		f.Mode = axis.Event
	}
	return nil
}

func (f *pingpongFlags) run(ctx context.Context, args []string, out, remarks io.Writer) error {
	if err := f.CheckDevice(); err != nil {
		return err
	}
	f.Connected = func(local, remote pingpong.Address) {
		ours := local.String()
		if f.Transport == axis.UD {
			ours = strings.Replace(ours, ", GID", ": GID", 1) // as the stock program has it
		}
		fmt.Fprintf(out, "  local address:  %s\n  remote address: %s\n", ours, remote)
	}
	meet, end, host := accept, f.Server, ""
	if len(args) == 1 {
		meet, end, host = dial, f.Client, args[0]
	}
	conn, err := meet(ctx, net.JoinHostPort(host, strconv.Itoa(int(f.port))))
	if err != nil {
		return err
	}
	result, err := end(ctx, conn)
	printRetries(remarks, result.Counters)
	if err != nil {
		return err
	}
	seconds, bytes := result.Elapsed.Seconds(), 2*int64(f.Size)*f.RoundTrips
	fmt.Fprintf(out, "%d bytes in %.2f seconds = %.2f Mbit/sec\n", bytes, seconds, float64(bytes)*8/seconds/1e6)
	fmt.Fprintf(out, "%d iters in %.2f seconds = %.2f usec/iter\n", f.RoundTrips, seconds, seconds*1e6/float64(f.RoundTrips))
	for _, page := range result.BadPages {
		fmt.Fprintf(out, "invalid data in page %d\n", page)
	}
	if len(result.BadPages) > 0 {
		return errors.New("the check failed: does the client have -c too?")
	}
	return nil
}

// printRetries prints rxe's retransmissions, which ibv_rc_pingpong does not show.
func printRetries(out io.Writer, risen rxe.Counters) {
	if n := risen["completer_retry_err"]; n > 0 {
		fmt.Fprintf(out, "%d retransmits: packets were lost, or the peer was slow to acknowledge them\n", n)
	}
	if received, sent := risen["rcvd_rnr_err"], risen["send_rnr_err"]; received+sent > 0 {
		fmt.Fprintf(out, "%d RNR NAKs received and %d sent: the end that sends them has too few receives posted (-r)\n", received, sent)
	}
}

func accept(ctx context.Context, address string) (net.Conn, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	return listener.Accept()
}

// dial keeps trying for a while, as the server may not be listening yet.
func dial(ctx context.Context, address string) (net.Conn, error) {
	const patience = 10 * time.Second
	dialer := net.Dialer{Deadline: time.Now().Add(patience)}
	for {
		conn, err := dialer.DialContext(ctx, "tcp", address)
		if _, unknownHost := errors.AsType[*net.DNSError](err); err == nil || unknownHost || ctx.Err() != nil {
			return conn, err
		}
		const pause = 100 * time.Millisecond
		if time.Until(dialer.Deadline) < 2*pause {
			return nil, fmt.Errorf("no server answered at %s within %s: %w", address, patience, err)
		}
		time.Sleep(pause)
	}
}
