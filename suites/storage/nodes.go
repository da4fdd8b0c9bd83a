package storage

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/extras"
	"github.com/drydock/drydock/internal/suites/harness"
)

func nodeDelete(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{Nodes: 2})
	lab.LoadWorkload(ctx)
	first, worker := lab.NodeNames(ctx)[0], lab.NodeNames(ctx)[1]
	safe, doomed := lab.RunPod(ctx, "safe", first, lab.Claim(ctx, "safe")), lab.RunPod(ctx, "doomed", worker, lab.Claim(ctx, "doomed"))
	safe.Write(ctx, "file", "safe")
	doomed.Write(ctx, "file", "doomed")
	expectRefused := func() {
		GinkgoHelper()
		Expect(harness.Refusal("deleting a node that holds a volume", lab.Tool.DeleteNode(ctx, worker))).
			To(And(ContainSubstring("doomed"), Not(ContainSubstring("safe"))), "the refusal must name the node's claims")
	}

	By("deleting " + worker + " as it runs, and stopped")
	process := doomed.Ask(ctx, "/process")
	expectRefused()
	harness.Same("the pod's process after the refusal", process, doomed.Ask(ctx, "/process"))
	harness.Must(lab.Tool.StopNode(ctx, worker))
	expectRefused()
	harness.Must(lab.Tool.StartNode(ctx, worker))
	harness.Same("the volume's file after the refusals", "doomed", doomed.Read(ctx, "file"))
	if !lab.Has(extras.OwnCommands) {
		return
	}

	lab.Command(ctx, "node", "delete", worker, "--delete-volumes")
	Expect(lab.API.CoreV1().PersistentVolumeClaims(lab.Namespace(ctx)).List(ctx, metav1.ListOptions{})).To(HaveField("Items", ConsistOf(HaveField("Name", "safe"))))
	volumes, err := lab.API.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	harness.Must(err)
	Expect(volumes.Items).NotTo(ContainElement(And(HaveField("Spec.ClaimRef.Name", "doomed"), HaveField("Status.Phase", corev1.VolumeBound))))
	harness.Same("the other volume's file", "safe", safe.Read(ctx, "file"))
}

func stoppedNode(ctx context.Context, lab *harness.Lab) {
	const count = 10
	lab.Start(ctx, tool.StartOptions{Nodes: 2})
	lab.Serve(ctx, 2, "web")
	worker, pods := lab.NodeNames(ctx)[1], lab.API.CoreV1().Pods(lab.Namespace(ctx))
	By("stopping " + worker + ", and at once making pods with claims")
	harness.Must(lab.Tool.StopNode(ctx, worker))
	for i := range count {
		name := fmt.Sprint("new-", i)
		spec := harness.PodSpec("serve", name)
		lab.Claim(ctx, name)(&spec)
		_, err := pods.Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": "new"}}, Spec: spec}, metav1.CreateOptions{})
		harness.Must(err)
	}
	Consistently(ctx, func() (pinned []string, err error) {
		claims, err := lab.API.CoreV1().PersistentVolumeClaims(lab.Namespace(ctx)).List(ctx, metav1.ListOptions{})
		for _, claim := range claims.Items {
			if claim.Annotations["volume.kubernetes.io/selected-node"] == worker {
				pinned = append(pinned, claim.Name)
			}
		}
		return pinned, err
	}).WithTimeout(lab.Timeouts.Quiet).Should(BeEmpty(), "the claims that were placed on the stopped node")
	Eventually(ctx, func() (ready []string, err error) {
		endpointSlices, err := lab.API.DiscoveryV1().EndpointSlices(lab.Namespace(ctx)).List(ctx, metav1.ListOptions{})
		for _, slice := range endpointSlices.Items {
			for _, endpoint := range slice.Endpoints {
				if *endpoint.Conditions.Ready {
					ready = append(ready, *endpoint.NodeName)
				}
			}
		}
		return ready, err
	}).WithTimeout(lab.Timeouts.Propagation).Should(And(HaveLen(1), Not(ContainElement(worker))), "the nodes to which the Service sends requests")
	Eventually(ctx, func() (phases []corev1.PodPhase, err error) {
		list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "app=new"})
		for _, pod := range list.Items {
			phases = append(phases, pod.Status.Phase)
		}
		return phases, err
	}).WithTimeout(lab.Timeouts.Workload).Should(And(HaveLen(count), harness.Each(Equal(corev1.PodRunning))), "the new pods")
}
