package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/lifecycle"
)

func (a *cli) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Args: cobra.NoArgs, Example: "  drydock status -p dev\n  drydock status -o json",
		Short: "Show a cluster's state; exit 3 unless it is fully running, 4 if it does not exist",
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := a.manager.Status(cmd.Context(), a.cluster)
			if reason, _ := fault.Explain(err); reason == fault.NotFound {
				return exitError{exitNotFound, err}
			} else if err != nil {
				return err
			}
			if err := show(a, status, func(w io.Writer) { printStatus(w, status) }); err != nil || status.State == lifecycle.Running {
				return err
			}
			return exitError{code: exitNotRunning}
		},
	}
}

func printRows(w io.Writer, name string, values ...string) {
	for _, value := range values {
		if value != "" {
			fmt.Fprintf(w, "%s\t%s\n", name, value)
		}
	}
}

func printStatus(w io.Writer, s lifecycle.Status) {
	row := func(name string, values ...string) { printRows(w, name, values...) }
	row("Cluster:", s.Name)
	row("State:", string(s.State))
	row("Problem:", s.Problems...)
	row("Driver:", s.Driver)
	row("Kubernetes:", s.KubernetesVersion)
	row("Node binaries:", s.ImageOrigin)
	row("API server:", s.APIServer)
	row("Option:", s.ExtraConfig...)
	row("Port:", s.Ports...)
	row("Mount:", s.Mounts...)
	row("Load balancer:", s.LoadBalancers...)
	for _, addon := range s.Addons {
		if addon.Enabled {
			row("Addon:", strings.Join(append([]string{addon.Name}, addon.URLs...), " "))
		}
	}
	fmt.Fprintln(w)
	printNodes(w, s)
}

func printNodes(w io.Writer, s lifecycle.Status) {
	fmt.Fprintln(w, "NODE\tROLE\tSTATE\tREADY\tADDRESS\tSSH\tCOMPONENTS")
	for _, n := range s.Nodes {
		ready := fmt.Sprint(n.Ready)
		if s.KubernetesVersion == "" || n.Paused {
			ready = "-"
		}
		if n.Paused {
			n.State = "Paused"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", n.Name, n.Role, n.State, ready, n.Address, cmp.Or(n.SSH, "-"), summarizeComponents(n.Components))
	}
}

func summarizeComponents(components []lifecycle.ComponentStatus) string {
	var failing []string
	for _, component := range components {
		if !component.Healthy {
			failing = append(failing, component.Name)
		}
	}
	switch {
	case len(components) == 0:
		return "-"
	case failing == nil:
		return "healthy"
	}
	return "failing: " + strings.Join(failing, ", ")
}

func (a *cli) listCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the clusters", Args: cobra.NoArgs, Example: "  drydock list",
		RunE: func(cmd *cobra.Command, _ []string) error {
			statuses, err := a.manager.List(cmd.Context())
			if err != nil {
				return err
			}
			return show(a, map[string][]lifecycle.Status{"clusters": statuses}, func(w io.Writer) {
				fmt.Fprintln(w, "CLUSTER\tSTATE\tDRIVER\tKUBERNETES\tNODES")
				for _, s := range statuses {
					var elsewhere string
					if s.Home != a.manager.Home {
						elsewhere = "\tstarted by a Go test; reach it with DRYDOCK_HOME=" + shell.Join(s.Home)
					}
					fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d%s\n", s.Name, s.State, cmp.Or(s.Driver, "-"), cmp.Or(s.KubernetesVersion, "-"), len(s.Nodes), elsewhere)
				}
			})
		},
	}
}

// changeResult is the output of every command that changes a cluster without stopping or deleting it.
type changeResult struct {
	lifecycle.Status
	Steps []progress.Timing `json:"steps"`
}

func (a *cli) showChanged(status lifecycle.Status, err error) error {
	if err != nil {
		return err
	}
	return show(a, changeResult{status, a.manager.Progress.Timings()}, func(w io.Writer) { printStatus(w, status) })
}
