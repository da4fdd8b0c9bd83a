// Drydock manages local Kubernetes clusters.
package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/drydock/drydock/internal/app"
	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle"
	"github.com/drydock/drydock/lifecycle/config"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], streams{in: os.Stdin, out: os.Stdout, err: os.Stderr}))
}

type streams struct {
	in       io.Reader
	out, err io.Writer
}

// cli holds the streams, the global flags and the manager, which all commands share.
type cli struct {
	streams
	cluster string
	// file is the value of --file, or nil if the flag was not given.
	file    *string
	output  string
	manager lifecycle.Manager
}

// run executes a command line and returns its exit code.
func run(ctx context.Context, args []string, s streams) int {
	a := &cli{streams: s}
	root := cmdline.Group("drydock", "Manage local Kubernetes clusters that survive restarts and changes",
		a.startCommand(), a.stopCommand(), a.pauseCommand(), a.unpauseCommand(), a.deleteCommand(), a.statusCommand(), a.listCommand(), a.ipCommand(), a.serviceCommand(),
		a.sshCommand(), a.sshConfigCommand(), a.copyCommand(), a.kubectlCommand(), a.logsCommand(), a.doctorCommand(), a.versionCommand(),
		a.configCommand(), a.snapshotCommand(), a.nodeCommand(), a.addonsCommand(), a.imageCommand(), a.bundleCommand(),
		a.cacheCommand(), app.HelperCommand(), cmdline.Reference())
	root.AddCommand(minikubeCommands()...)
	root.PersistentFlags().StringVarP(&a.cluster, "profile", "p", "drydock", "the cluster's name; if omitted, it comes from --file or else DRYDOCK_PROFILE")
	root.PersistentFlags().StringP("file", "f", "", "the cluster's drydock.yaml `file`: start applies it, and other commands take the name from it")
	root.PersistentFlags().StringVarP(&a.output, "output", "o", "text", "the format of results: text or json")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("file") {
			a.file = new(cmd.Flag("file").Value.String())
		}
		return a.setUp(cmd)
	}
	root.Example = "  drydock start --addons ingress\n  drydock kubectl -- get nodes\n  drydock stop"
	a.addCompletionsAndExamples(root)
	root.SetIn(s.in)
	root.SetOut(s.out)
	root.SetErr(s.err)
	return a.finish(ctx, cmdline.Execute(ctx, root, args))
}

func (a *cli) setUp(cmd *cobra.Command) error {
	if a.output != "text" && a.output != "json" {
		return fault.New(fault.BadInput, "--output=%q is not a format", a.output).Advise("Choose from: text, json.")
	}
	if err := a.chooseCluster(cmd); err != nil {
		return err
	}
	a.manager.Progress = progress.New(a.err, terminalWidth(a.err))
	return app.Configure(&a.manager)
}

// chooseCluster takes the cluster's name from --profile, --file or DRYDOCK_PROFILE, in that order.
func (a *cli) chooseCluster(cmd *cobra.Command) error {
	var file config.Settings
	if a.file != nil {
		var err error
		if file, err = config.Read(*a.file); err != nil && cmd.ArgsLenAtDash() < 0 && slices.Contains([]string{"kubectl", "ssh"}, cmd.Name()) {
			return missingDashes(cmd, errors.New("-f was given to drydock, and does not name a valid drydock.yaml"))
		} else if err != nil {
			return err
		}
	}
	if !cmd.Flags().Changed("profile") {
		a.cluster = cmp.Or(file.Name, os.Getenv("DRYDOCK_PROFILE"), a.cluster)
	}
	return nil
}

// terminalWidth returns 0 unless the stream is a terminal that can redraw a line.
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
