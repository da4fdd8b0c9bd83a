package lifecycle

import (
	"context"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/kubeconfig"
	"github.com/drydock/drydock/lifecycle/internal/store"
)

// Delete removes the cluster and all its data, and reports whether there was one.
func (m *Manager) Delete(ctx context.Context, name string) (existed bool, err error) {
	stored, err := store.Open(m.Home, name)
	if err != nil || !stored.Exists() {
		return false, err
	}
	return true, m.locked(ctx, name, func(stored store.Cluster) error {
		return m.remove(ctx, stored)
	})
}

func (m *Manager) remove(ctx context.Context, stored store.Cluster) error {
	return m.Progress.Step("delete "+stored.Name, func() error {
		if err := m.shutDown(ctx, stored, func(driver drivers.Driver, machine drivers.Machine) error { return driver.Delete(ctx, machine) }); err != nil {
			return err
		}
		if err := m.removeContext(ctx, stored); err != nil {
			return err
		}
		return stored.Remove()
	})
}

// removeContext looks in today's kubeconfig and in any that an earlier start wrote to.
func (m *Manager) removeContext(ctx context.Context, stored store.Cluster) error {
	state, _ := stored.Load() // Damaged state lists no files, which is no reason to stop.
	return m.editKubeconfig(ctx, func() error {
		if err := m.contexts().Remove(ctx, state.Kubeconfigs, kubeconfig.Entry{Name: stored.Name, Dir: stored.Dir}); err != nil {
			m.Progress.Note("left a kubeconfig as it is: %v", err)
		}
		return nil
	})
}
