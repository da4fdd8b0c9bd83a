package extraconfig

import (
	"context"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

// processes returns, by process name, a value that changes when the process restarts.
func processes(ctx context.Context, f *framework.Framework, node string) map[string]string {
	found := map[string]string{}
	for _, id := range f.ProcessIDs(ctx, node, framework.Components) {
		name, _, _ := strings.Cut(id, " ")
		found[name] += id
	}
	return found
}

func restarted(before, after map[string]string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if before[name] != after[name] {
			names = append(names, name)
		}
	}
	return names
}

func serve(ctx context.Context, f *framework.Framework, options ...string) (node string) {
	f.Start(ctx, tool.StartOptions{ExtraConfig: options})
	f.Serve(ctx, 1, "web")
	return f.NodeNames(ctx)[0]
}

func minimal(f *framework.Framework) {
	It("extraconfig/minimal: A changed option restarts no pod and not the container runtime. Of the components, it restarts at most its own and those that depend on it.",
		f.Promise(promise.Needs(tool.ExtraConfig, tool.Restart, tool.Kubeadm)),
		func(ctx context.Context) {
			node, wanted := serve(ctx, f), firstChoice(f)
			// The controller manager and the scheduler exit when they lose their lease, and a tool may restart the kubelet to end its backoff.
			apiAndClients := []string{"kube-apiserver", "kube-controller", "kube-scheduler", "kubelet"}
			mayRestart := map[string][]string{
				etcdQuotaKey: append([]string{"etcd"}, apiAndClients...), nodePortsKey: apiAndClients,
				managerAddressKey: {"kube-controller"}, schedulerAddressKey: {"kube-scheduler"}, maxPodsKey: {"kubelet"}, syncPeriodKey: {"kube-proxy"},
			}
			for _, key := range wanted.keys() {
				option, before := key+"="+wanted[key], processes(ctx, f, node)
				By("setting " + option)
				f.Start(ctx, tool.StartOptions{ExtraConfig: []string{option}})
				Expect(restarted(before, processes(ctx, f, node))).To(framework.Each(BeElementOf(mayRestart[key])), "what %s restarted", option)
			}
			expectInEffect(ctx, f, 1, wanted, "they were set one by one")
		})
}

// expectRejected checks that a start with the options fails in time, and returns its output.
func expectRejected(ctx context.Context, f *framework.Framework, options ...string) string {
	GinkgoHelper()
	By("setting " + strings.Join(options, " and "))
	limited, cancel := context.WithTimeout(ctx, f.Timeouts.Cause)
	defer cancel()
	err := f.Tool.Start(limited, tool.StartOptions{ExtraConfig: options})
	Expect(limited.Err()).NotTo(HaveOccurred(), "start had not failed after %s:\n%v", f.Timeouts.Cause, err)
	return framework.Refusal("start", err)
}

func unknown(f *framework.Framework) {
	It("extraconfig/unknown: A flag that a component does not have is refused within 60 s in its own words, and nothing is restarted or stored.",
		f.Promise(promise.Needs(tool.ExtraConfig, tool.Restart), promise.Timed()),
		func(ctx context.Context) {
			node := serve(ctx, f)
			before, running := processes(ctx, f, node), f.Running(ctx)
			components := []string{"apiserver", "controller-manager", "scheduler", "kubelet"}
			if f.Has(tool.Kubeadm) {
				components = append(components, "etcd")
			}
			for _, component := range components {
				Expect(expectRejected(ctx, f, component+".no-such-flag=1")).To(MatchRegexp(`unknown flag: --no-such-flag|not defined: -no-such-flag`), "start did not quote the component")
			}
			f.Start(ctx, tool.StartOptions{})
			Expect(restarted(before, processes(ctx, f, node))).To(BeEmpty(), "what was restarted")
			f.ExpectUndisturbed(ctx, running)
		})
}

func rollback(f *framework.Framework) {
	It("extraconfig/rollback: An option that a component rejects fails within 60 s, quoting it; the cluster runs on with its last working options and its data, and a plain start works.",
		f.Promise(promise.Needs(tool.ExtraConfig, tool.Restart), promise.Timed()),
		func(ctx context.Context) {
			serve(ctx, f, maxPodsKey+"=66")
			expectKept, want := f.Remember(ctx), defaults(ctx, f, 1)
			// Each bad option parses, and is rejected only as the component starts. The good option set with it must be rolled back too.
			for _, bad := range []struct{ option, good, words string }{
				{"apiserver.authorization-mode=Bogus", maxPodsKey + "=99", `"Bogus" is not a valid mode`},
				{"kubelet.cpu-manager-policy=bogus", schedulerAddressKey + "=0.0.0.0", `unknown policy`},
				{"etcd.auto-compaction-mode=bogus", syncPeriodKey + "=11m0s", `(?i)(unknown|invalid|unsupported).* ?(compaction)?.*mode`},
			} {
				if strings.HasPrefix(bad.option, "etcd.") && !f.Has(tool.Kubeadm) {
					continue
				}
				said := strings.ReplaceAll(expectRejected(ctx, f, bad.option, bad.good), `\"`, `"`)
				Expect(said).To(MatchRegexp(bad.words), "start did not quote the component")
				f.Connect()
				expectInEffect(ctx, f, 1, want, "a start that failed")
				expectKept()
				f.ExpectServing(ctx, "web", 1)
			}
			f.Restart(ctx)
			expectInEffect(ctx, f, 1, want, "a plain start")
			expectKept()
		})
}
