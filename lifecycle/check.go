package lifecycle

import (
	"context"
	"net/netip"
	"os"
	"slices"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/lifecycle/spec"
)

func usesExisting(driver drivers.Driver) bool {
	_, brought := driver.(drivers.Existing)
	return brought
}

// checkMachines refuses what the driver cannot do, before anything has changed.
func (c *cluster) checkMachines(ctx context.Context, change spec.Change) error {
	s := c.state.Spec
	backend, brought := c.backend.(drivers.Existing)
	switch {
	case !c.traits.Remote && !s.Remote.IsZero():
		return fault.New(fault.BadInput, "the --ssh flags do not apply to the %s driver", s.Driver).Advise("Leave them out, or add --driver=ssh.")
	case c.traits.Remote && len(s.Remote.Addresses) < len(s.Nodes):
		return fault.New(fault.BadInput, "the %s driver needs a machine for each node, and has %d for %d", s.Driver, len(s.Remote.Addresses), len(s.Nodes)).
			Advise("Name each with --ssh-ip-address.")
	case !brought:
		return c.backend.Check(ctx, c.machine(spec.FirstNode))
	case change.CPUs != nil || change.Memory != nil || change.DiskSize != nil:
		return fault.New(fault.BadInput, "--cpus, --memory and --disk-size do not apply to the %s driver, whose nodes are whole machines", s.Driver).
			Advise("Leave them out.")
	}
	addresses := make([]netip.Prefix, len(s.Nodes))
	if err := each(ctx, s.Nodes, func(ctx context.Context, number int) (err error) {
		addresses[slices.Index(s.Nodes, number)], err = backend.Locate(ctx, c.machine(number))
		return err
	}); err != nil || s.NoKubernetes {
		return err
	}
	return c.checkAddresses(addresses)
}

// checkAddresses takes those of brought machines, in the order of the nodes, and passes any that is not known.
func (c *cluster) checkAddresses(addresses []netip.Prefix) error {
	s, network := c.state.Spec, addresses[0]
	for i, address := range addresses {
		if s.CNI == spec.CNIAuto && network.IsValid() && address.IsValid() && !network.Contains(address.Addr()) {
			return fault.New(fault.HostUnsuitable, "%s is at %s, outside the control plane's subnet %s, so pods could not be routed to it",
				c.machine(s.Nodes[i]).Name, address.Addr(), network.Masked()).
				Advise("Do without that machine, or make the cluster with --cni=none and install an overlay.")
		}
		if err := c.checkRanges(address); err != nil {
			return err
		}
	}
	return nil
}

// checkRanges passes while the driver does not know the nodes' network yet.
func (c *cluster) checkRanges(nodes netip.Prefix) error {
	options := c.state.Spec.Options
	// A network of the user's may be wide, and only the node's own address must stay reachable.
	if usesExisting(c.backend) {
		nodes = netip.PrefixFrom(nodes.Addr(), 32)
	}
	if options.PodRange().Overlaps(nodes) || options.ServiceRange().Overlaps(nodes) {
		return fault.New(fault.BadInput, "the pod range %s or the Service range %s overlaps the nodes' network %s",
			options.PodRange(), options.ServiceRange(), nodes.Masked()).
			Advise("Choose another kubeadm.pod-network-cidr or kubeadm.service-cidr.")
	}
	return nil
}

// checkQuorum refuses to wait for an etcd that could never answer.
func (c *cluster) checkQuorum(running []int) error {
	planes := c.state.Spec.ControlPlanes()
	up := len(slices.DeleteFunc(slices.Clone(planes), func(number int) bool { return !slices.Contains(running, number) }))
	if c.state.Spec.HA() && 2*up <= len(planes) {
		return fault.New(fault.NotRunning, "%d of the %d control planes must run, and only %d would", len(planes)/2+1, len(planes), up).
			Advise("Run 'drydock start -p %s'.", c.stored.Name)
	}
	return nil
}

func (c *cluster) checkMounts() error {
	for _, mount := range c.state.Spec.Mounts {
		if !c.traits.Mounts {
			return fault.New(fault.BadInput, "--mount does not work on the %s driver", c.state.Spec.Driver).
				Advise("Copy the files with 'drydock cp', or use one of these drivers: %s.", c.driversThat(hasMounts))
		}
		if info, err := os.Stat(mount.Host); err != nil || !info.IsDir() {
			return fault.New(fault.BadInput, "%s is not a directory, so it cannot be mounted at %s", mount.Host, mount.Node).
				Advise("Make the directory, or do without the mount: %s", shell.Join("drydock", "start", "-p", c.stored.Name, "--unset-mount="+mount.Node))
		}
	}
	return nil
}

// checkContext refuses a kubeconfig that could not be given the cluster's context.
func (c *cluster) checkContext() error {
	if c.state.Spec.NoKubernetes {
		return nil
	}
	return c.contexts().Check(c.kubeconfigEntry())
}
