package converge

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/phases"
	"github.com/drydock/drydock/lifecycle/internal/storage"
	"github.com/drydock/drydock/lifecycle/spec"
)

// checkHasData keeps a control plane that has lost its disk from founding an empty cluster under the old name.
func checkHasData(ctx context.Context, c *instance.Cluster, nodes []*node.Node) error {
	first := c.View(nodes, nil).ControlPlane()
	if has, err := kubeadm.HasData(ctx, first); err != nil || has {
		return err
	}
	if first.Name != c.Name {
		return c.NotRunning(spec.FirstNode)
	}
	for _, n := range nodes[1:] {
		// A member of the old etcd would be wiped to join the new one.
		if joined, err := kubeadm.HasJoined(ctx, n); err != nil {
			return err
		} else if joined {
			return dataLost(c, fmt.Sprintf("The copy on %s is untouched; reach it with 'drydock ssh -p %s -n %[1]s'.\n", n.Name, c.Name))
		}
	}
	if c.HasWorked() {
		return dataLost(c, "")
	}
	return nil
}

// checkSameCluster detects an etcd that has lost its data, but has since been started by the node's own boot and so
// has a data directory again. It uses super-admin.conf, whose rights do not depend on any object in the API.
func checkSameCluster(ctx context.Context, c *instance.Cluster, controlPlane *node.Node) error {
	if !c.HasWorked() {
		return nil
	}
	found, err := controlPlane.Run(ctx, "kubectl", "--kubeconfig=/etc/kubernetes/super-admin.conf", "--cache-dir=", "--namespace=kube-system",
		"get", "configmap", phases.AppliedName, "--ignore-not-found", "--output=name")
	if err != nil || found != "" {
		return err
	}
	return dataLost(c, "")
}

func dataLost(c *instance.Cluster, advice string) error {
	return fault.New(fault.StateUnreadable, "the control plane %s has lost its disk or its etcd data, and with that the cluster's objects", c.Name).
		Advise("%s%s\nTo discard the cluster and start over, run 'drydock delete -p %s'.", advice, snapshotAdvice(c), c.Name)
}

func snapshotAdvice(c *instance.Cluster) string {
	// An unreadable directory offers nothing to restore.
	if names, _ := c.Store.Snapshots(); len(names) > 0 {
		return fmt.Sprintf("To go back to a snapshot, run 'drydock snapshot restore NAME -p %s' with one of: %s.", c.Name, strings.Join(names, ", "))
	}
	return "The cluster has no snapshot."
}

// checkStorage discards what killed commands have left, and fails if a claim has lost its data.
func checkStorage(ctx context.Context, c *instance.Cluster, view diagnose.Cluster) error {
	if err := c.Store.DiscardPartial(ctx, c.State); err != nil {
		return err
	}
	volumes, err := view.API.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	return parallel.Each(ctx, view.Nodes, func(ctx context.Context, n *node.Node) error {
		if err := n.DiscardPartialImports(ctx); err != nil {
			return err
		}
		lost, err := storage.Lost(ctx, n, volumes.Items)
		if err != nil || len(lost) == 0 {
			return err
		}
		return fault.New(fault.StateUnreadable, "%s has lost the data of these claims: %s", n.Name, strings.Join(storage.Claims(lost), ", ")).
			Advise("%s\nThe cluster is running. To discard the data, delete those claims and their pods, then run 'drydock start -p %s'.", snapshotAdvice(c), c.Name)
	})
}
