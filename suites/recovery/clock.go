package recovery

import (
	"context"
	"fmt"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/harness"
)

func clock(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{})
	lab.Serve(ctx, 1, "web")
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
