package lifecycle

import (
	"context"
	"errors"

	"github.com/drydock/drydock/internal/drivers"
	"github.com/drydock/drydock/internal/lifecycle/internal/forward"
	"github.com/drydock/drydock/internal/lifecycle/internal/store"
)

// Stop powers the cluster off and keeps everything. It works with damaged state too.
func (m *Manager) Stop(ctx context.Context, name string) error {
	stored, err := store.Open(m.Home, name)
	if err != nil {
		return err
	}
	if !stored.Exists() {
		_, err := stored.Load()
		return err
	}
	return m.locked(ctx, name, func(stored store.Cluster) error { return m.stop(ctx, stored) })
}

func (m *Manager) stop(ctx context.Context, stored store.Cluster) error {
	return m.Progress.Step("stop "+stored.Name, func() error {
		return m.shutDown(ctx, stored, func(driver drivers.Driver, machine drivers.Machine) error {
			return stored.WhileStopping(machine.Name, func() error { return driver.Stop(ctx, machine) })
		})
	})
}

func (c *cluster) stopMachine(ctx context.Context, machine drivers.Machine) error {
	return c.stored.WhileStopping(machine.Name, func() error { return c.backend.Stop(ctx, machine) })
}

// shutDown ends the forwarder and applies verb to every machine that is on disk.
func (m *Manager) shutDown(ctx context.Context, stored store.Cluster, verb func(drivers.Driver, drivers.Machine) error) error {
	found, err := stored.Machines()
	if err != nil {
		return err
	}
	errs := []error{forward.Client{Dir: stored.Dir}.Stop(ctx)}
	for name, machines := range found {
		driver, err := m.Driver(name)
		if err != nil {
			return err
		}
		// Not the group's context: one machine's failure must not spare the others.
		errs = append(errs, each(ctx, machines, func(_ context.Context, machine drivers.Machine) error { return verb(driver, machine) }))
	}
	return errors.Join(errs...)
}
