// Package cli is the command line of drydock-conformance, and of a program that adds adapters to it.
package cli

import (
	"context"
	"io"

	"github.com/drydock/drydock/internal/cmdline"
)

// Suite is the program.
type Suite struct {
	Program string
	// Added are known beside the built-in adapters. The first is the default tool.
	Added []Adapter
}

// Run returns the exit code.
func (s Suite) Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := cmdline.Group(s.Program, "Check a cluster manager's lifecycle promises on real Kubernetes",
		s.runCommand(), s.selfcheckCommand(), s.soakCommand(), s.kubernetesCommand(), s.benchCommand(), listCommand(), reportCommand(), gateCommand(),
		s.discardCommand(), testHostCommand(), s.specCommand(), s.playCommand(), cmdline.Reference())
	root.Version = cmdline.Version()
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := cmdline.Execute(ctx, root, args)
	if err != nil {
		cmdline.PrintError(stderr, err)
	}
	return cmdline.ExitCode(err)
}
