// Drydock-conformance checks a cluster manager's lifecycle promises from outside.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/drydock/drydock/internal/cli"
)

func main() {
	// Further signals are ignored too, so that the clusters do get deleted.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := cli.Group("drydock-conformance", "Check a cluster manager's lifecycle promises on real Kubernetes",
		runCommand(), selfcheckCommand(), soakCommand(), benchCommand(), listCommand(), reportCommand(), gateCommand(), discardCommand(), testHostCommand(),
		specCommand(), playCommand())
	root.Version = cli.Version()
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := cli.Execute(ctx, root, args)
	if err != nil {
		cli.PrintError(stderr, err)
	}
	return cli.ExitCode(err)
}
