package main

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/shell"
)

func (a *cli) sshCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "ssh [-- COMMAND]", Short: "Run a command or a shell on a node, as root",
		Long:    "One argument is a shell command line. Several are a command and its arguments, passed on unchanged.",
		Example: "  drydock ssh -n m02 -- crictl ps\n  drydock ssh -- 'journalctl -u kubelet | tail'\n  drydock ssh -t -- top",
	}
	cmd.SetFlagErrorFunc(missingDashes)
	node := nodeFlag(cmd)
	tty := cmd.Flags().BoolP("tty", "t", false, "allocate a terminal for the command")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := context.WithCancel(cmd.Context())
		defer stop()
		session := drivers.Session{Line: strings.Join(args, ""), Stdin: a.in, Stdout: a.out, Stderr: a.err}
		if len(args) > 1 {
			session.Line = shell.Join(args...)
		}
		if in, ok := a.in.(*os.File); ok && (*tty || len(args) == 0) && term.IsTerminal(int(in.Fd())) {
			before, err := term.MakeRaw(int(in.Fd()))
			if err != nil {
				return err
			}
			defer func() { _ = term.Restore(int(in.Fd()), before) }()
			// Windows reports a console's size only on its output handle.
			out, _ := a.out.(*os.File)
			session.Terminal = watchTerminal(ctx, in, out)
		}
		err := a.manager.SSH(ctx, a.cluster, *node, session)
		// Only the user's command returns an unwrapped ExitStatus. A wrapped one comes from a command that drydock ran.
		if remote, ok := err.(drivers.ExitStatus); ok { //nolint:errorlint // See above.
			return exitError{code: int(remote)}
		}
		return err
	}
	return cmd
}

// watchTerminal reports the terminal's size and its changes. It polls, because Windows has no SIGWINCH.
func watchTerminal(ctx context.Context, files ...*os.File) *drivers.Terminal {
	measure := func() drivers.Size {
		for _, file := range files {
			if width, height, err := term.GetSize(int(file.Fd())); err == nil {
				return drivers.Size{Width: width, Height: height}
			}
		}
		return drivers.Size{Width: 80, Height: 24}
	}
	first, resized := measure(), make(chan drivers.Size)
	go func() {
		for reported, ticks := first, time.Tick(200*time.Millisecond); ; {
			var notify chan<- drivers.Size
			size := measure()
			if size != reported {
				notify = resized
			}
			select {
			case <-ctx.Done():
				return
			case notify <- size:
				reported = size
			case <-ticks:
			}
		}
	}()
	return &drivers.Terminal{Type: cmp.Or(os.Getenv("TERM"), "xterm"), Size: first, Resized: resized}
}

func (a *cli) sshConfigCommand() *cobra.Command {
	return &cobra.Command{
		Use: "ssh-config", Short: "Print an ssh_config for the nodes, for ssh, scp, rsync or an editor", Args: cobra.NoArgs,
		Example: "  drydock ssh-config > nodes.conf && ssh -F nodes.conf drydock",
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := a.manager.SSHConfig(cmd.Context(), a.cluster)
			if err != nil {
				return err
			}
			return showText(a, "file", text)
		},
	}
}
