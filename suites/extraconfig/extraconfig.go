// Package extraconfig checks that options reach the running components.
package extraconfig

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/extras"
	"github.com/drydock/drydock/suites/internal/framework"
)

// Promises returns the promises of this family.
func Promises() []framework.Promise {
	options, changes := []tool.Feature{tool.ExtraConfig}, []tool.Feature{tool.ExtraConfig, tool.Restart}
	return []framework.Promise{{
		ID: "extraconfig/new", Level: reports.Core, Needs: options, Check: onNew,
		Text: "On a new cluster, an option for each component is in effect, also where it overrides a default such as bind-address.",
	}, {
		ID: "extraconfig/existing", Level: reports.Core, Needs: changes, Check: onExisting, Length: 2,
		Text: "An option for each component takes effect on a running cluster and on a stopped one, on every node, with data kept.",
	}, {
		ID: "extraconfig/skip-phases", Level: reports.Core, Needs: changes, Check: skipPhases,
		Text: "With kubeadm.skip-phases=addon/kube-proxy, start succeeds, and kube-proxy is absent then and after a restart.",
	}, {
		ID: "extraconfig/remove", Level: reports.Extended, Needs: []tool.Feature{tool.ExtraConfig, tool.UnsetExtraConfig, tool.Restart}, Check: remove,
		Text: "An option can be removed, and the component returns to its default.",
	}, {
		ID: "extraconfig/verbatim", Level: reports.Extended, Needs: options, Check: verbatim,
		Text: "Values reach the component unaltered whatever punctuation they hold, and repeated flags keep their order.",
	}, {
		ID: "extraconfig/minimal", Level: reports.Extended, Needs: changes, Check: minimal,
		Text: "A change restarts only the components it concerns.",
	}, {
		ID: "extraconfig/unknown", Level: reports.Extended, Needs: changes, Check: unknown,
		Text: "A flag that a component does not have is refused in its own words, and nothing is restarted or stored.",
	}, {
		ID: "extraconfig/rollback", Level: reports.Extended, Needs: changes, Check: rollback,
		Text: "An option that a component rejects fails within 60 s, quoting it; the cluster runs on with its last working options and its data, and a plain start works.",
	}, {
		ID: "extraconfig/oidc", Level: reports.Extended, Needs: []tool.Feature{tool.ExtraConfig, tool.ComponentFiles, tool.Restart}, Check: oidc,
		Text: "With an issuer deployed in the cluster first, OIDC options added afterwards make its token authenticate.",
	}, {
		ID: "extraconfig/audit-log", Level: reports.Extended, Check: auditLog,
		Needs: []tool.Feature{tool.ExtraConfig, tool.ComponentFiles, tool.Restart},
		Text:  "The API server's audit log is a file on the node, which survives a restart.",
	}, {
		ID: "extraconfig/dry-run", Level: reports.Extended, Check: dryRun, Length: 2,
		Needs: []tool.Feature{tool.ExtraConfig, extras.OwnCommands},
		Text:  "A dry run names exactly the components that the start then restarts, and restarts none itself.",
	}}
}

func onNew(ctx context.Context, f *framework.Framework) {
	wanted := firstChoice()
	f.Start(ctx, tool.StartOptions{ExtraConfig: wanted.options()})
	expectInEffect(ctx, f, 1, wanted, "the first start")
}

func onExisting(ctx context.Context, f *framework.Framework) {
	nodes := f.NodesUpTo(2)
	f.Start(ctx, tool.StartOptions{Nodes: nodes})
	expectKept := f.Remember(ctx)
	wanted := defaults(ctx, f, nodes)

	// The kubelet is changed alone first, because a change to the control plane may restart it as a side effect.
	By("changing the kubelet alone on the running cluster")
	wanted.MaxPods = 66
	f.Start(ctx, tool.StartOptions{ExtraConfig: []string{maxPodsKey + "=66"}})
	expectInEffect(ctx, f, nodes, wanted, "a start that changed only a kubelet option")

	By("changing every component on the running cluster")
	f.Start(ctx, tool.StartOptions{ExtraConfig: firstChoice().options()})
	expectInEffect(ctx, f, nodes, firstChoice(), "a start that changed the running cluster")
	expectKept()

	By("changing every component on the stopped cluster")
	f.Stop(ctx)
	f.Start(ctx, tool.StartOptions{ExtraConfig: secondChoice().options()})
	expectInEffect(ctx, f, nodes, secondChoice(), "a start that changed the stopped cluster")
	expectKept()
}

func remove(ctx context.Context, f *framework.Framework) {
	f.Start(ctx, tool.StartOptions{})
	left := defaults(ctx, f, 1)
	f.Start(ctx, tool.StartOptions{ExtraConfig: firstChoice().options()})
	expectInEffect(ctx, f, 1, firstChoice(), "they were set")

	By("removing every option but the scheduler's")
	f.Start(ctx, tool.StartOptions{UnsetExtraConfig: []string{nodePortsKey, managerAddressKey, etcdQuotaKey, maxPodsKey, syncPeriodKey}})
	left.SchedulerAddress = firstChoice().SchedulerAddress
	expectInEffect(ctx, f, 1, left, "all but the scheduler's were removed")
}

func skipPhases(ctx context.Context, f *framework.Framework) {
	expectAbsent := func(when string) {
		By("looking for kube-proxy")
		sets, err := f.API.AppsV1().DaemonSets(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=kube-proxy"})
		framework.Must(err)
		framework.Same("the number of kube-proxy DaemonSets "+when+", with its phase skipped", 0, len(sets.Items))
		node := f.ReadyNodes(ctx, 1)[0].Name
		Expect(f.Exec(ctx, node, "pgrep -ax kube-proxy || [ $? = 1 ]")).To(BeEmpty(), "kube-proxy runs "+when)
	}
	f.Start(ctx, tool.StartOptions{ExtraConfig: []string{"kubeadm.skip-phases=addon/kube-proxy"}})
	expectAbsent("after the first start")
	f.Restart(ctx)
	expectAbsent("after a restart")
}
