package lifecycle

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/drydock/drydock/lifecycle/internal/node"
)

const unreported = "its kubelet has not reported since the node booted"

// voidingReports runs start, and meanwhile takes back the Ready that nodes reported in an earlier boot.
//
// A kubelet that finds its Node Ready reports only every 10 s, though its first report may well say that it is not.
// Otherwise it reports the moment that it is. The API server answers drydock some time before the relay lets a kubelet in.
func (r *run) voidingReports(start func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if !r.hasWorked() {
			return start(ctx)
		}
		api, err := r.earlyClient()
		if err != nil {
			return err
		}
		meanwhile, cancel := context.WithCancel(ctx)
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			quiet := r.waiter()
			quiet.Explain = nil
			// It only saves time, so a failure is none of the start's.
			_ = quiet.For(meanwhile, "the nodes' last reports", func(ctx context.Context) error { return voidReports(ctx, api, r.nodes) })
		}()
		defer func() { cancel(); <-ended }()
		return start(ctx)
	}
}

// earlyClient is for use before the kubeconfig is written, which may name another port and key until then.
func (r *run) earlyClient() (kubernetes.Interface, error) {
	alone, err := r.ownKubeconfig()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(alone)
	if err != nil {
		return nil, err
	}
	return kubernetes.NewForConfig(r.tuned(config))
}

func voidReports(ctx context.Context, api kubernetes.Interface, nodes []*node.Node) error {
	objects, err := listNodesOnce(ctx, api)
	if err != nil {
		return err
	}
	return each(ctx, objects, func(ctx context.Context, object corev1.Node) error {
		i := slices.IndexFunc(nodes, func(n *node.Node) bool { return n.Name == object.Name })
		if i < 0 || !voidReport(&object, nodes[i].BootID) {
			return nil
		}
		// An update, since that fails if the kubelet has reported in between.
		_, err := api.CoreV1().Nodes().UpdateStatus(ctx, &object, metav1.UpdateOptions{})
		return err
	})
}

// voidReport reports whether the object called itself Ready in another boot.
func voidReport(object *corev1.Node, bootID string) bool {
	i := slices.IndexFunc(object.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	if i < 0 || object.Status.NodeInfo.BootID == bootID {
		return false
	}
	condition := &object.Status.Conditions[i]
	condition.Status, condition.LastTransitionTime = corev1.ConditionFalse, metav1.Now()
	condition.Reason, condition.Message = "NodeRestarted", unreported
	return true
}
