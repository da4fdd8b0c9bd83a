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
	"os"
	"slices"
	"strings"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/shell"
)

//go:embed write-file.sh
var writeFileScript string

// conn implements drivers.Conn with shell commands. SFTP would run as the login user, and only commands run as root.
type conn struct {
	drivers.Link
	name   string
	direct bool
}

func shellOn(m drivers.Machine, connection Connection) drivers.Shell {
	return conn{Link: connection.Link, name: m.Name, direct: connection.Direct}.shell()
}

func (c conn) shell() drivers.Shell { return drivers.Shell{Conn: c, Name: c.name} }

// Attach runs the session with the node binaries on PATH, and with none of the user's environment.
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
	// A start reads about a hundred files while the control plane needs the CPU.
	if c.direct {
		content, err := os.ReadFile(name)
		if errors.Is(err, os.ErrNotExist) {
			return nil, nil
		}
		return content, err
	}
	content, err := c.shell().Run(ctx, "sh", "-c", `[ ! -e "$0" ] || cat "$0"`, name)
	return []byte(content), err
}

func (c conn) WriteFile(ctx context.Context, name string, content []byte) error {
	_, err := c.shell().Feed(ctx, bytes.NewReader(content), "sh", "-c", writeFileScript, "write-file", name, fmt.Sprint(len(content)))
	return err
}

// DialContext reaches a Unix socket through a relay command, because only root may be allowed to open it.
func (c conn) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if network != "unix" || c.direct {
		return c.Link.DialContext(ctx, network, address)
	}
	near, far := net.Pipe()
	failed := make(chan error, 1)
	go func() {
		var stderr strings.Builder
		// Input goes through a separate pipe. Otherwise the session would wait for more input after the
		// command has ended.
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
