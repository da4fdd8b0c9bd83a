// Package none makes a node of the machine that drydock runs on.
package none

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/internal/existing"
	"github.com/drydock/drydock/internal/fault"
)

// Transport runs commands directly on this machine.
type Transport struct{}

// Remote implements existing.Transport.
func (Transport) Remote() bool { return false }

// Check implements existing.Transport.
func (Transport) Check(_ context.Context, m drivers.Machine) error {
	switch {
	case m.Index > 1:
		return fault.New(fault.BadInput, "the none driver has one node, this machine").Advise("For more, use --driver=ssh or --driver=native.")
	case runtime.GOOS != "linux":
		return fault.New(fault.HostUnsuitable, "the none driver runs only on Linux")
	case os.Geteuid() != 0:
		return fault.New(fault.HostUnsuitable, "the none driver needs root").Advise(`Run the command with: sudo env "PATH=$PATH" ...`)
	}
	return nil
}

// Open implements existing.Transport.
func (t Transport) Open(ctx context.Context, _ drivers.Login, _ []byte) (existing.Connection, error) {
	open, end := context.WithCancel(context.WithoutCancel(ctx))
	return existing.Connection{Link: link{open, end}, Port: drivers.SSHPort, Direct: true}, t.Check(ctx, drivers.Machine{})
}

// link implements drivers.Link with local processes and sockets. It is closed when open is cancelled.
type link struct {
	open context.Context
	end  context.CancelFunc
}

func (l link) Close()       { l.end() }
func (l link) Closed() bool { return l.open.Err() != nil }

func (l link) Attach(ctx context.Context, s drivers.Session) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.open, cancel)()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "exec "+s.Line)
	if s.Terminal != nil {
		// The user's terminal is in raw mode, so the command needs a pseudo-terminal, which script(1) provides.
		cmd = exec.CommandContext(ctx, "script", "--quiet", "--return", "--command", s.Line, os.DevNull)
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = "/", s.Stdout, s.Stderr, 2*time.Second
	if err := setStdin(cmd, s.Stdin); err != nil {
		return err
	}
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return drivers.ExitStatus(exit.ExitCode())
	}
	return err
}

// setStdin connects the command's input, in such a way that Wait does not block until the input ends.
func setStdin(cmd *exec.Cmd, input io.Reader) error {
	if _, file := input.(*os.File); file || input == nil {
		cmd.Stdin = input
		return nil
	}
	pipe, err := cmd.StdinPipe()
	if err == nil {
		go func() { _, _ = io.Copy(pipe, input); _ = pipe.Close() }()
	}
	return err
}

func (link) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}

func (l link) Listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err == nil {
		context.AfterFunc(l.open, func() { _ = listener.Close() })
	}
	return listener, err
}
