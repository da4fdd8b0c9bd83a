package extraconfig

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/extras"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

func dryRun(f *framework.Framework) {
	It("extraconfig/dry-run: A dry run names exactly the components that the start then restarts, and restarts none itself.",
		f.Promise(promise.Needs(tool.ExtraConfig, extras.OwnCommands), promise.Length(2)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{})
			node := f.NodeNames(ctx)[0]
			// This returns the PIDs under the component names that a dry run prints.
			processes := func() map[string]string {
				pids := map[string]string{}
				for _, process := range f.Processes(ctx, node, framework.Components) {
					name := cmp.Or(map[string]string{"kube-apiserver": "apiserver", "kube-controller": "controller-manager", "kube-scheduler": "scheduler"}[process.Name], process.Name)
					pids[name] += process.PID + " "
				}
				return pids
			}
			// only, if set, is the one component that the change may restart.
			type change struct{ what, onNode, flag, only string }
			changes := []change{
				{what: "nothing"},
				{what: "an option of the API server", flag: "--extra-config=apiserver.v=2", only: "apiserver"},
				{what: "another soon after", flag: "--extra-config=apiserver.v=3"},
				{what: "an option of kube-proxy", flag: "--extra-config=kube-proxy.nftables.syncPeriod=20s"},
				{what: "a damaged certificate", onNode: ": >/etc/kubernetes/pki/apiserver.crt"},
				{what: "the proxy of an earlier start", onNode: "echo '# none' >/etc/drydock/proxy.sh"},
			}
			if f.Has(tool.Sizes) && !f.Has(tool.OwnClock) {
				changes = append(changes, change{what: "the node's memory", flag: "--memory=3g"})
			}
			for _, c := range changes {
				By("changing " + c.what)
				if c.onNode != "" {
					f.Exec(ctx, node, c.onNode)
				}
				command, before := strings.Fields("start "+c.flag), processes()
				out, _ := f.Command(ctx, append(command, "--dry-run", "--output=json")...)
				var plan struct{ Restarts []string }
				framework.Must(json.Unmarshal([]byte(out), &plan))
				framework.Same("the processes after a dry run", before, processes())
				f.Command(ctx, command...)
				restarted := []string{}
				for name, pids := range processes() {
					if pids != before[name] {
						restarted = append(restarted, name)
					}
				}
				Expect(plan.Restarts).To(ConsistOf(restarted), "what the dry run named, against what restarted, after changing %s", c.what)
				if c.only != "" {
					Expect(restarted).To(ConsistOf(c.only), "what restarted after changing %s", c.what)
				}
			}
		})
}
