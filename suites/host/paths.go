package host

import (
	"context"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/hoststate"
)

func paths(base *framework.Framework) {
	It("host/paths: Everything works from directories with spaces, punctuation, non-ASCII letters and long paths.",
		base.Promise(),
		func(ctx context.Context) {
			// The path is much longer than the 108 bytes of a Unix socket's, and has characters
			// that are special to a shell, to mount options and to QEMU.
			f := base.Sibling(base.Sandbox.Cluster, filepath.Join("Jürgen's 集群, $HOME & (more)", strings.Repeat("long ", 40)+"name"))
			base.TakeEvidenceFrom(f)
			f.Workload = filepath.Join(filepath.Dir(f.Sandbox.StateDir()), "an image.tar")
			framework.Arrange(atomicfile.LinkOrCopy(base.Workload, f.Workload))
			nodes := f.NodesUpTo(2)
			f.Start(ctx, tool.StartOptions{Nodes: nodes})
			restartAndDelete(ctx, f, nodes)
			framework.Same("what is left of the cluster", hoststate.Traces{}, f.Traces())
		})
}
