package kubeadm

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// StaticPod is one component of the control plane.
type StaticPod struct {
	Component spec.Component
	Revision  string
	// Health is where, within the node, it says that it is ready.
	Health string

	name     string
	manifest []byte
}

const stagingDir = "/run/drydock/manifests"

// RenderStaticPods returns the control plane's pods, each after those it needs.
func RenderStaticPods(ctx context.Context, s spec.Spec, n *node.Node) ([]StaticPod, error) {
	// kubeadm writes only to the folder that the kubelet watches, so it is shown
	// another in its place.
	if _, err := n.Run(ctx, "unshare", "--mount", "sh", "-ec", `mkdir -p "$1" "$2"; mount --bind "$1" "$2"
kubeadm init phase etcd local --config="$3"; kubeadm init phase control-plane all --config="$3"`,
		"render", stagingDir, manifestDir, configPath); err != nil {
		return nil, err
	}
	pods := []StaticPod{
		{Component: spec.Etcd, name: "etcd"},
		{Component: spec.APIServer, name: "kube-apiserver"},
		{Component: spec.ControllerManager, name: "kube-controller-manager"},
		{Component: spec.Scheduler, name: "kube-scheduler"},
	}
	for i := range pods {
		rendered, err := n.ReadFile(ctx, stagingDir+"/"+pods[i].name+".yaml")
		if err != nil {
			return nil, err
		}
		if err := pods[i].adapt(rendered, s.Options, n.IP(), int32(n.Slowdown)); err != nil {
			return nil, fmt.Errorf("kubeadm's manifest for %s: %w", pods[i].name, err)
		}
	}
	return pods, nil
}

func (p StaticPod) path() string { return manifestDir + "/" + p.name + ".yaml" }

// Install hands the pod to the kubelet, and reports whether it differs from the last.
func (p StaticPod) Install(ctx context.Context, n *node.Node) (changed bool, err error) {
	return n.SyncFile(ctx, p.path(), p.manifest)
}

// Withdraw takes the pod from the kubelet, until it is installed again.
func (p StaticPod) Withdraw(ctx context.Context, n *node.Node) error {
	_, err := n.Run(ctx, "rm", "-f", p.path())
	return err
}

func (p *StaticPod) adapt(rendered []byte, options spec.Options, nodeIP string, slowdown int32) error {
	var pod corev1.Pod
	if err := yaml.Unmarshal(rendered, &pod); err != nil {
		return err
	}
	if len(pod.Spec.Containers) != 1 || pod.Spec.Containers[0].StartupProbe == nil || len(pod.Spec.Containers[0].Ports) == 0 {
		return fmt.Errorf("want one container with a port and a start-up probe")
	}
	container := &pod.Spec.Containers[0]
	for i, word := range container.Command {
		// The kubelet would expand $(NAME) and halve $$.
		container.Command[i] = strings.ReplaceAll(word, "$", "$$")
	}
	// kubeadm's probes follow a changed address, but not a changed port.
	port := &container.Ports[0]
	if number, err := strconv.ParseUint(options.Last(string(p.Component)+".secure-port", ""), 10, 16); err == nil {
		port.ContainerPort = int32(number)
	}
	// kubeadm's first probe comes after 10 s; the budget of four minutes stays.
	startup := container.StartupProbe
	startup.InitialDelaySeconds, startup.PeriodSeconds, startup.FailureThreshold = 0, 1, 240
	// A slow node spends its CPU on answering probes, and would then be killed for answering late.
	for _, probe := range []*corev1.Probe{startup, container.ReadinessProbe, container.LivenessProbe} {
		if probe != nil {
			probe.PeriodSeconds *= max(slowdown/2, 1)
			probe.TimeoutSeconds *= max(slowdown/2, 1)
		}
	}

	get := cmp.Or(container.ReadinessProbe, startup).HTTPGet
	p.Health = (&url.URL{
		Scheme: strings.ToLower(string(get.Scheme)), Path: get.Path,
		Host: net.JoinHostPort(cmp.Or(get.Host, nodeIP), strconv.Itoa(int(port.ContainerPort))),
	}).String()

	unmarked, err := yaml.Marshal(pod)
	if err != nil {
		return err
	}
	p.Revision = Revision(unmarked)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, RevisionKey, p.Revision)
	p.manifest, err = yaml.Marshal(pod)
	return err
}
