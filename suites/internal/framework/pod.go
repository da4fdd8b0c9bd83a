package framework

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"

	"github.com/drydock/drydock/fixtures/workload"
	"github.com/drydock/drydock/suites/internal/probe"
)

// Pod is a pod that runs the test workload's HTTP server. It needs LoadWorkload.
type Pod struct {
	Name      string
	framework *Framework
}

// DataDir is where a Pod has its volume.
const DataDir = "/data"

// RunPod schedules a Pod on the node, and returns when it answers. edit, if not nil, changes its spec first.
func (f *Framework) RunPod(ctx context.Context, name, node string, edit func(*corev1.PodSpec)) Pod {
	ginkgo.GinkgoHelper()
	spec := PodSpec("serve", name)
	spec.NodeSelector = map[string]string{corev1.LabelHostname: node}
	spec.Tolerations = []corev1.Toleration{{Key: "node-role.kubernetes.io/control-plane", Operator: corev1.TolerationOpExists}}
	if edit != nil {
		edit(&spec)
	}
	_, err := f.API.CoreV1().Pods(f.Namespace(ctx)).Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}}, Spec: spec}, metav1.CreateOptions{})
	Must(err)
	pod := Pod{Name: name, framework: f}
	pod.Ask(ctx, "/")
	return pod
}

// WithVolume is an edit for RunPod.
func WithVolume(source corev1.VolumeSource) func(*corev1.PodSpec) {
	return func(spec *corev1.PodSpec) {
		spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: source}}
		spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: DataDir}}
	}
}

// KeptDir is below one of the few directories that every tool's nodes keep over a restart.
const KeptDir = "/var/lib/kubelet/conformance"

// WithNodeDir is an edit for RunPod that makes a directory of the node the pod's volume.
func WithNodeDir(dir string) func(*corev1.PodSpec) {
	return WithVolume(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: dir, Type: new(corev1.HostPathDirectoryOrCreate)}})
}

// Claim creates a PersistentVolumeClaim of the default class. It returns an edit for RunPod
// that mounts the claim and runs the pod as a user other than root.
func (f *Framework) Claim(ctx context.Context, name string) func(*corev1.PodSpec) {
	ginkgo.GinkgoHelper()
	_, err := f.API.CoreV1().PersistentVolumeClaims(f.Namespace(ctx)).Create(ctx, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("10Mi")}},
		},
	}, metav1.CreateOptions{})
	Must(err)
	return func(spec *corev1.PodSpec) {
		WithVolume(corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}})(spec)
		spec.SecurityContext = &corev1.PodSecurityContext{RunAsUser: new(int64(1000))}
	}
}

// Ask waits for the pod to run, requests the path, and returns the response body. The query holds alternating keys and values.
func (p Pod) Ask(ctx context.Context, path string, query ...string) (answer string) {
	ginkgo.GinkgoHelper()
	params := map[string]string{}
	for pair := range slices.Chunk(query, 2) {
		params[pair[0]] = pair[1]
	}
	pods := p.framework.API.CoreV1().Pods(p.framework.Namespace(ctx))
	gomega.Eventually(ctx, func() error {
		// After a restart the IP in the pod's status may belong to another pod, so "/" first checks who answers.
		for _, question := range []string{"/", path} {
			limited, cancel := context.WithTimeout(ctx, p.framework.Timeouts.Request)
			body, err := pods.ProxyGet("http", p.Name, strconv.Itoa(workload.Port), question, params).DoRaw(limited)
			cancel()
			if answer = string(body); err != nil || (question == "/" && answer != p.Name) {
				pod, _ := pods.Get(ctx, p.Name, metav1.GetOptions{})
				return errors.Join(fmt.Errorf("the pod %s is %s%s, and answers %q", p.Name, pod.Status.Phase, probe.WhyNotRunning(pod), answer), err)
			}
		}
		return nil
	}).WithTimeout(p.framework.Timeouts.Workload).Should(gomega.Succeed())
	return answer
}

// Write stores a file in the pod's volume.
func (p Pod) Write(ctx context.Context, file, text string) {
	ginkgo.GinkgoHelper()
	Same("the answer of "+p.Name+" to a write", "written", p.Ask(ctx, "/write", "path", DataDir+"/"+file, "text", text))
}

// Read returns the content of a file in the pod's volume, or the pod's error message.
func (p Pod) Read(ctx context.Context, file string) string {
	ginkgo.GinkgoHelper()
	return p.Ask(ctx, "/read", "path", DataDir+"/"+file)
}

// Delete returns when the pod is gone.
func (p Pod) Delete(ctx context.Context) {
	ginkgo.GinkgoHelper()
	Must(e2epod.DeletePodWithWaitByName(ctx, p.framework.API, p.Name, p.framework.Namespace(ctx)))
}
