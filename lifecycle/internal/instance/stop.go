package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/forward"
	"github.com/drydock/drydock/lifecycle/internal/shutdown"
	"github.com/drydock/drydock/lifecycle/internal/store"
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
		if c, err := m.open(stored.Name); err != nil {
			m.Progress.Note("warning: pods cannot be given their grace periods: %v", err)
		} else if err := c.endPods(ctx, c.state.Spec.Nodes); err != nil {
			return err
		}
		return m.shutDown(ctx, stored, func(driver drivers.Driver, machine drivers.Machine) error {
			return stored.WhileStopping(machine.Name, func() error { return driver.Stop(ctx, machine) })
		})
	})
}

// endPods gives the pods on those of the nodes that run their hooks and grace periods. Since a broken
// cluster must stop too, it fails only if it is interrupted. The nodes have to be powered off next.
func (c *cluster) endPods(ctx context.Context, numbers []int) error {
	if c.state.Spec.NoKubernetes {
		return nil
	}
	running, inspectErr := c.running(ctx)
	stopping := slices.DeleteFunc(slices.Clone(running), func(number int) bool { return !slices.Contains(numbers, number) })
	for _, number := range stopping {
		c.stored.MarkStopping(c.machine(number).Name)
	}
	nodes, connectErr := c.connectAll(ctx, stopping)
	defer closeAll(nodes)
	err := errors.Join(inspectErr, connectErr, shutdown.Request{
		Nodes: nodes, MaxGrace: c.MaxGrace, Timeout: c.slowed(10 * time.Second), Progress: c.Progress,
		Connect: func(ctx context.Context) (kubernetes.Interface, error) {
			// Those that stay are asked first: one that is being deleted has left etcd.
			_, api, err := c.reachAPI(ctx, c.controlPlanesAmong(slices.Concat(without(running, stopping...), stopping)))
			return api, err
		},
	}.EndPods(ctx))
	if err != nil && ctx.Err() == nil {
		c.Progress.Note("warning: not every pod has ended in good order: %v", err)
	}
	return ctx.Err()
}

// stopNodes ends the nodes' pods and powers them off.
func (c *cluster) stopNodes(ctx context.Context, numbers []int) error {
	if len(numbers) == 0 {
		return nil
	}
	if err := c.endPods(ctx, numbers); err != nil {
		return err
	}
	return each(ctx, numbers, func(ctx context.Context, number int) error { return c.stopMachine(ctx, c.machine(number)) })
}

// finishStop is for nodes that an interrupted command was stopping, which could otherwise go off in the middle of a start.
func (c *cluster) finishStop(ctx context.Context, numbers []int) error {
	return c.stopNodes(ctx, slices.DeleteFunc(slices.Clone(numbers), func(number int) bool { return !c.stored.Stopping(c.machine(number).Name) }))
}

// stopNode takes one node out of a cluster that may run on. It returns the names of drydock's Deployments that had a pod there.
func (c *cluster) stopNode(ctx context.Context, number int) (moved []string, err error) {
	running, err := c.running(ctx)
	if err != nil {
		return nil, err
	}
	machine := c.machine(number)
	_, api, err := c.reachAPI(ctx, c.controlPlanesAmong(without(running, number)))
	if err != nil {
		// Without an API, nothing is scheduled either. Whatever brings it back marks the node.
		return nil, c.stopNodes(ctx, []int{number})
	}
	// It covers only the time until the next mark, so that one's failure is the one to report.
	_ = shutdown.MarkStopping(ctx, api, machine.Name)
	if err := c.endPods(ctx, []int{number}); err != nil {
		return nil, err
	}
	// Before the power goes, which may cost etcd its quorum.
	if moved, err = shutdown.MarkStopped(ctx, api, machine.Name); err != nil {
		err = fmt.Errorf("%s is stopped, but the scheduler could not be told: %w", machine.Name, err)
	}
	return moved, cmp.Or(c.stopMachine(ctx, machine), err)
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
