package ssh

import (
	"context"
	"io"
	"net"
	"os/exec"
	"strings"
	"time"

	"github.com/drydock/drydock/internal/shell"
)

func (d destination) dial(ctx context.Context) (net.Conn, error) {
	if d.proxy == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", d.address())
	}
	// The proxy command must last as long as the connection, which outlives ctx.
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	cmd := exec.CommandContext(lifetime, d.proxy[0], d.proxy[1:]...)
	near, far := net.Pipe()
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = far, &stderr, time.Second
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		end()
		return nil, err
	}
	go func() {
		defer end()
		_, _ = io.Copy(stdin, far)
		// A write fails once the command has exited. Ending it then would hide why it did.
		_, _ = io.Copy(io.Discard, far)
	}()
	conn := &proxyConn{Conn: near, ended: make(chan struct{})}
	go func() {
		if err := cmd.Wait(); err != nil && lifetime.Err() == nil {
			conn.failure = &shell.Error{Args: d.proxy, Output: stderr.String(), Err: err}
		}
		close(conn.ended)
		_ = far.Close()
	}()
	return conn, nil
}

// proxyConn is a connection through a proxy command. If the command fails, Read and Write return its error output.
type proxyConn struct {
	net.Conn
	ended   chan struct{}
	failure error
}

func (p *proxyConn) Read(buffer []byte) (int, error) {
	n, err := p.Conn.Read(buffer)
	return n, p.explain(err)
}

func (p *proxyConn) Write(buffer []byte) (int, error) {
	n, err := p.Conn.Write(buffer)
	return n, p.explain(err)
}

func (p *proxyConn) explain(err error) error {
	select {
	case <-p.ended:
		if err != nil && p.failure != nil {
			return p.failure
		}
	default:
	}
	return err
}
