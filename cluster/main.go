package cluster

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/drydock/drydock/internal/app"
	"github.com/drydock/drydock/internal/cmdline"
)

// Main calls run with a Manager, and returns the exit code that run returns. Call it first in main or TestMain:
// a cluster has processes of its own, which are this program started again, and in those Main serves instead.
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
