package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/daemon/forward"
	"github.com/drydock/drydock/lifecycle/internal/shutdown"
	"github.com/drydock/drydock/lifecycle/internal/store"
)

// Stop ends the pods gracefully, then stops the daemon and powers off every machine.
func (c *Cluster) Stop(ctx context.Context) error {
	return c.Progress.Step("stop "+c.Name, func() error {
		if err := c.EndPods(ctx, c.State.Spec.Nodes); err != nil {
			return err
		}
		return PowerOff(ctx, c.Store, func(string) (drivers.Driver, error) { return c.Driver, nil })
	})
}

// PowerOff stops the daemon and every machine that is on disk. It needs no state, so it works on a damaged cluster.
func PowerOff(ctx context.Context, stored store.Cluster, driverOf func(name string) (drivers.Driver, error)) error {
	return ShutDown(ctx, stored, driverOf, func(driver drivers.Driver, machine drivers.Machine) error {
		return stored.WhileStopping(machine.Name, func() error { return driver.Stop(ctx, machine) })
	})
}

// ShutDown stops the daemon and applies fn to every machine that is on disk. One machine's failure does not spare the others.
func ShutDown(ctx context.Context, stored store.Cluster, driverOf func(name string) (drivers.Driver, error), fn func(drivers.Driver, drivers.Machine) error) error {
	found, err := stored.Machines()
	if err != nil {
		return err
	}
	errs := []error{forward.Client{Dir: stored.Dir}.Stop(ctx)}
	for name, machines := range found {
		driver, err := driverOf(name)
		if err != nil {
			return err
		}
		errs = append(errs, parallel.All(machines, func(machine drivers.Machine) error { return fn(driver, machine) }))
	}
	return errors.Join(errs...)
}

// EndPods gives the pods on the nodes their preStop hooks and grace periods. The caller must power the nodes off next.
// Since a broken cluster must stop too, it fails only if it is interrupted.
func (c *Cluster) EndPods(ctx context.Context, numbers []int) error {
	if c.State.Spec.NoKubernetes {
		return nil
	}
	running, inspectErr := c.Running(ctx)
	stopping := slices.DeleteFunc(slices.Clone(running), func(number int) bool { return !slices.Contains(numbers, number) })
	for _, number := range stopping {
		c.Store.MarkStopping(c.Machine(number).Name)
	}
	nodes, connectErr := c.ConnectAll(ctx, stopping)
	defer CloseAll(nodes)
	err := errors.Join(inspectErr, connectErr, shutdown.Request{
		Nodes: nodes, MaxGrace: c.Limits.MaxGrace, Timeout: c.Scaled(10 * time.Second), Progress: c.Progress,
		Connect: func(ctx context.Context) (kubernetes.Interface, error) {
			// Control planes that keep running are asked first, since one that is being deleted has already left etcd.
			_, api, err := c.ReachAPI(ctx, c.ControlPlanesAmong(slices.Concat(Without(running, stopping...), stopping)))
			return api, err
		},
	}.EndPods(ctx))
	if err != nil && ctx.Err() == nil {
		c.Progress.Note("warning: some pods did not terminate gracefully: %v", err)
	}
	return ctx.Err()
}

// StopNodes ends the nodes' pods and powers them off.
func (c *Cluster) StopNodes(ctx context.Context, numbers []int) error {
	if len(numbers) == 0 {
		return nil
	}
	if err := c.EndPods(ctx, numbers); err != nil {
		return err
	}
	return parallel.Each(ctx, numbers, func(ctx context.Context, number int) error { return c.stopMachine(ctx, c.Machine(number)) })
}

// FinishStop stops those of the nodes that an interrupted command was stopping. They could otherwise power off in the middle of a start.
func (c *Cluster) FinishStop(ctx context.Context, numbers []int) error {
	return c.StopNodes(ctx, slices.DeleteFunc(slices.Clone(numbers), func(number int) bool { return !c.Store.Stopping(c.Machine(number).Name) }))
}

// StopNode takes one node out of a cluster that may run on. It returns the names of drydock's Deployments that had a pod there.
func (c *Cluster) StopNode(ctx context.Context, number int) (moved []string, err error) {
	running, err := c.Running(ctx)
	if err != nil {
		return nil, err
	}
	machine := c.Machine(number)
	_, api, err := c.ReachAPI(ctx, c.ControlPlanesAmong(Without(running, number)))
	if err != nil {
		// Without an API, nothing is scheduled either. The next start marks the node as stopped.
		return nil, c.StopNodes(ctx, []int{number})
	}
	// This taint only bridges the time until MarkStopped, which reports any trouble with the API.
	_ = shutdown.MarkStopping(ctx, api, machine.Name)
	if err := c.EndPods(ctx, []int{number}); err != nil {
		return nil, err
	}
	// This comes before the power-off, which may cost etcd its quorum.
	if moved, err = shutdown.MarkStopped(ctx, api, machine.Name); err != nil {
		err = fmt.Errorf("%s is stopped, but the scheduler could not be told: %w", machine.Name, err)
	}
	return moved, cmp.Or(c.stopMachine(ctx, machine), err)
}

func (c *Cluster) stopMachine(ctx context.Context, machine drivers.Machine) error {
	return c.Store.WhileStopping(machine.Name, func() error { return c.Driver.Stop(ctx, machine) })
}

// DeleteRetired removes the machines of the nodes that "node delete" has taken out of the spec.
func (c *Cluster) DeleteRetired(ctx context.Context) error {
	return parallel.Each(ctx, c.State.Retired, func(ctx context.Context, number int) error {
		machine := c.Machine(number)
		// This also clears the mark of an unfinished stop, which a later node of this name must not find.
		if err := c.stopMachine(ctx, machine); err != nil {
			return err
		}
		return errors.Join(c.Driver.Delete(ctx, machine), c.Store.ForgetKeys(machine.Name))
	})
}
