package selfcheck

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/wait"
	"github.com/drydock/drydock/suites/internal/framework"
)

func multiNodeBugs() []sabotage {
	return []sabotage{{
		name: "swapped-identity", does: "gives the control plane a worker's kubelet identity",
		caughtBy: "multinode/identity", says: `who \S+ is, by the API and by the machine itself.*KubeletName`,
		inject: func(s *saboteur) {
			s.afterStart(existing, func(ctx context.Context) {
				s.run(ctx, s.node(ctx, 0), kubeletFlagScript, "--hostname-override="+s.node(ctx, -1))
			})
		},
	}, {
		name: "no-forwarding", does: "leaves forwarding off on a restarted worker",
		caughtBy: "multinode/network", says: `from \S+ to the (Service|pod on)`,
		inject: func(s *saboteur) {
			s.afterStart(stopped, func(ctx context.Context) {
				s.run(ctx, s.node(ctx, -1), "echo 0 >/proc/sys/net/ipv4/ip_forward")
			})
		},
	}, {
		name: "restarts-all", does: "restarts the whole cluster to start one node",
		caughtBy: "multinode/one-node", says: `what was restarted for no reason.*the API server`, needs: []tool.Feature{tool.Restart},
		inject: func(s *saboteur) {
			s.startNode = func(ctx context.Context, _ string) error {
				framework.Arrange(s.Tool.Stop(ctx))
				return s.Tool.Start(ctx, tool.StartOptions{})
			}
		},
	}, {
		name: "bounced-proxy", does: "restarts kube-proxy on the other nodes when it starts one",
		caughtBy: "multinode/one-node", says: `a process on another node was restarted.*kube-proxy`, needs: []tool.Feature{tool.Kubeadm},
		inject: func(s *saboteur) {
			s.startNode = func(ctx context.Context, node string) error {
				s.run(ctx, s.node(ctx, 0), "pkill -x kube-proxy")
				return s.Tool.StartNode(ctx, node)
			}
		},
	}, {
		name: "forgotten-node", does: "drains a node and deletes its Node object, and leaves its machine running",
		caughtBy: "multinode/membership", says: `the kubelet of \S+ still answers`,
		inject: func(s *saboteur) {
			var deleted string
			s.deleteNode = func(ctx context.Context, node string) error {
				deleted = node
				for _, pod := range s.usersPods(ctx) {
					if pod.Spec.NodeName == node && pod.OwnerReferences == nil {
						framework.Arrange(e2epod.DeletePodWithWait(ctx, s.api(), &pod))
					}
				}
				return s.api().CoreV1().Nodes().Delete(ctx, node, metav1.DeleteOptions{})
			}
			s.editStatus(func(status *tool.Status) {
				status.Nodes = slices.DeleteFunc(status.Nodes, func(node tool.Node) bool { return node.Name == deleted })
			})
		},
	}, {
		name: "one-control-plane", does: "makes workers when it is asked for control planes",
		caughtBy: "multinode/ha", says: `^the number of control planes`,
		inject: func(s *saboteur) { s.editOptions(always, func(o *tool.StartOptions) { o.HA = false }) },
	}, {
		name: "pinned-dns", does: "pins DNS to the first node",
		caughtBy: "multinode/drain", says: `a request by name from a pod`, needs: []tool.Feature{tool.Kubeadm},
		inject: func(s *saboteur) { s.afterStart(absent, s.pinDNS) },
	}, {
		name: "deferred-addon", does: "takes a cluster for stopped when one node is, and only notes the addon",
		caughtBy: "multinode/ha-addons", says: `ingress, with the first node stopped`,
		inject: enablesOnlyWhileRunning,
	}}
}

// pinDNS returns when only the pinned pods are left.
func (s *saboteur) pinDNS(ctx context.Context) {
	api, node := s.api(), s.node(ctx, 0)
	patch := fmt.Appendf(nil, `{"spec":{"template":{"spec":{"nodeSelector":{%q:%q}}}}}`, corev1.LabelHostname, node)
	_, err := api.AppsV1().Deployments(metav1.NamespaceSystem).Patch(ctx, "coredns", types.MergePatchType, patch, metav1.PatchOptions{})
	framework.Arrange(err)
	framework.Arrange(wait.Waiter{Timeout: s.f.Timeouts.Workload}.For(ctx, "DNS to be pinned", func(ctx context.Context) error {
		pods, err := api.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "k8s-app=kube-dns"})
		if err == nil && (len(pods.Items) == 0 || slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeSelector[corev1.LabelHostname] != node })) {
			err = errors.New("the rollout is not over")
		}
		return err
	}))
}
