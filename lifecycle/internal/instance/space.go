package instance

import (
	"cmp"
	"context"
	"strings"

	"github.com/drydock/drydock/internal/diskspace"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// minFreeMiB is twice what etcd sets aside for its log as it starts.
const minFreeMiB = 256

// CheckHostSpace keeps a command from beginning what it could not finish.
func (c *Cluster) CheckHostSpace() error {
	// A file system that cannot report its free space passes.
	if free, err := diskspace.FreeMiB(c.Home); err == nil && free < minFreeMiB {
		return fault.New(fault.DiskFull, "too little disk space: %s has %d MiB free, and a cluster needs %d", c.Home, free, minFreeMiB).
			Advise("Free some, then run 'drydock start'.")
	}
	return nil
}

// CheckNodeSpace fails if the node's disk is nearly full.
func CheckNodeSpace(ctx context.Context, n *node.Node) error {
	if free, err := n.FreeMiB(ctx); err == nil && free < minFreeMiB {
		return fault.New(fault.DiskFull, "too little disk space: /var/lib on %s has %d MiB free, and a node needs %d", n.Name, free, minFreeMiB).
			Advise("Free some space through 'drydock ssh', or give a virtual machine a larger --disk-size. Then run 'drydock start'.")
	}
	return nil
}

// BlameSpace names a disk that has filled up as the cause of the error, if there is such a disk.
func (c *Cluster) BlameSpace(ctx context.Context, nodes []*node.Node, err error) error {
	if reason, _ := fault.Explain(err); err == nil || reason == fault.DiskFull || reason == fault.Interrupted || reason.IsInput() {
		return err
	}
	full := cmp.Or(c.CheckHostSpace(), parallel.Each(ctx, nodes, func(ctx context.Context, n *node.Node) error {
		if n == nil {
			return nil
		}
		return CheckNodeSpace(ctx, n)
	}))
	// A command that runs out of space often removes what it wrote, so the disk may look fine by now.
	if full == nil && strings.Contains(strings.ToLower(err.Error()), "no space left on device") {
		full = fault.New(fault.DiskFull, "too little disk space").Advise("Free some disk space, then run the command again.")
	}
	if full == nil {
		return err
	}
	_, advice := fault.Explain(full)
	return fault.New(fault.DiskFull, "%w\n%w", full, err).Advise("%s", advice)
}
