// Package lifecycle manages real kubeadm clusters on any driver.
//
// Every command that changes a running cluster's spec then runs the same
// steps, which compare what is with what should be. They are listed in converge.go.
package lifecycle

import (
	"cmp"
	"context"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle/internal/store"
)

// Manager acts on the clusters in one home directory.
type Manager struct {
	// Home is the absolute path of the state directory.
	Home string
	// Contexts, if set, is the file that gets them in place of the user's kubeconfig.
	Contexts string
	// Drivers are in the order of preference.
	Drivers []drivers.Named
	Images  nodeimage.Builder
	// ForwardCommand returns a command line that calls ServePorts for the cluster.
	ForwardCommand func(cluster string) []string
	Progress       *progress.Reporter
	// WaitTimeout, if set, bounds each wait in place of the limit that scales with the driver.
	WaitTimeout time.Duration
	// Slowdown, if set, multiplies the time limits in place of the driver's own factor.
	Slowdown int
	// MaxGrace, if set, shortens the grace period of the pods on a node that stops.
	MaxGrace *time.Duration
}

func (m *Manager) traitsOf(driver drivers.Driver) drivers.Traits {
	traits := driver.Traits()
	traits.Slowdown = cmp.Or(m.Slowdown, traits.Slowdown)
	return traits
}

// open reads a cluster without locking it. State is replaced atomically, so it is whole.
func (m *Manager) open(name string) (*cluster, error) {
	stored, err := store.Open(m.Home, name)
	if err != nil {
		return nil, err
	}
	c := &cluster{Manager: m, stored: stored}
	if c.state, err = stored.Load(); err != nil {
		return nil, err
	}
	return c, c.findDriver()
}

// locked runs fn as the only command that is changing the cluster.
func (m *Manager) locked(ctx context.Context, name string, fn func(store.Cluster) error) error {
	stored, err := store.Open(m.Home, name)
	if err != nil {
		return err
	}
	release, err := stored.Lock(ctx, func(holder string) { m.Progress.Note("waiting for %s to finish with %q", holder, name) })
	if err != nil {
		return err
	}
	defer release()
	return fn(stored)
}

// hold runs fn on a cluster that exists, under its lock.
func (m *Manager) hold(ctx context.Context, name string, fn func(*cluster) error) error {
	// Looked at first, so that a mistyped name makes no directory.
	if _, err := m.open(name); err != nil {
		return err
	}
	return m.locked(ctx, name, func(store.Cluster) error {
		c, err := m.open(name)
		if err != nil {
			return err
		}
		return fn(c)
	})
}

// alter is hold for work that needs whole disks.
func (m *Manager) alter(ctx context.Context, name string, fn func(*cluster) error) error {
	return m.hold(ctx, name, func(c *cluster) error {
		if err := c.finishRestore(ctx); err != nil {
			return err
		}
		return fn(c)
	})
}

// change is alter, and returns the status after.
func (m *Manager) change(ctx context.Context, name string, fn func(*cluster) error) (status Status, err error) {
	err = m.alter(ctx, name, func(c *cluster) error {
		if err := fn(c); err != nil {
			return err
		}
		status, err = c.status(ctx)
		return err
	})
	return status, err
}
