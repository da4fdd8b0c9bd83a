package sshclient

import (
	"context"
	"errors"

	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/drivers"
)

// Attach implements drivers.Link.
func (c *Client) Attach(ctx context.Context, s drivers.Session) error {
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
	var resized <-chan drivers.Size
	if s.Terminal != nil {
		resized = s.Terminal.Resized
	}
	for {
		select {
		case size := <-resized:
			_ = session.WindowChange(size.Height, size.Width) // It fails only with the session.
		case err := <-done:
			if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
				return drivers.ExitStatus(exit.ExitStatus())
			}
			return err
		case <-ctx.Done():
			_ = session.Signal(ssh.SIGTERM)
			return ctx.Err()
		}
	}
}
