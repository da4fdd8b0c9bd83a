package host

import (
	"context"
	"errors"
	"fmt"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/procwatch"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/observe"
	"github.com/drydock/drydock/suites/internal/promise"
)

func concurrent(f *framework.Framework) {
	It("host/concurrent: Commands on different clusters run at once; on the same cluster they wait their turn or say who holds it.",
		f.Promise(promise.Needs(tool.Restart, tool.ExtraConfig)),
		func(ctx context.Context) {
			if f.Has(tool.SideBySide) {
				startTwo(ctx, f)
			} else {
				f.Start(ctx, tool.StartOptions{})
			}

			By("giving one cluster two changes at once")
			node := f.NodeNames(ctx)[0]
			changes := []struct {
				key, value string
				read       func() string
			}{
				{"apiserver.service-node-port-range", "21000-32767", func() string { return observe.NodePorts(ctx, f) }},
				{"kubelet.max-pods", "121", func() string { return fmt.Sprint(observe.MaxPods(ctx, f, node)) }},
			}
			var errs [2]error
			both(func(i int) {
				errs[i] = f.Tool.Start(ctx, tool.StartOptions{ExtraConfig: []string{changes[i].key + "=" + changes[i].value}})
			})
			Expect(errs).To(ContainElement(BeNil()), "neither succeeded")
			f.Connect()
			for i, change := range changes {
				if failure, failed := errors.AsType[*tool.CommandError](errs[i]); failed {
					Expect(failure.Output).To(MatchRegexp(`(?i)\b(pid|process( id)?)\W+\d+`), "a start failed, and did not say who holds the cluster")
					continue
				}
				framework.Must(errs[i])
				framework.Same(change.key+", after a start that succeeded", change.value, change.read())
			}
			f.ExpectUsable(ctx, 1)
		})
}

func both(do func(i int)) {
	var group sync.WaitGroup
	for i := range 2 {
		group.Go(func() { do(i) })
	}
	group.Wait()
}

func startTwo(ctx context.Context, f *framework.Framework) {
	By("starting two clusters at once")
	clusters := [2]*framework.Framework{f, f.Sibling(f.Sandbox.Cluster+"-b", "")}
	var watches [2]procwatch.Watch
	var errs [2]error
	both(func(i int) { errs[i] = clusters[i].Tool.Start(watches[i].On(ctx), tool.StartOptions{}) })
	framework.Must(errors.Join(errs[:]...))
	for i := range watches {
		// If the starts had been serialised, one would have printed almost nothing by the time the other ended.
		if lines := watches[i].Lines; len(lines) > 3 {
			Expect(lines[2].At).To(BeTemporally("<", watches[1-i].Ended), "the third line of one start, against the end of the other")
		}
		clusters[i].ExpectUsable(ctx, 1)
	}
	expectKept := f.Remember(ctx)
	Expect(clusters[0].ReadyNodes(ctx, 1)[0].UID).NotTo(Equal(clusters[1].ReadyNodes(ctx, 1)[0].UID), "both contexts point to one cluster")
	framework.Must(clusters[1].Tool.Delete(ctx))
	f.Connect()
	expectKept()
}
