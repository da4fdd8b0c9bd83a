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
)

// processes returns, by process name, a value that changes when the process restarts. The kernel truncates names to 15 bytes.
func processes(ctx context.Context, f *framework.Framework, node string) map[string]string {
	found := map[string]string{}
	for line := range strings.Lines(f.Exec(ctx, node,
		`for pid in $(pgrep -x 'containerd|coredns|echo|etcd|kube-.*|kubelet'); do cut -d' ' -f1,2,22 /proc/$pid/stat; done`)) {
		found[strings.Trim(strings.Fields(line)[1], "()")] += line
	}
	return found
}

func restarted(before, after map[string]string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if strings.TrimSpace(before[name]) != strings.TrimSpace(after[name]) {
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

func minimal(ctx context.Context, f *framework.Framework) {
	node := serve(ctx, f)
	// These are in the order of choice.options. Restarting etcd takes the API down
	// for long enough that its clients may be restarted too.
	concerned := [][]string{
		{"kube-apiserver"}, {"kube-controller"}, {"kube-scheduler"},
		{"etcd", "kube-apiserver", "kube-controller", "kube-scheduler", "kubelet"}, {"kubelet"}, {"kube-proxy"},
	}
	for i, option := range firstChoice().options() {
		before := processes(ctx, f, node)
		By("setting " + option)
		f.Start(ctx, tool.StartOptions{ExtraConfig: []string{option}})
		Expect(restarted(before, processes(ctx, f, node))).To(And(ContainElement(concerned[i][0]), framework.Each(BeElementOf(concerned[i]))), "what %s restarted", option)
	}
	expectInEffect(ctx, f, 1, firstChoice(), "they were set one by one")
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

func unknown(ctx context.Context, f *framework.Framework) {
	node := serve(ctx, f)
	before := processes(ctx, f, node)
	for _, component := range []string{"apiserver", "controller-manager", "scheduler", "etcd", "kubelet"} {
		Expect(expectRejected(ctx, f, component+".no-such-flag=1")).To(MatchRegexp(`unknown flag: --no-such-flag|not defined: -no-such-flag`))
	}
	f.Start(ctx, tool.StartOptions{})
	Expect(restarted(before, processes(ctx, f, node))).To(BeEmpty(), "what was restarted")
}

func rollback(ctx context.Context, f *framework.Framework) {
	serve(ctx, f, maxPodsKey+"=66")
	expectKept, want := f.Remember(ctx), defaults(ctx, f, 1)
	// Each bad option parses, and is rejected only as the component starts. The good option set with it must be rolled back too.
	for _, bad := range []struct{ option, good, words string }{
		{"apiserver.authorization-mode=Bogus", maxPodsKey + "=99", `"Bogus" is not a valid mode`},
		{"kubelet.cpu-manager-policy=bogus", schedulerAddressKey + "=0.0.0.0", `unknown policy`},
		{"etcd.auto-compaction-mode=bogus", syncPeriodKey + "=11m0s", `(?i)(unknown|invalid|unsupported).* ?(compaction)?.*mode`},
	} {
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
}
