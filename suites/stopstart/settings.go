package stopstart

import (
	"context"
	"strconv"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/fixtures/workload"
	"github.com/drydock/drydock/internal/suites/harness"
)

// observed is a cluster's settings as its nodes and its API show them.
type observed struct {
	Version, NodePorts string
	Nodes              map[string]observedNode
	IngressClasses     int
	IngressEnabled     bool
}

type observedNode struct {
	Version string
	MaxPods int64
	CPUs    int
}

const memoryMiB = 3000

func settings(ctx context.Context, lab *harness.Lab) {
	const cpus, maxPods, nodePorts = 1, 77, "20000-32767"
	options := tool.StartOptions{
		Nodes: lab.NodesUpTo(2), Ingress: true,
		ExtraConfig: []string{"apiserver.service-node-port-range=" + nodePorts, "kubelet.max-pods=" + strconv.Itoa(maxPods)},
	}
	if lab.Has(tool.Sizes) {
		options.CPUs, options.MemoryMiB = cpus, memoryMiB
	}
	lab.Start(ctx, options)
	before := observe(ctx, lab)
	// Settings that never took effect would be "kept" too.
	Expect(before).To(And(HaveField("NodePorts", nodePorts), HaveField("IngressClasses", 1), HaveField("IngressEnabled", true)))
	Expect(before.Nodes).To(harness.Each(And(HaveField("MaxPods", BeEquivalentTo(maxPods)), HaveField("CPUs", options.CPUs))))

	lab.Restart(ctx)
	harness.Same("the settings", before, observe(ctx, lab))
}

func observe(ctx context.Context, lab *harness.Lab) observed {
	version, err := lab.API.Discovery().ServerVersion()
	harness.Must(err)
	classes, err := lab.API.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	harness.Must(err)
	seen := observed{
		Version: version.GitVersion, Nodes: map[string]observedNode{},
		NodePorts:      lab.Process(ctx, lab.NodeNames(ctx)[0], "kube-apiserver").Last("service-node-port-range"),
		IngressClasses: len(classes.Items), IngressEnabled: lab.Status(ctx).IngressHTTP != "",
	}
	for _, node := range lab.ReadyNodes(ctx, lab.NodesUpTo(2)) {
		measure := func(script string) int {
			number, err := strconv.Atoi(lab.Exec(ctx, node.Name, script))
			harness.Must(err)
			return number
		}
		entry := observedNode{Version: node.Status.NodeInfo.KubeletVersion, MaxPods: node.Status.Capacity.Pods().Value()}
		if lab.Has(tool.Sizes) {
			// A virtual machine's kernel keeps some for itself, and not the same at each boot.
			Expect(measure(workload.MemoryMiBScript)).To(BeNumerically("~", memoryMiB, memoryMiB/10), "the memory of %s", node.Name)
			entry.CPUs = measure(workload.CPUsScript)
		}
		seen.Nodes[node.Name] = entry
	}
	return seen
}
