package lifecycle

import (
	"cmp"
	"context"
	"strings"

	"github.com/drydock/drydock/internal/diskspace"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// minFreeMiB is twice what etcd sets aside for its log as it starts.
const minFreeMiB = 256

// checkSpace keeps a command from beginning what it could not finish.
func (m *Manager) checkSpace() error {
	// A file system that cannot say is given the benefit of the doubt.
	if free, err := diskspace.FreeMiB(m.Home); err == nil && free < minFreeMiB {
		return fault.New(fault.DiskFull, "too little disk space: %s has %d MiB free, and a cluster needs %d", m.Home, free, minFreeMiB).
			Advise("Free some, then run 'drydock start'.")
	}
	return nil
}

func checkNodeSpace(ctx context.Context, n *node.Node) error {
	if free, err := n.FreeMiB(ctx); err == nil && free < minFreeMiB {
		return fault.New(fault.DiskFull, "too little disk space: /var/lib on %s has %d MiB free, and a node needs %d", n.Name, free, minFreeMiB).
			Advise("Free some through 'drydock ssh', or give a virtual machine a larger --disk-size. Then run 'drydock start'.")
	}
	return nil
}

// blameSpace puts a disk that has filled meanwhile ahead of the failure that followed from it.
func (m *Manager) blameSpace(ctx context.Context, nodes []*node.Node, err error) error {
	if reason, _ := fault.Explain(err); err == nil || reason == fault.DiskFull || reason == fault.Interrupted || reason.IsInput() {
		return err
	}
	full := cmp.Or(m.checkSpace(), each(ctx, nodes, func(ctx context.Context, n *node.Node) error {
		if n == nil {
			return nil
		}
		return checkNodeSpace(ctx, n)
	}))
	// A program that fails for want of room often takes away what it wrote.
	if full == nil && strings.Contains(strings.ToLower(err.Error()), "no space left on device") {
		full = fault.New(fault.DiskFull, "too little disk space").Advise("Free some, then run the command again.")
	}
	if full == nil {
		return err
	}
	_, advice := fault.Explain(full)
	return fault.New(fault.DiskFull, "%w\n%w", full, err).Advise("%s", advice)
}
