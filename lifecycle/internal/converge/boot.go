package converge

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/imageform"
	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/kernel"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// findImage builds the node image, but only for a cluster that has no machine yet. Later nodes are made from the cluster's own copy.
func findImage(ctx context.Context, c *instance.Cluster, builder nodeimage.Builder) (imageform.Image, error) {
	for _, number := range c.State.Spec.Nodes {
		if status, err := c.Driver.Inspect(ctx, c.Machine(number)); err != nil || status.State != drivers.Absent {
			return imageform.Image{}, err
		}
	}
	return builder.Node(ctx, c.Traits.Image, c.Release())
}

// bootNodes returns the nodes in the order of their numbers. With an error, those that it did not reach are nil.
func bootNodes(ctx context.Context, c *instance.Cluster, numbers []int, image imageform.Image) ([]*node.Node, error) {
	if err := c.DeleteRetired(ctx); err != nil {
		return nil, err
	}
	for _, number := range numbers {
		if err := c.Store.EnsureKeys(c.Machine(number).Name); err != nil {
			return nil, err
		}
	}
	if err := c.FinishStop(ctx, numbers); err != nil {
		return nil, err
	}
	nodes := make([]*node.Node, len(numbers))
	if err := parallel.Each(ctx, numbers, func(ctx context.Context, number int) error {
		n, err := c.Boot(ctx, number, image)
		if nodes[slices.Index(numbers, number)] = n; err != nil || c.State.Spec.NoKubernetes {
			return err
		}
		if err := c.Waiter().For(ctx, "the work that a killed command left on "+n.Name, n.Idle); err != nil {
			return err
		}
		if err := instance.CheckNodeSpace(ctx, n); err != nil || (n.SharesKernel && number != numbers[0]) {
			return err
		}
		return kernel.CheckNode(ctx, n, c.State.Spec)
	}); err != nil {
		return nodes, err
	}
	// A driver that itself runs under emulation cannot know that.
	c.Traits.Emulated = nodes[0].Emulated
	return nodes, nil
}

// installBinaries gives each node the Kubernetes binaries and images of the spec's release. It restarts nothing.
// It reports whether a node had another release before.
func installBinaries(ctx context.Context, c *instance.Cluster, builder nodeimage.Builder, nodes []*node.Node) (upgraded bool, err error) {
	wanted, had := c.State.Spec.Release(), make([]string, len(nodes))
	release := sync.OnceValues(func() (nodeimage.Kubernetes, error) { return builder.Kubernetes(ctx, c.Release()) })
	err = parallel.Each(ctx, nodes, func(ctx context.Context, n *node.Node) error {
		record, err := n.ReadFile(ctx, n.ReleaseRecord())
		if had[slices.Index(nodes, n)] = string(record); err != nil || string(record) == wanted {
			return err
		}
		// A new node has the release of its image.
		if len(record) == 0 {
			if own, err := n.Run(ctx, "kubeadm", "version", "--output=short"); err != nil {
				return err
			} else if strings.TrimSpace(own) == wanted {
				return n.WriteFile(ctx, n.ReleaseRecord(), []byte(wanted))
			}
		}
		files, err := release()
		if err != nil {
			return err
		}
		if err := n.WriteFile(ctx, n.ReleaseRecord(), []byte("unfinished")); err != nil {
			return err
		}
		if err := installRelease(ctx, n, files); err != nil {
			return err
		}
		return n.WriteFile(ctx, n.ReleaseRecord(), []byte(wanted))
	})
	return slices.ContainsFunc(had, func(release string) bool { return release != "" && release != wanted }), err
}

func installRelease(ctx context.Context, n *node.Node, files nodeimage.Kubernetes) error {
	if err := n.AwaitRuntime(ctx); err != nil {
		return err
	}
	for _, archive := range files.Images {
		if err := n.LoadImage(ctx, archive); err != nil {
			return err
		}
	}
	for _, binary := range files.Programs {
		if err := n.InstallBinary(ctx, binary); err != nil {
			return err
		}
	}
	return nil
}
