// Package conformance runs the drydock-conformance command line from a Go
// program that adds its own adapters. See examples/adapter.
package conformance

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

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

// Main runs the command line of the process, and returns its exit code. The first adapter is the default of
// --tool. The caller must do nothing else, because Main runs the same binary again for each spec.
func Main(adapters ...Adapter) int {
	suite := cli.Suite{Name: "drydock-conformance"}
	for _, adapter := range adapters {
		suite.Name, suite.Added = filepath.Base(os.Args[0]), append(suite.Added, cli.Adapter(adapter))
	}
	// Signals after the first are ignored, so that the clusters still get deleted.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return suite.Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
}
