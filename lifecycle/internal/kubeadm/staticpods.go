package kubeadm

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// StaticPod is one component of the control plane.
type StaticPod struct {
	Component      spec.Component
	Name, Revision string
	// Health is where, within the node, it says that it is ready.
	Health string

	manifest []byte
}

//go:embed render.sh
var renderScript string

// ControlPlanePods names the pods, each after those it needs.
func ControlPlanePods() []StaticPod {
	return []StaticPod{
		{Component: spec.Etcd, Name: "etcd"},
		{Component: spec.APIServer, Name: "kube-apiserver"},
		{Component: spec.ControllerManager, Name: "kube-controller-manager"},
		{Component: spec.Scheduler, Name: "kube-scheduler"},
	}
}

// RenderStaticPods returns ControlPlanePods as they should be. The components' flags come from
// node.KubeadmConfig, which Prepare must have written.
func RenderStaticPods(ctx context.Context, s spec.Spec, pki PKI, n *node.Node) ([]StaticPod, error) {
	return renderStaticPods(ctx, s, pki, n, node.ScratchDir, node.KubeadmConfig)
}

// PreviewStaticPods is RenderStaticPods for a plan that the node has not been given.
// It also reports whether the kubelet's certificate would be renewed.
func PreviewStaticPods(ctx context.Context, plan Plan, n *node.Node) (pods []StaticPod, renews bool, err error) {
	dir := node.ScratchDir + "/preview-" + rand.Text()
	defer func() { _, _ = n.Run(context.WithoutCancel(ctx), "rm", "-rf", dir) }()
	files, err := plan.files(n.Identity)
	if err != nil {
		return nil, false, err
	}
	if err := n.WriteFile(ctx, dir+"/config", files[node.KubeadmConfig]); err != nil {
		return nil, false, err
	}
	pki, err := inspectPKI(ctx, n)
	if err != nil {
		return nil, false, err
	}
	// These kubeconfigs are not in the pods' revision.
	if slices.ContainsFunc(pki.invalid, func(path string) bool { return path != kubeletKubeconfig && !strings.HasSuffix(path, "admin.conf") }) {
		pki.Revision = "renewed"
	}
	pods, err = renderStaticPods(ctx, plan.spec, pki, n, dir, dir+"/config")
	return pods, slices.Contains(pki.invalid, kubeletKubeconfig), err
}

func renderStaticPods(ctx context.Context, s spec.Spec, pki PKI, n *node.Node, dir, config string) ([]StaticPod, error) {
	if _, err := n.Work(ctx, "unshare", "--mount", "sh", "-c", renderScript, "render.sh", dir, manifestDir, config); err != nil {
		return nil, err
	}
	members, err := n.ReadFile(ctx, node.EtcdMembers)
	if err != nil {
		return nil, err
	}
	pods := ControlPlanePods()
	for i := range pods {
		rendered, err := n.ReadFile(ctx, dir+"/"+pods[i].Name+".yaml")
		if err != nil {
			return nil, err
		}
		if err := pods[i].adapt(rendered, s, pki.Revision, string(members), n.Identity); err != nil {
			return nil, fmt.Errorf("kubeadm's manifest for %s: %w", pods[i].Name, err)
		}
	}
	return pods, nil
}

func (p StaticPod) path() string { return manifestDir + "/" + p.Name + ".yaml" }

// Install hands the pod's manifest to the kubelet.
func (p StaticPod) Install(ctx context.Context, n *node.Node) error {
	_, err := n.SyncFile(ctx, p.path(), p.manifest)
	return err
}

// Remove deletes the pod's manifest, so that the kubelet does not run it until it is installed again.
func (p StaticPod) Remove(ctx context.Context, n *node.Node) error {
	_, err := n.Run(ctx, "rm", "-f", p.path())
	return err
}

// ReadInstalled fills in the pod from the manifest that the kubelet has.
func (p *StaticPod) ReadInstalled(ctx context.Context, n *node.Node) error {
	manifest, err := n.ReadFile(ctx, p.path())
	if err != nil {
		return err
	}
	if len(manifest) == 0 {
		return fmt.Errorf("%s is missing", p.path())
	}
	pod, err := parsePod(manifest)
	if err != nil {
		return fmt.Errorf("%s: %w", p.path(), err)
	}
	p.Revision, p.Health = pod.Annotations[RevisionKey], healthURL(pod.Spec.Containers[0], n.IP())
	return nil
}

