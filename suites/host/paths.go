package host

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/base/atomicfile"
	"github.com/drydock/drydock/internal/suites/harness"
)

func paths(ctx context.Context, base *harness.Lab) {
	// Far beyond the 108 bytes of a socket's path, and with what a shell, a mount option or QEMU would read.
	lab := base.Sibling(base.Sandbox.Cluster, filepath.Join("Jürgen's 集群, $HOME & (more)", strings.Repeat("long ", 40)+"name"))
	base.TakeEvidenceFrom(lab)
	lab.Workload = filepath.Join(filepath.Dir(lab.Sandbox.StateDir()), "an image.tar")
	harness.Arrange(atomicfile.LinkOrCopy(base.Workload, lab.Workload))
	nodes := lab.NodesUpTo(2)
	lab.Start(ctx, tool.StartOptions{Nodes: nodes})
	liveThrough(ctx, lab, nodes)
	harness.Same("what is left of the cluster", harness.Traces{}, lab.Traces())
}
