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

// Way leads to this machine.
type Way struct{}

// Remote implements existing.Way.
func (Way) Remote() bool { return false }

// Check implements existing.Way.
func (Way) Check(_ context.Context, m drivers.Machine) error {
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

// Open implements existing.Way.
func (w Way) Open(ctx context.Context, _ drivers.Login, _ []byte) (existing.Entry, error) {
	open, end := context.WithCancel(context.WithoutCancel(ctx))
	return existing.Entry{Link: link{open, end}, Port: drivers.SSHPort}, w.Check(ctx, drivers.Machine{})
}

// link lasts until open is cancelled.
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
		// The user's own is in raw mode, and expects a pseudo-terminal at the other end.
		cmd = exec.CommandContext(ctx, "script", "--quiet", "--return", "--command", s.Line, os.DevNull)
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = "/", s.Stdout, s.Stderr, 2*time.Second
	if err := feed(cmd, s.Stdin); err != nil {
		return err
	}
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return drivers.ExitStatus(exit.ExitCode())
	}
	return err
}

// feed gives the command its input, without making it wait for the end of that.
func feed(cmd *exec.Cmd, input io.Reader) error {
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
