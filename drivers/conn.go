package drivers

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/internal/trace"
)

// Conn is root's access to one running machine. It is safe for concurrent use.
type Conn interface {
	Link
	// ReadFile returns a file's content, which is empty if the file does not exist.
	ReadFile(ctx context.Context, name string) ([]byte, error)
	// WriteFile replaces a file atomically, readable by root alone, and makes its directory.
	WriteFile(ctx context.Context, name string, content []byte) error
}

// Link carries commands and connections to one machine.
type Link interface {
	// Attach runs a session. A non-zero exit is an ExitStatus.
	Attach(ctx context.Context, session Session) error
	// DialContext connects from the machine to a "tcp" or "unix" address.
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
	// Listen accepts the connections that are made to a TCP address on the machine.
	Listen(ctx context.Context, address string) (net.Listener, error)
	// Close ends the link and everything that runs over it.
	Close()
	// Closed reports whether either side has ended the link.
	Closed() bool
}

// Session is a command with its streams, any of which may be nil.
type Session struct {
	// Line is the command line, which is passed to the machine's shell unchanged. Empty means a login shell.
	Line           string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal, if set, asks for a pseudo-terminal.
	Terminal *Terminal
}

// Terminal describes the user's terminal.
type Terminal struct {
	Type string
	Size
	// Resized, if set, delivers the new size whenever the terminal is resized.
	Resized <-chan Size
}

// Size is the size of a terminal, in characters.
type Size struct{ Width, Height int }

// ExitStatus is the non-zero exit code of a command.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// Shell runs commands and edits files on a machine. Name identifies the machine in errors and traces.
type Shell struct {
	Conn
	Name string
}

// Run runs a command and returns its standard output. Arguments are quoted, so the shell expands none of them.
func (s Shell) Run(ctx context.Context, args ...string) (string, error) {
	return s.Feed(ctx, nil, args...)
}

// Feed is Run with standard input.
func (s Shell) Feed(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	// The trace label is truncated before the first flag value, which may be a secret.
	label, _, _ := strings.Cut(strings.Join(args, " "), "=")
	defer trace.Span(ctx, trace.Command, fmt.Sprintf("%s: %.120s", s.Name, label))()
	var stdout, stderr bytes.Buffer
	if err := s.Attach(ctx, Session{Line: shell.Join(args...), Stdin: stdin, Stdout: &stdout, Stderr: &stderr}); err != nil {
		if ctx.Err() != nil {
			// The output is left out, because the cancelled session may still be writing to the buffers.
			return "", &shell.Error{Node: s.Name, Args: args, Err: ctx.Err()}
		}
		return "", &shell.Error{Node: s.Name, Args: args, Output: stdout.String() + stderr.String(), Err: err}
	}
	return stdout.String(), nil
}

// SyncFile writes a file unless it already has the content, and reports whether it changed.
func (s Shell) SyncFile(ctx context.Context, name string, content []byte) (changed bool, err error) {
	if current, err := s.ReadFile(ctx, name); err != nil || bytes.Equal(current, content) {
		return false, err
	}
	return true, s.WriteFile(ctx, name, content)
}
