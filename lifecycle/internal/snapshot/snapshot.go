// Package snapshot copies the disks of all of a cluster's nodes at one moment, and takes the cluster back to such a copy.
package snapshot

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/store"
)

// Info describes a snapshot.
type Info struct {
	Name              string    `json:"name"`
	Created           time.Time `json:"created"`
	KubernetesVersion string    `json:"kubernetesVersion"`
	Nodes             []string  `json:"nodes"`
	// Problem says why it cannot be restored, if it cannot.
	Problem string `json:"problem"`
}

// Supported reports whether the driver can copy its machines' disks.
func Supported(driver drivers.Driver) bool {
	_, has := driver.(drivers.Disks)
	return has
}

func disksOf(c *instance.Cluster) (drivers.Disks, error) {
	if disks, ok := c.Driver.(drivers.Disks); ok {
		return disks, nil
	}
	return nil, fault.New(fault.BadInput, "the %s driver has no snapshots", c.State.Spec.Driver)
}

// checkExist refuses nodes that are half made, or whose container was pruned.
func checkExist(ctx context.Context, c *instance.Cluster, numbers []int) error {
	return parallel.Each(ctx, numbers, func(ctx context.Context, number int) error {
		status, err := c.Driver.Inspect(ctx, c.Machine(number))
		if err == nil && status.State == drivers.Absent {
			return fault.New(fault.BadInput, "the machine of the node %s is missing", c.Machine(number).Name).Advise("Run 'drydock start -p %s' first.", c.Name)
		}
		return err
	})
}

// Save stops the cluster, so that all its disks are of one moment, and copies them. It leaves the cluster stopped, unless it refuses.
func Save(ctx context.Context, c *instance.Cluster, name string) error {
	disks, err := disksOf(c)
	if err != nil {
		return err
	}
	taken, listErr := c.Store.Snapshots()
	if err := cmp.Or(listErr, checkExist(ctx, c, c.State.Spec.Nodes), c.CheckHostSpace()); err != nil {
		return err
	}
	machines := map[string]drivers.Machine{}
	for _, number := range c.State.Spec.Nodes {
		machines[c.Machine(number).Name] = c.Machine(number)
	}
	if len(taken) >= store.MaxSnapshots {
		return fault.New(fault.BadInput, "a cluster keeps at most %d snapshots", store.MaxSnapshots).Advise("Delete one with 'drydock snapshot delete'.")
	}
	if err := c.Stop(ctx); err != nil {
		return err
	}
	return c.Progress.Step("save snapshot "+name, func() error {
		return c.Store.SaveSnapshot(ctx, name, c.State, slices.Sorted(maps.Keys(machines)), func(node, dir string) error {
			return disks.SaveDisk(ctx, machines[node], dir)
		})
	})
}

// List returns the cluster's snapshots, the oldest first.
func List(c *instance.Cluster) ([]Info, error) {
	names, err := c.Store.Snapshots()
	list := []Info{}
	for _, name := range names {
		found, err := c.Store.Snapshot(name)
		one := Info{Name: name, Created: found.Created, Nodes: append([]string{}, found.Disks...)}
		if err != nil {
			one.Problem = err.Error()
		} else if !found.State.Spec.NoKubernetes {
			one.KubernetesVersion = found.State.Spec.KubernetesVersion
		}
		list = append(list, one)
	}
	slices.SortStableFunc(list, func(a, b Info) int { return a.Created.Compare(b.Created) })
	return list, err
}
