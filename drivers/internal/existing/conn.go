package existing

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/shell"
)

//go:embed write-file.sh
var writeFileScript string

// conn does everything with commands, since only they run as root.
type conn struct {
	drivers.Link
	name string
}

func shellOn(m drivers.Machine, entry Entry) drivers.Shell {
	return conn{Link: entry.Link, name: m.Name}.shell()
}

func (c conn) shell() drivers.Shell { return drivers.Shell{Conn: c, Name: c.name} }

// Attach gives the session the kit's programs, and none of the user's settings.
func (c conn) Attach(ctx context.Context, session drivers.Session) error {
	env := append(nodeimage.InstallEnv(), "HOME=/root")
	if session.Terminal != nil {
		env = append(env, "TERM="+session.Terminal.Type)
	}
	line := cmp.Or(session.Line, "command -v bash >/dev/null && exec bash; exec sh")
	session.Line = shell.Join(slices.Concat([]string{"env", "-i"}, env, []string{"sh", "-c", "umask 022; " + line})...)
	return c.Link.Attach(ctx, session)
}

func (c conn) ReadFile(ctx context.Context, name string) ([]byte, error) {
	content, err := c.shell().Run(ctx, "sh", "-c", `[ ! -e "$0" ] || cat "$0"`, name)
	return []byte(content), err
}

func (c conn) WriteFile(ctx context.Context, name string, content []byte) error {
	_, err := c.shell().Feed(ctx, bytes.NewReader(content), "sh", "-c", writeFileScript, "write-file", name, fmt.Sprint(len(content)))
	return err
}

// DialContext goes through a command for a socket, which may be root's alone.
func (c conn) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if network != "unix" {
		return c.Link.DialContext(ctx, network, address)
	}
	near, far := net.Pipe()
	failed := make(chan error, 1)
	go func() {
		var stderr strings.Builder
		// Through a pipe of its own, or the session would wait for input after the command has ended.
		in, feed := io.Pipe()
		go func() { _, err := io.Copy(feed, far); feed.CloseWithError(err) }()
		err := c.Attach(context.WithoutCancel(ctx), drivers.Session{
			Line: shell.Join("drydock-relay", "dial", network, address), Stdin: in, Stdout: far, Stderr: &stderr,
		})
		failed <- fmt.Errorf("%s on %s: %s: %w", address, c.name, strings.TrimSpace(stderr.String()), errors.Join(err, far.Close(), in.Close()))
	}()
	defer context.AfterFunc(ctx, func() { _ = near.Close() })()
	if _, err := near.Read(make([]byte, 1)); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, <-failed
	}
	return near, nil
}
