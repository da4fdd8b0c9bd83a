package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle"
	"github.com/drydock/drydock/lifecycle/spec"
)

func (a *app) startCommand() *cobra.Command {
	var change spec.Change
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Create, start, change or repair a cluster",
		Long: "Bring a cluster to what the flags ask for, whatever state it is in, and return when it is usable.\n" +
			"A flag that is left out keeps its stored value. A changed one is applied, or refused by name.",
		Example: "  drydock start -n 3 --addons ingress\n  drydock start --extra-config=apiserver.service-node-port-range=1-65535",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	defaults := spec.Default("", "")
	driver := driverFlag(cmd, "what nodes run on: native, docker, podman, qemu, virtualbox, vmware, ssh or none (default: the best that 'drydock doctor' finds)")
	nodes := flags.IntP("nodes", "n", len(defaults.Nodes), "the number of nodes")
	cpus := flags.Int("cpus", defaults.CPUs, "the CPUs of each node")
	memory := flags.StringP("memory", "m", fmt.Sprintf("%dm", defaults.MemoryMiB), "the memory of each node, such as 2048m or 4g")
	diskSize := flags.String("disk-size", "", "the disk size of each virtual machine; it can grow but not shrink (default 20g)")
	version := flags.String("kubernetes-version", "", "the Kubernetes version (default: the one in 'drydock version')")
	cni := flags.String("cni", string(defaults.CNI), "the pod network: auto, or none to install your own")
	offline := flags.Bool("offline", false, "let nothing leave the cluster's network")
	noKubernetes := flags.Bool("no-kubernetes", false, "boot the nodes and install nothing")
	flags.StringArrayVar(&change.SetOptions, "extra-config", nil,
		"set `COMPONENT.KEY=VALUE` for apiserver, controller-manager, scheduler, etcd, kubelet, kube-proxy or kubeadm; repeatable")
	flags.StringArrayVar(&change.UnsetOptions, "unset-extra-config", nil, "remove the option `COMPONENT.KEY`; repeatable")
	flags.StringSliceVar(&change.Addons, "addons", nil, "enable these `addons` too")
	remote := remoteFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if change.Driver, err = driver(); err != nil {
			return err
		}
		if err := remote(&change); err != nil {
			return err
		}
		change.Nodes, change.CPUs = given(flags, "nodes", nodes), given(flags, "cpus", cpus)
		change.Memory, change.DiskSize = given(flags, "memory", memory), given(flags, "disk-size", diskSize)
		change.KubernetesVersion, change.CNI = given(flags, "kubernetes-version", version), given(flags, "cni", cni)
		change.Offline, change.NoKubernetes = given(flags, "offline", offline), given(flags, "no-kubernetes", noKubernetes)
		return a.showChanged(a.manager.Start(cmd.Context(), a.cluster, change))
	}
	return a.waiting(cmd)
}

// given is nil for a flag that the user left out.
func given[T comparable](flags *pflag.FlagSet, name string, value *T) *T {
	if flags.Changed(name) {
		return value
	}
	return nil
}

// waiting gives a command --wait-timeout.
func (a *app) waiting(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().DurationVar(&a.manager.WaitTimeout, "wait-timeout", 0, "the longest that any one wait may take (default: 3m times the driver's slowdown)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if cmd.Flags().Changed("wait-timeout") && a.manager.WaitTimeout <= 0 {
			return fault.New(fault.BadInput, "--wait-timeout must be above zero").Advise("Give a duration such as 90s or 5m.")
		}
		return nil
	}
	return cmd
}

// changed is the result of every command that changes a cluster and leaves it in place.
type changed struct {
	lifecycle.Status
	Steps []progress.Timing `json:"steps"`
}

func (a *app) showChanged(status lifecycle.Status, err error) error {
	if err != nil {
		return err
	}
	return show(a, changed{status, a.manager.Progress.Timings()}, func(w io.Writer) { printStatus(w, status) })
}
