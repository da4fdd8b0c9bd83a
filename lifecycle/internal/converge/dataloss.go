package lifecycle

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/provide"
	"github.com/drydock/drydock/lifecycle/spec"
)

// hasWorked reports whether the cluster has ever been usable, and so may hold data.
func (c *cluster) hasWorked() bool { return c.state.Fallback == nil || !c.state.Fallback.New }

// checkHasData keeps a control plane that has lost its disk from founding an empty cluster under the old name.
func (r *run) checkHasData(ctx context.Context) error {
	lead := r.lead()
	if has, err := kubeadm.HasData(ctx, lead); err != nil || has {
		return err
	}
	if lead.Name != r.stored.Name {
		return r.notRunning(spec.FirstNode)
	}
	for _, n := range r.nodes[1:] {
		// It would be wiped to join the new cluster.
		if joined, err := kubeadm.HasJoined(ctx, n); err != nil {
			return err
		} else if joined {
			return r.dataLost(fmt.Sprintf("The copy on %s is untouched; reach it with 'drydock ssh -p %s -n %[1]s'.\n", n.Name, r.stored.Name))
		}
	}
	if r.hasWorked() {
		return r.dataLost("")
	}
	return nil
}

// checkSameCluster is for an etcd that has lost its data and, started by a booting kubelet, made a new directory.
// It asks as the super-administrator, who needs no object in the API.
func (r *run) checkSameCluster(ctx context.Context) error {
	if !r.hasWorked() {
		return nil
	}
	found, err := r.lead().Run(ctx, "kubectl", "--kubeconfig=/etc/kubernetes/super-admin.conf", "--cache-dir=", "--namespace=kube-system",
		"get", "configmap", appliedName, "--ignore-not-found", "--output=name")
	if err != nil || found != "" {
		return err
	}
	return r.dataLost("")
}

func (c *cluster) dataLost(advice string) error {
	return fault.New(fault.StateUnreadable, "the control plane %s has lost its disk or its etcd data, and with that the cluster's objects", c.stored.Name).
		Advise("%s%s\nTo give the cluster up and begin anew, run 'drydock delete -p %s'.", advice, c.snapshotAdvice(), c.stored.Name)
}

func (c *cluster) snapshotAdvice() string {
	// An unreadable directory offers nothing to restore.
	if names, _ := c.stored.Snapshots(); len(names) > 0 {
		return fmt.Sprintf("To go back to a snapshot, run 'drydock snapshot restore NAME -p %s' with one of: %s.", c.stored.Name, strings.Join(names, ", "))
	}
	return "The cluster has no snapshot."
}

// checkStorage discards what killed commands have left, and fails if a claim has lost its data.
func (r *run) checkStorage(ctx context.Context) error {
	if err := r.stored.DiscardPartial(r.state); err != nil {
		return err
	}
	volumes, err := r.api.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	return each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		if err := n.DiscardPartialImports(ctx); err != nil {
			return err
		}
		lost, err := provide.Lost(ctx, n, volumes.Items)
		if err != nil || len(lost) == 0 {
			return err
		}
		return fault.New(fault.StateUnreadable, "%s has lost the data of these claims: %s", n.Name, strings.Join(provide.Claims(lost), ", ")).
			Advise("%s\nThe cluster runs. To give the data up, delete those claims and their pods, then run 'drydock start -p %s'.", r.snapshotAdvice(), r.stored.Name)
	})
}
