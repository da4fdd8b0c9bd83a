// Package instancetest has a cluster, a driver and a node for unit tests, none of which runs anything.
package instancetest

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Driver has machines that keep their status, and that it can neither start nor copy.
type Driver struct {
	drivers.Driver
	drivers.Disks
	Status drivers.Status
}

// Traits implements drivers.Driver.
func (Driver) Traits() drivers.Traits { return drivers.Traits{Slowdown: 1} }

// Check implements drivers.Driver.
func (Driver) Check(context.Context, drivers.Machine) error { return nil }

// Inspect implements drivers.Driver.
func (d Driver) Inspect(context.Context, drivers.Machine) (drivers.Status, error) {
	return d.Status, nil
}

// Start implements drivers.Driver.
func (Driver) Start(context.Context, drivers.Machine, drivers.Boot) error {
	return errors.New("told to start")
}

// Stop implements drivers.Driver.
func (Driver) Stop(context.Context, drivers.Machine) error { return nil }

// Dial implements drivers.Driver.
func (Driver) Dial(context.Context, drivers.Machine, uint16) (net.Conn, error) {
	return nil, errors.New("connection refused")
}

// SaveDisk implements drivers.Disks.
func (Driver) SaveDisk(context.Context, drivers.Machine, string) error {
	return errors.New("the copy failed")
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Cluster stores the cluster "dev" on the driver "stub". Its one node has the status.
func Cluster(t *testing.T, status drivers.Status) *instance.Cluster {
	t.Helper()
	c := &instance.Cluster{
		Name: "dev", Home: t.TempDir(), State: store.State{Version: store.Version, Spec: spec.Default("stub", "v1.34.0")},
		Driver: Driver{Status: status}, Traits: Driver{}.Traits(), Progress: progress.New(io.Discard, 0),
	}
	var err error
	c.Store, err = store.Open(c.Home, c.Name)
	Must(t, err)
	Must(t, c.Save())
	return c
}

// Conn is a connection to a node that has files, and gives every command the same outcome.
type Conn struct {
	drivers.Conn
	Files    map[string][]byte
	Outcome  error
	Commands int
}

// Close implements drivers.Conn.
func (*Conn) Close() {}

// Attach implements drivers.Conn.
func (c *Conn) Attach(context.Context, drivers.Session) error {
	c.Commands++
	return c.Outcome
}

// ReadFile implements drivers.Conn.
func (c *Conn) ReadFile(_ context.Context, name string) ([]byte, error) { return c.Files[name], nil }

// WriteFile implements drivers.Conn.
func (c *Conn) WriteFile(_ context.Context, name string, content []byte) error {
	c.Files[name] = content
	return nil
}

// Node returns the node "dev" and its connection.
func Node(t *testing.T) (*node.Node, *Conn) {
	t.Helper()
	conn := &Conn{Files: map[string][]byte{}}
	n, err := node.New(t.Context(), node.Identity{Name: "dev", KeepsHostname: true, Slowdown: 1}, conn)
	Must(t, err)
	t.Cleanup(n.Close)
	conn.Commands = 0
	return n, conn
}
