package lifecycle

import (
	"context"
	"errors"
	"io"
	"net"
	"path/filepath"
	"testing"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// stub is a driver whose machines stay as they are, and which can neither start nor copy one.
type stub struct {
	drivers.Driver
	drivers.Disks
	status drivers.Status
}

func (stub) Traits() drivers.Traits                       { return drivers.Traits{Slowdown: 1} }
func (stub) Check(context.Context, drivers.Machine) error { return nil }

func (s stub) Inspect(context.Context, drivers.Machine) (drivers.Status, error) { return s.status, nil }

func (stub) Start(context.Context, drivers.Machine, drivers.Boot) error {
	return errors.New("told to start")
}

func (stub) Dial(context.Context, drivers.Machine, uint16) (net.Conn, error) {
	return nil, errors.New("refused")
}

func (stub) Stop(context.Context, drivers.Machine) error { return nil }

func (stub) SaveDisk(context.Context, drivers.Machine, string) error {
	return errors.New("the copy failed")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stubCluster stores the cluster "dev", whose node has the status.
func stubCluster(t *testing.T, status drivers.Status) *cluster {
	t.Helper()
	m := &Manager{
		Home: t.TempDir(), Contexts: filepath.Join(t.TempDir(), "config"),
		Drivers: []drivers.Named{{Name: "stub", Driver: stub{status: status}}}, Progress: progress.New(io.Discard, 0),
	}
	stored, err := store.Open(m.Home, "dev")
	must(t, err)
	must(t, stored.Save(store.State{Spec: spec.Default("stub", "v1.34.0")}))
	c, err := m.open("dev")
	must(t, err)
	return c
}

// stubConn is a node that has files, and gives every command the same outcome.
type stubConn struct {
	drivers.Conn
	files    map[string][]byte
	outcome  error
	commands int
}

func (*stubConn) Close() {}

func (c *stubConn) Attach(context.Context, drivers.Session) error {
	c.commands++
	return c.outcome
}

func (c *stubConn) ReadFile(_ context.Context, name string) ([]byte, error) {
	return c.files[name], nil
}

func (c *stubConn) WriteFile(_ context.Context, name string, content []byte) error {
	c.files[name] = content
	return nil
}

func stubNode(t *testing.T) (*node.Node, *stubConn) {
	t.Helper()
	conn := &stubConn{files: map[string][]byte{}}
	n, err := node.New(t.Context(), node.Identity{Name: "dev", OwnName: true, Slowdown: 1}, conn)
	must(t, err)
	t.Cleanup(n.Close)
	conn.commands = 0
	return n, conn
}
