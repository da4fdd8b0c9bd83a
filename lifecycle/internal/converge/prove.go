package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/phases"
)

const probeLabel = "drydock.internal/probe"

// probePods holds the name of the pod that is to prove each node usable, in the order of the nodes, or "" where none exists yet.
type probePods []string

// startServices returns when kube-proxy and CoreDNS serve. To save time it creates the probe
// pods first, unless they could be served by a kube-proxy or CoreDNS of an earlier configuration.
func startServices(ctx context.Context, c *instance.Cluster, view diagnose.Cluster, plan kubeadm.Plan, rollingOut bool) (probePods, error) {
	probes, network := make(probePods, len(view.Nodes)), c.Networking()
	if !rollingOut {
		// proveUsable creates any that cannot be created yet, and reports the reason if that lasts.
		_ = parallel.All(view.Nodes, func(n *node.Node) (err error) {
			probes[slices.Index(view.Nodes, n)], err = createProbe(ctx, c, view.API, n)
			return err
		})
	}
	if network.Services {
		if err := parallel.Each(ctx, view.Nodes, func(ctx context.Context, n *node.Node) error { return awaitKubeProxy(ctx, view, plan, n) }); err != nil {
			return nil, err
		}
	}
	if !network.DNS {
		return probes, nil
	}
	return probes, view.Await(ctx, view.ControlPlane(), "CoreDNS", func(ctx context.Context) error { return view.Deployment(ctx, "coredns") })
}

func awaitKubeProxy(ctx context.Context, view diagnose.Cluster, plan kubeadm.Plan, n *node.Node) error {
	return view.Await(ctx, n, "kube-proxy on "+n.Name, view.WithDryRun(func(ctx context.Context) error {
		pods, err := view.Pods(ctx, phases.KubeProxyPods)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			if pod.Spec.NodeName == n.Name && pod.Annotations[kubeadm.RevisionKey] == plan.KubeProxyRevision {
				if _, err := view.Running(ctx, &pod); err != nil {
					return err
				}
				return n.Healthy(ctx, plan.KubeProxyHealth)
			}
		}
		return errors.New("the node has no pod with the current configuration yet")
	}, func(ctx context.Context) error {
		set, err := view.API.AppsV1().DaemonSets(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{})
		if err != nil || set.Status.UpdatedNumberScheduled >= set.Status.DesiredNumberScheduled {
			return err
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "kube-proxy-", Labels: set.Spec.Template.Labels}, Spec: set.Spec.Template.Spec}
		_, err = view.API.CoreV1().Pods(metav1.NamespaceSystem).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}))
}

// proveUsable runs a new pod on each node, which must resolve a Service and reach it.
// It does so at every start, since anything may have been changed in the API since the last.
func proveUsable(ctx context.Context, c *instance.Cluster, view diagnose.Cluster, probes probePods) error {
	switch network := c.Networking(); {
	case !network.Pods:
		c.Progress.Note("not checked: the pod network and DNS, since --cni=none; nodes are NotReady until you install one")
	case !network.Services:
		c.Progress.Note("not checked: Services and DNS, since kube-proxy is skipped")
	case !network.DNS:
		c.Progress.Note("not checked: DNS, since CoreDNS is skipped")
	}

	if err := parallel.Each(ctx, view.Nodes, func(ctx context.Context, n *node.Node) error {
		if err := runProbe(ctx, c, view, n, &probes[slices.Index(view.Nodes, n)]); err != nil {
			return err
		}
		_, err := n.SyncFile(ctx, node.UsableMarker, []byte("usable"))
		return err
	}); err != nil {
		return err
	}
	return noteUsable(c)
}

// runProbe waits for the named pod, or for a new one if the name is empty, and deletes it.
func runProbe(ctx context.Context, c *instance.Cluster, view diagnose.Cluster, n *node.Node, name *string) (err error) {
	pods := view.API.CoreV1().Pods(metav1.NamespaceSystem)
	// Deleting by label also removes the probe of a command that was interrupted.
	defer func() {
		err = cmp.Or(err, pods.DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{LabelSelector: probeLabel + "=" + n.Name}))
	}()
	defer func() { *name = "" }()
	return view.Await(ctx, n, "a new pod on "+n.Name, func(ctx context.Context) (err error) {
		if *name == "" {
			if *name, err = createProbe(ctx, c, view.API, n); err != nil {
				return err
			}
		}
		pod, err := pods.Get(ctx, *name, metav1.GetOptions{})
		if err != nil || pod.Status.Phase == corev1.PodSucceeded {
			return err
		}
		// containerd knows of success a second before the API does.
		container, err := view.Running(ctx, pod)
		switch {
		case container.Exited && container.ExitCode == 0:
			return nil
		case err != nil:
			return err
		}
		said, err := n.ContainerLog(ctx, container.LogPath, 1)
		return errors.Join(fmt.Errorf("it runs but has not reached a Service: %s", said), err)
	})
}

func createProbe(ctx context.Context, c *instance.Cluster, api kubernetes.Interface, n *node.Node) (name string, err error) {
	// Users' pods are refused until the controller manager has created this ServiceAccount.
	if _, err := api.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
		return "", err
	}
	pod, err := api.CoreV1().Pods(metav1.NamespaceSystem).Create(ctx, probePod(n.Name, !c.Networking().Pods, probeTarget(c)), metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return pod.Name, nil
}

// probeTarget returns the address that a probe must reach, if the cluster has any Service.
func probeTarget(c *instance.Cluster) []string {
	switch network, options := c.Networking(), c.State.Spec.Options; {
	case network.DNS:
		return []string{"kubernetes.default.svc." + options.DNSDomain() + ".:443"}
	case network.Services:
		return []string{net.JoinHostPort(options.ServiceRange().Addr().Next().String(), "443")}
	}
	return nil
}

func probePod(nodeName string, hostNetwork bool, target []string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "drydock-probe-", Labels: map[string]string{probeLabel: nodeName}},
		Spec: corev1.PodSpec{
			// A selector, unlike nodeName, also tests the scheduler.
			NodeSelector:                 map[string]string{corev1.LabelHostname: nodeName},
			Tolerations:                  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			HostNetwork:                  hostNetwork,
			RestartPolicy:                corev1.RestartPolicyNever,
			AutomountServiceAccountToken: new(false),
			Containers: []corev1.Container{{
				Name: "probe", Image: nodeimage.ProbeImage, ImagePullPolicy: corev1.PullNever, Args: target,
				// This meets the "restricted" Pod Security Standard, in case the user enforces it.
				SecurityContext: &corev1.SecurityContext{
					RunAsNonRoot: new(true), RunAsUser: new(int64(65534)), AllowPrivilegeEscalation: new(false),
					Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
			}},
		},
	}
}
