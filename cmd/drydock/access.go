package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle"
)

func (a *cli) ipCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ip", Short: "Show a node's IP address on the cluster's private network", Args: cobra.NoArgs, Example: "  drydock ip -n m02"}
	node := nodeFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		address, err := a.manager.Address(cmd.Context(), a.cluster, *node)
		if err != nil {
			return err
		}
		return show(a, map[string]string{"address": address}, func(w io.Writer) { fmt.Fprintln(w, address) })
	}
	return cmd
}

func (a *cli) serviceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "service NAME", Short: "Print a URL for each port of a Service, at which the host reaches it", Args: cmdline.Named,
		Long: "The command waits for up to a minute for the Service to answer. A ClusterIP or NodePort Service gets a loopback address as a load balancer does, " +
			"and keeps it until you delete the Service or use --close.",
		Example: "  drydock service shop\n  drydock service grafana -n monitoring\n  drydock service shop --close",
	}
	namespace := cmd.Flags().StringP("namespace", "n", "default", "the Service's namespace")
	closing := cmd.Flags().Bool("close", false, "take away the address that this command gave the Service")
	cmd.Flags().Bool("url", false, "has no effect, and is accepted because minikube needs it")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		service, urls := types.NamespacedName{Namespace: *namespace, Name: args[0]}, []lifecycle.ServiceURL{}
		if *closing {
			err = a.manager.CloseService(cmd.Context(), a.cluster, service)
		} else {
			urls, err = a.manager.ExposeService(cmd.Context(), a.cluster, service)
		}
		if err != nil {
			return err
		}
		return show(a, map[string][]lifecycle.ServiceURL{"ports": urls}, func(w io.Writer) {
			for _, port := range urls {
				fmt.Fprintln(w, port.URL)
			}
		})
	}
	return a.withWaitTimeout(cmd)
}

func (a *cli) kubectlCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "kubectl -- ARGS", Short: "Run kubectl against the cluster, in a version that matches it",
		Example: "  drydock kubectl -- get pods -A",
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("output") {
				return missingDashes(cmd, errors.New("-o was given to drydock, not to kubectl"))
			}
			config, err := a.manager.Kubeconfig(cmd.Context(), a.cluster)
			if err != nil {
				return err
			}
			binary, err := a.manager.Kubectl(cmd.Context(), a.cluster)
			if err != nil {
				return err
			}
			return a.runKubectl(cmd.Context(), binary, config, args)
		},
	}
	cmd.SetFlagErrorFunc(missingDashes)
	return cmd
}

// missingDashes is the error for a flag that was probably meant for the command that drydock runs.
func missingDashes(cmd *cobra.Command, cause error) error {
	return fault.New(fault.BadInput, "%w", cause).Advise("Put -- before the arguments that are not for drydock:\n%s", cmd.Example)
}

func (a *cli) runKubectl(ctx context.Context, binary, config string, args []string) error {
	// The path is passed as a flag because KUBECONFIG would split it at a colon.
	kubectl := exec.CommandContext(ctx, binary, append([]string{"--kubeconfig=" + config}, args...)...)
	kubectl.Stdin, kubectl.Stdout, kubectl.Stderr = a.in, a.out, a.err
	// kubectl is interrupted rather than killed, so that it can restore the terminal.
	kubectl.Cancel = func() error { return kubectl.Process.Signal(os.Interrupt) }
	err := kubectl.Run()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitError{code: max(failed.ExitCode(), 1)}
	}
	return err
}

func (a *cli) copyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cp SOURCE TARGET", Short: "Copy a file or a directory to, from or between nodes", Args: cobra.ExactArgs(2),
		Long:    "Write a path on a node as NODE:/PATH, or as :/PATH for the first node. If neither argument has a colon, the target is on the first node.",
		Example: "  drydock cp ./seed m02:/srv\n  drydock cp :/etc/kubernetes/manifests .",
		RunE: func(cmd *cobra.Command, args []string) error {
			source, target := parseLocation(args[0]), parseLocation(args[1])
			target.OnNode = target.OnNode || !source.OnNode
			for _, l := range []lifecycle.Location{source, target} {
				if l.Path == "" || (l.OnNode && !path.IsAbs(l.Path)) {
					return fault.New(fault.BadInput, "%q is not a path on a node, which begins with a slash", l.Path).Advise("See 'drydock cp --help'.")
				}
			}
			if _, err := os.Stat(source.Path); err != nil && !source.OnNode {
				return fault.New(fault.BadInput, "%w", err).Advise("Write NODE:/PATH for a file on a node.")
			}
			if err := a.manager.Copy(cmd.Context(), a.cluster, source, target); err != nil {
				return err
			}
			return show(a, map[string]string{"copied": args[0]}, func(io.Writer) {})
		},
	}
}

// parseLocation parses [NODE:]PATH. A colon after a slash or after a Windows drive letter is part of the path.
func parseLocation(text string) lifecycle.Location {
	if node, rest, found := strings.Cut(text, ":"); found && !strings.ContainsAny(node, `/\`) && filepath.VolumeName(text) == "" {
		return lifecycle.Location{OnNode: true, Node: node, Path: rest}
	}
	return lifecycle.Location{Path: text}
}
