package host

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/fixtures/workload"
	"github.com/drydock/drydock/internal/suites/harness"
)

func sizes(ctx context.Context, lab *harness.Lab) {
	var node string
	resize := func(cpus, memoryMiB int) {
		GinkgoHelper()
		lab.Start(ctx, tool.StartOptions{CPUs: cpus, MemoryMiB: memoryMiB})
		object := lab.ReadyNodes(ctx, 1)[0]
		node = object.Name
		offered := object.Status.Allocatable
		Expect(offered.Memory().Value()>>20).To(And(BeNumerically("<=", memoryMiB), BeNumerically(">", memoryMiB*85/100)), "the allocatable memory, in MiB")
		harness.Same("the allocatable CPUs", min(int64(cpus), object.Status.Capacity.Cpu().Value()), offered.Cpu().Value())
	}
	quantities := func(name corev1.ResourceName, amount string) corev1.ResourceList {
		return corev1.ResourceList{name: resource.MustParse(amount)}
	}

	resize(1, 3072)
	lab.LoadWorkload(ctx)
	By("running a pod whose CPU limit is above the node's size")
	lab.RunPod(ctx, "bursty", node, func(spec *corev1.PodSpec) {
		spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: quantities(corev1.ResourceCPU, "10m"), Limits: quantities(corev1.ResourceCPU, "4")}
	})
	resize(2, 4096)
	large := lab.RunPod(ctx, "large", node, func(spec *corev1.PodSpec) {
		spec.Containers[0].Resources.Requests = quantities(corev1.ResourceMemory, "3Gi")
	})

	By("asking for less than the pods have requested")
	Expect(harness.Refusal("shrinking a full node", lab.Tool.Start(ctx, tool.StartOptions{MemoryMiB: 2560}))).To(ContainSubstring("--memory"))
	large.Ask(ctx, "/")
	// A virtual machine's memory is simply gone, before any API can be asked.
	if !lab.Has(tool.OwnClock) {
		By("asking for the same while the cluster is stopped")
		lab.Stop(ctx)
		Expect(harness.Refusal("shrinking a full node", lab.Tool.Start(ctx, tool.StartOptions{MemoryMiB: 2560}))).To(ContainSubstring("--memory"))
		large.Ask(ctx, "/")
	}
	large.Delete(ctx)
	resize(1, 2560)
	harness.Same("the CPUs that the node may use", "1", lab.Exec(ctx, node, workload.CPUsScript))
}

func slowdown(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{})
	node := lab.NodeNames(ctx)[0]
	observe := func() string {
		return lab.Exec(ctx, node, "pgrep -l -x 'etcd|kubelet|kube-.*'; systemctl show --property=CPUWeight system.slice; cat /etc/kubernetes/manifests/*")
	}
	before := observe()
	lab.Sandbox.Env = append(lab.Sandbox.Env, "DRYDOCK_SLOWDOWN=20")
	lab.Start(ctx, tool.StartOptions{})
	harness.Same("the node's processes, weights and static pods", before, observe())
}
