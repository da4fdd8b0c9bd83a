// Package storage checks volumes, and folders of the host.
package storage

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/base/shell"
	"github.com/drydock/drydock/internal/reports"
	"github.com/drydock/drydock/internal/suites/harness"
)

// Promises returns the family.
func Promises() []harness.Promise {
	return []harness.Promise{{
		ID: "storage/volumes", Level: reports.Extended, Needs: []tool.Feature{tool.Storage, tool.Restart}, Check: volumes,
		Text: "A claim on the default class binds on any node, keeps its contents across restarts and is reclaimed.",
	}, {
		ID: "storage/mounts", Level: reports.Extended, Needs: []tool.Feature{tool.Mounts, tool.Restart}, Check: mounts,
		Text: "A folder of the host can be mounted on an existing cluster. Every node's pods read and write it, also after a restart. Neither unmounting nor deleting touches its files.",
	}, {
		ID: "storage/node-delete", Level: reports.Extended, Check: nodeDelete,
		Needs: []tool.Feature{tool.Storage, tool.MultiNode, tool.NodeCommands},
		Text:  "Deleting a node that holds a claim's data is refused, naming the claim. Once it is forced, no dead volume stays bound.",
	}, {
		ID: "storage/stopped-node", Level: reports.Extended, Check: stoppedNode,
		Needs: []tool.Feature{tool.Storage, tool.MultiNode, tool.NodeCommands},
		Text:  "Once a node's stop has returned, no new pod or volume is placed there, and no Service sends it requests.",
	}}
}

func volumes(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{Nodes: lab.NodesUpTo(2)})
	lab.LoadWorkload(ctx)
	// A name that can be looked for on the node, wherever the tool keeps volumes.
	file, pods := "kept-"+rand.Text(), map[string]harness.Pod{}
	for i, node := range lab.NodeNames(ctx) {
		By("giving a pod on " + node + " a volume")
		name := fmt.Sprint("keeper-", i)
		pods[node] = lab.RunPod(ctx, name, node, lab.Claim(ctx, name))
		pods[node].Write(ctx, file, "on "+node)
	}
	lab.Restart(ctx)
	for node, pod := range pods {
		harness.Same("the volume's file after a restart", "on "+node, pod.Read(ctx, file))
		copies := func() string {
			return lab.Exec(ctx, node, "find /var /opt /tmp -path /var/lib/kubelet -prune -o -name "+file+" -print 2>/dev/null || true")
		}
		Expect(copies()).NotTo(BeEmpty(), "the volume's file on %s", node)
		By("deleting the claim on " + node)
		pod.Delete(ctx)
		harness.Must(lab.API.CoreV1().PersistentVolumeClaims(lab.Namespace(ctx)).Delete(ctx, pod.Name, metav1.DeleteOptions{}))
		Eventually(ctx, copies).WithTimeout(lab.Timeouts.Workload).WithPolling(5*lab.Timeouts.Poll).Should(BeEmpty(), "the deleted volume's file on %s", node)
	}
	Eventually(ctx, func() (*corev1.PersistentVolumeList, error) {
		return lab.API.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	}).
		WithTimeout(lab.Timeouts.Propagation).Should(HaveField("Items", BeEmpty()))
}

func mounts(ctx context.Context, lab *harness.Lab) {
	const target = "/mnt/from host"
	dir := filepath.Dir(lab.WriteFile(`my "work", $x/first`, "from the host"))
	onHost := func(name string) string {
		content, err := os.ReadFile(filepath.Join(dir, name))
		harness.Must(err)
		return string(content)
	}
	lab.Start(ctx, tool.StartOptions{Nodes: lab.NodesUpTo(2)})
	lab.LoadWorkload(ctx)
	expectKept, nodes := lab.Remember(ctx), lab.NodeNames(ctx)
	lab.Exec(ctx, nodes[0], "echo mine >/etc/conformance-note")

	lab.Start(ctx, tool.StartOptions{Mount: dir + ":" + target})
	expectKept()
	harness.Same("a file on the node's own disk", "mine", lab.Exec(ctx, nodes[0], "cat /etc/conformance-note"))
	var pods []harness.Pod
	for i, node := range nodes {
		By("using the folder from a pod on " + node)
		pod := lab.RunPod(ctx, fmt.Sprint("user-", i), node, harness.WithVolume(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: target}}))
		harness.Same("the host's file in the pod", "from the host", pod.Read(ctx, "first"))
		pod.Write(ctx, pod.Name, "from "+node)
		harness.Same("the pod's file on the host", "from "+node, onHost(pod.Name))
		pods = append(pods, pod)
	}
	lab.Restart(ctx)
	harness.Arrange(os.WriteFile(filepath.Join(dir, "first"), []byte("edited"), 0o644))
	for _, pod := range pods {
		harness.Same("the host's file after a restart and an edit", "edited", pod.Read(ctx, "first"))
	}

	lab.Start(ctx, tool.StartOptions{UnsetMount: target})
	for _, node := range nodes {
		Expect(lab.Exec(ctx, node, shell.Join("ls", "-A", target)+" 2>/dev/null || true")).To(BeEmpty(), "the folder on %s after it was unmounted", node)
	}
	lab.Start(ctx, tool.StartOptions{Mount: dir + ":" + target})
	By("deleting the cluster with the folder mounted")
	harness.Must(lab.Tool.Delete(ctx))
	harness.Same("the host's file", "edited", onHost("first"))
}
