package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

const (
	probeLabel = "drydock.internal/probe"
	// provenPath is on a node that has been usable in this boot.
	provenPath = "/run/drydock/proven"
)

// target is what a probe must reach, if anything.
func (c *cluster) target() []string {
	switch reach, options := c.reach(), c.state.Spec.Options; {
	case reach.dns:
		return []string{"kubernetes.default.svc." + options.DNSDomain() + ".:443"}
	case reach.services:
		return []string{net.JoinHostPort(options.ServiceRange().Addr().Next().String(), "443")}
	}
	return nil
}

// sendProbesAhead lets them start while the services do, unless they could be served by those of an earlier configuration.
// One that cannot be made now is made by prove, which says why not.
func (r *run) sendProbesAhead(ctx context.Context) {
	r.probes = make([]string, len(r.nodes))
	_ = each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		if !r.rolling.Load() {
			r.probes[slices.Index(r.nodes, n)], _ = r.createProbe(ctx, n)
		}
		return nil
	})
}

func (r *run) createProbe(ctx context.Context, n *node.Node) (name string, err error) {
	// Users' pods are refused until the controller manager has made this.
	if _, err := r.api.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
		return "", err
	}
	pod, err := r.api.CoreV1().Pods(metav1.NamespaceSystem).Create(ctx, probePod(n.Name, !r.reach().network, r.target()), metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return pod.Name, nil
}

// prove runs a new pod on each node, which must resolve a Service and reach it.
// It does so at every start, since anything may have been changed in the API since the last.
func (r *run) prove(ctx context.Context) error {
	switch reach := r.reach(); {
	case !reach.network:
		r.Progress.Note("not checked: the pod network and DNS, since --cni=none; nodes are NotReady until you install one")
	case !reach.services:
		r.Progress.Note("not checked: Services and DNS, since kube-proxy is skipped")
	case !reach.dns:
		r.Progress.Note("not checked: DNS, since CoreDNS is skipped")
	}

	if err := each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		if err := r.runProbe(ctx, n); err != nil {
			return err
		}
		_, err := n.SyncFile(ctx, provenPath, []byte("usable"))
		return err
	}); err != nil {
		return err
	}
	return r.noteUsable()
}

func probePod(nodeName string, hostNetwork bool, target []string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "drydock-probe-", Labels: map[string]string{probeLabel: nodeName}},
		Spec: corev1.PodSpec{
			// Through the scheduler, which is part of what is being proven.
			NodeSelector:                 map[string]string{corev1.LabelHostname: nodeName},
			Tolerations:                  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			HostNetwork:                  hostNetwork,
			RestartPolicy:                corev1.RestartPolicyNever,
			AutomountServiceAccountToken: new(false),
			Containers: []corev1.Container{{
				Name: "probe", Image: nodeimage.ProbeImage, ImagePullPolicy: corev1.PullNever, Args: target,
				// What the strictest Pod Security Standard asks for.
				SecurityContext: &corev1.SecurityContext{
					RunAsNonRoot: new(true), RunAsUser: new(int64(65534)), AllowPrivilegeEscalation: new(false),
					Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
			}},
		},
	}
}

func (r *run) runProbe(ctx context.Context, n *node.Node) (err error) {
	pods := r.api.CoreV1().Pods(metav1.NamespaceSystem)
	// By label, which also clears away the probe of a command that was interrupted.
	defer func() {
		err = cmp.Or(err, pods.DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{LabelSelector: probeLabel + "=" + n.Name}))
	}()
	name := &r.probes[slices.Index(r.nodes, n)]
	defer func() { *name = "" }()
	return r.await(ctx, n, "a new pod on "+n.Name, func(ctx context.Context) (err error) {
		if *name == "" {
			if *name, err = r.createProbe(ctx, n); err != nil {
				return err
			}
		}
		pod, err := pods.Get(ctx, *name, metav1.GetOptions{})
		if err != nil || pod.Status.Phase == corev1.PodSucceeded {
			return err
		}
		// The runtime knows of success a second before the API does.
		container, err := r.diagnose().Running(ctx, pod)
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
