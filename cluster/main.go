package cluster

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/drydock/drydock/internal/app"
	"github.com/drydock/drydock/internal/cmdline"
)

// Main calls run with a Manager, and returns the exit code that run returns. Call it first in main or TestMain. A
// cluster's background processes are started by re-executing the current binary, and in those processes Main runs the
// background service instead of calling run.
func Main(run func(Manager) int) int {
	if len(os.Args) < 2 || os.Args[1] != app.Helper {
		return run(Manager{fromMain: true})
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := cmdline.Execute(ctx, app.HelperCommand(), os.Args[2:])
	if err != nil {
		cmdline.PrintError(os.Stderr, err)
	}
	return cmdline.ExitCode(err)
}
