package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/lifecycle/spec"
)

// lister returns the candidates for shell completion. Its errors are not shown.
type lister func() ([]string, error)

func (a *cli) completeFrom(list lister) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		words, _ := list()
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeFirstArg completes the argument of a command that takes only one.
func (a *cli) completeFirstArg(list lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.completeFrom(list)(cmd, args, typed)
	}
}

func fixed(words ...string) lister { return func() ([]string, error) { return words, nil } }

func (a *cli) nodeNames() ([]string, error)  { return a.manager.NodeNames(a.cluster) }
func (a *cli) imageNames() ([]string, error) { return a.manager.LoadedImages(a.cluster) }

func (a *cli) snapshotNames() (names []string, err error) {
	list, err := a.manager.Snapshots(a.cluster)
	for _, snapshot := range list {
		names = append(names, snapshot.Name)
	}
	return names, err
}

// addCompletionsAndExamples walks the command tree. It registers completions for the shared flags, and gives a command
// group that has no example the first example of each subcommand.
func (a *cli) addCompletionsAndExamples(cmd *cobra.Command) {
	for name, list := range map[string]lister{
		"profile": a.manager.Names, "node": a.nodeNames, "addons": fixed(spec.AddonNames()...), "output": fixed("text", "json"),
		"driver": func() ([]string, error) { return a.manager.DriverNames(), nil }, "cni": fixed(string(spec.CNIAuto), string(spec.CNINone)),
	} {
		_ = cmd.RegisterFlagCompletionFunc(name, a.completeFrom(list)) // This fails if the command lacks the flag or inherits it.
	}
	var examples []string
	for _, child := range cmd.Commands() {
		a.addCompletionsAndExamples(child)
		if line, _, _ := strings.Cut(child.Example, "\n"); line != "" {
			examples = append(examples, line)
		}
	}
	cmd.Example = cmp.Or(cmd.Example, strings.Join(examples, "\n"))
}
