// Package addons checks those beside ingress.
package addons

import (
	"context"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/reports"
	"github.com/drydock/drydock/internal/suites/harness"
)

// Promises returns the family.
func Promises() []harness.Promise {
	return []harness.Promise{{
		ID: "addons/metrics", Level: reports.Extended, Needs: []tool.Feature{tool.MetricsAddon, tool.Restart}, Check: metrics,
		Text: "When enabling metrics returns, and after a restart, the API has every node's use of memory.",
	}}
}

func metrics(ctx context.Context, lab *harness.Lab) {
	expectFigures := func() {
		GinkgoHelper()
		By("asking what kubectl top does")
		for _, node := range lab.NodeNames(ctx) {
			raw, err := lab.API.CoreV1().RESTClient().Get().AbsPath("/apis/metrics.k8s.io/v1beta1/nodes", node).MaxRetries(0).DoRaw(ctx)
			harness.Must(err)
			var said struct{ Usage corev1.ResourceList }
			harness.Must(json.Unmarshal(raw, &said))
			Expect(said.Usage.Memory().Value()).To(BeNumerically(">", 10<<20), "the memory in use on %s", node)
		}
	}
	lab.Start(ctx, tool.StartOptions{Nodes: lab.NodesUpTo(2)})
	lab.Start(ctx, tool.StartOptions{Metrics: true})
	expectFigures()
	lab.Restart(ctx)
	expectFigures()
}
