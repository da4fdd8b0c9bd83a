// Package conformance runs the drydock-conformance command line from a Go
// program that adds its own adapters and promises. See examples/adapter.
package conformance

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"k8s.io/client-go/rest"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/cli"
)

// Adapter makes a tool known to the suite.
type Adapter struct {
	// Name is the value of --tool and the tool's name in reports. The binary of that name on the PATH is copied into a test host.
	Name string
	// Driver is the default of --driver.
	Driver string
	New    func(*tool.Sandbox) tool.Tool
}

// Promise is a spec of your own. It is listed, run, reported and gated like the suite's.
type Promise struct {
	// ID is FAMILY/NAME, in lower case. The family is the promise's profile, and must not be one of the suite's.
	ID string
	// Text says in a sentence what is promised.
	Text string
	// Core puts the promise in the core level.
	Core bool
	// Needs are the features without which the promise is unsupported. An adapter in Go may declare features of its own.
	Needs []tool.Feature
	// Check returns an error if the tool breaks the promise. It may also use Gomega, and Ginkgo's By and DeferCleanup.
	Check func(ctx context.Context, cluster Cluster) error
}

// Cluster is the cluster of one spec. It does not exist until Start is called, and is
// deleted when the spec ends. Its methods end the spec as failed if the tool fails.
type Cluster interface {
	// Tool returns the adapter, and Sandbox the sandbox that it runs in.
	Tool() tool.Tool
	Sandbox() *tool.Sandbox
	// Start creates, starts or changes the cluster.
	Start(ctx context.Context, options tool.StartOptions)
	// Restart stops and starts the cluster, and proves that its nodes and pods restarted.
	Restart(ctx context.Context)
	// Config reads the kubeconfig that the tool wrote. Call it again after each start.
	Config() *rest.Config
}

// Suite is the conformance suite with additions.
type Suite struct {
	// Adapters are added to the built-in ones. The first is the default of --tool.
	Adapters []Adapter
	Promises []Promise
}

// Main is Suite.Main with adapters alone.
func Main(adapters ...Adapter) int { return Suite{Adapters: adapters}.Main() }

// Main runs the command line of the process, and returns its exit code. The caller
// must do nothing else, because Main runs the same binary again for each spec.
func (s Suite) Main() int {
	suite := cli.Suite{Name: "drydock-conformance"}
	if len(s.Adapters)+len(s.Promises) > 0 {
		suite.Name = filepath.Base(os.Args[0])
	}
	for _, adapter := range s.Adapters {
		suite.Added = append(suite.Added, cli.Adapter(adapter))
	}
	for _, p := range s.Promises {
		added := cli.Promise{ID: p.ID, Text: p.Text, Core: p.Core, Needs: p.Needs}
		if p.Check != nil {
			added.Check = func(ctx context.Context, cluster cli.Cluster) error { return p.Check(ctx, cluster) }
		}
		suite.Promises = append(suite.Promises, added)
	}
	// Signals after the first are ignored, so that the clusters still get deleted.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return suite.Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
}
