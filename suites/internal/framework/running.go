package framework

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Running tells one run of a cluster's processes from the next. It is read through the API alone.
type Running struct {
	// APIServer is when that process started, and Kubelets has the same by node.
	APIServer string
	Kubelets  map[string]string
	// Containers holds the running containers by ID, except those of static pods, whose status lags.
	Containers map[string]Container
}

// Container says where a container runs.
type Container struct{ Node, Namespace, Pod string }

// Running returns what runs now. Every node must be running.
func (f *Framework) Running(ctx context.Context) Running {
	ginkgo.GinkgoHelper()
	running := Running{APIServer: f.started(ctx, "the API server", "/"), Kubelets: map[string]string{}, Containers: f.containers(ctx)}
	for _, node := range f.NodeNames(ctx) {
		running.Kubelets[node] = f.started(ctx, "the kubelet of "+node, "/api/v1/nodes/"+node+"/proxy")
	}
	return running
}

// started returns the start time that a component has in its metrics.
func (f *Framework) started(ctx context.Context, component, path string) (seconds string) {
	ginkgo.GinkgoHelper()
	gomega.Eventually(ctx, func() (string, error) {
		ctx, cancel := context.WithTimeout(ctx, f.Timeouts.Request)
		defer cancel()
		metrics, err := f.API.CoreV1().RESTClient().Get().AbsPath(path, "metrics/slis").MaxRetries(0).DoRaw(ctx)
		seconds = string(regexp.MustCompile(`(?m)^process_start_time_seconds \S+`).Find(metrics))
		return seconds, err
	}).WithTimeout(f.Timeouts.Workload).ShouldNot(gomega.BeEmpty(), "%s does not answer", component)
	return seconds
}

func (f *Framework) containers(ctx context.Context) map[string]Container {
	ginkgo.GinkgoHelper()
	pods, err := f.API.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	Must(err)
	containers := map[string]Container{}
	for _, pod := range pods.Items {
		for _, status := range pod.Status.ContainerStatuses {
			if status.State.Running != nil && pod.Annotations[corev1.MirrorPodAnnotationKey] == "" && pod.DeletionTimestamp == nil {
				containers[status.ContainerID] = Container{pod.Spec.NodeName, pod.Namespace, pod.Name}
			}
		}
	}
	return containers
}

// ExpectRestarted checks that the API server, every kubelet and every pod has restarted since before.
func (f *Framework) ExpectRestarted(ctx context.Context, before Running) {
	ginkgo.GinkgoHelper()
	if f.ExpectNodesRestarted(ctx, before, slices.Sorted(maps.Keys(before.Kubelets))...).APIServer == before.APIServer {
		ginkgo.Fail("the API server was not restarted by stop and start")
	}
}

// ExpectNodesRestarted checks that the kubelet and the pods of each node have restarted since before, and returns what runs now.
func (f *Framework) ExpectNodesRestarted(ctx context.Context, before Running, nodes ...string) Running {
	ginkgo.GinkgoHelper()
	ginkgo.By("checking that the nodes' kubelets and pods have restarted")
	after := f.Running(ctx)
	for _, node := range nodes {
		switch after.Kubelets[node] {
		case "":
			ginkgo.Fail("the tool no longer lists the node " + node)
		case before.Kubelets[node]:
			ginkgo.Fail(fmt.Sprintf("the kubelet of %s was not restarted by stop and start", node))
		}
	}
	// The API has the pods' old status until each kubelet has looked at them.
	gomega.Eventually(ctx, func() (same []Container) {
		for id, container := range f.containers(ctx) {
			if _, old := before.Containers[id]; old && slices.Contains(nodes, container.Node) {
				same = append(same, container)
			}
		}
		return same
	}).WithTimeout(f.Timeouts.Workload).Should(gomega.BeEmpty(), "the pods that ran on through stop and start")
	return after
}

// ExpectUndisturbed checks that the API server, the kubelets and the spec's own pods have not restarted since
// before. It does not look at the nodes in except.
func (f *Framework) ExpectUndisturbed(ctx context.Context, before Running, except ...string) {
	ginkgo.GinkgoHelper()
	after, restarted := f.Running(ctx), []string{}
	if after.APIServer != before.APIServer {
		restarted = append(restarted, "the API server")
	}
	for node, started := range before.Kubelets {
		if after.Kubelets[node] != started && !slices.Contains(except, node) {
			restarted = append(restarted, "the kubelet of "+node)
		}
	}
	for id, container := range before.Containers {
		if _, runs := after.Containers[id]; !runs && container.Namespace == f.namespace && !slices.Contains(except, container.Node) {
			restarted = append(restarted, "the pod "+container.Namespace+"/"+container.Pod)
		}
	}
	slices.Sort(restarted)
	gomega.Expect(restarted).To(gomega.BeEmpty(), "what was restarted for no reason")
}
