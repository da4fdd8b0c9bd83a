// Package file checks a cluster that is described in a file.
package file

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/reports"
	"github.com/drydock/drydock/internal/suites/extras"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/witness"
)

// Promises returns the family.
func Promises() []harness.Promise {
	return []harness.Promise{{
		ID: "file/converge", Level: reports.Extended, Needs: []tool.Feature{extras.ClusterFile, tool.Ports, tool.IngressAddon, tool.ComponentFiles}, Check: converge,
		Text: "A cluster becomes what its file says, and loses the options, ports and addons that leave the file, but no node. A dry run names the change and makes none; the cluster's own file makes it anew.",
	}}
}

const full = `version: 1
addons: [ingress]
ports: ["%d:80"]
extraConfig:
  - apiserver.audit-policy-file=` + tool.FilesDir + `/audit.yaml
  - apiserver.audit-log-path=-
files:
  - name: audit.yaml
    content: |
      apiVersion: audit.k8s.io/v1
      kind: Policy
      rules: [{level: Metadata, verbs: [create], resources: [{resources: [configmaps]}]}]
`

func converge(ctx context.Context, lab *harness.Lab) {
	files, port := lab.Tool.(extras.FileTool), lab.FreePort(ctx)
	start := func(what, content string) {
		By("starting from " + what)
		harness.Must(files.StartFile(ctx, lab.WriteFile("drydock.yaml", content)))
		lab.Connect()
	}
	expectFull := func() {
		GinkgoHelper()
		lab.ExpectAnswer(ctx, witness.Loopback(port), "404")
		lab.Remember(ctx)
		Eventually(ctx, func() string {
			return lab.Exec(ctx, lab.NodeNames(ctx)[0], `crictl logs "$(crictl ps --quiet --name kube-apiserver)" 2>/dev/null | tail -n 50`)
		}).WithTimeout(lab.Timeouts.Propagation).Should(ContainSubstring("/namespaces/"+lab.Namespace(ctx)+"/configmaps"), "the audit log")
	}
	start("a file", fmt.Sprintf(full, port))
	expectFull()
	shown, err := files.ShowFile(ctx)
	harness.Must(err)
	if lab.Has(tool.NodeCommands) {
		harness.Must(lab.Tool.AddNode(ctx))
	}
	nodes := lab.NodeNames(ctx)

	By("planning a file with none of that")
	const bare = "version: 1\nnodes: 1\n"
	plan, err := files.PlanFile(ctx, lab.WriteFile("drydock.yaml", bare))
	harness.Must(err)
	Expect(plan).To(And(ContainSubstring("audit-policy-file"), ContainSubstring("ingress"), ContainSubstring("%d", port), MatchRegexp(`restart.*apiserver`)))
	Expect(files.StartFile(ctx, lab.WriteFile("drydock.yaml", bare+"adons: []\n"))).To(MatchError(And(ContainSubstring("line 3"), ContainSubstring("addons"))))
	expectFull()

	start("that file", bare)
	harness.Same("the nodes", nodes, lab.NodeNames(ctx))
	Expect(lab.Process(ctx, nodes[0], "kube-apiserver").Values("audit-policy-file")).To(BeEmpty())
	Expect(lab.API.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})).To(HaveField("Items", BeEmpty()))
	Expect(witness.Get(ctx, witness.Loopback(port), lab.Timeouts.Request)).Error().To(MatchError(ContainSubstring("refused")))

	harness.Must(lab.Tool.Delete(ctx))
	lab.ForgetNamespace()
	start("the file that the first cluster gave", shown)
	expectFull()
}
