// Package lifecycle manages real kubeadm clusters on any driver.
//
// Each method of [Manager] takes the cluster's lock if it changes anything, loads its state, and calls one operation
// from the packages in internal. Every command that leaves a cluster running ends in the same steps, which are listed in internal/converge/steps.go.
//
// This package is not a supported Go API, and may change in any release. Package cluster is the supported one.
package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle/internal/converge"
	"github.com/drydock/drydock/lifecycle/internal/daemon"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/kubeconfig"
	"github.com/drydock/drydock/lifecycle/internal/snapshot"
	"github.com/drydock/drydock/lifecycle/internal/status"
	"github.com/drydock/drydock/lifecycle/internal/store"
)

// Manager acts on the clusters in one home directory.
type Manager struct {
	// Home is the absolute path of the state directory.
	Home string
	// KubeconfigPath overrides where contexts are written. Empty means $KUBECONFIG.
	KubeconfigPath string
	// Drivers are in the order of preference.
	Drivers []drivers.Named
	Images  nodeimage.Builder
	// DaemonCommand returns a command line that calls ServeDaemon for the cluster.
	DaemonCommand func(cluster string) []string
	Progress      *progress.Reporter
	// WaitTimeout, if set, bounds each wait in place of the limit that scales with the driver.
	WaitTimeout time.Duration
	// Slowdown, if set, multiplies the time limits in place of the driver's own factor.
	Slowdown int
	// MaxGrace, if set, shortens the grace period of the pods on a node that stops.
	MaxGrace *time.Duration
}

// DriverNames lists the drivers, the preferred one first.
func (m *Manager) DriverNames() []string {
	names := make([]string, len(m.Drivers))
	for i, driver := range m.Drivers {
		names[i] = driver.Name
	}
	return names
}

// Driver returns the driver of that name.
func (m *Manager) Driver(name string) (drivers.Driver, error) {
	if i := slices.Index(m.DriverNames(), name); i >= 0 {
		return m.Drivers[i].Driver, nil
	}
	return nil, fault.New(fault.BadInput, "there is no driver %q", name).Advise("Choose from: %s.", strings.Join(m.DriverNames(), ", "))
}

// driversThat lists, for an error's advice, the drivers that can do something.
func (m *Manager) driversThat(can func(drivers.Driver) bool) string {
	var names []string
	for _, driver := range m.Drivers {
		if can(driver.Driver) {
			names = append(names, driver.Name)
		}
	}
	return strings.Join(names, ", ")
}

func (m *Manager) traitsOf(driver drivers.Driver) drivers.Traits {
	traits := driver.Traits()
	traits.Slowdown = cmp.Or(m.Slowdown, traits.Slowdown)
	return traits
}

// instance joins a state, which need not be saved, to its driver.
func (m *Manager) instance(stored store.Cluster, state store.State) (*instance.Cluster, error) {
	driver, err := m.Driver(state.Spec.Driver)
	if err != nil {
		return nil, err
	}
	return &instance.Cluster{
		Name: stored.Name, Home: m.Home, Store: stored, State: state, Driver: driver, Traits: m.traitsOf(driver),
		Limits: instance.Limits{Wait: m.WaitTimeout, MaxGrace: m.MaxGrace}, Progress: m.Progress,
	}, nil
}

// open reads a cluster without locking it. The state file is replaced atomically, so it is never seen half written.
func (m *Manager) open(name string) (*instance.Cluster, error) {
	stored, err := store.Open(m.Home, name)
	if err != nil {
		return nil, err
	}
	state, err := stored.Load()
	if err != nil {
		return nil, err
	}
	return m.instance(stored, state)
}

// withLock runs fn as the only command that is changing the cluster, which need not exist.
func (m *Manager) withLock(ctx context.Context, name string, fn func(store.Cluster) error) error {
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

// withCluster runs fn on a cluster that exists, under its lock.
func (m *Manager) withCluster(ctx context.Context, name string, fn func(*instance.Cluster) error) error {
	// The cluster is opened before the lock too, so that a mistyped name creates no lock file.
	if _, err := m.open(name); err != nil {
		return err
	}
	return m.withLock(ctx, name, func(store.Cluster) error {
		c, err := m.open(name)
		if err != nil {
			return err
		}
		return fn(c)
	})
}

// withDisks is withCluster for work that uses the nodes' disks. It first finishes any restore that was interrupted.
func (m *Manager) withDisks(ctx context.Context, name string, fn func(*instance.Cluster) error) error {
	return m.withCluster(ctx, name, func(c *instance.Cluster) error {
		if err := snapshot.FinishRestore(ctx, c); err != nil {
			return err
		}
		return fn(c)
	})
}

// change is withDisks, and returns the status after fn.
func (m *Manager) change(ctx context.Context, name string, fn func(*instance.Cluster) error) (after Status, err error) {
	err = m.withDisks(ctx, name, func(c *instance.Cluster) error {
		if err := fn(c); err != nil {
			return err
		}
		after, err = status.Observe(ctx, c)
		return err
	})
	return after, err
}

// converge saves the cluster's spec and brings the cluster to it.
func (m *Manager) converge(ctx context.Context, c *instance.Cluster, goal converge.Goal) error {
	if err := cmp.Or(m.checkMounts(c), m.checkContext(c)); err != nil {
		return err
	}
	return converge.Run(ctx, c, converge.Host{Images: m.Images, DaemonCommand: m.DaemonCommand(c.Name), Contexts: m.contexts()}, goal)
}

func (m *Manager) contexts() kubeconfig.Files {
	if m.KubeconfigPath != "" {
		return kubeconfig.File(m.KubeconfigPath)
	}
	return kubeconfig.Default()
}

// ServeDaemon is the cluster's process on the host. It runs until the cluster stops.
func (m *Manager) ServeDaemon(ctx context.Context, name string) error {
	return daemon.Serve(ctx, func() (*instance.Cluster, error) { return m.open(name) })
}
