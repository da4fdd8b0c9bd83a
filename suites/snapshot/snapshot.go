// Package snapshot checks that a cluster can be saved and restored.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/fixtures/workload"
	"github.com/drydock/drydock/internal/procwatch"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/probe"
	"github.com/drydock/drydock/suites/internal/promise"
)

// Specs declares the promises of this family.
func Specs(f *framework.Framework) {
	Describe("Snapshots", promise.Profile("snapshot"), func() {
		restore(f)
		interrupted(f)
	})
}

// marker is a word that is written to the API and to a volume on every node, to show which point in time they are from.
type marker struct {
	f    *framework.Framework
	pods []framework.Pod
}

func newMarker(ctx context.Context, f *framework.Framework) marker {
	f.Start(ctx, tool.StartOptions{Nodes: f.NodesUpTo(2)})
	f.LoadWorkload(ctx)
	m := marker{f: f}
	for i, node := range f.NodeNames(ctx) {
		name := fmt.Sprint("keeper-", i)
		m.pods = append(m.pods, f.RunPod(ctx, name, node, f.Claim(ctx, name)))
	}
	return m
}

func (m marker) write(ctx context.Context, word string) {
	GinkgoHelper()
	_, err := m.f.API.CoreV1().ConfigMaps(m.f.Namespace(ctx)).Apply(ctx,
		coreapply.ConfigMap("moment", m.f.Namespace(ctx)).WithData(map[string]string{"word": word}), metav1.ApplyOptions{FieldManager: "spec"})
	framework.Must(err)
	for _, pod := range m.pods {
		pod.Write(ctx, "word", word)
	}
}

// read returns the word, and fails unless the API and all volumes agree on it.
func (m marker) read(ctx context.Context) string {
	GinkgoHelper()
	object, err := m.f.API.CoreV1().ConfigMaps(m.f.Namespace(ctx)).Get(ctx, "moment", metav1.GetOptions{})
	framework.Must(err)
	for _, pod := range m.pods {
		framework.Same("the volume of "+pod.Name+", beside the API", object.Data["word"], pod.Read(ctx, "word"))
	}
	return object.Data["word"]
}

func snapshot(ctx context.Context, f *framework.Framework, verb tool.SnapshotVerb) {
	GinkgoHelper()
	By("snapshot " + string(verb))
	framework.Must(f.Tool.Snapshot(ctx, verb, "good"))
	f.Connect()
}

func restore(f *framework.Framework) {
	It("snapshot/restore: A restore brings back API objects, volumes and images as saved, on every node, a deleted one included.",
		f.Promise(promise.Needs(tool.Snapshots, tool.Storage, tool.MultiNode, tool.NodeCommands)),
		func(ctx context.Context) {
			m := newMarker(ctx, f)
			nodes := f.NodeNames(ctx)
			m.write(ctx, "saved")
			objects := f.Objects(ctx, f.Namespace(ctx))
			snapshot(ctx, f, tool.Save)
			framework.Same("the word after saving", "saved", m.read(ctx))

			By("breaking the cluster")
			m.write(ctx, "later")
			f.Remember(ctx)
			m.pods[0].Delete(ctx)
			f.Exec(ctx, nodes[0], "crictl rmi "+workload.Image)
			framework.Must(f.Tool.AddNode(ctx))
			// A tool may refuse to delete a node that holds a claim's data.
			m.pods[1].Delete(ctx)
			claims := f.API.CoreV1().PersistentVolumeClaims(f.Namespace(ctx))
			framework.Must(claims.Delete(ctx, m.pods[1].Name, metav1.DeleteOptions{}))
			Eventually(ctx, func() (*corev1.PersistentVolumeList, error) {
				return f.API.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
			}).WithTimeout(f.Timeouts.Workload).WithPolling(5*f.Timeouts.Poll).Should(HaveField("Items", HaveLen(1)), "the volume of the deleted claim must be reclaimed")
			framework.Must(f.Tool.DeleteNode(ctx, nodes[1]))

			// The snapshot is restored twice, because a restore must not consume it.
			for range 2 {
				snapshot(ctx, f, tool.Restore)
				framework.Same("the nodes", nodes, f.NodeNames(ctx))
				framework.Same("the namespace's objects", objects, f.Objects(ctx, f.Namespace(ctx)))
				framework.Same("the word after restoring", "saved", m.read(ctx))
				// The workload's image is not loaded again, because the restore must bring it back.
				framework.Must(probe.Usable(ctx, f.API, len(nodes), f.Timeouts.Workload))
				m.write(ctx, "later")
			}
			snapshot(ctx, f, tool.Discard)
			framework.Refusal("restoring a deleted snapshot", f.Tool.Snapshot(ctx, tool.Restore, "good"))
			framework.Same("the word after a restore was refused", "later", m.read(ctx))
		})
}

func interrupted(f *framework.Framework) {
	It("snapshot/interrupted: After a restore was killed, a start gives the cluster of the snapshot or the one from before, never a mixture, and the snapshot is still whole.",
		f.Promise(promise.Needs(tool.Snapshots, tool.Storage, tool.Restart), promise.Length(2)),
		func(ctx context.Context) {
			m := newMarker(ctx, f)
			m.write(ctx, "saved")
			snapshot(ctx, f, tool.Save)
			By("timing a restore")
			timing := &procwatch.Watch{}
			framework.Must(f.Tool.Snapshot(timing.On(ctx), tool.Restore, "good"))
			f.Connect()
			// A restore is killed in the middle of each of its first steps. The later steps are those of an ordinary start.
			began, kills := timing.Began, 0
			for i, line := range timing.Lines[:min(3, len(timing.Lines))] {
				m.write(ctx, "later")
				By("killing a restore on its way to " + line.Text)
				watch := &procwatch.Watch{Signal: os.Kill, Delay: line.At.Sub(began) / 2, When: func(lines []procwatch.Line) bool { return len(lines) >= i }}
				if err := f.Tool.Snapshot(watch.On(ctx), tool.Restore, "good"); watch.Signalled.IsZero() {
					By("it ended before it could be killed")
					framework.Must(err)
				} else {
					kills++
				}
				f.Start(ctx, tool.StartOptions{})
				Expect(m.read(ctx)).To(BeElementOf("saved", "later"))
				began = line.At
			}
			if kills == 0 {
				framework.Arrange(errors.New("no restore could be killed: it prints no steps, or ends too soon"))
			}
			m.write(ctx, "later")
			snapshot(ctx, f, tool.Restore)
			framework.Same("the word after a whole restore", "saved", m.read(ctx))
		})
}
