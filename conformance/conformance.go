// Package conformance is the whole of drydock-conformance, for a program that adds adapters of its own.
// The directory examples/adapter has one.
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
	// Name is for --tool and the reports. A test host gets the program of that name from the PATH.
	Name string
	// Driver is the default of --driver.
	Driver string
	New    func(*tool.Sandbox) tool.Tool
}

// Main runs the command line of the process, and returns its exit code. The first adapter is the default of --tool.
// It must be all that the program does, since it starts the program again for each spec.
func Main(adapters ...Adapter) int {
	suite := cli.Suite{Program: "drydock-conformance"}
	for _, adapter := range adapters {
		suite.Program, suite.Added = filepath.Base(os.Args[0]), append(suite.Added, cli.Adapter(adapter))
	}
	// Further signals are ignored too, so that the clusters do get deleted.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return suite.Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
}
