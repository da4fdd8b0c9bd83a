// Package snapshot checks that a cluster can be taken back to an earlier moment.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/fixtures/workload"
	"github.com/drydock/drydock/internal/reports"
	"github.com/drydock/drydock/internal/suites/follow"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/witness"
)

// Promises returns the family.
func Promises() []harness.Promise {
	return []harness.Promise{{
		ID: "snapshot/restore", Level: reports.Extended, Needs: []tool.Feature{tool.Snapshots, tool.Storage, tool.MultiNode, tool.NodeCommands}, Check: restore,
		Text: "A restore brings back API objects, volumes and images as saved, on every node, a deleted one included.",
	}, {
		ID: "snapshot/interrupted", Level: reports.Extended, Needs: []tool.Feature{tool.Snapshots, tool.Storage, tool.Restart}, Check: interrupted, Length: 2,
		Text: "After a restore was killed, a start gives the cluster of the snapshot or the one from before, never a mixture, and the snapshot is still whole.",
	}}
}

// moment is a word that is written to the API and to a volume on every node.
type moment struct {
	lab  *harness.Lab
	pods []harness.Pod
}

func newMoment(ctx context.Context, lab *harness.Lab) moment {
	lab.Start(ctx, tool.StartOptions{Nodes: lab.NodesUpTo(2)})
	lab.LoadWorkload(ctx)
	m := moment{lab: lab}
	for i, node := range lab.NodeNames(ctx) {
		name := fmt.Sprint("keeper-", i)
		m.pods = append(m.pods, lab.RunPod(ctx, name, node, lab.Claim(ctx, name)))
	}
	return m
}

func (m moment) write(ctx context.Context, word string) {
	GinkgoHelper()
	_, err := m.lab.API.CoreV1().ConfigMaps(m.lab.Namespace(ctx)).Apply(ctx,
		coreapply.ConfigMap("moment", m.lab.Namespace(ctx)).WithData(map[string]string{"word": word}), metav1.ApplyOptions{FieldManager: "spec"})
	harness.Must(err)
	for _, pod := range m.pods {
		pod.Write(ctx, "word", word)
	}
}

// read fails unless all places have the same.
func (m moment) read(ctx context.Context) string {
	GinkgoHelper()
	object, err := m.lab.API.CoreV1().ConfigMaps(m.lab.Namespace(ctx)).Get(ctx, "moment", metav1.GetOptions{})
	harness.Must(err)
	for _, pod := range m.pods {
		harness.Same("the volume of "+pod.Name+", beside the API", object.Data["word"], pod.Read(ctx, "word"))
	}
	return object.Data["word"]
}

func snapshot(ctx context.Context, lab *harness.Lab, verb tool.SnapshotVerb) {
	GinkgoHelper()
	By("snapshot " + string(verb))
	harness.Must(lab.Tool.Snapshot(ctx, verb, "good"))
	lab.Connect()
}

func restore(ctx context.Context, lab *harness.Lab) {
	m := newMoment(ctx, lab)
	nodes := lab.NodeNames(ctx)
	m.write(ctx, "saved")
	objects := lab.Objects(ctx, lab.Namespace(ctx))
	snapshot(ctx, lab, tool.Save)
	harness.Same("the word after saving", "saved", m.read(ctx))

	By("breaking the cluster")
	m.write(ctx, "later")
	lab.Remember(ctx)
	m.pods[0].Delete(ctx)
	lab.Exec(ctx, nodes[0], "crictl rmi "+workload.Image)
	harness.Must(lab.Tool.AddNode(ctx))
	harness.Must(lab.Tool.DeleteNode(ctx, nodes[1]))

	// Twice, since the first must not have used it up.
	for range 2 {
		snapshot(ctx, lab, tool.Restore)
		harness.Same("the nodes", nodes, lab.NodeNames(ctx))
		harness.Same("the namespace's objects", objects, lab.Objects(ctx, lab.Namespace(ctx)))
		harness.Same("the word after restoring", "saved", m.read(ctx))
		// With no image loaded anew.
		harness.Must(witness.Usable(ctx, lab.API, len(nodes), lab.Timeouts.Workload))
		m.write(ctx, "later")
	}
	snapshot(ctx, lab, tool.Discard)
	harness.Refusal("restoring a deleted snapshot", lab.Tool.Snapshot(ctx, tool.Restore, "good"))
	harness.Same("the word after a restore was refused", "later", m.read(ctx))
}

func interrupted(ctx context.Context, lab *harness.Lab) {
	m := newMoment(ctx, lab)
	m.write(ctx, "saved")
	snapshot(ctx, lab, tool.Save)
	By("timing a restore")
	rehearsal := &follow.Watch{}
	harness.Must(lab.Tool.Snapshot(rehearsal.On(ctx), tool.Restore, "good"))
	lab.Connect()
	// In the middle of each of its first steps, which are those that are its own.
	began, kills := rehearsal.Began, 0
	for i, line := range rehearsal.Lines[:min(3, len(rehearsal.Lines))] {
		m.write(ctx, "later")
		By("killing a restore on its way to " + line.Text)
		watch := &follow.Watch{Signal: os.Kill, Delay: line.At.Sub(began) / 2, When: func(lines []follow.Line) bool { return len(lines) >= i }}
		if err := lab.Tool.Snapshot(watch.On(ctx), tool.Restore, "good"); watch.Signalled.IsZero() {
			By("it ended before it could be killed")
			harness.Must(err)
		} else {
			kills++
		}
		lab.Start(ctx, tool.StartOptions{})
		Expect(m.read(ctx)).To(BeElementOf("saved", "later"))
		began = line.At
	}
	if kills == 0 {
		harness.Arrange(errors.New("no restore could be killed: it prints no steps, or ends too soon"))
	}
	m.write(ctx, "later")
	snapshot(ctx, lab, tool.Restore)
	harness.Same("the word after a whole restore", "saved", m.read(ctx))
}
