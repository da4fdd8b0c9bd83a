package instance

import (
	"cmp"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/internal/wait"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// These limits are for a node that is as fast as the host. Scaled adjusts them.
const (
	// waitTimeout bounds each wait of a command.
	waitTimeout = 3 * time.Minute
	// RequestTimeout keeps a hung cluster from hanging a command that only asks about it.
	RequestTimeout = 5 * time.Second
)

// Scaled multiplies a time limit by the slowdown of the cluster's machines.
func (c *Cluster) Scaled(d time.Duration) time.Duration { return d * time.Duration(c.Traits.Slowdown) }

// PollInterval stretches the time between two polls for emulated nodes, where things happen 12 times slower and each poll costs 12 times more.
func (c *Cluster) PollInterval(d time.Duration) time.Duration {
	if c.Traits.Emulated {
		return 12 * 12 * d
	}
	return d
}

// Waiter waits for up to the default time.
func (c *Cluster) Waiter() wait.Waiter { return c.WaiterFor(waitTimeout) }

// WaiterFor waits for up to the scaled limit, unless the user has set one. It prints why a long wait goes on.
func (c *Cluster) WaiterFor(limit time.Duration) wait.Waiter {
	return wait.Waiter{
		Timeout: cmp.Or(c.Limits.Wait, c.Scaled(limit)), Interval: c.PollInterval(25 * time.Millisecond),
		Explain: func(what string, reason error) { c.Progress.Note("waiting for %s: %v", what, reason) },
	}
}

// View returns what observes the connected nodes and the API. The API may be nil.
func (c *Cluster) View(nodes []*node.Node, api kubernetes.Interface) diagnose.Cluster {
	return diagnose.Cluster{Name: c.Name, API: api, Nodes: nodes, Settled: time.Now(), Slowdown: c.Traits.Slowdown, Waiter: c.Waiter()}
}
