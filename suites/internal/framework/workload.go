package framework

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"path/filepath"
	"strconv"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	e2eframework "k8s.io/kubernetes/test/e2e/framework"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"
	e2eservice "k8s.io/kubernetes/test/e2e/framework/service"

	"github.com/drydock/drydock/fixtures/workload"
)

// Namespace returns the spec's namespace, and creates it on first use. It is deleted only with the cluster.
func (f *Framework) Namespace(ctx context.Context) string {
	ginkgo.GinkgoHelper()
	if f.namespace == "" {
		namespace, err := e2eframework.CreateTestingNS(ctx, "spec", f.API, nil)
		Must(err)
		f.namespace = namespace.Name
	}
	return f.namespace
}

// LoadWorkload gives every node the workload's image, through the tool.
func (f *Framework) LoadWorkload(ctx context.Context) {
	ginkgo.GinkgoHelper()
	Must(f.Tool.LoadImage(ctx, f.Workload))
}

// PodSpec runs the workload with the arguments.
func PodSpec(args ...string) corev1.PodSpec {
	return corev1.PodSpec{
		TerminationGracePeriodSeconds: new(int64(1)),
		Containers:                    []corev1.Container{{Name: "echo", Image: workload.Image, ImagePullPolicy: corev1.PullNever, Args: args}},
	}
}

// Serve loads the workload, deploys it under each name, and proves that it serves on that many nodes.
func (f *Framework) Serve(ctx context.Context, nodes int, names ...string) {
	ginkgo.GinkgoHelper()
	f.LoadWorkload(ctx)
	for _, name := range names {
		f.Deploy(ctx, name)
	}
	for _, name := range names {
		f.ExpectServing(ctx, name, nodes)
	}
}

// Deploy runs a server on every node behind a Service on port 80, all called name.
// Each answers "NAME on NODE". It needs LoadWorkload, and does not wait.
func (f *Framework) Deploy(ctx context.Context, name string) {
	ginkgo.GinkgoHelper()
	labels := map[string]string{"app": name}
	meta := metav1.ObjectMeta{Name: name, Labels: labels}
	pod := PodSpec("serve", name+" on $(NODE)")
	pod.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}}
	pod.Containers[0].Env = []corev1.EnvVar{{Name: "NODE", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}}}

	_, err := f.API.AppsV1().DaemonSets(f.Namespace(ctx)).Create(ctx, &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod},
	}}, metav1.CreateOptions{})
	Must(err)
	f.Expose(ctx, name, corev1.ServiceTypeClusterIP, 80)
}

// Expose creates a Service for the workload's pods that are called name.
func (f *Framework) Expose(ctx context.Context, name string, kind corev1.ServiceType, port int) *corev1.Service {
	ginkgo.GinkgoHelper()
	service := e2eservice.CreateServiceSpec(name, "", false, map[string]string{"app": name})
	service.Spec.Type, service.Spec.Ports[0].Port, service.Spec.Ports[0].TargetPort = kind, int32(port), intstr.FromInt32(workload.Port)
	service, err := f.API.CoreV1().Services(f.Namespace(ctx)).Create(ctx, service, metav1.CreateOptions{})
	Must(err)
	return service
}

// ExpectServing proves, with real requests, that the pod of a Deploy on each of
// the nodes resolves and reaches its Service, and reaches the pod on every other.
func (f *Framework) ExpectServing(ctx context.Context, name string, nodes int) {
	ginkgo.GinkgoHelper()
	ginkgo.By(fmt.Sprintf("sending requests between the pods of %s on %d nodes", name, nodes))
	namespace := f.Namespace(ctx)
	// The pods are listed each time: after a restart their stored addresses are the old ones.
	gomega.Eventually(ctx, func(g gomega.Gomega) {
		pods, err := f.API.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: "app=" + name})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(len(pods.Items)).To(gomega.Equal(nodes), "the number of pods")
		for _, pod := range pods.Items {
			g.Expect(e2epod.RunningReady(&pod)).To(gomega.BeTrue(), "pod %s on %s is %s, not ready", pod.Name, pod.Spec.NodeName, pod.Status.Phase)
		}
		for _, from := range pods.Items {
			g.Expect(f.fetch(ctx, from, "http://"+name)).To(gomega.HavePrefix(name+" on "), "from %s to the Service", from.Spec.NodeName)
			for _, to := range pods.Items {
				g.Expect(f.fetch(ctx, from, "http://"+net.JoinHostPort(to.Status.PodIP, strconv.Itoa(workload.Port)))).
					To(gomega.Equal(name+" on "+to.Spec.NodeName), "from %s to the pod on %s", from.Spec.NodeName, to.Spec.NodeName)
			}
		}
	}).WithTimeout(f.Timeouts.Workload).Should(gomega.Succeed())
}

// FetchFrom has each pod of a Deploy request a URL once, and returns the answers by node.
func (f *Framework) FetchFrom(ctx context.Context, name, url string) map[string]string {
	ginkgo.GinkgoHelper()
	pods, err := f.API.CoreV1().Pods(f.Namespace(ctx)).List(ctx, metav1.ListOptions{LabelSelector: "app=" + name})
	Must(err)
	gomega.Expect(pods.Items).NotTo(gomega.BeEmpty())
	answers := map[string]string{}
	for _, pod := range pods.Items {
		answers[pod.Spec.NodeName], err = f.fetch(ctx, pod, url)
		Must(err)
	}
	return answers
}

// fetch has a pod request a URL.
func (f *Framework) fetch(ctx context.Context, from corev1.Pod, url string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, f.Timeouts.Request)
	defer cancel()
	body, err := f.API.CoreV1().Pods(from.Namespace).
		ProxyGet("http", from.Name, strconv.Itoa(workload.Port), "/fetch", map[string]string{"url": url}).DoRaw(ctx)
	if err != nil {
		return "", fmt.Errorf("reach the pod on %s through the API: %w", from.Spec.NodeName, err)
	}
	return string(body), nil
}

// WorkloadImage returns the workload's image with a changed configuration.
func (f *Framework) WorkloadImage(edit func(*v1.Config)) v1.Image {
	ginkgo.GinkgoHelper()
	base, err := tarball.ImageFromPath(f.Workload, nil)
	Arrange(err)
	file, err := base.ConfigFile()
	Arrange(err)
	edit(&file.Config)
	image, err := mutate.Config(base, file.Config)
	Arrange(err)
	return image
}

// SaveImage writes an archive in the sandbox, and returns its path.
func (f *Framework) SaveImage(ref string, image v1.Image) string {
	ginkgo.GinkgoHelper()
	tag, err := name.NewTag(ref)
	Arrange(err)
	archive := filepath.Join(f.Sandbox.Dir, rand.Text()+".tar")
	Arrange(tarball.WriteToFile(archive, tag, image))
	return archive
}
