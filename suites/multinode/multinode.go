// Package multinode checks that each node of a cluster keeps its identity, and that nodes can be stopped, added and deleted.
package multinode

import (
	"context"
	"crypto/rand"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/hoststate"
	"github.com/drydock/drydock/suites/internal/promise"
)

// Specs declares the promises of this family.
func Specs(f *framework.Framework) {
	Describe("Several nodes", promise.Profile("multi-node"), func() {
		identity(f)
		network(f)
		oneNode(f)
		membership(f)
		highAvailability(f)
		drain(f)
		addonsWithoutFirst(f)
	})
}

func identity(f *framework.Framework) {
	It("multinode/identity: Over two restarts, each of three nodes keeps its identity, its kubelet has its own name, and the tool lists exactly the API's nodes.",
		f.Promise(promise.Core(), promise.Needs(tool.MultiNode, tool.Restart), promise.Length(2)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{Nodes: 3})
			markNodes(ctx, f)
			before := identities(ctx, f, 3)
			for range 2 {
				f.Restart(ctx, func() { framework.Same("the nodes' identities", before, identities(ctx, f, 3)) })
			}
		})
}

func network(f *framework.Framework) {
	It("multinode/network: After a restart, a pod on every node resolves a Service and reaches a pod on every other node.",
		f.Promise(promise.Core(), promise.Needs(tool.MultiNode, tool.Restart), promise.Length(2)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{Nodes: 3})
			f.Serve(ctx, 3, "mesh")
			f.Restart(ctx)
			f.ExpectServing(ctx, "mesh", 3)
		})
}

func oneNode(f *framework.Framework) {
	It("multinode/one-node: One worker stops, with its pods, and starts as itself, and the others are not restarted.",
		f.Promise(promise.Core(), promise.Needs(tool.MultiNode, tool.NodeCommands)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{Nodes: 3})
			f.Serve(ctx, 3, "mesh")
			worker := f.NodeNames(ctx)[1]
			pod := f.RunHeartbeat(ctx, worker)
			// CoreDNS is left out, since a tool may move it.
			others := func() (processes []string) {
				for _, node := range slices.Delete(f.NodeNames(ctx), 1, 2) {
					processes = append(processes, f.ProcessIDs(ctx, node, "containerd|etcd|kube-[a-z]+|kubelet")...)
				}
				return processes
			}
			before, running, processes := identities(ctx, f, 3), f.Running(ctx), others()

			By("stopping " + worker)
			framework.Must(f.Tool.StopNode(ctx, worker))
			stopped := time.Now()
			_, err := f.Tool.Exec(ctx, worker, "true")
			framework.Refusal("a command on the stopped node", err)
			Expect(f.AskAPI(ctx)).To(Succeed(), "the API, with one worker stopped")
			f.StayStopped(ctx)
			By("starting " + worker)
			framework.Must(f.Tool.StartNode(ctx, worker))

			pod.ExpectEndedBy(ctx, stopped)
			f.ExpectNodesRestarted(ctx, running, worker)
			f.ExpectUndisturbed(ctx, running, worker)
			Expect(others()).To(ContainElements(processes), "a process on another node was restarted")
			framework.Same("the nodes' identities", before, identities(ctx, f, 3))
			f.ExpectServing(ctx, "mesh", 3)
		})
}

func membership(f *framework.Framework) {
	It("multinode/membership: Nodes can be added, deleted from the middle and added again, with no clash of names or addresses. Nothing runs on a deleted node.",
		f.Promise(promise.Core(), promise.Needs(tool.MultiNode, tool.NodeCommands)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{})
			add := func() {
				By("adding a node")
				framework.Must(f.Tool.AddNode(ctx))
			}
			add()
			add()
			kept := identities(ctx, f, 3)

			names := f.NodeNames(ctx)
			first, middle := names[0], names[1]
			// A DaemonSet's pod outlasts a drain, so it ends only if the node does.
			mesh := "mesh-" + strings.ToLower(rand.Text()[:8])
			f.Serve(ctx, 3, mesh)
			// The host cannot see the processes in a VM, but a pod on another node can ask the VM's kubelet.
			client := f.RunPod(ctx, "client", first, nil)
			askKubelet := func() string {
				return client.Ask(ctx, "/fetch", "url", "https://"+net.JoinHostPort(kept[middle].Address, "10250"))
			}
			Expect(askKubelet()).NotTo(HavePrefix("error: "), "the kubelet of %s, before the delete", middle)
			By("deleting " + middle)
			framework.Must(f.Tool.DeleteNode(ctx, middle))
			Eventually(ctx, askKubelet).WithTimeout(f.Timeouts.Quiet).Should(HavePrefix("error: "), "the kubelet of %s still answers", middle)
			Eventually(ctx, func() ([]string, error) { return hoststate.ProcessesNamed(mesh + " on " + middle) }).
				WithTimeout(f.Timeouts.Quiet).Should(BeEmpty(), "a pod of %s is still running", middle)
			_, err := f.Tool.Exec(ctx, middle, "true")
			framework.Refusal("a command on the deleted node", err)
			deleted := kept[middle]
			delete(kept, middle)
			framework.Same("the nodes that are left", kept, identities(ctx, f, 2))

			add()
			all := identities(ctx, f, 3)
			for name, want := range kept {
				framework.Same("the identity of "+name, want, all[name])
			}
			Expect(slices.Collect(maps.Values(all))).NotTo(ContainElement(HaveField("UID", deleted.UID)), "the new node took over the deleted one's object")
			f.LoadWorkload(ctx)
			f.ExpectServing(ctx, mesh, 3)
		})
}
