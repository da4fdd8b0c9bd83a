package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/mishap"
	"github.com/drydock/drydock/internal/suites/sibling"
)

// liveThrough takes a running cluster through a restart to its end.
func liveThrough(ctx context.Context, lab *harness.Lab, nodes int) {
	lab.Connect()
	expectKept := lab.Remember(ctx)
	if lab.Has(tool.Restart) {
		lab.Restart(ctx)
	}
	expectKept()
	lab.ExpectUsable(ctx, nodes)
	harness.Must(lab.Tool.Delete(ctx))
	harness.Same("the state after delete", tool.Absent, lab.Status(ctx).State)
}

func names(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{Nodes: 2})
	expectKept, boots := lab.Remember(ctx), lab.Boots(ctx)
	name, uid := lab.Sandbox.Cluster, lab.ReadyNodes(ctx, 2)[0].UID
	stored := func() []string {
		files, err := mishap.StateFiles(lab.Sandbox.StateDir())
		config, readErr := os.ReadFile(lab.Sandbox.Kubeconfig())
		harness.Arrange(errors.Join(err, readErr))
		return append(files, fmt.Sprintf("a kubeconfig with the hash %x", sha256.Sum256(config)))
	}

	for _, other := range []string{
		lab.NodeNames(ctx)[1], strings.ToUpper(name), name + ".lock", name + "_a", name + " a", name + "-", "-" + name, "../" + name, name + ";true", name + "é",
		name + strings.Repeat("x", 50-len(name)), name + strings.Repeat("x", 64-len(name)), name + strings.Repeat("x", 300),
	} {
		By(fmt.Sprintf("starting a cluster called %.70q", other))
		before, second := stored(), lab.Sibling(other, "")
		err := second.Tool.Start(ctx, tool.StartOptions{Nodes: 2})
		if _, refused := errors.AsType[*tool.CommandError](err); refused {
			harness.Same("the tool's files, after a name that did not work", before, stored())
			harness.Arrange(sibling.Forget(second.Sandbox))
			continue
		}
		harness.Must(err)
		second.Connect()
		Expect(second.ReadyNodes(ctx, 2)).NotTo(ContainElement(HaveField("UID", uid)), "the name leads to another cluster")
		liveThrough(ctx, second, 2)
	}
	harness.Same("the first cluster's boots", boots, lab.Boots(ctx))
	lab.ExpectUsable(ctx, 2)
	expectKept()
}
