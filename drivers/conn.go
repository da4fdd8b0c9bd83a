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
	// Listen takes the connections to a TCP address on the machine.
	Listen(ctx context.Context, address string) (net.Listener, error)
	// Close ends the link and everything that runs over it.
	Close()
	// Closed reports whether it has ended, at either side.
	Closed() bool
}

// Session is a command with its streams, any of which may be nil.
type Session struct {
	// Line is given to the machine's shell as it is. Empty means a login shell.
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
	// Resized, if set, gives each later size.
	Resized <-chan Size
}

// Size is a terminal's, in characters.
type Size struct{ Width, Height int }

// ExitStatus is the status, other than 0, of a command that ran to its end.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// Shell runs commands and edits files on the machine of that Name.
type Shell struct {
	Conn
	Name string
}

// Run runs a command and returns its standard output. No argument is interpreted.
func (s Shell) Run(ctx context.Context, args ...string) (string, error) {
	return s.Feed(ctx, nil, args...)
}

// Feed is Run with standard input.
func (s Shell) Feed(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	// Cut short, and without the value of any flag, which may be a secret.
	label, _, _ := strings.Cut(strings.Join(args, " "), "=")
	defer trace.Span(ctx, trace.Command, fmt.Sprintf("%s: %.120s", s.Name, label))()
	var stdout, stderr bytes.Buffer
	if err := s.Attach(ctx, Session{Line: shell.Join(args...), Stdin: stdin, Stdout: &stdout, Stderr: &stderr}); err != nil {
		if ctx.Err() != nil {
			// The buffers may still be written to.
			return "", &shell.Error{Node: s.Name, Args: args, Err: ctx.Err()}
		}
		return "", &shell.Error{Node: s.Name, Args: args, Output: stdout.String() + stderr.String(), Err: err}
	}
	return stdout.String(), nil
}

// SyncFile gives a file the content, and reports whether it differed.
func (s Shell) SyncFile(ctx context.Context, name string, content []byte) (changed bool, err error) {
	if current, err := s.ReadFile(ctx, name); err != nil || bytes.Equal(current, content) {
		return false, err
	}
	return true, s.WriteFile(ctx, name, content)
}
