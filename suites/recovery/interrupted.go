package recovery

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/follow"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/mishap"
)

func interrupted(ctx context.Context, lab *harness.Lab) {
	k := &killer{random: rand.New(rand.NewPCG(uint64(lab.Seed), 0))}
	killFirstStarts(ctx, lab, k)

	lab.Start(ctx, tool.StartOptions{})
	expectKept := lab.Remember(ctx)
	killRestarts(ctx, lab, k, expectKept)
	if lab.Has(tool.ExtraConfig) {
		killChanges(ctx, lab, k, expectKept)
	}
	if lab.Has(tool.NodeCommands) {
		killNodeCommands(ctx, lab, k, expectKept)
	}
	if k.kills == 0 {
		harness.Arrange(errors.New("every command ended before it could be killed"))
	}
}

func start(lab *harness.Lab, options ...string) command {
	return func(ctx context.Context) error { return lab.Tool.Start(ctx, tool.StartOptions{ExtraConfig: options}) }
}

func expectDeleted(ctx context.Context, lab *harness.Lab) {
	GinkgoHelper()
	harness.Must(lab.Tool.Delete(ctx))
	harness.Same("the state after delete", tool.Absent, lab.Status(ctx).State)
	Eventually(ctx, func() []*os.Process { return mishap.Helpers(lab.Sandbox) }).WithTimeout(lab.Timeouts.Quiet).Should(BeEmpty(), "processes that outlive delete")
}

func killFirstStarts(ctx context.Context, lab *harness.Lab, k *killer) {
	stretches := rehearse(ctx, start(lab))
	deleting := rehearse(ctx, lab.Tool.Delete)
	for i, s := range stretches {
		k.during(ctx, "the first start", s, start(lab))
		lab.Start(ctx, tool.StartOptions{})
		lab.ExpectUsable(ctx, 1)
		k.during(ctx, "delete", deleting[i%len(deleting)], lab.Tool.Delete)
		expectDeleted(ctx, lab)
	}
	// While the machines are being made, a half-made cluster differs the most from a whole one.
	for _, s := range stretches[:(len(stretches)+1)/2] {
		k.during(ctx, "a first start that is then deleted", s, start(lab))
		expectDeleted(ctx, lab)
	}
	if runtime.GOOS == "windows" {
		return // It has no way to send another process Ctrl-C.
	}

	By("pressing Ctrl-C in the middle of the first start")
	watch := &follow.Watch{Signal: os.Interrupt, When: func(lines []follow.Line) bool { return len(lines) >= len(stretches)/3 }, Delay: time.Second}
	Expect(start(lab)(watch.On(ctx))).NotTo(Succeed(), "an interrupted start")
	Expect(watch.Ended).To(BeTemporally("~", watch.Signalled, lab.Timeouts.Quiet), "its end, against the time of the signal")
}

func killRestarts(ctx context.Context, lab *harness.Lab, k *killer, expectKept func()) {
	stopping := rehearse(ctx, lab.Tool.Stop)
	for i, s := range rehearse(ctx, start(lab)) {
		k.during(ctx, "stop", stopping[i%len(stopping)], lab.Tool.Stop)
		// Once, a start finds the stop half done.
		if i == 0 {
			lab.Start(ctx, tool.StartOptions{})
			lab.ExpectUsable(ctx, 1)
		}
		lab.Stop(ctx)
		harness.Same("the state after stop", tool.Stopped, lab.Status(ctx).State)
		k.during(ctx, "a restart", s, start(lab))
		lab.Start(ctx, tool.StartOptions{})
		expectKept()
		lab.ExpectUsable(ctx, 1)
	}
}

// killChanges changes two components at once, so that half a change shows.
func killChanges(ctx context.Context, lab *harness.Lab, k *killer, expectKept func()) {
	node, value := lab.NodeNames(ctx)[0], 200
	change := func() command {
		return start(lab, fmt.Sprint("apiserver.max-requests-inflight=", value), fmt.Sprint("kubelet.max-pods=", value))
	}
	inEffect := func() [2]string {
		return [2]string{lab.Process(ctx, node, "kube-apiserver").Last("max-requests-inflight"), lab.Process(ctx, node, "kubelet").Last("max-pods")}
	}
	// A tool may announce a first value in other words than a later one.
	harness.Must(change()(ctx))
	value++
	for i, s := range rehearse(ctx, change()) {
		old := inEffect()
		value++
		changed := [2]string{fmt.Sprint(value), fmt.Sprint(value)}
		k.during(ctx, "a change of options", s, change())
		if i%2 == 1 {
			lab.Start(ctx, tool.StartOptions{})
			Expect(inEffect()).To(BeElementOf([][2]string{old, changed}), "the two options after a plain start")
		}
		harness.Must(change()(ctx))
		harness.Same("the two options", changed, inEffect())
		lab.ExpectUsable(ctx, 1)
		expectKept()
	}
}

func killNodeCommands(ctx context.Context, lab *harness.Lab, k *killer, expectKept func()) {
	var worker string
	remove := func(ctx context.Context) error { return lab.Tool.DeleteNode(ctx, worker) }
	finish := func(run command, nodes int) {
		GinkgoHelper()
		// A kill at the very end leaves nothing to do, and then a second run would do more.
		if status := lab.Status(ctx); status.State != tool.Running || len(status.Nodes) != nodes {
			harness.Must(run(ctx))
		}
		Expect(lab.NodeNames(ctx)).To(HaveLen(nodes))
		lab.ExpectUsable(ctx, nodes)
		expectKept()
	}
	adding := rehearse(ctx, lab.Tool.AddNode)
	worker = lab.NodeNames(ctx)[1]
	removing := rehearse(ctx, remove)
	for i := range max(len(adding), len(removing)) {
		k.during(ctx, "node add", adding[i%len(adding)], lab.Tool.AddNode)
		finish(lab.Tool.AddNode, 2)
		worker = lab.NodeNames(ctx)[1]
		k.during(ctx, "node delete", removing[i%len(removing)], remove)
		finish(remove, 1)
	}
}
