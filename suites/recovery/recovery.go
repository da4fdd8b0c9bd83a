// Package recovery checks that one start mends what has gone wrong with a cluster.
package recovery

import (
	"context"
	"fmt"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/harness"
	"github.com/drydock/drydock/suites/tool"
)

// Promises returns the family.
func Promises() []harness.Promise {
	return []harness.Promise{{
		ID: "recovery/clock", Level: reports.Extended, Needs: []tool.Feature{tool.OwnClock}, Check: clock,
		Text: "A virtual machine whose clock is hours off, either way, is corrected at start, and its workload serves.",
	}, {
		ID: "recovery/engine", Level: reports.Extended, Needs: []tool.Feature{tool.TestHost, tool.DockerDaemon, tool.Restart}, Alone: true, Check: engine,
		Text: "After the container engine restarts, the cluster comes back by itself, and it starts after its network was pruned.",
	}}
}

func clock(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{})
	lab.LoadWorkload(ctx)
	lab.Deploy(ctx, "web")
	lab.ExpectServing(ctx, "web", 1)
	node := lab.NodeNames(ctx)[0]

	expectOffBy := func(offset time.Duration) {
		GinkgoHelper()
		const tolerance = 10 * time.Second
		before := time.Now()
		seconds, err := strconv.ParseInt(lab.Exec(ctx, node, "date +%s"), 10, 64)
		harness.Must(err)
		Expect(time.Unix(seconds, 0)).To(BeTemporally("~", before.Add(offset), time.Since(before)+tolerance), "the node's clock")
	}
	// Behind, as after the host has slept, the cluster's certificates are not valid yet.
	for _, offset := range []time.Duration{-5 * time.Hour, 5 * time.Hour} {
		By(fmt.Sprint("moving the node's clock by ", offset))
		lab.Exec(ctx, node, fmt.Sprintf("date --set='%+d hours'", int(offset.Hours())))
		expectOffBy(offset)
		lab.Start(ctx, tool.StartOptions{})
		expectOffBy(0)
		lab.ExpectServing(ctx, "web", 1)
	}
}
