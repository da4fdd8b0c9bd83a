package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/drydock/drydock/internal/assembly"
	"github.com/drydock/drydock/internal/base/cli"
	"github.com/drydock/drydock/internal/base/fault"
	"github.com/drydock/drydock/internal/base/progress"
	"github.com/drydock/drydock/internal/lifecycle"
)

type streams struct {
	in       io.Reader
	out, err io.Writer
}

// app is what every command shares.
type app struct {
	streams
	cluster string
	output  string
	manager lifecycle.Manager
}

// run is the whole program, and returns its exit code.
func run(ctx context.Context, args []string, s streams) int {
	a := &app{streams: s}
	root := cli.Group("drydock", "Manage local Kubernetes clusters that survive restarts and changes",
		a.startCommand(), a.stopCommand(), a.pauseCommand(), a.unpauseCommand(), a.deleteCommand(), a.statusCommand(), a.listCommand(), a.ipCommand(),
		a.sshCommand(), a.sshConfigCommand(), a.copyCommand(), a.kubectlCommand(), a.logsCommand(), a.doctorCommand(), a.versionCommand(),
		a.configCommand(), a.snapshotCommand(), a.nodeCommand(), a.addonsCommand(), a.imageCommand(), a.bundleCommand(),
		assembly.HelperCommand(), cli.Reference())
	root.PersistentFlags().StringVarP(&a.cluster, "profile", "p", "drydock", "the cluster's name")
	root.PersistentFlags().StringVarP(&a.output, "output", "o", "text", "the format of results: text or json")
	root.PersistentPreRunE = func(*cobra.Command, []string) error { return a.setUp() }
	root.Example = "  drydock start --addons ingress\n  drydock kubectl -- get nodes\n  drydock stop"
	a.complete(root)
	root.SetIn(s.in)
	root.SetOut(s.out)
	root.SetErr(s.err)
	return a.finish(cli.Execute(ctx, root, args))
}

func (a *app) setUp() error {
	if a.output != "text" && a.output != "json" {
		return fault.New(fault.BadInput, "--output=%q is not a format", a.output).Advise("Choose from: text, json.")
	}
	a.manager.Progress = progress.New(a.err, terminalWidth(a.err))
	return assembly.Equip(&a.manager)
}

// terminalWidth is 0 unless the stream is a terminal that can redraw a line.
func terminalWidth(stream io.Writer) int {
	file, ok := stream.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return width
}
