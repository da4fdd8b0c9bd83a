package sshclient

import (
	"bytes"
	"context"
	"io"

	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/internal/shell"
)

// Session is a command with its streams, any of which may be nil.
type Session struct {
	// Line is given to the node's shell as it is. Empty means a login shell.
	Line           string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal, if set, asks for a pseudo-terminal.
	Terminal *Terminal
}

// Terminal describes the user's terminal.
type Terminal struct {
	Type          string
	Width, Height int
}

// Run runs a command and returns its standard output. No argument is interpreted.
func (c *Client) Run(ctx context.Context, args ...string) (string, error) {
	return c.Feed(ctx, nil, args...)
}

// Feed is Run with standard input.
func (c *Client) Feed(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	if err := c.Attach(ctx, Session{Line: shell.Join(args...), Stdin: stdin, Stdout: &stdout, Stderr: &stderr}); err != nil {
		if ctx.Err() != nil {
			// The buffers may still be written to.
			return "", &shell.Error{Node: c.name, Args: args, Err: ctx.Err()}
		}
		return "", &shell.Error{Node: c.name, Args: args, Output: stdout.String() + stderr.String(), Err: err}
	}
	return stdout.String(), nil
}

// Attach runs a session. A non-zero exit is an *ssh.ExitError.
func (c *Client) Attach(ctx context.Context, s Session) error {
	session, err := c.conn.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	session.Stdin, session.Stdout, session.Stderr = s.Stdin, s.Stdout, s.Stderr
	if t := s.Terminal; t != nil {
		if err := session.RequestPty(t.Type, t.Height, t.Width, nil); err != nil {
			return err
		}
	}
	if s.Line == "" {
		err = session.Shell()
	} else {
		err = session.Start(s.Line)
	}
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- session.Wait() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		_ = session.Signal(ssh.SIGTERM)
		return ctx.Err()
	}
}
