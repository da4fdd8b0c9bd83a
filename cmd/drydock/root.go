package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/cli"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/userdirs"
	"github.com/drydock/drydock/lifecycle"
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
		a.configCommand(), a.snapshotCommand(), a.nodeCommand(), a.addonsCommand(), a.imageCommand(), a.bundleCommand(), a.helperCommand())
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
	home, homeErr := userdirs.Home()
	cache, cacheErr := userdirs.Cache()
	self, selfErr := os.Executable()
	slowdown, slowdownErr := readSlowdown()
	drivers, driversErr := allDrivers(self, slowdown)
	if err := cmp.Or(homeErr, cacheErr, selfErr, slowdownErr, driversErr); err != nil {
		return err
	}
	m := &a.manager
	m.Home = home
	m.Progress = progress.New(a.err, terminalWidth(a.err))
	m.Images = nodeimage.NewBuilder(cache, m.Progress)
	m.Drivers, m.Slowdown = drivers, slowdown
	m.ForwardCommand = func(cluster string) []string { return []string{self, "helper", "forward", "-p", cluster, home} }
	return nil
}

// helperCommand holds the processes that drydock starts for itself.
func (a *app) helperCommand() *cobra.Command {
	helper := cli.Group("helper", "Processes that drydock starts for itself",
		switchHelper(),
		&cobra.Command{
			Use: "forward HOME", Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				a.manager.Home = filepath.Clean(args[0])
				return a.manager.ServePorts(cmd.Context(), a.cluster)
			},
		})
	helper.AddCommand(systemHelpers()...)
	helper.Hidden = true
	return helper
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
