// Package multinode checks that each node of a cluster keeps its identity, and that nodes can be stopped, added and deleted.
package multinode

import (
	"context"
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/framework"
)

// Promises returns the promises of this family.
func Promises() []framework.Promise {
	needs := []tool.Feature{tool.MultiNode, tool.Restart}
	return []framework.Promise{{
		ID: "multinode/identity", Level: reports.Core, Needs: needs, Check: identity, Length: 2,
		Text: "Over two restarts, each of three nodes keeps its identity, its kubelet and certificate carry its own name, and the tool lists exactly the API's nodes.",
	}, {
		ID: "multinode/network", Level: reports.Core, Needs: needs, Check: network, Length: 2,
		Text: "After a restart, a pod on every node resolves a Service and reaches a pod on every other node.",
	}, {
		ID: "multinode/one-node", Level: reports.Core, Needs: []tool.Feature{tool.MultiNode, tool.NodeCommands}, Check: oneNode,
		Text: "One worker stops and starts as itself, and the others are not restarted.",
	}, {
		ID: "multinode/membership", Level: reports.Core, Needs: []tool.Feature{tool.MultiNode, tool.NodeCommands}, Check: membership,
		Text: "Nodes can be added, deleted from the middle and added again, with no clash of names or addresses.",
	}, {
		ID: "multinode/ha", Level: reports.Extended, Needs: []tool.Feature{tool.ControlPlanes, tool.MultiNode, tool.NodeCommands, tool.Restart}, Check: highAvailability, Length: 2,
		Text: "Three control planes serve with any one down, and regain quorum from a full stop with one start, also if one has lost its data. As they are deleted and added, etcd's members stay exactly the control planes.",
	}, {
		ID: "multinode/drain", Level: reports.Extended, Check: drain,
		Needs: []tool.Feature{tool.MultiNode, tool.IngressAddon},
		Text:  "When the first node is drained, DNS and ingress move and serve at the same address. They move back when their node is stopped.",
	}, {
		ID: "multinode/ha-addons", Level: reports.Extended, Check: addonsWithoutFirst,
		Needs: []tool.Feature{tool.ControlPlanes, tool.MultiNode, tool.NodeCommands, tool.IngressAddon},
		Text:  "With the first of three control planes stopped, an addon can be enabled and serves.",
	}}
}

func identity(ctx context.Context, f *framework.Framework) {
	f.Start(ctx, tool.StartOptions{Nodes: 3})
	markNodes(ctx, f)
	before := identities(ctx, f, 3)
	for range 2 {
		f.Restart(ctx)
		framework.Same("the nodes' identities", before, identities(ctx, f, 3))
	}
}

func network(ctx context.Context, f *framework.Framework) {
	f.Start(ctx, tool.StartOptions{Nodes: 3})
	f.Serve(ctx, 3, "mesh")
	f.Restart(ctx)
	f.ExpectServing(ctx, "mesh", 3)
}

func oneNode(ctx context.Context, f *framework.Framework) {
	f.Start(ctx, tool.StartOptions{Nodes: 3})
	f.Serve(ctx, 3, "mesh")
	before, boots := identities(ctx, f, 3), f.Boots(ctx)
	worker := f.NodeNames(ctx)[1]

	By("stopping " + worker)
	framework.Must(f.Tool.StopNode(ctx, worker))
	_, err := f.Tool.Exec(ctx, worker, "true")
	framework.Refusal("a command on the stopped node", err)
	By("starting " + worker)
	framework.Must(f.Tool.StartNode(ctx, worker))

	after := f.Boots(ctx)
	Expect(after[worker]).NotTo(Equal(boots[worker]), "the worker did not restart")
	delete(boots, worker)
	delete(after, worker)
	framework.Same("the other nodes' boots and kubelets", boots, after)
	framework.Same("the nodes' identities", before, identities(ctx, f, 3))
	f.ExpectServing(ctx, "mesh", 3)
}

func membership(ctx context.Context, f *framework.Framework) {
	f.Start(ctx, tool.StartOptions{})
	add := func() {
		By("adding a node")
		framework.Must(f.Tool.AddNode(ctx))
	}
	add()
	add()
	kept := identities(ctx, f, 3)

	middle := f.NodeNames(ctx)[1]
	By("deleting " + middle)
	framework.Must(f.Tool.DeleteNode(ctx, middle))
	deleted := kept[middle]
	delete(kept, middle)
	framework.Same("the nodes that are left", kept, identities(ctx, f, 2))

	add()
	all := identities(ctx, f, 3)
	for name, want := range kept {
		framework.Same("the identity of "+name, want, all[name])
	}
	Expect(slices.Collect(maps.Values(all))).NotTo(ContainElement(HaveField("UID", deleted.UID)), "the new node took over the deleted one's object")
	f.Serve(ctx, 3, "mesh")
}
