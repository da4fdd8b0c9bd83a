package recovery

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

//go:embed obstacles.yaml
var obstaclesYAML []byte

// obstacle is something that a user has deployed.
type obstacle struct {
	What string
	// Named is a regular expression for what a failed start must say.
	Named string
	// RefusesPods means that the obstacle denies new pods, which shows when it has taken effect.
	RefusesPods bool
	// WithOption adds a change of options to the restart.
	WithOption bool
	Objects    []unstructured.Unstructured
}

func failedStart(f *framework.Framework) {
	It("recovery/failed-start: Whatever users have deployed, a start works or names the object, and never resets the cluster or loses data.",
		f.Promise(promise.Needs(tool.Restart), promise.Length(2)),
		func(ctx context.Context) {
			var obstacles []obstacle
			framework.Arrange(yaml.UnmarshalStrict(obstaclesYAML, &obstacles))
			f.Start(ctx, tool.StartOptions{})
			expectKept, node := f.Remember(ctx), f.NodeNames(ctx)[0]

			for i, o := range obstacles {
				By("deploying " + o.What)
				o.each(f, func(client dynamic.ResourceInterface, object *unstructured.Unstructured) error {
					_, err := client.Create(ctx, object, metav1.CreateOptions{})
					return err
				})
				awaitAdmission(ctx, f, !o.RefusesPods)

				try := func(options tool.StartOptions) {
					GinkgoHelper()
					err := f.Tool.Start(ctx, options)
					f.Connect()
					expectKept()
					if failure, failed := errors.AsType[*tool.CommandError](err); failed {
						Expect(failure.Output).To(MatchRegexp(o.Named), "start failed, and did not name %s", o.What)
						return
					}
					framework.Must(err)
					framework.Same("the boot that the API has heard from, after a start that succeeded",
						f.Exec(ctx, node, "cat /proc/sys/kernel/random/boot_id"), f.ReadyNodes(ctx, 1)[0].Status.NodeInfo.BootID)
				}
				if o.WithOption && f.Has(tool.ExtraConfig) {
					By("changing an option")
					try(tool.StartOptions{ExtraConfig: []string{fmt.Sprint("apiserver.max-requests-inflight=", 500+i)}})
				}
				f.Stop(ctx)
				By("starting the cluster")
				try(tool.StartOptions{})

				By("taking it away")
				o.each(f, func(client dynamic.ResourceInterface, object *unstructured.Unstructured) error {
					return client.Delete(ctx, object.GetName(), metav1.DeleteOptions{})
				})
				awaitAdmission(ctx, f, true)
				f.Start(ctx, tool.StartOptions{})
				expectKept()
				f.ExpectUsable(ctx, 1)
			}
		})
}

func (o obstacle) each(f *framework.Framework, do func(dynamic.ResourceInterface, *unstructured.Unstructured) error) {
	GinkgoHelper()
	client, err := dynamic.NewForConfig(f.Config)
	framework.Must(err)
	for _, object := range o.Objects {
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		framework.Must(do(client.Resource(resource).Namespace(object.GetNamespace()), &object))
	}
}

// awaitAdmission waits until pods are admitted, or denied. The API server applies
// webhooks and policies a moment after it has stored them.
func awaitAdmission(ctx context.Context, f *framework.Framework, admitted bool) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "dry-run"}, Spec: framework.PodSpec()}
		_, err := f.API.CoreV1().Pods(metav1.NamespaceSystem).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		g.Expect(err == nil).To(Equal(admitted), "whether a pod is admitted: %v", err)
	}).WithTimeout(f.Timeouts.Workload).Should(Succeed())
}
