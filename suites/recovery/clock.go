package recovery

import (
	"context"
	"fmt"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

func clock(f *framework.Framework) {
	It("recovery/clock: A virtual machine whose clock is hours off, either way, is corrected at start, and its workload serves.",
		f.Promise(promise.Needs(tool.OwnClock, tool.Restart)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{})
			f.Serve(ctx, 1, "web")
			node := f.NodeNames(ctx)[0]

			expectOffBy := func(offset time.Duration) {
				GinkgoHelper()
				const tolerance = 10 * time.Second
				before := time.Now()
				seconds, err := strconv.ParseInt(f.Exec(ctx, node, "date +%s"), 10, 64)
				framework.Must(err)
				Expect(time.Unix(seconds, 0)).To(BeTemporally("~", before.Add(offset), time.Since(before)+tolerance), "the node's clock")
			}
			// With the clock behind, as after the host has slept, the cluster's certificates are not valid yet.
			for _, offset := range []time.Duration{-5 * time.Hour, 5 * time.Hour} {
				By(fmt.Sprint("moving the node's clock by ", offset))
				f.Exec(ctx, node, fmt.Sprintf("date --set='%+d hours'", int(offset.Hours())))
				expectOffBy(offset)
				f.Start(ctx, tool.StartOptions{})
				expectOffBy(0)
				f.ExpectServing(ctx, "web", 1)
			}
		})
}
