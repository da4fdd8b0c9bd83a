// Package cmdline holds the command-line conventions that drydock and drydock-conformance share.
package cmdline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drydock/drydock/internal/fault"
)

// Group returns a command that only holds others. Unlike cobra's default, it
// fails on an unknown one.
func Group(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: name, Short: short, Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var names []string
			for _, command := range commands {
				if !command.Hidden {
					names = append(names, command.Name())
				}
			}
			return fault.New(fault.BadInput, "%s has no command %q", cmd.CommandPath(), args[0]).
				Advise("Choose from: %s.", strings.Join(names, ", "))
		},
	}
	group.AddCommand(commands...)
	return group
}

// Named is a cobra.PositionalArgs that accepts exactly one non-empty argument.
func Named(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return fmt.Errorf("usage: %s", cmd.UseLine())
	}
	return nil
}

// Execute runs the command line. Whatever cobra refuses counts as bad input.
func Execute(ctx context.Context, root *cobra.Command, args []string) error {
	var classify func(*cobra.Command)
	classify = func(cmd *cobra.Command) {
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				if err := check(cmd, args); err != nil {
					return misused(cmd, err)
				}
				return nil
			}
		}
		for _, child := range cmd.Commands() {
			classify(child)
		}
	}
	classify(root)
	root.SetFlagErrorFunc(misused)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(append([]string{}, args...))
	return root.ExecuteContext(ctx)
}

func misused(cmd *cobra.Command, err error) error {
	var guess string
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && levenshtein.ComputeDistance(flag.Name, unknown.GetSpecifiedName()) == 1 {
				guess = "Did you mean --" + flag.Name + "? "
			}
		})
	}
	return fault.New(fault.BadInput, "%w", err).Advise("%sSee '%s --help'.", guess, cmd.CommandPath())
}

// ExitCode is 0 for success, 2 for bad usage or input, and otherwise 1.
func ExitCode(err error) int {
	switch reason, _ := fault.Explain(err); {
	case err == nil:
		return 0
	case reason.IsInput():
		return 2
	}
	return 1
}

// PrintError prints the reason code, the cause and what to do next.
func PrintError(w io.Writer, err error) {
	reason, advice := fault.Explain(err)
	fmt.Fprintln(w, strings.TrimSpace(fmt.Sprintf("Error (%s): %v\n%s", reason, err, advice)))
}
