package converge

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/controlplane"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/kubeconfig"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// clearStaleReady sets to NotReady, in the background and until stop is called, the Nodes whose Ready condition is from an earlier boot.
//
// A kubelet of Kubernetes 1.37 that finds its Node Ready reports only every 10 s, even if its first report says that it is
// not ready. Otherwise it reports the moment that it is. The API server answers drydock a little before the relay lets a kubelet in.
func clearStaleReady(ctx context.Context, c *instance.Cluster, planes controlplane.Set, nodes []*node.Node) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	// This only saves time, so no failure of it fails the start.
	if api, err := earlyClient(c, planes); err == nil && c.HasWorked() {
		quiet := c.Waiter()
		quiet.Explain = nil
		background.Go(func() {
			_ = quiet.For(ctx, "the nodes' stored conditions", func(ctx context.Context) error { return clearReady(ctx, api, nodes) })
		})
	}
	return func() {
		cancel()
		background.Wait()
	}
}

// earlyClient does not use the stored kubeconfig, which may still name another port and key.
func earlyClient(c *instance.Cluster, planes controlplane.Set) (kubernetes.Interface, error) {
	alone, err := kubeconfig.Standalone(c.KubeconfigEntry(), planes.Nodes[0].PKI.Admin, serverURL(c))
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(alone)
	if err != nil {
		return nil, err
	}
	return kubernetes.NewForConfig(c.Tuned(config))
}

func clearReady(ctx context.Context, api kubernetes.Interface, nodes []*node.Node) error {
	objects, err := instance.ListNodes(ctx, api)
	if err != nil {
		return err
	}
	return parallel.Each(ctx, objects, func(ctx context.Context, object corev1.Node) error {
		i := slices.IndexFunc(nodes, func(n *node.Node) bool { return n.Name == object.Name })
		if i < 0 || !markNotReady(&object, nodes[i].BootID) {
			return nil
		}
		// Unlike a patch, an update fails if the kubelet has reported in between.
		_, err := api.CoreV1().Nodes().UpdateStatus(ctx, &object, metav1.UpdateOptions{})
		return err
	})
}

// markNotReady changes the object, and returns true, if it was Ready in another boot.
func markNotReady(object *corev1.Node, bootID string) bool {
	i := slices.IndexFunc(object.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	if i < 0 || object.Status.NodeInfo.BootID == bootID {
		return false
	}
	condition := &object.Status.Conditions[i]
	condition.Status, condition.LastTransitionTime = corev1.ConditionFalse, metav1.Now()
	condition.Reason, condition.Message = "NodeRestarted", diagnose.NotReported
	return true
}
