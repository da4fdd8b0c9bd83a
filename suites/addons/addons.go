// Package addons checks the addons other than ingress.
package addons

import (
	"context"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/framework"
)

// Promises returns the promises of this family.
func Promises() []framework.Promise {
	return []framework.Promise{{
		ID: "addons/metrics", Level: reports.Extended, Needs: []tool.Feature{tool.MetricsAddon, tool.Restart}, Check: metrics,
		Text: "When enabling metrics returns, and after a restart, the API has every node's use of memory.",
	}}
}

func metrics(ctx context.Context, f *framework.Framework) {
	expectFigures := func() {
		GinkgoHelper()
		By("asking what kubectl top does")
		for _, node := range f.NodeNames(ctx) {
			raw, err := f.API.CoreV1().RESTClient().Get().AbsPath("/apis/metrics.k8s.io/v1beta1/nodes", node).MaxRetries(0).DoRaw(ctx)
			framework.Must(err)
			var said struct{ Usage corev1.ResourceList }
			framework.Must(json.Unmarshal(raw, &said))
			Expect(said.Usage.Memory().Value()).To(BeNumerically(">", 10<<20), "the memory in use on %s", node)
		}
	}
	f.Start(ctx, tool.StartOptions{Nodes: f.NodesUpTo(2)})
	f.Start(ctx, tool.StartOptions{Metrics: true})
	expectFigures()
	f.Restart(ctx)
	expectFigures()
}
