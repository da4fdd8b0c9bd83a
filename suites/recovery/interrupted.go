package recovery

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/procwatch"
	"github.com/drydock/drydock/suites/internal/faults"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/observe"
	"github.com/drydock/drydock/suites/internal/promise"
)

func interrupted(f *framework.Framework) {
	It("recovery/interrupted: After the tool is killed at any step of any changing command, running it again finishes the job, and delete works too.",
		f.Promise(promise.Needs(tool.Restart), promise.Length(6)),
		func(ctx context.Context) {
			k := &killer{random: rand.New(rand.NewPCG(uint64(f.Seed), 0)), landed: map[string]bool{}}
			killFirstStarts(ctx, f, k)

			f.Start(ctx, tool.StartOptions{})
			expectKept := f.Remember(ctx)
			killRestarts(ctx, f, k, expectKept)
			if f.Has(tool.ExtraConfig) {
				killChanges(ctx, f, k, expectKept)
			}
			if f.Has(tool.NodeCommands) {
				killNodeCommands(ctx, f, k, expectKept)
			}
			framework.Arrange(k.tooFew())
		})
}

func start(f *framework.Framework, options ...string) command {
	return func(ctx context.Context) error { return f.Tool.Start(ctx, tool.StartOptions{ExtraConfig: options}) }
}

func expectDeleted(ctx context.Context, f *framework.Framework) {
	GinkgoHelper()
	f.Delete(ctx)
	Eventually(ctx, func() []*os.Process { return faults.HostProcesses(f.Sandbox) }).WithTimeout(f.Timeouts.Quiet).Should(BeEmpty(), "processes that outlive delete")
}

func killFirstStarts(ctx context.Context, f *framework.Framework, k *killer) {
	intervals := timeSteps(ctx, start(f))
	deleting := timeSteps(ctx, f.Tool.Delete)
	for i, s := range intervals {
		k.during(ctx, "the first start", s, start(f))
		f.Start(ctx, tool.StartOptions{})
		f.ExpectUsable(ctx, 1)
		k.during(ctx, "delete", deleting[i%len(deleting)], f.Tool.Delete)
		expectDeleted(ctx, f)
	}
	// While the machines are being made, a half-made cluster differs the most from a whole one.
	for _, s := range intervals[:(len(intervals)+1)/2] {
		k.during(ctx, "a first start that is then deleted", s, start(f))
		expectDeleted(ctx, f)
	}
	if runtime.GOOS == "windows" {
		return // Windows has no way to send Ctrl-C to another process.
	}

	By("pressing Ctrl-C in the middle of the first start")
	watch := &procwatch.Watch{Signal: os.Interrupt, When: func(lines []procwatch.Line) bool { return len(lines) >= len(intervals)/3 }, Delay: time.Second}
	Expect(start(f)(watch.On(ctx))).NotTo(Succeed(), "an interrupted start")
	Expect(watch.Ended).To(BeTemporally("~", watch.Signalled, f.Timeouts.Quiet), "its end, against the time of the signal")
}

func killRestarts(ctx context.Context, f *framework.Framework, k *killer, expectKept func()) {
	stopping := timeSteps(ctx, f.Tool.Stop)
	for i, s := range timeSteps(ctx, start(f)) {
		k.during(ctx, "stop", stopping[i%len(stopping)], f.Tool.Stop)
		// In the first round, a start runs on the half-stopped cluster.
		if i == 0 {
			f.Start(ctx, tool.StartOptions{})
			f.ExpectUsable(ctx, 1)
		}
		f.Stop(ctx)
		framework.Same("the state after stop", tool.Stopped, f.Status(ctx).State)
		k.during(ctx, "a restart", s, start(f))
		f.Start(ctx, tool.StartOptions{})
		expectKept()
		f.ExpectUsable(ctx, 1)
	}
}

// killChanges kills starts that change two components at once, so that a change that is only half applied is noticed.
func killChanges(ctx context.Context, f *framework.Framework, k *killer, expectKept func()) {
	node, value := f.NodeNames(ctx)[0], 200
	ports := func() string { return fmt.Sprint(20000+value, "-32767") }
	change := func() command {
		return start(f, "apiserver.service-node-port-range="+ports(), fmt.Sprint("kubelet.max-pods=", value))
	}
	inEffect := func() [2]string {
		f.Connect()
		return [2]string{observe.NodePorts(ctx, f), fmt.Sprint(observe.MaxPods(ctx, f, node))}
	}
	// The options are set once before the timing, because a tool may print different lines for adding and for changing one.
	framework.Must(change()(ctx))
	value++
	for i, s := range timeSteps(ctx, change()) {
		old := inEffect()
		value++
		changed := [2]string{ports(), fmt.Sprint(value)}
		k.during(ctx, "a change of options", s, change())
		if i%2 == 1 {
			f.Start(ctx, tool.StartOptions{})
			Expect(inEffect()).To(BeElementOf([][2]string{old, changed}), "the two options after a plain start")
		}
		framework.Must(change()(ctx))
		framework.Same("the two options", changed, inEffect())
		f.ExpectUsable(ctx, 1)
		expectKept()
	}
}

func killNodeCommands(ctx context.Context, f *framework.Framework, k *killer, expectKept func()) {
	var worker string
	remove := func(ctx context.Context) error { return f.Tool.DeleteNode(ctx, worker) }
	finish := func(run command, nodes int) {
		GinkgoHelper()
		// A command that was killed at its very end has taken effect, and running it again would add or delete a second node.
		if status := f.Status(ctx); status.State != tool.Running || len(status.Nodes) != nodes {
			framework.Must(run(ctx))
		}
		Expect(f.NodeNames(ctx)).To(HaveLen(nodes))
		f.ExpectUsable(ctx, nodes)
		expectKept()
	}
	adding := timeSteps(ctx, f.Tool.AddNode)
	worker = f.NodeNames(ctx)[1]
	removing := timeSteps(ctx, remove)
	for i := range max(len(adding), len(removing)) {
		k.during(ctx, "node add", adding[i%len(adding)], f.Tool.AddNode)
		finish(f.Tool.AddNode, 2)
		worker = f.NodeNames(ctx)[1]
		k.during(ctx, "node delete", removing[i%len(removing)], remove)
		finish(remove, 1)
	}
}
