package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/drydock/drydock/internal/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/lifecycle/spec"
)

// Preview is what a start would do.
type Preview struct {
	Name string `json:"name"`
	// Creates is true if there is no such cluster yet. Its changes are then those from the defaults.
	Creates bool     `json:"creates"`
	Driver  string   `json:"driver"`
	Changes []string `json:"changes"`
	// Starts names the nodes that do not run, and Restarts the nodes or components that do and would restart.
	Starts   []string `json:"starts"`
	Restarts []string `json:"restarts"`
	// Keeps says what the cluster has beyond the file.
	Keeps []string `json:"keeps"`
}

// Preview checks a change as Start does before it boots anything, and changes nothing.
func (m *Manager) Preview(ctx context.Context, name string, change spec.Change) (Preview, error) {
	c, before, err := m.plan(ctx, name, change, "")
	if err != nil {
		return Preview{}, err
	}
	from, to := spec.Default("", nodeimage.KubernetesVersion), c.state.Spec
	p := Preview{Name: name, Creates: before == nil, Driver: to.Driver, Changes: []string{}, Starts: []string{}, Restarts: []string{}}
	p.Keeps = append([]string{}, to.Keeps(change)...)
	var running []int
	if before != nil {
		from = before.state.Spec
		// A restore stops every node.
		if snapshot := before.state.Restoring; snapshot != "" {
			p.Changes = append(p.Changes, fmt.Sprintf("finish the restore of %q", snapshot))
		} else if running, err = before.running(ctx); err != nil {
			return p, err
		}
	}
	p.Changes = append(p.Changes, from.Diff(to)...)
	reboots := c.reboots(from)
	for _, number := range to.Nodes {
		if name := c.machine(number).Name; !slices.Contains(running, number) {
			p.Starts = append(p.Starts, name)
		} else if reboots {
			p.Restarts = append(p.Restarts, "node "+name)
		}
	}
	if running != nil && !reboots {
		p.Restarts = append(p.Restarts, from.Restarts(to)...)
	}
	return p, nil
}

// reboots reports whether the nodes restart on their way from that spec.
func (c *cluster) reboots(from spec.Spec) bool {
	to := c.state.Spec
	return (hasSnapshots(c.backend) && !from.NoKubernetes && from.KubernetesVersion != to.KubernetesVersion) ||
		(c.traits.Reboots && (from.Offline != to.Offline || !slices.Equal(from.Mounts, to.Mounts))) ||
		(c.traits.RebootsToResize && (from.CPUs != to.CPUs || from.MemoryMiB != to.MemoryMiB || from.DiskMiB != to.DiskMiB))
}