func parsePod(manifest []byte) (pod corev1.Pod, err error) {
	if err := yaml.Unmarshal(manifest, &pod); err != nil {
		return pod, err
	}
	if containers := pod.Spec.Containers; len(containers) != 1 || containers[0].StartupProbe == nil ||
		slices.ContainsFunc(probes(containers[0]), func(probe *corev1.Probe) bool { return probe.HTTPGet == nil }) {
		return pod, errors.New("want one container with HTTP probes")
	}
	// kubeadm names the probes' port only from 1.34 on.
	if container := &pod.Spec.Containers[0]; len(container.Ports) == 0 {
		container.Ports = []corev1.ContainerPort{{Name: "probe-port", ContainerPort: container.StartupProbe.HTTPGet.Port.IntVal}}
		for _, probe := range probes(*container) {
			probe.HTTPGet.Port = intstr.FromString("probe-port")
		}
	}
	return pod, nil
}

func probes(container corev1.Container) []*corev1.Probe {
	return slices.DeleteFunc([]*corev1.Probe{container.StartupProbe, container.ReadinessProbe, container.LivenessProbe}, func(p *corev1.Probe) bool { return p == nil })
}

func healthURL(container corev1.Container, nodeIP string) string {
	get := cmp.Or(container.ReadinessProbe, container.StartupProbe).HTTPGet
	return (&url.URL{
		Scheme: strings.ToLower(string(get.Scheme)), Path: get.Path,
		Host: net.JoinHostPort(cmp.Or(get.Host, nodeIP), strconv.Itoa(int(container.Ports[0].ContainerPort))),
	}).String()
}

func (p *StaticPod) adapt(rendered []byte, s spec.Spec, pkiRevision, members string, n node.Identity) error {
	pod, err := parsePod(rendered)
	if err != nil {
		return err
	}
	container := &pod.Spec.Containers[0]
	if p.Component == spec.Etcd {
		container.Command = etcdCommand(container.Command, members)
	}
	files := s.FilesOf(p.Component)
	if files != nil {
		const name = "drydock-files"
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: spec.FilesDir}}})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: spec.FilesDir, ReadOnly: true})
	}
	for i, dir := range s.OutputDirs(p.Component) {
		if !slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.MountPath == dir }) {
			name := fmt.Sprint("drydock-output-", i)
			source := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: dir, Type: new(corev1.HostPathDirectoryOrCreate)}}
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
			container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: dir})
		}
	}
	for i, word := range container.Command {
		// The kubelet would expand $(NAME) and halve $$.
		container.Command[i] = strings.ReplaceAll(word, "$", "$$")
	}
	// kubeadm's probes follow a changed address, but not a changed port.
	port := &container.Ports[0]
	if number, err := strconv.ParseUint(s.Options.Last(string(p.Component)+".secure-port", ""), 10, 16); err == nil {
		port.ContainerPort = int32(number)
	}
	// kubeadm delays the first probe by 10 s. This drops the delay, and keeps its total of four minutes.
	startup := container.StartupProbe
	startup.InitialDelaySeconds, startup.PeriodSeconds, startup.FailureThreshold = 0, 1, 240
	// At kubeadm's period of 1 s, these probes are a fifth of what an idle cluster costs. Only the mirror pod's status depends on them.
	if container.ReadinessProbe != nil {
		container.ReadinessProbe.PeriodSeconds = 5
	}
	// An emulated node spends its CPU on answering probes, and would then be killed for answering late.
	if n.Emulated {
		for _, probe := range probes(*container) {
			probe.PeriodSeconds *= 6
			probe.TimeoutSeconds *= 6
		}
	}
	p.Health = healthURL(*container, n.IP())

	unmarked, err := yaml.Marshal(pod)
	if err != nil {
		return err
	}
	p.Revision = Revision(unmarked, fmt.Appendln(nil, pkiRevision, s.Local.ID, files))
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, RevisionKey, p.Revision)
	p.manifest, err = yaml.Marshal(pod)
	return err
}
