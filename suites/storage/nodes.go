package storage

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/extras"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

func nodeDelete(f *framework.Framework) {
	It("storage/node-delete: Deleting a node that holds a claim's data is refused, naming the claim. Once it is forced, no dead volume stays bound.",
		f.Promise(promise.Needs(tool.Storage, tool.MultiNode, tool.NodeCommands)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{Nodes: 2})
			f.LoadWorkload(ctx)
			first, worker := f.NodeNames(ctx)[0], f.NodeNames(ctx)[1]
			safe, doomed := f.RunPod(ctx, "safe", first, f.Claim(ctx, "safe")), f.RunPod(ctx, "doomed", worker, f.Claim(ctx, "doomed"))
			safe.Write(ctx, "file", "safe")
			doomed.Write(ctx, "file", "doomed")
			expectRefused := func() {
				GinkgoHelper()
				Expect(framework.Refusal("deleting a node that holds a volume", f.Tool.DeleteNode(ctx, worker))).
					To(And(ContainSubstring("doomed"), Not(ContainSubstring("safe"))), "the refusal must name the node's claims")
			}

			By("deleting " + worker + " as it runs, and stopped")
			process := doomed.Ask(ctx, "/process")
			expectRefused()
			framework.Same("the pod's process after the refusal", process, doomed.Ask(ctx, "/process"))
			framework.Must(f.Tool.StopNode(ctx, worker))
			expectRefused()
			framework.Must(f.Tool.StartNode(ctx, worker))
			framework.Same("the volume's file after the refusals", "doomed", doomed.Read(ctx, "file"))
			if !f.Has(extras.OwnCommands) {
				return
			}

			f.Command(ctx, "node", "delete", worker, "--delete-volumes")
			Expect(f.API.CoreV1().PersistentVolumeClaims(f.Namespace(ctx)).List(ctx, metav1.ListOptions{})).To(HaveField("Items", ConsistOf(HaveField("Name", "safe"))))
			volumes, err := f.API.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
			framework.Must(err)
			Expect(volumes.Items).NotTo(ContainElement(And(HaveField("Spec.ClaimRef.Name", "doomed"), HaveField("Status.Phase", corev1.VolumeBound))))
			framework.Same("the other volume's file", "safe", safe.Read(ctx, "file"))
		})
}

func stoppedNode(f *framework.Framework) {
	It("storage/stopped-node: Once a node's stop has returned, no new pod or volume is placed there, and no Service sends it requests.",
		f.Promise(promise.Needs(tool.Storage, tool.MultiNode, tool.NodeCommands)),
		func(ctx context.Context) {
			const count = 10
			f.Start(ctx, tool.StartOptions{Nodes: 2})
			f.Serve(ctx, 2, "web")
			worker, pods := f.NodeNames(ctx)[1], f.API.CoreV1().Pods(f.Namespace(ctx))
			By("stopping " + worker + ", and at once making pods with claims")
			framework.Must(f.Tool.StopNode(ctx, worker))
			for i := range count {
				name := fmt.Sprint("new-", i)
				spec := framework.PodSpec("serve", name)
				f.Claim(ctx, name)(&spec)
				_, err := pods.Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": "new"}}, Spec: spec}, metav1.CreateOptions{})
				framework.Must(err)
			}
			Consistently(ctx, func() (pinned []string, err error) {
				claims, err := f.API.CoreV1().PersistentVolumeClaims(f.Namespace(ctx)).List(ctx, metav1.ListOptions{})
				for _, claim := range claims.Items {
					if claim.Annotations["volume.kubernetes.io/selected-node"] == worker {
						pinned = append(pinned, claim.Name)
					}
				}
				return pinned, err
			}).WithTimeout(f.Timeouts.Quiet).Should(BeEmpty(), "the claims that were placed on the stopped node")
			Eventually(ctx, func() (ready []string, err error) {
				endpointSlices, err := f.API.DiscoveryV1().EndpointSlices(f.Namespace(ctx)).List(ctx, metav1.ListOptions{})
				for _, slice := range endpointSlices.Items {
					for _, endpoint := range slice.Endpoints {
						if *endpoint.Conditions.Ready {
							ready = append(ready, *endpoint.NodeName)
						}
					}
				}
				return ready, err
			}).WithTimeout(f.Timeouts.Propagation).Should(And(HaveLen(1), Not(ContainElement(worker))), "the nodes to which the Service sends requests")
			Eventually(ctx, func() (phases []corev1.PodPhase, err error) {
				list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "app=new"})
				for _, pod := range list.Items {
					phases = append(phases, pod.Status.Phase)
				}
				return phases, err
			}).WithTimeout(f.Timeouts.Workload).Should(And(HaveLen(count), framework.Each(Equal(corev1.PodRunning))), "the new pods")
		})
}
